//! The episodes behind the Gymnasium environments.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1};
use plumetrace::{Environment, Episode, Status};
use pyo3::{
    exceptions::PyRuntimeError,
    intern,
    prelude::*,
    types::{PyDict, PyString},
};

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
    fn moves(&self) -> usize {
        self.environment.moves()
    }

    #[getter]
    fn has_belief(&self) -> bool {
        self.environment.has_belief()
    }

    #[getter]
    fn sensors(&self) -> usize {
        self.environment.sensors()
    }

    #[getter]
    fn has_wind(&self) -> bool {
        self.environment.has_wind()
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
        let belief = self.has_belief().then(|| unwritten(py, &self.shape));
        let has_last_move = self.shows_last_move();
        let episode = &mut self.begun_episodes()?[0].episode;
        let (observation, info) = (PyDict::new(py), PyDict::new(py));
        if let Some(belief) = belief {
            // SAFETY: nothing else refers to the new array.
            write_belief(episode, unsafe { belief.as_slice_mut() }?);
            observation.set_item(intern!(py, "belief"), belief)?;
        }
        observation.set_item(intern!(py, "observation"), episode.observation())?;
        let position = PyArray1::from_iter(py, episode.position().map(|at| at as i64));
        observation.set_item(intern!(py, "position"), position)?;
        if has_last_move {
            observation.set_item(intern!(py, "last_move"), episode.last_move())?;
        }
        let (concentration, wind) = episode.senses();
        for (name, values) in
            sense_names(py).into_iter().zip([Vec::from_iter(concentration), Vec::from_iter(wind)])
        {
            if !values.is_empty() {
                observation.set_item(name, PyArray1::from_vec(py, values))?;
            }
        }
        info.set_item(
            intern!(py, "action_mask"),
            PyArray1::from_iter(py, episode.allowed().map(i8::from)),
        )?;
        Ok((observation, info))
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

    fn shows_last_move(&self) -> bool {
        !self.has_belief() || self.sensors() > 0
    }

    /// Writes each belief straight after its `change`, while it is still in the cache.
    fn observe_after<'py>(
        &mut self,
        py: Python<'py>,
        mut change: impl FnMut(usize, &mut Running) + Send,
    ) -> PyResult<(Dict<'py>, Dict<'py>)> {
        let (count, axes, cells) = (self.count, self.shape.len(), self.shape.iter().product());
        let (moves, has_last_move) = (self.moves(), self.shows_last_move());
        let beliefs =
            self.has_belief().then(|| unwritten(py, &[&[count], &self.shape[..]].concat()));
        // SAFETY: nothing else refers to the new array.
        let rows = beliefs.as_ref().map(|beliefs| unsafe { beliefs.as_slice_mut() }).transpose()?;
        let mut senses = [self.sensors(), axes].map(|each| Vec::with_capacity(count * each));
        let running = self.begun_episodes()?;
        py.detach(|| {
            let mut rows = rows.unwrap_or_default().chunks_mut(cells);
            for (index, one) in running.iter_mut().enumerate() {
                change(index, one);
                rows.next().into_iter().for_each(|row| write_belief(&mut one.episode, row));
            }
            // By now the engine has fetched these from all over the movie.
            for (concentration, wind) in running.iter().map(|one| one.episode.senses()) {
                senses[0].extend(concentration);
                senses[1].extend(wind);
            }
        });
        let (observation, info) = (PyDict::new(py), PyDict::new(py));
        if let Some(beliefs) = beliefs {
            observation.set_item(intern!(py, "belief"), beliefs)?;
        }
        let each = || running.iter().map(|one| &one.episode);
        let levels = PyArray1::from_iter(py, each().map(|episode| episode.observation() as i64));
        observation.set_item(intern!(py, "observation"), levels)?;
        let (mut position, mut allowed) =
            (Vec::with_capacity(count * axes), Vec::with_capacity(count * moves));
        for episode in each() {
            position.extend(episode.position().map(|at| at as i64));
            allowed.extend(episode.allowed().map(i8::from));
        }
        let (position, allowed) =
            (PyArray1::from_vec(py, position), PyArray1::from_vec(py, allowed));
        observation.set_item(intern!(py, "position"), position.reshape([count, axes])?)?;
        if has_last_move {
            observation.set_item(
                intern!(py, "last_move"),
                PyArray1::from_iter(py, each().map(Episode::last_move)),
            )?;
        }
        for (name, values) in
            sense_names(py).into_iter().zip(senses).filter(|(_, values)| !values.is_empty())
        {
            let shape = [count, values.len() / count];
            observation.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?;
        }
        info.set_item(intern!(py, "action_mask"), allowed.reshape([count, moves])?)?;
        // Gymnasium's mark of the episodes that have this item.
        info.set_item(intern!(py, "_action_mask"), PyArray1::from_vec(py, vec![true; count]))?;
        Ok((observation, info))
    }
}

fn sense_names(py: Python<'_>) -> [&Bound<'_, PyString>; 2] {
    [intern!(py, "concentration"), intern!(py, "wind")]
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
