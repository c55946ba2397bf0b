//! Arrays that lie in one run of a file's bytes.

use std::{fs::File, os::unix::fs::FileExt};

use anyhow::{Context, Result};

use super::{block::Block, region::Region};

/// Skipping fewer bytes than this costs more than reading them.
const SHORTEST_SKIP: usize = 2 << 10;

pub(super) struct Flat {
    pub file: File,
    pub offset: u64,
}

impl Flat {
    /// The array has this shape, and records of `size` bytes.
    pub fn load(
        &self,
        shape: &[usize],
        size: usize,
        region: Region,
        block: &mut Block,
    ) -> Result<()> {
        let whole = Region::whole(shape);
        // One read takes in a range of `axis` and the whole of every later axis.
        let (mut region, mut axis) = (region, shape.len().saturating_sub(1));
        while axis > 0
            && (shape[axis] - region.extent(axis)) * whole.stride(axis) * size < SHORTEST_SKIP
        {
            region = region.with(axis, whole.range(axis));
            axis -= 1;
        }
        let runs = block.add(region).chunks_mut(region.extent(axis) * region.stride(axis) * size);
        let starts = (axis..shape.len()).fold(region, Region::first_along);
        for (start, run) in starts.indices().zip(runs) {
            self.file
                .read_exact_at(run, self.offset + (whole.position(start) * size) as u64)
                .context("the file is truncated or unreadable")?;
        }
        Ok(())
    }
}
