//! Solving, searching and comparing.

use std::{path::PathBuf, sync::Arc};

use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn};
use plumetrace::{Batch, BatchPolicy, CallbackError, Comparison, ModelSource, Search};
use pyo3::prelude::*;

use crate::{
    arrays::{Object, from_numpy, to_numpy},
    call::{Call, Caller},
    movie::Movie,
    results::{Policy, Statistics, Tables, Trials},
};

/// From tables, an array of doubles, a name, or None.
fn model_source(model: &Object) -> PyResult<ModelSource> {
    Ok(if model.is_none() {
        ModelSource::none()
    } else if let Ok(tables) = model.cast::<Tables>() {
        (&tables.get().0).into()
    } else if let Ok(map) = model.extract::<PyReadonlyArrayDyn<f64>>() {
        from_numpy(&map)?.into()
    } else {
        model.extract::<PathBuf>()?.as_path().into()
    })
}

fn any_model_source(model: &Object) -> PyResult<Option<ModelSource>> {
    (!model.is_none()).then(|| model_source(model)).transpose()
}

/// The Python class `SearchInputs`.
#[derive(FromPyObject)]
pub struct Inputs {
    #[pyo3(from_py_with = model_source)]
    model: ModelSource,
    #[pyo3(from_py_with = any_model_source)]
    world: Option<ModelSource>,
    movie: Option<Py<Movie>>,
}

impl Inputs {
    pub fn search(&self) -> Search<'_> {
        let search =
            self.world.iter().cloned().fold(Search::new(self.model.clone()), Search::world);
        self.movie.iter().map(|movie| &movie.get().0).fold(search, Search::movie)
    }
}

#[pyfunction]
pub fn is_plain_map(model: &Object) -> PyResult<bool> {
    Ok(model_source(model)?.is_plain_map())
}

#[pyfunction]
pub fn solve(
    py: Python<'_>,
    call: Call,
    model: &Object,
    resume: Option<Py<Policy>>,
) -> PyResult<Policy> {
    let (model, resume) = (model_source(model)?, resume.as_ref().map(|policy| &policy.get().0));
    call.run(py, |work| plumetrace::solve(model, resume, &work.settings, &work.monitor)).map(Policy)
}

/// A function from a batch's arrays, in the order of its fields, to an array of moves.
pub struct PythonPolicy(pub Arc<Py<PyAny>>, pub Caller);

impl BatchPolicy for PythonPolicy {
    fn moves(&self, batch: Batch) -> Result<Vec<usize>, CallbackError> {
        let function = self.0.clone();
        self.1.run(move |py| {
            let sensed = |values: Option<_>| values.map(|values| to_numpy(py, values)).transpose();
            let arrays = (
                (!batch.belief.is_empty()).then(|| to_numpy(py, batch.belief)).transpose()?,
                to_numpy(py, batch.position)?,
                to_numpy(py, batch.allowed)?,
                to_numpy(py, batch.observation)?,
                to_numpy(py, batch.episode)?,
                to_numpy(py, batch.step)?,
                to_numpy(py, batch.searcher)?,
                to_numpy(py, batch.last_move)?,
                sensed(batch.concentration)?,
                sensed(batch.wind)?,
            );
            let moves: PyReadonlyArray1<usize> = function.bind(py).call1(arrays)?.extract()?;
            Ok(moves.as_slice()?.to_vec())
        })
    }
}

#[pyfunction]
pub fn search(
    py: Python<'_>,
    call: Call,
    inputs: Inputs,
    solved: Vec<(String, Py<Policy>)>,
    own: Vec<(String, Py<PyAny>)>,
) -> PyResult<Trials> {
    let (names, functions): (Vec<_>, Vec<_>) =
        own.into_iter().map(|(name, function)| (name, Arc::new(function))).unzip();
    let trials = call.run(py, |work| {
        let own: Vec<_> = functions
            .iter()
            .map(|function| PythonPolicy(function.clone(), work.caller.clone()))
            .collect();
        let mut search = inputs.search();
        for (name, policy) in &solved {
            search = search.solved_policy(name, &policy.get().0);
        }
        for (name, policy) in names.iter().zip(&own) {
            search = search.own_policy(name, policy);
        }
        search.run(&work.settings, &work.monitor)
    });
    trials.map(Trials)
}

type Searches = Vec<(String, Py<Trials>)>;

fn comparison(searches: &Searches) -> Comparison<'_> {
    Comparison::new(searches.iter().map(|(name, trials)| (name.as_str(), &trials.get().0)))
}

/// The tables as HTML, and the figure as SVG.
#[pyfunction]
pub fn compare(py: Python<'_>, call: Call, searches: Searches) -> PyResult<(String, String)> {
    call.run(py, |_| Ok((comparison(&searches).html()?, comparison(&searches).svg()?)))
}

#[pyfunction]
pub fn report(
    py: Python<'_>,
    call: Call,
    searches: Searches,
    tables: Option<Py<Tables>>,
    statistics: Option<Py<Statistics>>,
    folder: PathBuf,
) -> PyResult<PathBuf> {
    let tables = tables.as_ref().map(|tables| &tables.get().0);
    let statistics = statistics.iter().map(|statistics| &statistics.get().0);
    let comparison = statistics.fold(comparison(&searches), Comparison::statistics);
    call.run(py, |work| comparison.write(&folder, tables, &work.settings, &work.monitor))
}
