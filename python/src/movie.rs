//! Flows, particles and movies.

use std::{ops::Range, path::PathBuf, sync::Arc};

use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn};
use plumetrace::{ArraySource, CallbackError, Dimension, Particles};
use pyo3::prelude::*;

use crate::{
    arrays::{Object, from_numpy, to_numpy, value_error},
    call::{Call, Raise},
};

#[pyclass(frozen)]
pub struct Simulation(pub plumetrace::Simulation);

#[pyfunction]
pub fn simulate(py: Python<'_>, call: Call, folder: PathBuf) -> PyResult<Simulation> {
    call.run(py, |work| plumetrace::simulate(folder, &work.settings, &work.monitor)).map(Simulation)
}

#[pymethods]
impl Simulation {
    fn diagnostics(&self) -> String {
        self.0.diagnostics().to_string()
    }

    fn winds(&self) -> &[f64] {
        self.0.winds()
    }

    fn movie(&self, wind: f64) -> PyResult<PathBuf> {
        self.0.movie(wind).raise()
    }

    fn dumps(&self, wind: f64) -> PyResult<Vec<PathBuf>> {
        self.0.dumps(wind).raise()
    }
}

#[pyclass(frozen)]
pub struct Movie(pub plumetrace::Movie);

#[pymethods]
impl Movie {
    fn summary(&self) -> String {
        self.0.summary().to_string()
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        source: usize,
        start: usize,
        end: usize,
    ) -> PyResult<Object<'py>> {
        to_numpy(py, py.detach(|| self.0.read(source, start..end)).raise()?)
    }

    fn save(&self, py: Python<'_>, call: Call, path: PathBuf) -> PyResult<()> {
        call.run(py, |work| self.0.save(path, &work.monitor))
    }
}

/// The Python class `BlockReader`.
#[derive(FromPyObject)]
pub struct BlockReader {
    shape: Vec<usize>,
    chunks: Option<Vec<usize>>,
    file: Option<PathBuf>,
    /// The name, CF's axis, the units and the coordinates of each.
    dimensions: Vec<(String, String, String, Vec<f64>)>,
    largest: Option<f64>,
    read: Py<PyAny>,
}

impl ArraySource for BlockReader {
    fn shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    fn chunks(&self) -> Option<Vec<usize>> {
        self.chunks.clone()
    }

    fn dimensions(&self) -> Vec<Dimension> {
        let dimension =
            |(name, axis, units, coordinates)| Dimension { name, axis, units, coordinates };
        self.dimensions.iter().cloned().map(dimension).collect()
    }

    fn largest(&self) -> Option<f64> {
        self.largest
    }

    fn file(&self) -> Option<PathBuf> {
        self.file.clone()
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<(), CallbackError> {
        let ends: Vec<_> = region.iter().map(|range| (range.start, range.end)).collect();
        Ok(Python::attach(|py| -> PyResult<()> {
            let block: PyReadonlyArray1<f32> = self.read.bind(py).call1((ends,))?.extract()?;
            let block = block.as_slice()?;
            py.detach(|| out.copy_from_slice(block));
            Ok(())
        })?)
    }
}

#[pyfunction]
pub fn open_array(
    py: Python<'_>,
    call: Call,
    array: BlockReader,
    velocity: Vec<BlockReader>,
) -> PyResult<Movie> {
    call.run(py, |work| {
        plumetrace::Movie::from_arrays(array, velocity, &work.settings, &work.monitor)
    })
    .map(Movie)
}

#[pyfunction]
pub fn open_movies(py: Python<'_>, call: Call, paths: Vec<PathBuf>) -> PyResult<Vec<Movie>> {
    let movies =
        call.run(py, |work| plumetrace::Movie::open_all(&paths, &work.settings, &work.monitor));
    Ok(movies?.into_iter().map(Movie).collect())
}

#[pyfunction]
pub fn grid_files(py: Python<'_>, call: Call, output: PathBuf) -> PyResult<Movie> {
    call.run(py, |work| plumetrace::grid_files(Some(&output), &work.settings, &work.monitor))
        .map(Movie)
}

/// `pull` gives the next frame, or None. `count` is the number of frames, if that is known.
#[pyfunction]
pub fn grid(
    py: Python<'_>,
    call: Call,
    pull: Py<PyAny>,
    count: Option<usize>,
    output: PathBuf,
) -> PyResult<Movie> {
    let pull = Arc::new(pull);
    let movie = call.run(py, |work| {
        let next = || {
            let pull = pull.clone();
            work.caller.run(move |py| next_frame(pull.bind(py))).transpose()
        };
        let (output, too_few) =
            (Some(output.as_path()), "there are fewer frames than their length says");
        let frames: Box<dyn Iterator<Item = _>> = match count {
            Some(count) => {
                Box::new((0..count).map(|_| next().unwrap_or_else(|| Err(too_few.into()))))
            }
            None => Box::new(std::iter::from_fn(next)),
        };
        plumetrace::grid(frames, output, &work.settings, &work.monitor)
    });
    movie.map(Movie)
}

fn next_frame(pull: &Object) -> PyResult<Option<Vec<Particles>>> {
    type Cloud<'py> = (PyReadonlyArrayDyn<'py, f64>, Option<PyReadonlyArray1<'py, f64>>);
    let particles = |(positions, weights): Cloud| {
        let plain =
            Particles::new(from_numpy(&positions)?.into_dimensionality().map_err(value_error)?);
        Ok(match weights {
            Some(weights) => plain.weighted(weights.as_slice()?.to_vec()),
            None => plain,
        })
    };
    let frame: Option<Vec<Cloud>> = pull.call0()?.extract()?;
    frame.map(|clouds| clouds.into_iter().map(particles).collect()).transpose()
}
