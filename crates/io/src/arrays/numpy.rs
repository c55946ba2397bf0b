//! NumPy's `.npy` files and `.npz` archives.

use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail};
use ndarray_npy::npy::header::Header;
use plumetrace_base::settings::names::DATASET;
use zip::{CompressionMethod, ZipArchive};

use super::{
    array::Array,
    h5::{Entry, contents_hint},
    record::Record,
    scalar::Scalar,
};

impl Array {
    /// Also says whether the file is in Fortran order, in which case the array's axes are NumPy's reversed.
    pub fn npy(path: &Path) -> Result<(Self, bool)> {
        let file = File::open(path)?;
        let bytes = 0..file.metadata()?.len();
        Self::npy_within(file, bytes)
    }

    /// The same for one array of an archive, which needs no name if it is alone.
    /// A compressed one is unpacked to a temporary file.
    pub fn npz(path: &Path, name: Option<&str>) -> Result<(Self, bool)> {
        let mut archive = open_archive(path)?;
        let index = match name {
            Some(name) => archive.index_for_name(&format!("{}.npy", name.trim_start_matches('/'))),
            None => (archive.len() == 1).then_some(0),
        };
        let Some(index) = index else {
            let fault = name.map_or(format!("name its array with {DATASET}"), |name| {
                format!("it has no array {name}")
            });
            bail!("{fault}; {}", contents_hint(&list_npz(path)?));
        };
        let mut member = archive.by_index(index)?;
        let name = path_of(member.name());
        let (file, start) = if member.compression() == CompressionMethod::Stored {
            (File::open(path)?, member.data_start())
        } else {
            let mut copy =
                tempfile::tempfile().context("cannot make a temporary file; check TMPDIR")?;
            std::io::copy(&mut member, &mut copy)
                .with_context(|| format!("cannot unpack {name} in TMPDIR"))?;
            (copy, 0)
        };
        let (mut array, reversed) =
            Self::npy_within(file, start..start + member.size()).with_context(|| name.clone())?;
        array.name = name;
        Ok((array, reversed))
    }

    fn npy_within(mut file: File, bytes: Range<u64>) -> Result<(Self, bool)> {
        file.seek(SeekFrom::Start(bytes.start))?;
        let mut header = read_header(&mut file)?;
        let reversed = header.layout.is_fortran();
        if reversed {
            header.shape.reverse();
        }
        let numbers = file.stream_position()?..bytes.end;
        Ok((Self::flat(file, numbers, &header.shape, scalar(&header)?)?, reversed))
    }
}

/// The arrays, with names such as `/c` and the shapes that NumPy shows.
pub fn list_npz(path: &Path) -> Result<Vec<Entry>> {
    let (mut archive, mut entries) = (open_archive(path)?, Vec::new());
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        if member.name().ends_with(".npy") {
            entries.push(entry(path_of(member.name()), &mut member)?);
        }
    }
    anyhow::ensure!(
        !entries.is_empty(),
        "it is a zip archive with no NumPy arrays: unpack it first"
    );
    Ok(entries)
}

pub(super) fn entry(path: String, npy: &mut impl Read) -> Result<Entry> {
    let header = read_header(npy).with_context(|| path.clone())?;
    let record = scalar(&header).map_or(Record { size: 0, fields: Vec::new() }, Record::plain);
    Ok(Entry { path, shape: header.shape, record })
}

fn open_archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?)).context("it is truncated or damaged")
}

fn path_of(member: &str) -> String {
    format!("/{}", member.strip_suffix(".npy").unwrap_or(member))
}

fn read_header(npy: &mut impl Read) -> Result<Header> {
    Header::from_reader(npy).context("the .npy header is damaged")
}

fn scalar(header: &Header) -> Result<Scalar> {
    let descriptor = header.type_descriptor.as_string().context("it holds records, not numbers")?;
    descriptor.parse().map_err(|message: String| anyhow!(message))
}
