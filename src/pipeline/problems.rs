//! A study's problems: each a model, or a plume at one threshold.

use std::path::Path;

use anyhow::{Context, Result};
use plumetrace_base::{ensure_usage, geometry::Shape, monitor::Monitor, usage::suggestion};
use plumetrace_plume::{
    likelihood::{MAX_LEVELS, Params},
    movie::Units,
};
use plumetrace_report as report;
use plumetrace_report::StoredMovie;
use plumetrace_search::model::{self, Family, PUBLIC_PROBLEMS};
use plumetrace_stages::model::ModelSettings;

use super::{
    input::{Input, NameOrFile},
    plan::{Plan, labelled},
    plumes::{Plume, wind_label},
    study::{LikelihoodTable, Model, ModelTable, Study},
    tables::Label,
    tasks::{Estimate, Grading, ModelInput, SplitMovie},
};

/// A search may step further than a movie has frames, since it loops, but tables cannot.
const MAX_DRAWN_LAG: f64 = 16.0;

pub(super) struct Problem<'a> {
    pub label: String,
    pub shape: Shape,
    /// Of concentration, counting none as one.
    pub levels: usize,
    pub units: Units,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Given { model: &'a Model, input: ModelInput, plume: model::Plume },
    Measured { plume: &'a Plume, movie: SplitMovie, params: Params },
}

pub(super) fn of_study<'a>(
    study: &'a Study,
    home: &Path,
    plumes: &'a [Plume],
) -> Result<Vec<Problem<'a>>> {
    let mut problems = Vec::new();
    for plume in plumes {
        problems.extend(measured(&study.likelihood, plume).context("[likelihood]")?);
    }
    for table in study.model.iter() {
        problems.push(given(table, home).with_context(|| format!("[model] {}", table.own.name))?);
    }
    Ok(problems)
}

fn measured<'a>(table: &LikelihoodTable, plume: &'a Plume) -> Result<Vec<Problem<'a>>> {
    let (own, shared) = (&table.own, table.stage.settings()?);
    ensure_usage!(
        (own.threshold.is_empty() && shared.levels.is_empty()) != own.relative_threshold.is_empty(),
        "it needs either `threshold`, `relative_threshold` or `levels`"
    );
    let (skip_frames, held_out) = (own.skip_frames, own.held_out);
    ensure_usage!(
        (0.0..1.0).contains(&held_out),
        "held_out must be at least 0 and below 1, not {held_out}"
    );
    let all = Params {
        threshold: own.threshold.to_vec(),
        relative_threshold: own.relative_threshold.to_vec(),
        symmetry: own.symmetry.unwrap_or(plume.symmetry),
        ..shared
    };
    all.validate()?;
    let (stated, mut problems) = (all.stated_thresholds(), Vec::new());
    for (index, threshold) in stated.iter().enumerate() {
        ensure_usage!(!stated[..index].contains(threshold), "it lists {threshold} twice");
        let mut params = all.clone();
        params.threshold.retain(|other| other == threshold);
        params.relative_threshold.retain(|other| other == threshold);
        let movie = SplitMovie { movie: plume.movie.clone(), skip_frames, held_out };
        problems.push(Problem {
            label: labelled([wind_label(plume.wind.as_ref()), format!("threshold {threshold}")]),
            shape: plume.shape,
            levels: params.levels.len().max(1) + 1,
            units: plume.units,
            origin: Origin::Measured { plume, movie, params },
        });
    }
    Ok(problems)
}

fn given<'a>(table: &'a ModelTable, home: &Path) -> Result<Problem<'a>> {
    let settings = ModelSettings { map: table.stage.clone(), ..ModelSettings::default() };
    let input = ModelInput { source: named_or_file(&table.own.name, home)?, settings };
    let (plume, _) = input.located().plume(None, 0, &Monitor::silent())?;
    Ok(Problem {
        label: table.own.name.clone(),
        shape: plume.window().0,
        levels: plume.levels(),
        units: plume.map().map(|map| map.units).unwrap_or_default(),
        origin: Origin::Given { model: &table.own, input, plume },
    })
}

/// A built-in model, or a file relative to `home`.
pub(super) fn named_or_file(name: &str, home: &Path) -> Result<NameOrFile> {
    if Family::is_built_in_name(name) {
        return Ok(NameOrFile::Name(name.to_owned()));
    }
    let (path, hint) = (home.join(name), suggestion(name, PUBLIC_PROBLEMS));
    ensure_usage!(path.is_file(), "its `name` is no public problem, family or file{hint}");
    Ok(NameOrFile::File(Input::user(&path)?))
}

impl<'a> Problem<'a> {
    pub fn cells(&self) -> u64 {
        self.shape.size() as u64
    }

    /// That of a search which sets none.
    pub fn max_time(&self) -> usize {
        match &self.origin {
            Origin::Given { plume, .. } => plume.max_time(),
            Origin::Measured { .. } => model::max_time_in(self.shape),
        }
    }

    pub fn given(&self) -> Option<&'a Model> {
        match self.origin {
            Origin::Given { model, .. } => Some(model),
            Origin::Measured { .. } => None,
        }
    }

    pub fn given_input(&self) -> Option<ModelInput> {
        let Origin::Given { input, .. } = &self.origin else { return None };
        Some(input.clone())
    }

    pub fn wind(&self) -> Option<&'a Label> {
        let Origin::Measured { plume, .. } = self.origin else { return None };
        plume.wind.as_ref()
    }

    /// As the study states it.
    pub fn threshold(&self) -> Option<f64> {
        let Origin::Measured { params, .. } = &self.origin else { return None };
        Some(params.stated_thresholds()[0])
    }

    pub fn movie(&self) -> Option<SplitMovie> {
        let Origin::Measured { movie, .. } = &self.origin else { return None };
        Some(movie.clone())
    }

    /// The frames of another problem's movie that make the lag of these tables, if they are given.
    pub fn flow_time_in(&self, other: &Self) -> Option<f64> {
        let Origin::Given { plume, .. } = &self.origin else { return None };
        plume.map()?.flow_time_in(other.units)
    }

    /// The movie or map that its figures show.
    pub fn drawn(&self) -> Vec<&Input> {
        match &self.origin {
            Origin::Given { input, .. } => Vec::from_iter(input.source.file()),
            Origin::Measured { movie, .. } => movie.inputs(),
        }
    }

    /// The model as it stands, or tables of at least this order for observations `lag` frames apart.
    pub fn model(&self, lag: f64, history: usize, plan: &mut Plan) -> Result<ModelInput> {
        self.graded_model(lag, history, &[], plan)
    }

    /// The same, with further levels at these multiples of the threshold.
    pub fn graded_model(
        &self,
        lag: f64,
        history: usize,
        ratios: &[f64],
        plan: &mut Plan,
    ) -> Result<ModelInput> {
        let grading = (!ratios.is_empty()).then(|| self.grading(ratios, plan)).transpose()?;
        let (movie, params) = match &self.origin {
            Origin::Given { input, .. } => return Ok(input.clone()),
            Origin::Measured { movie, params, .. } => (movie.clone(), params),
        };
        // All tables have the first order.
        let history = params.history.max(Some(history).filter(|&history| history > 1));
        let params = Params { lag: vec![lag], history, ..params.clone() };
        params.validate()?;
        let order = history.map(|history| format!("history {history}")).unwrap_or_default();
        let levels = report::levels_in_words(ratios).unwrap_or_default();
        let label = labelled([&self.label, &format!("lag {lag}"), &order, &levels]);
        let folder = plan.add(&label, Estimate { movie, params, grading, cells: self.cells() })?;
        let source = NameOrFile::File(folder.join(Estimate::FILE));
        Ok(ModelInput { source, settings: ModelSettings::default() })
    }

    fn grading(&self, ratios: &[f64], plan: &mut Plan) -> Result<Grading> {
        ensure_usage!(
            self.movie().is_some() && self.levels == 2,
            "level_ratios needs a movie with a threshold, and no `levels` in [likelihood]"
        );
        let rising = [1.0].iter().chain(ratios).chain(&[f64::INFINITY]).is_sorted_by(|a, b| a < b);
        ensure_usage!(
            rising && ratios.len() + 2 <= MAX_LEVELS,
            "level_ratios takes at most {} numbers above 1, each above the last",
            MAX_LEVELS - 2
        );
        Ok(Grading { tables: self.tables(1.0, plan)?, ratios: ratios.to_vec() })
    }

    /// The file of tables at this lag, for a problem that has a movie.
    pub fn tables(&self, lag: f64, plan: &mut Plan) -> Result<Input> {
        let source = self.model(lag, 0, plan)?.source;
        Ok(source.file().expect("a movie's model is its tables").clone())
    }

    /// Its entry in the manifest, as yet without searches. The tables have the lag `flow_time`, and
    /// score orders up to `history`.
    pub fn entry(
        &self,
        flow_time: Option<f64>,
        history: usize,
        plan: &mut Plan,
    ) -> Result<report::Problem> {
        let mut entry = report::Problem::default();
        match &self.origin {
            Origin::Given { model, .. } => {
                let file_name = Path::new(&model.name).file_name().unwrap_or_default();
                entry.model = Some(file_name.display().to_string());
            }
            Origin::Measured { plume, .. } => {
                match &plume.wind {
                    Some(Label::Number(wind)) => entry.wind = Some(*wind),
                    text => entry.label = text.as_ref().map(Label::to_string),
                }
                entry.threshold = self.threshold();
                let (path, layout) = (plume.movie.file.in_results(), plume.movie.layout());
                entry.movie = Some(StoredMovie { path, layout });
                let lag = flow_time.filter(|frames| (0.0..=MAX_DRAWN_LAG).contains(frames));
                let tables = self.model(lag.unwrap_or(1.0), history, plan)?;
                (entry.flow_time, entry.tables) =
                    (flow_time, tables.source.file().map(Input::in_results));
            }
        }
        Ok(entry)
    }
}
