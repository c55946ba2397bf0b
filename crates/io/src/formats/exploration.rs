//! The runs of an exploration, their summary, and their files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use plumetrace_base::ensure_usage;
use plumetrace_explore::{DrawingData, ExploreSettings, RoomFacts, Run};
use serde::{Deserialize, Serialize};

use crate::store::{
    Format, Identity, Kind, KindBySignature, extension, read_text,
    table::{DataFrame, TableKind, data_frame, integers, numbers, write_table},
    write_bytes,
};

const FORMAT: Format = Format { name: "exploration", version: 1 };
const JSON: KindBySignature = KindBySignature::new(
    "an exploration",
    br#"{"format":"exploration""#,
    &[r#""program_version":"#],
);
const TABLE: TableKind =
    TableKind { rows: "runs", columns: &["run", "steps_to_cover", "steps_taken", "pairs_tried"] };
const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exploration {
    #[serde(flatten)]
    header: Header,
    pub settings: ExploreSettings,
    /// The map file, if the room is one.
    map: Option<Identity>,
    pub room: RoomFacts,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Header {
    format: String,
    format_version: u32,
    program_version: String,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    room: RoomFacts,
    steps_to_cover: Vec<Option<usize>>,
    /// `None` if any run's budget ran out, since a mean of the others would flatter the agent.
    mean_steps_to_cover: Option<f64>,
    runs_out_of_budget: usize,
    episodes_to_cover: Option<Vec<Option<usize>>>,
    nll_bits: f64,
    common_nll_bits: Option<f64>,
    true_nll_bits: f64,
}

impl Exploration {
    pub fn new(settings: &ExploreSettings, room: RoomFacts, runs: Vec<Run>) -> Result<Self> {
        let header = Header {
            format: FORMAT.name.to_owned(),
            format_version: FORMAT.version,
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let map = settings.room.room.file().map(|file| Identity::of(file.as_ref())).transpose()?;
        Ok(Self { header, settings: settings.clone(), map, room, runs })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_BYTES)?;
        let foreign = || format!("{} is not a whole plumetrace exploration file", path.display());
        let header: Header = serde_json::from_str(&text).with_context(foreign)?;
        ensure!(header.format == FORMAT.name, foreign());
        FORMAT.ensure_readable(path, header.format_version)?;
        serde_json::from_str(&text).with_context(foreign)
    }

    /// The kind of file that this name asks for.
    pub fn kind(path: &Path) -> Result<&'static dyn Kind> {
        ensure_usage!(
            matches!(extension(path).as_str(), "json" | "csv" | "parquet"),
            "{}: the output's name must end in .json, .csv or .parquet",
            path.display()
        );
        Ok(if extension(path) == "json" { &JSON } else { &TABLE })
    }

    /// JSON holds everything. CSV and Parquet hold a row for each run.
    pub fn write(&self, path: &Path) -> Result<()> {
        let kind = Self::kind(path)?;
        if extension(path) == "json" {
            return write_bytes(path, kind, serde_json::to_string(self)? + "\n");
        }
        let metadata = serde_json::to_value(Self { runs: Vec::new(), ..self.clone() })?;
        write_table(path, &TABLE, &self.table()?, &metadata)
    }

    /// A row for each run.
    pub fn table(&self) -> Result<DataFrame> {
        let counts = |of: fn(&Run) -> usize| self.runs.iter().map(move |run| of(run) as i64);
        let steps = self.runs.iter().map(|run| run.steps_to_cover.map_or(f64::NAN, |n| n as f64));
        let mut columns = vec![
            integers("run", counts(|run| run.run)),
            numbers("steps_to_cover", steps),
            integers("steps_taken", counts(|run| run.steps_taken)),
            integers("pairs_tried", counts(|run| run.pairs_tried)),
            integers("scored_at", counts(|run| run.score.step)),
            numbers("nll_bits", self.runs.iter().map(|run| run.score.nll_bits)),
            numbers("true_nll_bits", self.runs.iter().map(|run| run.true_nll_bits)),
        ];
        for (index, step) in self.settings.checkpoints.iter().enumerate() {
            let bits = self.runs.iter().map(|run| run.checkpoints[index].nll_bits);
            columns.push(numbers(&format!("nll_bits_at_{step}"), bits));
        }
        let common = self.runs.iter().map(|run| run.common_nll_bits.unwrap_or(f64::NAN));
        columns.push(numbers("common_nll_bits", common));
        data_frame(columns)
    }

    pub fn drawing_data(&self) -> Option<&DrawingData> {
        self.runs.first()?.portrait.as_ref()
    }

    pub fn summary(&self) -> Summary {
        let steps: Vec<Option<usize>> = self.runs.iter().map(|run| run.steps_to_cover).collect();
        let runs = self.runs.len() as f64;
        let mean = |of: fn(&Run) -> f64| self.runs.iter().map(of).sum::<f64>() / runs;
        let episodes = |length| steps.iter().map(|n| n.map(|n| n.div_ceil(length))).collect();
        Summary {
            room: self.room,
            mean_steps_to_cover: steps
                .iter()
                .copied()
                .sum::<Option<usize>>()
                .map(|n| n as f64 / runs),
            runs_out_of_budget: steps.iter().filter(|steps| steps.is_none()).count(),
            episodes_to_cover: self.room.episode_length.map(episodes),
            steps_to_cover: steps,
            nll_bits: mean(|run| run.score.nll_bits),
            common_nll_bits: self
                .runs
                .iter()
                .map(|run| run.common_nll_bits)
                .sum::<Option<f64>>()
                .map(|bits| bits / runs),
            true_nll_bits: mean(|run| run.true_nll_bits),
        }
    }
}
