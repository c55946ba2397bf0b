//! The stages as jobs. A task keeps its files apart from its settings, and joins them when it runs.
//! The sizes that each estimates are rough, and serve only `--dry-run`.

mod merge;
mod movies;
mod report;
mod search;
mod solve;
mod tables;
mod trace;

pub(super) use self::{
    merge::Merge,
    movies::{Grid, MovieFile, Simulate, SplitMovie},
    report::Report,
    search::{SearchJob, Searcher, World},
    solve::{ModelInput, Solve},
    tables::{Converge, Estimate, Grading, Measure},
    trace::Trace,
};
