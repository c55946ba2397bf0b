//! The jobs that count hits in a movie.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::{geometry::Indices, monitor::Monitor};
use plumetrace_io::formats;
use plumetrace_plume::{
    likelihood::{ConvergenceSettings, MapRequest, Params, convergence},
    movie::HitMovie,
    statistics::StatisticsSettings,
};
use plumetrace_stages::{likelihood, statistics};
use serde::Serialize;
use serde_json::{Value, to_value};

use super::movies::{Parts, SplitMovie};
use crate::pipeline::{input::Input, job::Task};

const TABLE_BYTES_PER_CELL: u64 = 480;
const STATISTICS_BYTES_PER_CELL: u64 = 1000;
const CONVERGENCE_BYTES: u64 = 100_000;

/// One threshold and one lag, so that a longer sweep leaves the results of a shorter one valid.
#[derive(Serialize)]
pub struct Estimate {
    pub movie: SplitMovie,
    pub params: Params,
    pub grading: Option<Grading>,
    #[serde(skip)]
    pub cells: u64,
}

/// Levels in place of the threshold: that of these tables, and multiples of it.
#[derive(Serialize)]
pub struct Grading {
    pub tables: Input,
    pub ratios: Vec<f64>,
}

impl Estimate {
    pub const FILE: &str = "tables.h5";
}

impl Task for Estimate {
    const KIND: &'static str = "likelihood";

    fn inputs(&self) -> Vec<&Input> {
        let graded = self.grading.iter().map(|grading| &grading.tables);
        self.movie.inputs().into_iter().chain(graded).collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let frames = Some(self.movie.parts()?.counted.into());
        let mut params = Params { frames, ..self.params.clone() };
        if let Some(Grading { tables, ratios }) = &self.grading {
            let threshold = formats::tables::load(tables.path())?.threshold();
            params.levels = [1.0].iter().chain(ratios).map(|ratio| ratio * threshold).collect();
            (params.threshold, params.relative_threshold) = (Vec::new(), Vec::new());
        }
        let settings = likelihood::Settings {
            movies: vec![self.movie.movie.file.path().to_owned()],
            layout: self.movie.movie.layout(),
            params,
        };
        Ok(to_value(likelihood::run(&settings, &folder.join(Self::FILE), monitor)?)?)
    }

    fn disk_bytes(&self) -> u64 {
        self.cells * TABLE_BYTES_PER_CELL
    }
}

#[derive(Serialize)]
pub struct Converge {
    pub tables: Input,
    pub movie: SplitMovie,
    pub settings: ConvergenceSettings,
}

impl Converge {
    pub const FILE: &str = "convergence.parquet";
}

impl Task for Converge {
    const KIND: &'static str = "convergence";

    fn inputs(&self) -> Vec<&Input> {
        [self.movie.inputs(), vec![&self.tables]].concat()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let map = formats::map::load(
            self.tables.path(),
            &Default::default(),
            MapRequest { history: 1, ..Default::default() },
            monitor,
        )?;
        let (file, Parts { searched, .. }) = (&self.movie.movie, self.movie.parts()?);
        let movie = formats::movie::open(file.file.path(), &file.layout(), monitor)?;
        let hits = HitMovie::new(&movie, &map.thresholds, searched, monitor)?;
        let measured = convergence(&hits, &map, &self.settings, monitor)?;
        formats::convergence::save(&measured, &folder.join(Self::FILE))?;
        Ok(Value::Null)
    }

    fn disk_bytes(&self) -> u64 {
        CONVERGENCE_BYTES
    }
}

/// The plume's statistics, at the threshold and with the symmetry of its tables.
#[derive(Serialize)]
pub struct Measure {
    pub tables: Input,
    pub movie: SplitMovie,
    pub probe: Vec<Indices>,
    pub max_lag: Option<usize>,
    #[serde(skip)]
    pub cells: u64,
}

impl Measure {
    pub const FILE: &str = "statistics.h5";
}

impl Task for Measure {
    const KIND: &'static str = "statistics";

    fn inputs(&self) -> Vec<&Input> {
        [self.movie.inputs(), vec![&self.tables]].concat()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let (tables, parts) = (formats::tables::load(self.tables.path())?, self.movie.parts()?);
        let measured = StatisticsSettings {
            threshold: Some(tables.threshold()),
            relative_threshold: None,
            probe: self.probe.clone(),
            max_lag: self.max_lag,
            symmetry: tables.symmetry,
            frames: Some((parts.counted.start..parts.searched.end).into()),
        };
        let (movies, layout) =
            (vec![self.movie.movie.file.path().to_owned()], self.movie.movie.layout());
        let settings = statistics::Settings { movies, measured, layout };
        let found = statistics::run(&settings, &folder.join(Self::FILE), monitor)?;
        Ok(to_value(statistics::Summary::of(&found))?)
    }

    fn disk_bytes(&self) -> u64 {
        self.cells * STATISTICS_BYTES_PER_CELL
    }
}
