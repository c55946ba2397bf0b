//! A search study's results, loaded and sorted into what the figures compare.

mod behaviour;
mod excerpt;
mod load;
mod make_excerpt;
mod numbers;
mod outside_slab;
mod paired;
mod ranking;
mod run;
mod study;
mod typical;
mod words;

pub(super) use behaviour::{Behaviour, Heading};
pub(super) use excerpt::{EXCERPTS_KIND, Excerpt, read_excerpts, write_excerpts};
pub(super) use load::load;
pub use load::read_traces;
pub use make_excerpt::Regrid;
pub(super) use make_excerpt::{MAX_REPLAY_STEPS, cut, levels, movie_films};
pub(super) use numbers::flattened;
pub(super) use paired::Part;
pub(super) use ranking::{Ranking, Standing};
pub(super) use run::{
    Clock, EVEN, Estimate, FAILURE_NOTE, Model, NOTABLE_FAILURES, Run, excess, failure_mark,
    failure_rings, point, time,
};
pub(super) use study::{Case, Study};
pub(super) use typical::TypicalEpisode;
pub use typical::episode_to_trace;
pub use words::levels_in_words;
pub(super) use words::{condition_words, in_words, listed, setting_words, team_name, unusual};
