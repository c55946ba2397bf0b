//! Concentration movies.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use ndarray::{Array, ArrayD, ArrayViewMut, Slice};
use plumetrace_base::{ensure_usage, monitor::Monitor, settings::names::DATASET};
use plumetrace_io::{
    arrays::Dimension,
    formats::{
        self,
        gridded::{Contents, MOVIE_FORMAT, MovieWriter, StoredMovie},
        movie::MovieLayout,
    },
    store::{Provenance, ensure_writable, linked_files, write_atomically},
};
use plumetrace_plume::movie::{self, Frames, RawArray, Units, Window, gridding::Cells};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    call::{opaque_debug, public},
    settings::Settings,
};
use crate::error::{CallbackError, Error, FromCallback};

const CELLS_PER_COPY: usize = 1 << 22;

/// An array that is read a block at a time, from many threads at once.
pub trait ArraySource: Send + Sync + 'static {
    /// The slowest axis comes first. It is asked once.
    fn shape(&self) -> Vec<usize>;

    /// Fills `out` with one range of each axis, in row-major order. A missing value is NaN.
    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<(), CallbackError>;

    /// The shape of the least that is worth reading at once, if it is stored in chunks.
    fn chunks(&self) -> Option<Vec<usize>> {
        None
    }

    /// The name and coordinates of each axis, if it has them. They can stand in for the settings
    /// `axes`, `pixel_size` and `frame_time`, and show gaps in time.
    fn dimensions(&self) -> Vec<Dimension> {
        Vec::new()
    }

    /// The largest value of its type, if it holds integers. The setting `invert` takes pixels from it.
    fn largest(&self) -> Option<f64> {
        None
    }

    /// The file that it is read from, if there is one. [`Movie::save`] will not replace that.
    fn file(&self) -> Option<PathBuf> {
        None
    }
}

impl<D: ndarray::Dimension + 'static> ArraySource for Array<f32, D> {
    fn shape(&self) -> Vec<usize> {
        self.raw_dim().as_array_view().to_vec()
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<(), CallbackError> {
        let part = self.slice_each_axis(|along| Slice::from(region[along.axis.index()].clone()));
        ArrayViewMut::from_shape(part.raw_dim(), out)?.assign(&part);
        Ok(())
    }
}

struct External<A> {
    array: A,
    shape: Vec<usize>,
    chunks: Vec<usize>,
}

impl<A: ArraySource> RawArray for External<A> {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        Ok(self.array.read(region, out).map_err(FromCallback)?)
    }

    fn granularity(&self, axis: usize) -> usize {
        self.chunks.get(axis).map_or(1, |&side| side.min(self.shape[axis]).max(1))
    }

    fn white(&self) -> f64 {
        self.array.largest().unwrap_or(1.0)
    }
}

/// Frames of concentration around a source. They are cropped, turned and binned as they are read.
///
/// ```
/// use plumetrace::{Monitor, Movie, Settings, ndarray::Array3};
///
/// let images = Array3::<f32>::ones((100, 5, 8));
/// let layout = Settings::new().set("axes", "tyx").set("source_cell", [1, 2]);
/// let movie = Movie::from_array(images, &layout, &Monitor::silent())?;
/// assert_eq!(movie.read(0, 10..12)?.shape(), [2, 8, 5]);
/// # Ok::<(), plumetrace::Error>(())
/// ```
#[derive(Clone)]
pub struct Movie {
    pub(super) frames: Arc<movie::Movie>,
    pub(super) layout: MovieLayout,
    pub(super) files: Arc<[PathBuf]>,
    /// The working folder may change before the movie is saved.
    pub(super) absolute_files: Arc<[PathBuf]>,
    /// What `grid` said, if it made this.
    pub(super) gridding: Option<Value>,
    /// The folder that its file is in, if that goes when the movie does.
    pub(super) scratch: Option<Arc<TempDir>>,
}
opaque_debug!(Movie);

impl Movie {
    /// Opens a file, or a folder or pattern of images. `layout` has the settings that the
    /// `likelihood` command lists under "Reading a movie".
    pub fn open(
        path: impl AsRef<Path>,
        layout: &Settings,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        Ok(Self::open_all(&[path.as_ref().into()], layout, monitor)?.remove(0))
    }

    /// One movie for each path, or one for them all if they are single images.
    pub fn open_all(
        paths: &[PathBuf],
        layout: &Settings,
        monitor: &Monitor,
    ) -> Result<Vec<Self>, Error> {
        public(|| {
            ensure_usage!(!paths.is_empty(), "give at least one movie");
            let layout: MovieLayout = layout.read(&[])?;
            let movies = formats::movie::open_all(paths, &layout, monitor)?;
            let parts = paths.chunks(paths.len() / movies.len());
            let with_files = |(frames, paths): (_, &[PathBuf])| {
                let files = paths.iter().map(|path| formats::movie::files(path));
                Ok(Self::new(frames, layout.clone(), files.collect::<Result<Vec<_>>>()?.concat()))
            };
            movies.into_iter().zip(parts).map(with_files).collect()
        })
    }

    /// A movie of any array. `layout` must give the source's place, and the `axes` unless the
    /// array names them.
    pub fn from_array(
        array: impl ArraySource,
        layout: &Settings,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        Self::from_arrays(array, Vec::new(), layout, monitor)
    }

    /// The same with the local wind: an array like the first for each of its x, y and z.
    pub fn from_arrays<A: ArraySource>(
        array: A,
        velocity: Vec<A>,
        layout: &Settings,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        public(|| {
            let layout: MovieLayout = layout.read(&[])?;
            let MovieLayout { dataset, raw_shape, raw_type, raw_offset, .. } = &layout;
            ensure_usage!(
                dataset.is_none()
                    && raw_shape.is_empty()
                    && raw_type.is_none()
                    && raw_offset.is_none(),
                "{DATASET} and the raw settings describe files, not arrays"
            );
            let arrays = Vec::from_iter([array].into_iter().chain(velocity));
            let files = arrays.iter().filter_map(A::file).collect();
            let external = |array: A| {
                let (shape, chunks, dimensions) =
                    (array.shape(), array.chunks().unwrap_or_default(), array.dimensions());
                (External { array, shape, chunks }, dimensions)
            };
            let arrays = arrays.into_iter().map(external).collect();
            let frames = formats::movie::from_arrays("the array", arrays, &layout, monitor)?;
            Ok(Self::new(frames, layout, files))
        })
    }

    pub(super) fn new(frames: movie::Movie, layout: MovieLayout, files: Vec<PathBuf>) -> Self {
        Self {
            frames: Arc::new(frames),
            layout,
            absolute_files: files.iter().flat_map(std::path::absolute).collect(),
            files: files.into(),
            gridding: None,
            scratch: None,
        }
    }

    /// That of something measured from these movies. Temporary files are no inputs.
    pub(super) fn provenance(movies: &[Self], settings: &impl Serialize) -> Result<Provenance> {
        let lasting = movies.iter().filter(|movie| movie.scratch.is_none());
        let files = lasting.flat_map(|movie| movie.files.iter()).filter(|file| file.exists());
        plumetrace_stages::likelihood::provenance(settings, &files.cloned().collect::<Vec<_>>())
    }

    /// Its `sources`, `frames`, `shape` and `source_cell`, and what gridding counted.
    pub fn summary(&self) -> Value {
        let (frames, shape) = (&self.frames, self.frames.shape());
        let mut summary = self.gridding.clone().unwrap_or_default();
        summary["sources"] = frames.sources().into();
        summary["frames"] = frames.frames().into();
        summary["shape"] = json!(*shape);
        summary["source_cell"] = json!(*shape.indices(frames.source_cell()));
        summary
    }

    /// Some frames of one source, as `[frame, x, y, z]` with the movie's own axes.
    pub fn read(&self, source: usize, frames: Range<usize>) -> Result<ArrayD<f32>, Error> {
        public(|| {
            let (shape, sources, length) =
                (self.frames.shape(), self.frames.sources(), self.frames.frames());
            ensure_usage!(
                source < sources && frames.end <= length,
                "the movie has {sources} sources and {length} frames"
            );
            let mut values = Vec::new();
            values.try_reserve_exact(frames.len().saturating_mul(shape.size()))?;
            values.resize(frames.len() * shape.size(), 0.0);
            if !frames.is_empty() {
                self.frames.read(source, frames.clone(), &mut values)?;
            }
            Ok(ArrayD::from_shape_vec([&[frames.len()], &*shape].concat(), values)?)
        })
    }

    /// Writes the frames as they are read, in the format of the `grid` command.
    pub fn save(&self, path: impl AsRef<Path>, monitor: &Monitor) -> Result<(), Error> {
        public(|| {
            let mut inputs = self.absolute_files.to_vec();
            if let [only] = &self.absolute_files[..] {
                inputs.extend(linked_files(only)?);
            }
            ensure_writable(path.as_ref(), &MOVIE_FORMAT, inputs)?;
            match &self.absolute_files[..] {
                [own]
                    if self.layout == MovieLayout::default() && StoredMovie::open(own).is_ok() =>
                {
                    write_atomically(path.as_ref(), &MOVIE_FORMAT, |copy| {
                        std::io::copy(
                            &mut std::fs::File::open(own)?,
                            &mut std::fs::File::create(copy)?,
                        )?;
                        Ok(())
                    })
                }
                _ => self.write_prepared(path.as_ref(), monitor),
            }
        })
    }

    fn write_prepared(&self, path: &Path, monitor: &Monitor) -> Result<()> {
        let movie = &self.frames;
        let (shape, sources, length) = (movie.shape(), movie.sources(), movie.frames());
        let Units { cell, cell_cm, slab, frame_seconds, is_simulated, .. } = movie.units();
        let (cell, source_cell) = (cell_cm.or(cell), movie.source_cell());
        let window = Window { source_cell, shape, cell: cell.unwrap_or(1.0), slab };
        let mut provenance = Provenance::new(&self.layout, [""; 0])?;
        // The scales may have come from the file's coordinates, and not from the layout.
        let pixel_cm = cell_cm.map(|side| side / self.layout.bin.unwrap_or(1) as f64);
        for (key, value) in
            [("cell", cell), ("pixel_size", pixel_cm), ("frame_time", frame_seconds)]
        {
            value.into_iter().for_each(|value| provenance.settings[key] = value.into());
        }
        if is_simulated {
            provenance.settings["is_simulated"] = true.into();
        }
        let steps = &movie.preparation().history.steps;
        let progress = monitor.task("Saving the movie", length as u64);
        let per_block =
            CELLS_PER_COPY.div_ceil(sources * shape.size()).next_multiple_of(movie.granularity());
        let movies = [vec![(&**movie as &dyn Frames, 1.0)], movie.wind()].concat();
        let contents = Contents { is_weighted: true, has_velocity: movies.len() > 1 };
        MovieWriter::write(path, &window, sources, contents, &provenance, |writer| {
            for first in (0..length).step_by(per_block) {
                let frames = first..length.min(first + per_block);
                let mut block =
                    vec![vec![0.0; frames.len() * shape.size()]; movies.len() * sources];
                for (part, values) in block.iter_mut().enumerate() {
                    let (movie, sign) = movies[part / sources];
                    movie.read(part % sources, frames.clone(), values)?;
                    values.iter_mut().for_each(|value| *value *= sign);
                }
                for (index, step) in frames.clone().enumerate() {
                    let parts =
                        block.iter().map(|values| &values[index * shape.size()..][..shape.size()]);
                    writer.push_either(
                        steps.get(step).copied().unwrap_or(step as f64),
                        Cells::Weights(&parts.collect::<Vec<_>>().concat()),
                    )?;
                }
                progress.advance(frames.len() as u64)?;
            }
            Ok(())
        })
    }
}
