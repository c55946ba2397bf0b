//! The episodes behind the Gymnasium environments.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1};
use plumetrace::{Environment, Episode, Status};
use pyo3::{exceptions::PyRuntimeError, intern, prelude::*, types::PyDict};

use crate::{
    arrays::{Object, to_numpy, value_error},
    call::{Call, Raise},
    search::Inputs,
};

type Dict<'py> = Bound<'py, PyDict>;
type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Stepped<'py> = (Dict<'py>, Column<'py, f64>, Column<'py, bool>, Column<'py, bool>, Dict<'py>);

/// Some episodes at a time, taken in order from those of one search.
#[pyclass]
pub struct Episodes {
    environment: Environment,
    #[pyo3(get)]
    shape: Vec<usize>,
    count: usize,
    seed: u64,
    next_number: usize,
    /// Empty until the first reset.
    running: Vec<Running>,
}

/// An episode, with its number and its moves, from which it can be played again.
struct Running {
    episode: Episode,
    status: Status,
    number: usize,
    moves: Vec<u8>,
}

/// The seed, the next episode's number, and each running episode's number and moves.
type State = (u64, usize, Vec<(usize, Vec<u8>)>);

impl Running {
    fn begin(environment: &Environment, seed: u64, number: usize) -> Self {
        let episode = environment.begin(seed, number);
        Self { episode, status: Status::Searching, number, moves: Vec::new() }
    }

    fn step(&mut self, step: usize) -> Result<(), plumetrace::Error> {
        let was_searching = self.status == Status::Searching;
        self.status = self.episode.step(step)?;
        self.moves.extend(was_searching.then_some(step as u8));
        Ok(())
    }
}

#[pymethods]
impl Episodes {
    #[new]
    fn new(py: Python<'_>, call: Call, inputs: Inputs, count: usize) -> PyResult<Self> {
        let environment =
            call.run(py, |work| inputs.search().environment(&work.settings, &work.monitor))?;
        let shape = environment.shape();
        Ok(Self { environment, shape, count, seed: 0, next_number: 0, running: Vec::new() })
    }

    #[getter]
    fn levels(&self) -> usize {
        self.environment.levels()
    }

    #[getter]
    fn begun(&self) -> bool {
        !self.running.is_empty()
    }

    fn reset(&mut self, py: Python<'_>, seed: Option<u64>, number: Option<usize>) {
        self.seed = seed.unwrap_or(self.seed);
        let first = number.unwrap_or(self.next_number);
        let begin = |index| Running::begin(&self.environment, self.seed, first.wrapping_add(index));
        self.running = py.detach(|| (0..self.count).map(begin).collect());
        self.next_number = first.wrapping_add(self.count);
    }

    fn state(&self) -> State {
        let running = self.running.iter().map(|one| (one.number, one.moves.clone()));
        (self.seed, self.next_number, running.collect())
    }

    /// Episodes of the same search in that state.
    fn replayed(&self, state: State) -> PyResult<Self> {
        let (seed, next_number, played) = state;
        let replay = |(number, moves): (usize, Vec<u8>)| {
            let mut one = Running::begin(&self.environment, seed, number);
            moves.into_iter().try_for_each(|step| one.step(step.into())).map(|()| one).raise()
        };
        let running = played.into_iter().map(replay).collect::<PyResult<_>>()?;
        let (environment, shape) = (self.environment.clone(), self.shape.clone());
        Ok(Self { environment, shape, count: self.count, seed, next_number, running })
    }

    /// For each episode and move, whether the move stays in the arena.
    fn allowed<'py>(&mut self, py: Python<'py>) -> PyResult<Column<'py, bool>> {
        let running = self.begun_episodes()?.iter();
        Ok(PyArray1::from_iter(py, running.flat_map(|one| one.episode.allowed())))
    }

    /// Whether the first episode found the source, and whether it timed out.
    fn step_first(&mut self, step: i64) -> PyResult<(bool, bool)> {
        let step = usize::try_from(step).map_err(|_| value_error(format!("{step} is no move")))?;
        let first = &mut self.begun_episodes()?[0];
        first.step(step).raise()?;
        Ok((first.status == Status::Found, first.status == Status::TimedOut))
    }

    fn observe_first<'py>(&mut self, py: Python<'py>) -> PyResult<(Dict<'py>, Dict<'py>)> {
        let belief = unwritten(py, &self.shape);
        let episode = &mut self.begun_episodes()?[0].episode;
        // SAFETY: nothing else refers to the new array.
        write_belief(episode, unsafe { belief.as_slice_mut() }?);
        let position = PyArray1::from_iter(py, episode.position().map(|at| at as i64));
        let allowed = PyArray1::from_iter(py, episode.allowed().map(i8::from));
        let level = episode.observation().into_pyobject(py)?.into_any();
        dictionaries([belief.into_any(), level, position.into_any(), allowed.into_any()])
    }

    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<(Dict<'py>, Dict<'py>)> {
        self.observe_after(py, |_, _| {})
    }

    /// An episode that is over gives its place to the next one, with no reward.
    fn step<'py>(
        &mut self,
        py: Python<'py>,
        moves: PyReadonlyArray1<usize>,
    ) -> PyResult<Stepped<'py>> {
        let (moves, environment, seed) = (moves.as_slice()?, self.environment.clone(), self.seed);
        let (mut next_number, mut rewards) = (self.next_number, vec![-1.0; self.count]);
        let (observation, info) = self.observe_after(py, |index, one| {
            if one.status == Status::Searching {
                one.step(moves[index]).expect("the caller checks the moves");
            } else {
                *one = Running::begin(&environment, seed, next_number);
                (next_number, rewards[index]) = (next_number.wrapping_add(1), 0.0);
            }
        })?;
        self.next_number = next_number;
        let are =
            |wanted| PyArray1::from_iter(py, self.running.iter().map(|one| one.status == wanted));
        Ok((
            observation,
            PyArray1::from_vec(py, rewards),
            are(Status::Found),
            are(Status::TimedOut),
            info,
        ))
    }

    fn render<'py>(&mut self, py: Python<'py>, index: usize) -> PyResult<Object<'py>> {
        let episode = &mut self.begun_episodes()?[index].episode;
        to_numpy(py, py.detach(|| episode.render()).raise()?)
    }
}

impl Episodes {
    fn begun_episodes(&mut self) -> PyResult<&mut [Running]> {
        match self.begun() {
            true => Ok(&mut self.running),
            false => Err(PyRuntimeError::new_err("call reset first")),
        }
    }

    /// Writes each belief straight after its `change`, while it is still in the cache.
    fn observe_after<'py>(
        &mut self,
        py: Python<'py>,
        mut change: impl FnMut(usize, &mut Running) + Send,
    ) -> PyResult<(Dict<'py>, Dict<'py>)> {
        let (count, axes, cells) = (self.count, self.shape.len(), self.shape.iter().product());
        let beliefs = unwritten(py, &[&[count], &self.shape[..]].concat());
        // SAFETY: nothing else refers to the new array.
        let (running, rows) = (self.begun_episodes()?, unsafe { beliefs.as_slice_mut() }?);
        py.detach(|| {
            for (index, (one, row)) in running.iter_mut().zip(rows.chunks_mut(cells)).enumerate() {
                change(index, one);
                write_belief(&mut one.episode, row);
            }
        });
        let each = || running.iter().map(|one| &one.episode);
        let levels = PyArray1::from_iter(py, each().map(|episode| episode.observation() as i64));
        let position =
            PyArray1::from_iter(py, each().flat_map(Episode::position).map(|at| at as i64));
        let allowed = PyArray1::from_iter(py, each().flat_map(Episode::allowed).map(i8::from));
        let (observation, info) = dictionaries([
            beliefs.into_any(),
            levels.into_any(),
            position.reshape([count, axes])?.into_any(),
            allowed.reshape([count, 2 * axes])?.into_any(),
        ])?;
        // Gymnasium's mark of the episodes that have this item.
        info.set_item(intern!(py, "_action_mask"), PyArray1::from_vec(py, vec![true; count]))?;
        Ok((observation, info))
    }
}

fn unwritten<'py>(py: Python<'py>, shape: &[usize]) -> Bound<'py, PyArrayDyn<f32>> {
    // SAFETY: both callers write every value before Python sees the array.
    unsafe { PyArrayDyn::new(py, shape, false) }
}

/// Rounding may put a certain cell just above 1, which is outside the declared space.
fn write_belief(episode: &mut Episode, out: &mut [f32]) {
    episode.write_belief(out);
    out.iter_mut().for_each(|chance| *chance = if *chance < 1.0 { *chance } else { 1.0 });
}

/// The observation and the info.
fn dictionaries(
    [belief, level, position, allowed]: [Object<'_>; 4],
) -> PyResult<(Dict<'_>, Dict<'_>)> {
    let py = belief.py();
    let (observation, info) = (PyDict::new(py), PyDict::new(py));
    observation.set_item(intern!(py, "belief"), belief)?;
    observation.set_item(intern!(py, "observation"), level)?;
    observation.set_item(intern!(py, "position"), position)?;
    info.set_item(intern!(py, "action_mask"), allowed)?;
    Ok((observation, info))
}
