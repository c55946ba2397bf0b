//! The Python module `plumetrace._engine`: the library's stages on NumPy arrays.
//!
//! The Python package checks and converts its users' arguments, so arrays arrive here contiguous
//! and of the right type. Summaries leave as JSON.

mod arrays;
mod call;
mod episodes;
mod graphs;
mod movie;
mod results;
mod search;

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use plumetrace::{Stored, Study};
use pyo3::{IntoPyObjectExt, exceptions::PyValueError, prelude::*};

use call::{Call, Raise};
use search::PythonPolicy;

#[pyfunction]
fn command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| plumetrace::run_command(arguments))
}

#[pyfunction]
fn settings_help(stage: &str) -> Vec<(&'static str, String)> {
    plumetrace::settings_help(stage)
}

/// `study` is a path, or else `text` is its TOML.
#[pyfunction]
fn run(
    py: Python<'_>,
    call: Call,
    study: Option<PathBuf>,
    text: &str,
    own: Vec<(String, Py<PyAny>)>,
) -> PyResult<String> {
    let own: Vec<_> = own.into_iter().map(|(name, function)| (name, Arc::new(function))).collect();
    let summary = call.run(py, |work| {
        let study = own.iter().fold(
            study.map_or_else(|| Study::text(text), Study::file),
            |study, (name, function)| {
                study.own_policy(name, PythonPolicy(function.clone(), work.caller.clone()))
            },
        );
        study.run(&work.settings, &work.monitor)
    });
    Ok(summary?.to_string())
}

#[pyfunction]
fn redraw(py: Python<'_>, call: Call, results: PathBuf) -> PyResult<PathBuf> {
    call.run(py, |work| plumetrace::redraw(results, &work.monitor))
}

#[pyfunction]
fn save_svg(path: PathBuf, svg: &str) -> PyResult<()> {
    plumetrace::save_svg(path, svg).raise()
}

#[pyfunction]
fn save_gif(path: PathBuf, gif: &[u8]) -> PyResult<()> {
    plumetrace::save_gif(path, gif).raise()
}

#[pyfunction]
fn load(py: Python<'_>, call: Call, path: PathBuf) -> PyResult<Py<PyAny>> {
    match call.run(py, |work| plumetrace::load(path, &work.monitor))? {
        Stored::Simulation(held) => movie::Simulation(held).into_py_any(py),
        Stored::Movie(held) => movie::Movie(held).into_py_any(py),
        Stored::Tables(held) => results::Tables(held).into_py_any(py),
        Stored::Statistics(held) => results::Statistics(held).into_py_any(py),
        Stored::Policy(held) => results::Policy(held).into_py_any(py),
        Stored::Trials(held) => results::Trials(held).into_py_any(py),
        Stored::Paths(held) => results::Paths(held).into_py_any(py),
        Stored::Traces(held) => {
            Vec::from_iter(held.into_iter().map(results::Trace)).into_py_any(py)
        }
        Stored::Exploration(held) => graphs::Exploration(held).into_py_any(py),
        Stored::CloneModel(held) => graphs::CloneModel(held).into_py_any(py),
        other => Err(PyValueError::new_err(format!("Python has no class for {other:?}"))),
    }
}

#[pymodule]
mod _engine {
    #[pymodule_export]
    use super::{
        command_line,
        episodes::Episodes,
        graphs::{CloneModel, Exploration, explore, learn},
        load,
        movie::{Movie, Simulation, grid, grid_files, open_array, open_movies, simulate},
        redraw,
        results::{Paths, Policy, Statistics, Tables, Trace, Trials, likelihood, statistics},
        run, save_gif, save_svg,
        search::{compare, is_plain_map, report, search, solve},
        settings_help,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
