//! An HDF5 dataset that is not one run of bytes: chunked, virtual, converted or never written.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hdf5::{
    Dataset, Dataspace, Datatype, Hyperslab, SliceOrIndex,
    dataset::{ChunkOpts, Layout},
    h5check,
    sync::sync,
};
use hdf5_sys::{h5d::H5Dread, h5p::H5P_DEFAULT};

use super::{
    block::Block,
    chunks::{Codec, stored_size},
    external, filters, mapping,
    region::Region,
};
use crate::foreign::{FILTERED_HDF5, Wanted};

/// The library reads any part of a larger chunk that has no filter.
const LARGEST_PLAIN_CHUNK: usize = 4 << 20;
/// A compressed chunk has to be inflated whole.
const LARGEST_FILTERED_CHUNK: usize = 4 << 30;

pub(super) struct Hdf5Dataset {
    dataset: Dataset,
    element: Datatype,
    whole: Region,
    chunks: Option<Chunks>,
    /// What a dataset without chunks has no data for. libhdf5 would give its fill value.
    holes: Vec<Region>,
}

struct Chunks {
    shape: Vec<usize>,
    are_read_whole: bool,
    /// Present if we can undo the filters ourselves.
    codec: Option<Codec>,
    /// HDF5 has an option not to filter the chunks that jut out of the array.
    edges_are_plain: bool,
}

impl Hdf5Dataset {
    /// `element` is the type to read as, which may be the one that is stored.
    pub fn new(
        dataset: Dataset,
        shape: &[usize],
        element: Datatype,
        as_stored: bool,
    ) -> Result<Self> {
        filters::register();
        let (whole, creation) = (Region::whole(shape), dataset.dcpl()?);
        let mut opened = Self { dataset, element, whole, chunks: None, holes: Vec::new() };
        if let Some(shape) = creation.chunk() {
            let (filters, size) = (creation.get_filters()?, opened.element.size());
            let bytes = shape.iter().fold(size, |n, &m| n.saturating_mul(m));
            let are_read_whole = !filters.is_empty() || bytes <= LARGEST_PLAIN_CHUNK;
            ensure!(!are_read_whole || bytes <= LARGEST_FILTERED_CHUNK, "its chunks exceed 4 GiB");
            if let Some(filter) = filters.iter().find(|filter| !filter.is_available()) {
                opened.ensure_filter_unused(filter.id())?;
            }
            let codec = Codec::new(filters, size).filter(|_| as_stored && are_read_whole);
            let edges_are_plain =
                creation.chunk_opts() == Some(ChunkOpts::DONT_FILTER_PARTIAL_CHUNKS);
            opened.chunks = Some(Chunks { shape, are_read_whole, codec, edges_are_plain });
        } else if creation.layout() == Layout::Virtual {
            opened.holes = mapping::holes(&opened.dataset, shape, 0)?;
        } else if !creation.external().is_empty() {
            external::ensure_whole(&opened.dataset)?;
        } else if opened.dataset.storage_size() == 0 {
            opened.holes.push(whole);
        }
        Ok(opened)
    }

    /// A writer that lacked an optional filter has skipped it.
    fn ensure_filter_unused(&self, filter: i32) -> Result<()> {
        let first = Region::whole(&[]).overlap(self.whole);
        if first.len() > 0 && self.read(first, &mut vec![0; self.element.size()]).is_err() {
            let advice = FILTERED_HDF5.advice(Path::new(&self.dataset.filename()), Wanted::Any);
            bail!("it has {}, which plumetrace lacks{advice}", filters::name(filter));
        }
        Ok(())
    }

    pub fn granularity(&self, axis: usize) -> usize {
        self.chunks
            .as_ref()
            .filter(|chunks| chunks.are_read_whole)
            .map_or(1, |chunks| chunks.shape[axis])
    }

    pub fn is_written(&self, region: Region) -> bool {
        match &self.chunks {
            Some(chunks) => region.grid(&chunks.shape).any(|chunk| self.has_chunk(chunk)),
            None => {
                self.holes.iter().map(|hole| hole.overlap(region).len()).sum::<usize>()
                    < region.len()
            }
        }
    }

    /// A damaged index is not taken for an absent chunk: the library fails to read from it.
    fn has_chunk(&self, chunk: Region) -> bool {
        let first = (0..self.dataset.ndim()).fold(chunk, Region::first_along);
        stored_size(&self.dataset, chunk).is_some()
            || self.read(first, &mut vec![0; self.element.size()]).is_err()
    }

    pub fn load(&self, region: Region, block: &mut Block) -> Result<()> {
        let Some(Chunks { shape, codec, edges_are_plain, .. }) = &self.chunks else {
            block.holes.extend(self.holes.iter().filter(|hole| hole.overlap(region).len() > 0));
            return self.read(region, block.add(region));
        };
        let Some(codec) = codec else {
            block.holes.extend(region.grid(shape).filter(|&chunk| !self.has_chunk(chunk)));
            return self.read(region, block.add(region));
        };
        region.grid(shape).try_for_each(|chunk| {
            let (stored, bytes) = (chunk.overlap(self.whole), block.add(chunk));
            if (stored == chunk || !edges_are_plain) && codec.read(&self.dataset, chunk, bytes) {
                return Ok(());
            }
            block.holes.extend((!self.has_chunk(chunk)).then_some(chunk));
            // The library knows what is wrong, if anything.
            self.read(stored, block.replace_last(stored)).context("a chunk is damaged")
        })
    }

    /// Has the library read `region` into `out`.
    fn read(&self, region: Region, out: &mut [u8]) -> Result<()> {
        assert_eq!(out.len(), region.len() * self.element.size());
        let axes = 0..self.dataset.ndim();
        let ranges: Vec<SliceOrIndex> =
            axes.clone().map(|axis| region.range(axis).into()).collect();
        let in_file = self.dataset.space()?.select(Hyperslab::from(ranges))?;
        let in_memory =
            Dataspace::try_new(axes.map(|axis| region.extent(axis)).collect::<Vec<_>>())?;
        let (dataset, element) = (self.dataset.id(), self.element.id());
        // SAFETY: the lock is held, and `out` has room for the selection.
        sync(|| unsafe {
            let bytes = out.as_mut_ptr().cast();
            h5check(H5Dread(dataset, element, in_memory.id(), in_file.id(), H5P_DEFAULT, bytes))
        })?;
        Ok(())
    }
}
