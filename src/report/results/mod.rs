//! A search study's results, loaded and sorted into what the figures compare.

mod cutting;
mod excerpt;
mod load;
mod run;
mod study;
mod surroundings;
mod typical;
mod words;

pub(super) use cutting::{MAX_REPLAY_STEPS, cut, levels, movie_films};
pub(super) use excerpt::{EXCERPTS_KIND, Excerpt, read_excerpts, write_excerpts};
pub(super) use load::load;
pub(crate) use load::read_traces;
pub(super) use run::{
    Clock, Estimate, FAILURE_NOTE, Model, NOTABLE_FAILURES, Run, excess, failure_mark, point,
    rings, time,
};
pub(super) use study::{Case, Study};
pub(super) use typical::Typical;
pub(crate) use typical::episode_to_trace;
pub(crate) use words::levels_in_words;
pub(super) use words::{conditions, listed};
