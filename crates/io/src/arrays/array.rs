//! An array in a file of any kind.

use std::{cell::RefCell, fs::File, ops::Range, path::Path};

use anyhow::{Context, Result, ensure};
use hdf5::Group;

use super::{
    block::Block,
    dataset::Hdf5Dataset,
    flat::Flat,
    packing::describe_numbers,
    record::{Record, substitute},
    region::{MAX_RANK, Region},
    scalar::Scalar,
};

/// A tile of this size is still in the core's cache when its numbers are used.
pub(crate) const TILE_BYTES: usize = 512 << 10;

/// An array of records in C order. The record of a plain array is one number.
pub struct Array {
    pub name: String,
    pub shape: Vec<usize>,
    pub record: Record,
    storage: Storage,
}

enum Storage {
    Flat(Flat),
    Hdf5(Hdf5Dataset),
}

impl Array {
    pub fn in_group(group: &Group, name: &str) -> Result<Self> {
        let dataset = group.dataset(name).with_context(|| format!("no dataset {name}"))?;
        Self::of_dataset(dataset, name).with_context(|| format!("cannot read {name}"))
    }

    pub(super) fn of_dataset(dataset: hdf5::Dataset, name: &str) -> Result<Self> {
        let shape = if dataset.space()?.is_null() { vec![0] } else { dataset.get_shape()? };
        ensure!(shape.len() <= MAX_RANK, "it has more than {MAX_RANK} axes");
        let stored = dataset.dtype()?;
        let substitute = substitute(&stored)?;
        let as_stored = substitute.is_none();
        let element = substitute.unwrap_or(stored);
        let mut record = Record::of(&element)?;
        let bytes = shape.iter().try_fold(record.size, |n, &m| n.checked_mul(m));
        ensure!(bytes.is_some(), "its shape {shape:?} is absurd");
        if let [field] = &mut record.fields[..] {
            field.packing = describe_numbers(&dataset, &mut field.scalar)?;
        }
        let storage = if let Some(offset) = dataset.offset()
            && as_stored
            && dataset.storage_size() > 0
        {
            // A link may lead to another file than the one that was opened.
            Storage::Flat(Flat { file: File::open(dataset.filename())?, offset })
        } else {
            Storage::Hdf5(Hdf5Dataset::new(dataset, &shape, element, as_stored)?)
        };
        Ok(Self { name: name.to_owned(), shape, record, storage })
    }

    /// Numbers in C order, from `offset` to the end of the file.
    pub fn raw(path: &Path, offset: u64, shape: &[usize], scalar: Scalar) -> Result<Self> {
        let file = File::open(path)?;
        let bytes = offset..file.metadata()?.len();
        Self::flat(file, bytes, shape, scalar)
    }

    pub(super) fn flat(
        file: File,
        bytes: Range<u64>,
        shape: &[usize],
        scalar: Scalar,
    ) -> Result<Self> {
        ensure!(shape.len() <= MAX_RANK, "it has more than {MAX_RANK} axes");
        let found = bytes.end.saturating_sub(bytes.start);
        let needed = shape.iter().fold(scalar.size as u64, |n, &m| n.saturating_mul(m as u64));
        let hint = if found < needed { "truncated, or its" } else { "longer than that: its" };
        ensure!(
            found == needed,
            "{shape:?} of {scalar} takes {needed} bytes, but there are {found}; the file is {hint} shape or type is another"
        );
        let (name, storage) =
            ("the array".to_owned(), Storage::Flat(Flat { file, offset: bytes.start }));
        Ok(Self { name, shape: shape.to_vec(), record: Record::plain(scalar), storage })
    }

    /// The extent along `axis` of the least that can be read at once.
    pub fn granularity(&self, axis: usize) -> usize {
        match &self.storage {
            Storage::Hdf5(dataset) => dataset.granularity(axis),
            Storage::Flat(_) => 1,
        }
    }

    /// Whether anything in `region` was ever written.
    pub fn is_written(&self, region: Region) -> bool {
        match &self.storage {
            Storage::Hdf5(dataset) => dataset.is_written(region),
            Storage::Flat(_) => true,
        }
    }

    /// Fills `block` with the records of `region`, and perhaps some around it.
    pub fn load(&self, region: Region, block: &mut Block) -> Result<()> {
        block.clear(self.record.size);
        if region.len() == 0 {
            return Ok(());
        }
        match &self.storage {
            Storage::Flat(flat) => flat.load(&self.shape, self.record.size, region, block),
            Storage::Hdf5(dataset) => dataset.load(region, block),
        }
        .with_context(|| format!("cannot read {}", self.name))
    }

    /// Reads `region` of a plain array into `out`, in C order and on this thread.
    pub fn read(&self, region: Region, out: &mut [f32]) -> Result<()> {
        thread_local!(static BLOCK: RefCell<Block> = RefCell::default());
        assert_eq!(out.len(), region.len());
        let field = self.record.number().with_context(|| self.name.clone())?;
        BLOCK.with_borrow_mut(|block| {
            region.grid(&self.tile_shape(region)).try_for_each(|tile| {
                self.load(tile.overlap(region), block)?;
                block.decode_part(field, tile.overlap(region), region, out);
                Ok(())
            })
        })
    }

    /// All of a small plain array, in C order.
    pub fn read_all(&self) -> Result<Vec<f64>> {
        let (mut block, mut values) = (Block::default(), Vec::new());
        let field = self.record.number().with_context(|| self.name.clone())?;
        self.load(Region::whole(&self.shape), &mut block)?;
        block.decode(field, Region::whole(&self.shape), &mut values);
        Ok(values)
    }

    /// Whole chunks, as many as make a tile, taken first along the fastest axes.
    fn tile_shape(&self, region: Region) -> Vec<usize> {
        let mut shape: Vec<usize> =
            (0..self.shape.len()).map(|axis| self.granularity(axis)).collect();
        let mut bytes = shape.iter().product::<usize>() * self.record.size;
        for (axis, extent) in shape.iter_mut().enumerate().rev() {
            let (wanted, room) = (region.extent(axis).div_ceil(*extent), TILE_BYTES / bytes.max(1));
            *extent = if wanted <= room { self.shape[axis].max(1) } else { *extent * room.max(1) };
            bytes *= wanted.min(room).max(1);
        }
        shape
    }
}
