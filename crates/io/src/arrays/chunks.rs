//! HDF5's usual filters, run outside the library's lock.

use std::{cell::RefCell, io::Write};

use anyhow::Result;
use flate2::write::ZlibEncoder;
use hdf5::{Dataset, filters::Filter, h5check, sync::sync};
use hdf5_sys::{h5::herr_t, h5d, h5i::hid_t, h5p::H5P_DEFAULT};
use libdeflater::{CompressionLvl, Compressor, Decompressor};
use rayon::prelude::*;

use super::{filters::Compression, region::Region};

unsafe extern "C" {
    // In libhdf5 since 1.10.2, but not in its Rust bindings.
    fn H5Dget_chunk_storage_size(dataset: hid_t, origin: *const u64, size: *mut u64) -> herr_t;
}

/// The filters of a dataset, in the order in which they were applied.
pub(super) struct Codec {
    filters: Vec<Filter>,
    record_size: usize,
}

#[derive(Default)]
struct Scratch {
    encoded: Vec<u8>,
    inflater: Decompressor,
}

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

impl Codec {
    pub fn new(filters: Vec<Filter>, record_size: usize) -> Option<Self> {
        let known = |filter: &Filter| {
            matches!(filter, Filter::Deflate(_) | Filter::Shuffle)
                || Compression::of(filter.id()).is_some()
        };
        filters.iter().all(known).then_some(Self { filters, record_size })
    }

    /// Fills `out` with a chunk's records. False if the chunk is unwritten or damaged.
    pub fn read(&self, dataset: &Dataset, chunk: Region, out: &mut Vec<u8>) -> bool {
        let size = out.len();
        SCRATCH.with_borrow_mut(|Scratch { encoded, inflater }| {
            let Some(skipped) = read_stored(dataset, chunk, out) else { return false };
            let applied =
                self.filters.iter().enumerate().filter(|(bit, _)| skipped >> bit & 1 == 0);
            let undone = applied.rev().all(|(_, filter)| {
                std::mem::swap(encoded, out);
                out.resize(size, 0);
                match filter {
                    Filter::Deflate(_) => inflater.zlib_decompress(encoded, out) == Ok(size),
                    Filter::Shuffle => unshuffle(encoded, self.record_size, out),
                    _ => Compression::of(filter.id()).is_some_and(|kind| kind.expand(encoded, out)),
                }
            });
            undone && out.len() == size
        })
    }
}

/// Nothing if the chunk was never written.
pub(super) fn stored_size(dataset: &Dataset, chunk: Region) -> Option<u64> {
    let (origin, mut size) = (chunk.start.map(|index| index as u64), 0);
    // SAFETY: the lock is held, and `origin` has an index for each axis.
    let status =
        sync(|| unsafe { H5Dget_chunk_storage_size(dataset.id(), origin.as_ptr(), &mut size) });
    (status >= 0 && size > 0).then_some(size)
}

/// Reads a chunk as it is stored, and returns the mask of the filters that it skipped.
fn read_stored(dataset: &Dataset, chunk: Region, out: &mut Vec<u8>) -> Option<u32> {
    let (id, origin) = (dataset.id(), chunk.start.map(|index| index as u64));
    let size = stored_size(dataset, chunk).filter(|&size| size <= 2 * out.len() as u64 + 1024)?;
    let mut skipped = 0;
    out.resize(size as usize, 0);
    // SAFETY: the lock is held, `origin` has an index for each axis, and `out` has the stored size.
    let status = sync(|| unsafe {
        let bytes = out.as_mut_ptr().cast();
        // The bundled library has only the newer call, and most systems only the older.
        #[cfg(feature = "static-hdf5")]
        return h5d::H5Dread_chunk2(
            id,
            H5P_DEFAULT,
            origin.as_ptr(),
            &mut skipped,
            bytes,
            &mut out.len(),
        );
        #[cfg(not(feature = "static-hdf5"))]
        return h5d::H5Dread_chunk1(id, H5P_DEFAULT, origin.as_ptr(), &mut skipped, bytes);
    });
    (status >= 0).then_some(skipped)
}

/// A shuffled chunk holds the first byte of every record, then the second, and so on.
fn unshuffle(shuffled: &[u8], record_size: usize, out: &mut [u8]) -> bool {
    match record_size {
        _ if shuffled.len() != out.len() => return false,
        4 => interleave::<4>(shuffled, out),
        8 => interleave::<8>(shuffled, out),
        _ => {
            for (byte, plane) in shuffled.chunks_exact(out.len() / record_size).enumerate() {
                let records = out.chunks_exact_mut(record_size);
                records.zip(plane).for_each(|(record, &value)| record[byte] = value);
            }
        }
    }
    true
}

fn interleave<const N: usize>(shuffled: &[u8], out: &mut [u8]) {
    let records = out.as_chunks_mut::<N>().0;
    let count = records.len();
    let planes: [&[u8]; N] = std::array::from_fn(|byte| &shuffled[byte * count..][..count]);
    for (index, record) in records.iter_mut().enumerate() {
        *record = std::array::from_fn(|byte| planes[byte][index]);
    }
}

/// Stores one whole chunk of a dataset that has the shuffle and gzip filters.
pub(crate) fn write_deflated_chunk(
    dataset: &Dataset,
    origin: &[u64],
    values: &[u32],
) -> Result<()> {
    let mut shuffled = Vec::with_capacity(size_of_val(values));
    for shift in [0, 8, 16, 24] {
        shuffled.extend(values.iter().map(|value| (value.to_le() >> shift) as u8));
    }
    // A plume's movie is mostly zeros, which this packs nearly three times as fast as libdeflate.
    let mut deflater = ZlibEncoder::new(Vec::new(), flate2::Compression::new(2));
    deflater.write_all(&shuffled)?;
    write_chunk(dataset, origin, &deflater.finish()?)
}

/// Stores a gzipped table of bytes from its whole chunks, each of so many whole `rows`.
pub(crate) fn write_deflated_bytes(
    dataset: &Dataset,
    chunks: impl IndexedParallelIterator<Item = Vec<u8>>,
    rows: usize,
    level: u8,
) -> Result<()> {
    // They go to the file in order, so that its bytes do not depend on the threads.
    let chunks: Vec<_> = chunks.map(|chunk| deflated(&chunk, level)).collect();
    let firsts = (0..).step_by(rows);
    firsts.zip(chunks).try_for_each(|(first, chunk)| write_chunk(dataset, &[first, 0], &chunk))
}

fn deflated(bytes: &[u8], level: u8) -> Vec<u8> {
    let mut deflater = Compressor::new(CompressionLvl::new(level.into()).expect("it is a level"));
    let mut stored = vec![0; deflater.zlib_compress_bound(bytes.len())];
    let size = deflater.zlib_compress(bytes, &mut stored).expect("the bound holds");
    stored[..size].to_vec()
}

fn write_chunk(dataset: &Dataset, origin: &[u64], stored: &[u8]) -> Result<()> {
    assert_eq!(origin.len(), dataset.ndim());
    let size = stored.len();
    // SAFETY: the lock is held, `origin` has an index for each axis, and `stored` holds `size` bytes.
    sync(|| unsafe {
        let bytes = stored.as_ptr().cast();
        h5check(h5d::H5Dwrite_chunk(dataset.id(), H5P_DEFAULT, 0, origin.as_ptr(), size, bytes))
    })?;
    Ok(())
}
