//! Figures and tables.

use std::path::{Path, PathBuf};

use plumetrace_base::monitor::Monitor;
use plumetrace_report as report;
use plumetrace_report::NamedSearch;
use plumetrace_stages::grid::frame_without_slab;

use super::{
    call::public, settings::Settings, statistics::Statistics, tables::Tables, trials::Trials,
};
use crate::error::Error;

/// Named searches side by side. Those with the same starts get paired intervals.
///
/// ```
/// use plumetrace::{Comparison, Monitor, Search, Settings};
///
/// let (search, monitor) = (Search::new("isotropic-19"), Monitor::silent());
/// let run = |policy| search.run(&Settings::new().set("policy", policy).set("episodes", 50), &monitor);
/// let (infotaxis, greedy) = (run("infotaxis")?, run("greedy")?);
/// let comparison = Comparison::new([("Infotaxis", &infotaxis), ("Greedy", &greedy)]);
/// # let folder = tempfile::tempdir().unwrap();
/// let index = comparison.write(folder.path(), None, &Settings::new(), &monitor)?;
/// assert!(index.ends_with("index.html") && comparison.html()?.contains("Greedy"));
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub struct Comparison<'a>(Vec<NamedSearch<'a>>, Option<&'a Statistics>);

impl<'a> Comparison<'a> {
    /// Each name is what tables and legends show.
    pub fn new(searches: impl IntoIterator<Item = (&'a str, &'a Trials)>) -> Self {
        let named_search = |(name, held): (_, &'a Trials)| NamedSearch {
            name,
            trials: &held.trials,
            traces: &held.traces,
            paths: held.paths.as_ref().map(|paths| &*paths.0),
            settings: &held.provenance.settings,
        };
        Self(searches.into_iter().map(named_search).collect(), None)
    }

    /// Its report gains the figures of these statistics.
    #[must_use]
    pub fn statistics(self, statistics: &'a Statistics) -> Self {
        Self(self.0, Some(statistics))
    }

    /// Writes a report into `folder`, and returns the path of its index. `tables` add the figures
    /// of the plume, and `style` has the keys of a study's `[report]`.
    pub fn write(
        &self,
        folder: &Path,
        tables: Option<&Tables>,
        style: &Settings,
        monitor: &Monitor,
    ) -> Result<PathBuf, Error> {
        public(|| {
            let tables = tables.map(|held| &*held.tables);
            let statistics = self.1.map(|held| &*held.statistics);
            report::compare(&self.0, tables, statistics, &style.as_table()?, folder, monitor)
        })
    }

    /// The tables of arrival times and of their differences.
    pub fn html(&self) -> Result<String, Error> {
        public(|| report::arrival_times_html(&self.0))
    }

    /// The figure of the distributions of arrival time.
    pub fn svg(&self) -> Result<String, Error> {
        public(|| report::arrival_times_svg(&self.0))
    }
}

/// Draws the report of a study's results folder again, and returns the path of its index.
pub fn redraw(results: impl AsRef<Path>, monitor: &Monitor) -> Result<PathBuf, Error> {
    public(|| report::render(results.as_ref(), frame_without_slab, monitor))
}
