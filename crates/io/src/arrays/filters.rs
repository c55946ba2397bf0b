//! The compression filters that libhdf5 leaves to plugins.

use std::{
    ffi::{c_uint, c_void},
    sync::Once,
};

use hdf5::sync::sync;
use hdf5_sys::{
    h5::{H5allocate_memory, H5free_memory},
    h5z::{H5Z_CLASS_T_VERS, H5Z_FLAG_REVERSE, H5Z_class2_t, H5Z_func_t, H5Zregister},
};

const LZF: i32 = 32000;
const BLOSC: i32 = 32001;
const ZSTD: i32 = 32015;
const NAMES: [(i32, &str); 10] = [
    (4, "szip"),
    (305, "LZO"),
    (307, "bzip2"),
    (32003, "Snappy"),
    (32004, "LZ4"),
    (32008, "Bitshuffle"),
    (32013, "ZFP"),
    (32017, "SZ"),
    (32024, "SZ3"),
    (32026, "Blosc2"),
];

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Lzf,
    Blosc,
    Zstd,
}

impl Compression {
    pub fn of(filter: i32) -> Option<Self> {
        match filter {
            LZF => Some(Self::Lzf),
            BLOSC => Some(Self::Blosc),
            ZSTD => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Whether `encoded` expanded to fill `out` exactly.
    pub fn expand(self, encoded: &[u8], out: &mut [u8]) -> bool {
        let (from, to) = (encoded.as_ptr().cast(), out.as_mut_ptr().cast());
        let (Ok(stored), Ok(size)) = (encoded.len().try_into(), out.len().try_into()) else {
            return false;
        };
        match self {
            // SAFETY: each pointer comes with its slice's length.
            Self::Lzf => unsafe { lzf_sys::lzf_decompress(from, stored, to, size) == size },
            // SAFETY: `expanded_size` has checked the header against the length of `encoded`.
            Self::Blosc => {
                self.expanded_size(encoded) == Some(out.len())
                    && unsafe { blosc_src::blosc_decompress_ctx(from, to, out.len(), 1) }
                        == size as i32
            }
            Self::Zstd => zstd::bulk::decompress_to_buffer(encoded, out).ok() == Some(out.len()),
        }
    }

    fn expanded_size(self, encoded: &[u8]) -> Option<usize> {
        match self {
            Self::Lzf => None,
            Self::Blosc => {
                let (from, mut size) = (encoded.as_ptr().cast(), 0);
                // SAFETY: the pointer comes with its slice's length.
                let status =
                    unsafe { blosc_src::blosc_cbuffer_validate(from, encoded.len(), &mut size) };
                (status == 0).then_some(size)
            }
            Self::Zstd => zstd::zstd_safe::get_frame_content_size(encoded).ok()??.try_into().ok(),
        }
    }
}

pub(super) fn name(filter: i32) -> String {
    match NAMES.iter().find(|(id, _)| *id == filter) {
        Some((_, name)) => format!("the {name} filter (number {filter})"),
        None => format!("the filter number {filter}"),
    }
}

/// Lends Blosc and zstd to libhdf5, for the chunks that it reads itself: those with a checksum, say,
/// or behind a virtual dataset.
pub(super) fn register() {
    static ONCE: Once = Once::new();
    let filters: [(i32, H5Z_func_t); 2] =
        [(BLOSC, Some(decompress::<BLOSC>)), (ZSTD, Some(decompress::<ZSTD>))];
    ONCE.call_once(|| {
        for (id, filter) in filters {
            let (version, name) = (H5Z_CLASS_T_VERS as _, c"plumetrace".as_ptr());
            let class = H5Z_class2_t {
                version,
                id,
                decoder_present: 1,
                name,
                filter,
                ..Default::default()
            };
            // SAFETY: the lock is held, the library copies the class, and its name is static.
            sync(|| unsafe { H5Zregister((&raw const class).cast()) });
        }
    });
}

/// Replaces the library's buffer by its expansion, and returns the new length, or 0 on failure.
unsafe extern "C" fn decompress<const FILTER: i32>(
    flags: c_uint,
    _: usize,
    _: *const c_uint,
    length: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    let Some(kind) = Compression::of(FILTER).filter(|_| flags & H5Z_FLAG_REVERSE != 0) else {
        return 0;
    };
    // SAFETY: the library gives a buffer of `length` bytes from its own allocator, and takes one back.
    unsafe {
        let encoded = std::slice::from_raw_parts((*buffer).cast::<u8>(), length);
        let size = kind.expanded_size(encoded).unwrap_or(0);
        let out = H5allocate_memory(size, 1 as _);
        if out.is_null() || !kind.expand(encoded, std::slice::from_raw_parts_mut(out.cast(), size))
        {
            H5free_memory(out);
            return 0;
        }
        H5free_memory(std::mem::replace(&mut *buffer, out));
        *capacity = size;
        size
    }
}
