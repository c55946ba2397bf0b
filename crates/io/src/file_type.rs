//! What a file is. Every reader asks here, so they all agree.

use std::{fs::File, io::Read, os::unix::fs::FileExt, path::Path};

use anyhow::{Result, bail, ensure};

use crate::{
    foreign::{self, Wanted},
    store::extension,
};

const TELLING_BYTES: u64 = 1024;
const HDF5: &[u8; 8] = b"\x89HDF\r\n\x1a\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileType {
    Folder,
    /// With netCDF-4. MATLAB's own files have a header before it, and their axes reversed.
    Hdf5 {
        from_matlab: bool,
    },
    Npy,
    Npz,
    Parquet,
    Tiff,
    Png,
    Gif,
    /// A POMDP in Cassandra's format.
    Pomdp,
    ApplPolicy,
    Toml,
    Json,
    /// Named as a table with separators.
    Csv,
    /// A format that is known, but not read.
    Foreign(foreign::Format),
    /// Text of another name, or raw numbers.
    Unknown,
}

impl FileType {
    /// By the first bytes, or by the name where those do not tell.
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            let is_zarr =
                [".zarray", ".zgroup", "zarr.json"].iter().any(|mark| path.join(mark).exists());
            return Ok(if is_zarr { Self::Foreign(foreign::ZARR) } else { Self::Folder });
        }
        // Reading a pipe would use it up.
        ensure!(metadata.is_file(), "it is not a regular file");
        let (file, mut start) = (File::open(path)?, Vec::new());
        (&file).take(TELLING_BYTES).read_to_end(&mut start)?;
        if is_hdf5(&file) {
            return Ok(Self::Hdf5 { from_matlab: start.starts_with(b"MATLAB") });
        }
        Ok(match (Self::by_content(&start), Self::by_name(path)) {
            // A spreadsheet is a zip archive too.
            (Some(Self::Npz), named @ Self::Foreign(_)) | (None, named) => named,
            (Some(marked), _) => marked,
        })
    }

    /// The same, but a format that is not read is an error, which says how to bring it in. The
    /// caller adds the path.
    pub fn readable(path: &Path, wanted: Wanted) -> Result<Self> {
        match Self::of(path)? {
            Self::Foreign(format) => bail!(format.refusal(path, wanted)),
            other => Ok(other),
        }
    }

    /// For a file that may not exist yet, or is one of thousands. A name alone makes no file an array.
    pub fn by_name(path: &Path) -> Self {
        match extension(path).as_str() {
            "parquet" => Self::Parquet,
            "tif" | "tiff" | "btf" => Self::Tiff,
            "png" => Self::Png,
            "gif" => Self::Gif,
            "jpg" | "jpeg" | "bmp" | "webp" => Self::Foreign(foreign::PICTURE),
            "pomdp" => Self::Pomdp,
            "policy" => Self::ApplPolicy,
            "toml" => Self::Toml,
            "json" => Self::Json,
            "csv" | "tsv" => Self::Csv,
            "pomdpx" => Self::Foreign(foreign::POMDPX),
            "mov" | "mpg" | "wmv" => Self::Foreign(foreign::VIDEO),
            "xlsx" | "xls" | "ods" => Self::Foreign(foreign::SPREADSHEET),
            "cine" | "im7" => Self::Foreign(foreign::CAMERA),
            _ => Self::Unknown,
        }
    }

    fn by_content(start: &[u8]) -> Option<Self> {
        let at = |offset: usize, mark: &[u8]| {
            start.get(offset..).is_some_and(|rest| rest.starts_with(mark))
        };
        let begins = |marks: &[&[u8]]| marks.iter().any(|mark| at(0, mark));
        let holds = |mark: &[u8]| start.windows(mark.len()).any(|part| part == mark);
        let matches = [
            (at(0, b"\x93NUMPY"), Self::Npy),
            (at(0, b"PK\x03\x04"), Self::Npz),
            (at(0, b"PAR1"), Self::Parquet),
            (begins(&[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]), Self::Tiff),
            (at(0, b"\x89PNG"), Self::Png),
            (begins(&[b"GIF87a", b"GIF89a"]), Self::Gif),
        ];
        let foreign = [
            (begins(&[b"CDF\x01", b"CDF\x02", b"CDF\x05"]), foreign::NETCDF_3),
            (at(0, b"MATLAB 5.0"), foreign::MATLAB_5),
            (at(4, b"ftyp") || at(8, b"AVI ") || at(0, b"\x1a\x45\xdf\xa3"), foreign::VIDEO),
            (at(0, b"ITEM: "), foreign::LAMMPS),
            (at(0, b"# vtk DataFile") || holds(b"<VTKFile"), foreign::VTK),
            (at(0, b"ARROW1"), foreign::FEATHER),
            (holds(b"<pomdpx"), foreign::POMDPX),
            (at(0, b"\x0e\x03\x13\x01"), foreign::HDF4),
            (at(4, b"1AY&SY") || begins(&[b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"]), foreign::COMPRESSED),
        ];
        let foreign = foreign.map(|(found, format)| (found, Self::Foreign(format)));
        matches.into_iter().chain(foreign).find_map(|(found, kind)| found.then_some(kind))
    }

    pub fn is_hdf5(self) -> bool {
        matches!(self, Self::Hdf5 { .. })
    }

    pub fn is_numpy(self) -> bool {
        matches!(self, Self::Npy | Self::Npz)
    }

    pub fn holds_arrays(self) -> bool {
        self.is_hdf5() || self.is_numpy()
    }

    pub fn is_image(self) -> bool {
        matches!(self, Self::Tiff | Self::Png | Self::Gif)
    }
}

/// The signature may follow a user block, whose size is a power of two.
fn is_hdf5(file: &File) -> bool {
    let mut found = [0; HDF5.len()];
    let offsets = std::iter::once(0).chain((9..32).map(|power| 1 << power));
    offsets
        .map_while(|offset| file.read_exact_at(&mut found, offset).ok().map(|()| found == *HDF5))
        .any(|found| found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_decides_before_the_name() {
        let matlab = [&b"MATLAB 7.3"[..], &[0; 502], HDF5].concat();
        let cases: [(&str, &[u8], _); 10] = [
            ("a.csv", HDF5, FileType::Hdf5 { from_matlab: false }),
            ("a.mat", &matlab, FileType::Hdf5 { from_matlab: true }),
            ("a.mat", b"MATLAB 5.0", FileType::Foreign(foreign::MATLAB_5)),
            ("a.tif", b"\x89PNG\r\n", FileType::Png),
            ("stack", b"MM\0*", FileType::Tiff),
            ("a.dat", b"PK\x03\x04", FileType::Npz),
            ("a.XLSX", b"PK\x03\x04", FileType::Foreign(foreign::SPREADSHEET)),
            ("a.POMDP", b"discount: 0.9", FileType::Pomdp),
            ("cut.png", b"", FileType::Png),
            ("a.npy", b"1 2 3", FileType::Unknown),
        ];
        let folder = tempfile::tempdir().unwrap();
        for (name, content, expected) in cases {
            std::fs::write(folder.path().join(name), content).unwrap();
            assert_eq!(FileType::of(&folder.path().join(name)).unwrap(), expected, "{name}");
        }
        assert_eq!(FileType::of(folder.path()).unwrap(), FileType::Folder);
        std::fs::write(folder.path().join("zarr.json"), "{}").unwrap();
        let refusal = FileType::readable(folder.path(), Wanted::Movie).unwrap_err();
        assert!(refusal.to_string().contains("a Zarr store"));
    }
}
