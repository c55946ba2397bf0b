//! A file of named arrays: HDF5, or NumPy's `.npz`, or an `.npy` as the one array `/array`.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{
    array::Array,
    attributes::{number_attribute, text_attribute},
    dimensions::dimension_names,
    h5::{Entry, is_bare_dimension, list_contents},
    numpy::{self, list_npz},
    pattern::{self, Match},
};
use crate::{FileType, store::open_hdf5};

const LONE_ARRAY: &str = "/array";

pub enum Archive {
    Hdf5(hdf5::File),
    Numpy { path: PathBuf, entries: BTreeMap<String, Entry>, is_zipped: bool },
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file_type = FileType::of(path)?;
        if file_type.is_hdf5() {
            return Ok(Self::Hdf5(open_hdf5(path)?));
        }
        let is_zipped = file_type == FileType::Npz;
        let entries = match is_zipped {
            true => list_npz(path)?,
            false => vec![numpy::entry(LONE_ARRAY.to_owned(), &mut File::open(path)?)?],
        };
        let entries = entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        Ok(Self::Numpy { path: path.to_owned(), entries, is_zipped })
    }

    pub fn hdf5(&self) -> Option<&hdf5::File> {
        if let Self::Hdf5(file) = self { Some(file) } else { None }
    }

    /// Also says whether its axes are those of [`shape`](Self::shape) reversed.
    pub fn array(&self, name: &str) -> Result<(Array, bool)> {
        match self {
            Self::Hdf5(file) => Ok((Array::in_group(file, name)?, false)),
            Self::Numpy { path, is_zipped: true, .. } => Array::npz(path, Some(name)),
            Self::Numpy { path, .. } => {
                ensure!(name == LONE_ARRAY, "no dataset {name}");
                let (mut array, reversed) = Array::npy(path)?;
                name.clone_into(&mut array.name);
                Ok((array, reversed))
            }
        }
    }

    /// All of a list or a single number.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.array(name)?.0.read_all().with_context(|| format!("cannot read {name}"))
    }

    /// As h5py and NumPy show it. Nothing if there is no such array.
    pub fn shape(&self, name: &str) -> Option<Vec<usize>> {
        match self {
            Self::Hdf5(file) => {
                let dataset = file.dataset(name).ok()?;
                let is_null = dataset.space().ok()?.is_null();
                let has_values = dataset.storage_size() > 0 || !is_bare_dimension(&dataset);
                has_values.then(|| if is_null { vec![0] } else { dataset.shape() })
            }
            Self::Numpy { entries, .. } => Some(entries.get(name)?.shape.clone()),
        }
    }

    /// Whether the array was created and never written to.
    pub fn is_unwritten(&self, name: &str) -> bool {
        let Some(dataset) = self.hdf5().and_then(|file| file.dataset(name).ok()) else {
            return false;
        };
        let is_stored_elsewhere = || dataset.layout() == hdf5::dataset::Layout::Virtual;
        dataset.storage_size() == 0 && dataset.size() > 0 && !is_stored_elsewhere()
    }

    /// Whether there is an array or a group of this name.
    pub fn has(&self, name: &str) -> bool {
        self.hdf5().map_or_else(|| self.shape(name).is_some(), |file| file.link_exists(name))
    }

    pub fn is_group(&self, name: &str) -> bool {
        self.hdf5().is_some_and(|file| file.group(name).is_ok())
    }

    /// The names in a group, if there is one.
    pub fn members(&self, folder: &str) -> Result<Vec<String>> {
        let folder = format!("{}/", folder.trim_end_matches('/'));
        match self {
            Self::Hdf5(file) => pattern::members(file, &folder),
            Self::Numpy { entries, .. } => {
                let inside =
                    entries.keys().filter_map(|name| name.strip_prefix(&folder)?.split('/').next());
                let mut names: Vec<String> = inside.map(str::to_owned).collect();
                names.dedup();
                Ok(names)
            }
        }
    }

    /// As [`pattern::find`].
    pub fn find(&self, pattern: &str) -> Result<Vec<Match>> {
        pattern::find_among(|folder| self.members(folder), pattern)
    }

    pub fn contents(&self) -> Result<Vec<Entry>> {
        match self {
            Self::Hdf5(file) => list_contents(file),
            Self::Numpy { entries, .. } => Ok(entries.values().cloned().collect()),
        }
    }

    /// Empty where the file does not name them.
    pub fn dimension_names(&self, name: &str) -> Vec<String> {
        let dataset = self.hdf5().and_then(|file| file.dataset(name).ok());
        dataset.map(|dataset| dimension_names(&dataset)).unwrap_or_default()
    }

    pub fn text_attribute(&self, place: &str, name: &str) -> Option<String> {
        self.at(place, |place| text_attribute(place, name))
    }

    pub fn number_attribute(&self, place: &str, name: &str) -> Option<f64> {
        self.number_attributes(place, name).first().copied()
    }

    /// Empty if there is no such attribute.
    pub fn number_attributes(&self, place: &str, name: &str) -> Vec<f64> {
        self.at(place, |place| Some(number_attribute(place, name))).unwrap_or_default()
    }

    fn at<T>(&self, place: &str, read: impl Fn(&hdf5::Location) -> Option<T>) -> Option<T> {
        let file = self.hdf5()?;
        file.dataset(place)
            .map_or_else(|_| read(&*file.group(place).ok()?), |dataset| read(&dataset))
    }
}
