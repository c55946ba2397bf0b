//! Tables, policies, trials and traces.

use std::path::PathBuf;

use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use plumetrace::Situation;
use pyo3::{prelude::*, types::PyDict};

use crate::{
    arrays::{Object, columns, to_numpy},
    call::{Call, Raise},
    movie::Movie,
};

/// A class for a result that has a summary, a file and a table, with its own further methods.
macro_rules! result_class {
    ($name:ident($held:ty) { $($methods:tt)* }) => {
        #[pyclass(frozen)]
        pub struct $name(pub $held);

        #[pymethods]
        impl $name {
            fn summary(&self) -> String {
                self.0.summary().to_string()
            }

            fn save(&self, py: Python<'_>, call: Call, path: PathBuf) -> PyResult<()> {
                call.run(py, |_| self.0.save(path))
            }

            fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
                columns(py, &py.detach(|| self.0.data_frame()).raise()?)
            }

            $($methods)*
        }
    };
}
pub(crate) use result_class;

result_class!(Tables(plumetrace::Tables) {
    fn array_names(&self) -> Vec<String> {
        self.0.array_names()
    }

    fn array<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Object<'py>>> {
        self.0.array(name).map(|array| to_numpy(py, array)).transpose()
    }

    fn svg(&self, py: Python<'_>, call: Call) -> PyResult<String> {
        call.run(py, |_| self.0.svg())
    }
});

#[pyfunction]
pub fn likelihood(py: Python<'_>, call: Call, movies: Vec<PyRef<Movie>>) -> PyResult<Vec<Tables>> {
    let movies: Vec<_> = movies.iter().map(|movie| movie.0.clone()).collect();
    let tables =
        call.run(py, |work| plumetrace::likelihood(&movies, &work.settings, &work.monitor));
    Ok(tables?.into_iter().map(Tables).collect())
}

result_class!(Statistics(plumetrace::Statistics) {
    fn array_names(&self) -> Vec<String> {
        self.0.array_names()
    }

    fn array<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Object<'py>>> {
        self.0.array(name).map(|array| to_numpy(py, array)).transpose()
    }

    fn svg(&self, py: Python<'_>, call: Call) -> PyResult<String> {
        call.run(py, |_| self.0.svg())
    }

    fn report(&self, py: Python<'_>, call: Call, folder: PathBuf) -> PyResult<PathBuf> {
        call.run(py, |work| self.0.report(&folder, &work.settings, &work.monitor))
    }
});

#[pyfunction]
pub fn statistics(py: Python<'_>, call: Call, movies: Vec<PyRef<Movie>>) -> PyResult<Statistics> {
    let movies: Vec<_> = movies.iter().map(|movie| movie.0.clone()).collect();
    call.run(py, |work| plumetrace::statistics(&movies, &work.settings, &work.monitor))
        .map(Statistics)
}

type Answers<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f32>>);

result_class!(Policy(plumetrace::SolvedPolicy) {
    fn shape(&self) -> Vec<usize> {
        self.0.shape()
    }

    /// Each belief has its position, its observations and its moves.
    fn answer<'py>(
        &self,
        py: Python<'py>,
        call: Call,
        beliefs: PyReadonlyArray2<f32>,
        known: Vec<[Vec<usize>; 3]>,
    ) -> PyResult<Answers<'py>> {
        let situations: Vec<_> = (beliefs.as_slice()?.chunks(beliefs.shape()[1]).zip(&known))
            .map(|(belief, [at, seen, moves])| Situation::new(belief, at).after(seen, moves))
            .collect();
        let answers = call.run(py, |_| self.0.answer(&situations))?;
        let moves = PyArray1::from_iter(py, answers.iter().map(|answer| answer.0 as i64));
        Ok((moves, PyArray1::from_iter(py, answers.iter().map(|answer| answer.1))))
    }
});

result_class!(Trials(plumetrace::Trials) {
    fn traces(&self) -> Vec<Trace> {
        self.0.traces().into_iter().map(Trace).collect()
    }

    fn paths(&self) -> Option<Paths> {
        self.0.paths().map(Paths)
    }
});

result_class!(Paths(plumetrace::Paths) {});

#[pyclass(frozen)]
pub struct Trace(pub plumetrace::Trace);

#[pymethods]
impl Trace {
    fn summary(&self) -> String {
        self.0.summary().to_string()
    }

    fn save(&self, py: Python<'_>, call: Call, path: PathBuf) -> PyResult<()> {
        call.run(py, |_| self.0.save(path))
    }

    fn position<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_numpy(py, self.0.position())
    }

    fn observation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_numpy(py, self.0.observation())
    }

    fn beliefs<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, Object<'py>)> {
        let (steps, beliefs) = self.0.beliefs();
        Ok((PyArray1::from_vec(py, steps).into_any(), to_numpy(py, beliefs)?))
    }

    fn svg(&self, py: Python<'_>, call: Call) -> PyResult<String> {
        call.run(py, |_| self.0.svg())
    }

    fn gif(&self, py: Python<'_>, call: Call, movie: Option<Py<Movie>>) -> PyResult<Vec<u8>> {
        let movie = movie.as_ref().map(|movie| &movie.get().0);
        call.run(py, |work| self.0.gif(movie, &work.settings, &work.monitor))
    }
}
