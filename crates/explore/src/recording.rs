//! Reading users' recorded walks.

use anyhow::{Context, Result, anyhow, bail, ensure};
use plumetrace_base::{
    choices,
    delimited::{Heading, Records, normalised_name},
    ensure_usage,
    monitor::Monitor,
    settings,
    settings::names::{ACTION_COLUMN, ACTION_TIMING, OBSERVATION_COLUMN},
};
use serde::Serialize;

use super::{
    names::{ACTION, Names, Numbering, OBSERVATION},
    walk::{Action, Step, Symbol},
};

const EPISODE: Heading = &["episode", "trial", "walk"];
const MAX_NAMES: usize = 100_000;
/// How R, pandas and spreadsheets write a missing action.
const MISSING: [&str; 7] = ["", "NA", "<NA>", "NaN", "nan", "#N/A", "NULL"];

choices! {
    /// When a row's action was taken.
    pub enum ActionTiming {
        /// It led to the row's observation
        Before = "before",
        /// It was taken on seeing the row's observation
        After = "after",
    }
}

settings! {
    #[derive(Clone, Debug, Serialize)]
    pub struct WalkLayout {
        /// When a row's action was taken [default: as an empty first or last action shows]
        pub action_timing: Option<ActionTiming> => value("WHEN"),
        /// The column of actions [default: action]
        pub action_column: Option<String> => value("NAME"),
        /// The column of observations [default: observation]
        pub observation_column: Option<String> => value("NAME"),
        /// The column whose change starts a new episode [default: episode, if there is one]
        pub episode_column: Option<String> => value("NAME"),
    }
}

/// A walk in memory. An empty action is a missing one.
#[derive(Clone, Debug, Default)]
pub struct WalkColumns {
    /// One for each observation, or one fewer if they lie between the observations.
    pub actions: Vec<String>,
    pub observations: Vec<String>,
    pub episodes: Option<Vec<String>>,
}

struct Row {
    action: Option<Action>,
    symbol: Symbol,
    starts_episode: bool,
}

/// Gives the same numbers to the same names in every file that it reads.
pub struct WalkReader<'a> {
    symbols: Numbering,
    actions: Numbering,
    layout: &'a WalkLayout,
    /// The name of the episode being read.
    episode: Option<String>,
    /// Whether the names are a saved model's, which cannot take more.
    closed: bool,
}

impl<'a> WalkReader<'a> {
    pub fn new(layout: &'a WalkLayout, known: Option<&Names>) -> Self {
        Self {
            symbols: Numbering::of(known.map_or(&[], |names| &names.symbols)),
            actions: Numbering::of(known.map_or(&[], |names| &names.actions)),
            layout,
            episode: None,
            closed: known.is_some(),
        }
    }

    /// Warns of names that may be mistyped.
    pub fn into_names(self, monitor: &Monitor) -> Names {
        for (kind, numbering) in [("observations", &self.symbols), ("actions", &self.actions)] {
            if let Some([one, other]) = numbering.lookalikes() {
                monitor.warn(format!("`{one}` and `{other}` count as different {kind}"));
            }
        }
        Names { symbols: self.symbols.names, actions: self.actions.names }
    }

    pub fn parse(&mut self, text: &str) -> Result<Vec<Step>> {
        let WalkLayout { action_column, observation_column, episode_column, .. } = self.layout;
        let given = [action_column, observation_column, episode_column];
        let given = given.map(|name| name.as_deref().map(normalised_name));
        let given = given.each_ref().map(|name| name.as_deref().map(|name| [name]));
        let heading = |index: usize, usual| given[index].as_ref().map_or(usual, |name| &name[..]);
        let [action, observation, episode] =
            [heading(0, ACTION), heading(1, OBSERVATION), heading(2, EPISODE)];
        ensure_usage!(
            action != observation,
            "{ACTION_COLUMN} and {OBSERVATION_COLUMN} are the same"
        );
        let required = &[action, observation, episode][..2 + usize::from(episode_column.is_some())];
        let mut records = Records::new(text, required).map_err(|error| {
            anyhow!("{error}: {ACTION_COLUMN} and {OBSERVATION_COLUMN} take other names")
        })?;
        let mut rows = Vec::new();
        while let Some(record) = records.next_record()? {
            let [action, episode] =
                [action, episode].map(|name| record.get(name).unwrap_or_default());
            let row = record.filled(observation).and_then(|seen| self.row(action, seen, episode));
            rows.push(row.with_context(|| format!("line {}", record.line))?);
        }
        self.finish(&rows, self.layout.action_timing)
    }

    pub fn take(&mut self, columns: &WalkColumns) -> Result<Vec<Step>> {
        let WalkColumns { actions, observations, episodes } = columns;
        let length = observations.len();
        ensure_usage!(
            length == actions.len() || length == actions.len() + 1,
            "there are {} actions for {length} observations",
            actions.len()
        );
        ensure_usage!(
            episodes.as_ref().is_none_or(|episodes| episodes.len() == length),
            "the episodes are not one for each observation"
        );
        let row = |(index, seen): (usize, &String)| {
            ensure_usage!(!seen.is_empty(), "observation {index} is empty");
            let episode = episodes.as_ref().map_or("", |episodes| &episodes[index]);
            let row = self.row(actions.get(index).map_or("", String::as_str), seen, episode);
            row.with_context(|| format!("step {index}"))
        };
        let rows = observations.iter().enumerate().map(row).collect::<Result<Vec<_>>>()?;
        let between = (actions.len() < length).then_some(ActionTiming::After);
        self.finish(&rows, between.or(self.layout.action_timing))
    }

    fn finish(&mut self, rows: &[Row], timing: Option<ActionTiming>) -> Result<Vec<Step>> {
        self.episode = None;
        let walk = steps(rows, timing.map_or_else(|| evident_timing(rows), Ok)?);
        ensure!(walk.iter().any(|step| step.action.is_some()), "the walk has no transition");
        Ok(walk)
    }

    fn row(&mut self, action: &str, observation: &str, episode: &str) -> Result<Row> {
        let starts_episode =
            self.episode.as_ref().is_none_or(|old| !episode.is_empty() && episode != old);
        if starts_episode {
            self.episode = Some(episode.to_owned());
        }
        let number = |numbering: &mut Numbering, kind: &str, name: &str| {
            let known = numbering.names.len();
            let number = numbering.number(name);
            ensure!(
                !self.closed || (number as usize) < known,
                "the model knows no {kind} `{name}`"
            );
            ensure!(known < MAX_NAMES, "there may be {MAX_NAMES} different {kind}s at most");
            Ok(number)
        };
        let symbol = number(&mut self.symbols, "observation", observation)?;
        let action = Some(action).filter(|name| !MISSING.contains(name));
        let action = action.map(|name| number(&mut self.actions, "action", name)).transpose()?;
        Ok(Row { action: action.map(Action), symbol: Symbol(symbol), starts_episode })
    }
}

/// A walk has one action fewer than observations, so an empty first or last action tells.
fn evident_timing(rows: &[Row]) -> Result<ActionTiming> {
    let [first, .., last] = rows else { bail!("a walk needs at least two rows") };
    match (first.action, last.action) {
        (None, Some(_)) => Ok(ActionTiming::Before),
        (Some(_), None) => Ok(ActionTiming::After),
        _ => bail!(
            "the walk does not show when a row's action was taken: pass `{ACTION_TIMING} before` \
             if it led to that row's observation, or `{ACTION_TIMING} after` if it followed it"
        ),
    }
}

fn steps(rows: &[Row], timing: ActionTiming) -> Vec<Step> {
    let step = |(index, row): (usize, &Row)| {
        let action = match timing {
            _ if row.starts_episode => None,
            ActionTiming::Before => row.action,
            ActionTiming::After => rows[index - 1].action,
        };
        Step { action, symbol: row.symbol }
    };
    rows.iter().enumerate().map(step).collect()
}
