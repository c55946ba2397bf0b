//! Bytes that are written once and read at random, and may outgrow memory.

// The file has no name, so it is only memory of another kind.
#![allow(clippy::disallowed_types)]

use std::{borrow::Cow, fs::File, io::Write, os::unix::fs::FileExt};

use anyhow::{Context, Result};
use plumetrace_base::simd::prefetch;

const NO_ROOM: &str = "cannot write a temporary file; check TMPDIR";

pub enum Scratch {
    Memory(Vec<u8>),
    /// A file with no name. It is read and not mapped, so it adds nothing to resident memory.
    Disk(File),
}

impl Scratch {
    /// Room for `bytes`, which is in memory if they are at most `memory`.
    pub fn new(bytes: usize, memory: usize) -> Result<Self> {
        Ok(if bytes <= memory {
            Self::Memory(Vec::with_capacity(bytes))
        } else {
            Self::Disk(tempfile::tempfile().context(NO_ROOM)?)
        })
    }

    /// Moves the bytes to a file if there are over `memory`.
    pub fn spill_above(&mut self, memory: usize) -> Result<()> {
        if let Self::Memory(bytes) = self
            && bytes.len() > memory
        {
            let mut file = Self::new(bytes.len(), memory)?;
            file.append(bytes)?;
            *self = file;
        }
        Ok(())
    }

    pub fn append(&mut self, more: &[u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => bytes.extend_from_slice(more),
            Self::Disk(file) => file.write_all(more).context(NO_ROOM)?,
        }
        Ok(())
    }

    #[inline]
    pub fn prefetch(&self, at: usize) {
        if let Self::Memory(bytes) = self {
            prefetch(bytes.as_ptr().wrapping_add(at));
        }
    }

    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes(at, 1)[0]
    }

    #[inline]
    pub fn bytes(&self, start: usize, length: usize) -> Cow<'_, [u8]> {
        match self {
            Self::Memory(bytes) => Cow::Borrowed(&bytes[start..][..length]),
            Self::Disk(file) => {
                let mut bytes = vec![0; length];
                file.read_exact_at(&mut bytes, start as u64).expect("the temporary file is whole");
                Cow::Owned(bytes)
            }
        }
    }
}
