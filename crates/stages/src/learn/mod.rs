//! The `learn` stage: a graph from users' recorded walks.

mod drawing;
mod learned;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result};
use plumetrace_base::settings::names::{self, PSEUDOCOUNT};
use serde::Serialize;

pub use drawing::{dot, svg};
pub(crate) use learned::LearnSummary;
pub use learned::Learned;
use plumetrace_base::{ensure_usage, monitor::Monitor, random::stream, settings};
use plumetrace_explore::{
    CloneModel, Fit, MAX_CLONES, Names, PAPER_PSEUDOCOUNT, Sizes, Step, WalkColumns, WalkLayout,
    WalkReader, plain_em,
};
use plumetrace_io::{
    formats::{
        clone_model,
        pictures::{DOT, SVG},
    },
    store::{
        Kind, Provenance, ensure_writable, extension, read_text,
        table::{ensure_table_name, write_table},
        write_bytes,
    },
};

use learned::{EDGES, STATES};

const MAX_WALK_BYTES: u64 = 1 << 30;
const PLAIN_EM_CLONES: usize = 8;

settings! {
    #[derive(Clone, Debug, Serialize)]
    pub struct LearnSettings {
        /// CSV files with the columns `action` and `observation`, and optionally `episode`
        pub walks: Vec<PathBuf> => positional().required().value("WALK.csv"),
        #[serde(flatten)]
        pub layout: WalkLayout,
        /// The most states that may share an observation [default: 128, or 8 with --iterations]
        pub clones: Option<usize> => value("N"),
        /// Added to every transition's count [default: chosen by leave-one-out likelihood]
        pub pseudocount: Option<f32> => value("C"),
        /// Run just this many iterations of plain EM from random counts, and merge no clones
        pub iterations: Option<usize> => value("N"),
        /// Decode and score the walks with a saved model instead of fitting one
        pub model: Option<PathBuf> => value("MODEL.h5").conflicts("clones").conflicts("pseudocount").conflicts("iterations"),
        /// A walk to score but not to learn from; may be repeated
        pub held_out: Vec<PathBuf> => value("WALK.csv"),
        /// Seed of the search for the graph
        pub seed: u64 = 0 => value("N"),
    }
}

settings! {
    #[derive(Clone, Debug)]
    pub struct LearnOutputs {
        /// Save the model
        pub output: Option<PathBuf> => short('o').value("MODEL.h5"),
        /// Draw the graph
        pub svg: Option<PathBuf> => value("GRAPH.svg"),
        /// Write the graph for Graphviz
        pub dot: Option<PathBuf> => value("GRAPH.dot"),
        /// Write the edge table, as .csv or .parquet
        pub edges: Option<PathBuf> => value("EDGES.csv"),
        /// Write each step's decoded state and its probability, as .csv or .parquet
        pub states: Option<PathBuf> => value("STATES.csv"),
    }
}

/// Inputs in memory. Walks come after those that the settings name, and a model replaces theirs.
#[derive(Default)]
pub struct LearnInputs<'a> {
    pub walks: &'a [WalkColumns],
    pub held_out: &'a [WalkColumns],
    pub model: Option<(CloneModel, Names)>,
}

pub fn learn(settings: &LearnSettings, inputs: LearnInputs, monitor: &Monitor) -> Result<Learned> {
    let saved = match inputs.model {
        None => settings.model.as_deref().map(clone_model::load).transpose()?,
        given => given,
    };
    let (saved, known) = saved.unzip();
    let mut reader = WalkReader::new(&settings.layout, known.as_ref());
    let walk = read(&mut reader, &settings.walks, inputs.walks)?;
    let held_out = read(&mut reader, &settings.held_out, inputs.held_out)?;
    ensure_usage!(!walk.is_empty(), "there is no walk");
    let names = reader.into_names(monitor);
    let started = Instant::now();
    let fit = match saved {
        Some(model) => {
            CloneModel::ensure_fits_walk(model.sizes, &walk)?;
            Fit::decode(model, &walk)
        }
        None => settings.fit(&walk, &names, monitor)?,
    };
    Ok(Learned::new(fit, names, walk, &held_out, started.elapsed()))
}

pub fn run(
    settings: &LearnSettings,
    outputs: &LearnOutputs,
    monitor: &Monitor,
) -> Result<LearnSummary> {
    outputs.validate(settings)?;
    let learned = learn(settings, LearnInputs::default(), monitor)?;
    if let Some(path) = &outputs.output {
        let provenance = Provenance::new(settings, settings.inputs())?;
        clone_model::save(&learned.model, &learned.names, &provenance, path)?;
    }
    if let Some(path) = &outputs.dot {
        write_bytes(path, &DOT, dot(&learned)?)?;
    }
    if let Some(path) = &outputs.svg {
        write_bytes(path, &SVG, svg(&learned)?)?;
    }
    if let Some(path) = &outputs.edges {
        write_table(path, &EDGES, &learned.edge_table()?, &serde_json::Value::Null)?;
    }
    if let Some(path) = &outputs.states {
        write_table(path, &STATES, &learned.state_table()?, &serde_json::Value::Null)?;
    }
    Ok(learned.summary)
}

/// One walk, in which each file or set of columns starts a new episode.
fn read(reader: &mut WalkReader, files: &[PathBuf], columns: &[WalkColumns]) -> Result<Vec<Step>> {
    let mut walk = Vec::new();
    for path in files {
        let text = read_text(path, MAX_WALK_BYTES)?;
        walk.extend(reader.parse(&text).with_context(|| path.display().to_string())?);
    }
    for columns in columns {
        walk.extend(reader.take(columns)?);
    }
    Ok(walk)
}

impl LearnSettings {
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.walks.iter().chain(&self.held_out).chain(&self.model).map(PathBuf::as_path)
    }

    fn fit(&self, walk: &[Step], names: &Names, monitor: &Monitor) -> Result<Fit> {
        ensure_usage!(
            self.pseudocount.is_none_or(|pseudocount| (1e-9..=1e3).contains(&pseudocount)),
            "{PSEUDOCOUNT} must be from 1e-9 to 1000"
        );
        let sizes =
            |clones| Sizes { symbols: names.symbols.len(), actions: names.actions.len(), clones };
        let random = &mut stream(self.seed, "learn", 0);
        if let Some(iterations) = self.iterations {
            let sizes = sizes(self.clones.unwrap_or(PLAIN_EM_CLONES));
            CloneModel::ensure_fits_walk(sizes, walk)?;
            let model = CloneModel::new(sizes, self.pseudocount.unwrap_or(PAPER_PSEUDOCOUNT));
            return plain_em(model, walk, iterations, random, monitor);
        }
        CloneModel::ensure_fits_walk(sizes(self.clones.unwrap_or(1)), walk)?;
        let limit = self.clones.unwrap_or(MAX_CLONES);
        let progress = monitor.task("Learning the graph", Fit::WORK);
        let fit = Fit::smallest(sizes(limit), walk, random, Some(&progress), monitor)?;
        if self.clones.is_none() && fit.model.sizes.clones == limit {
            monitor.warn(format!(
                "an observation has {limit} states, the most allowed, so some may be merged"
            ));
        }
        let Some(pseudocount) = self.pseudocount else { return Ok(fit) };
        let mut model = fit.model;
        model.pseudocount = pseudocount;
        Ok(Fit::decode(model, walk))
    }
}

impl LearnOutputs {
    fn validate(&self, settings: &LearnSettings) -> Result<()> {
        let Self { output, svg, dot, edges, states } = self;
        ensure_usage!(
            svg.iter().all(|path| extension(path) == "svg"),
            "{} must end in .svg",
            names::SVG
        );
        edges.iter().chain(states).try_for_each(|path| ensure_table_name(path))?;
        let kinds: [&dyn Kind; 5] = [&clone_model::FORMAT, &SVG, &DOT, &EDGES, &STATES];
        let mut named = Vec::new();
        for (path, kind) in [output, svg, dot, edges, states].into_iter().zip(kinds) {
            let Some(path) = path else { continue };
            ensure_usage!(!named.contains(&path), "{} names two outputs", path.display());
            ensure_writable(path, kind, settings.inputs())?;
            named.push(path);
        }
        Ok(())
    }
}
