//! The settings that name a searcher's model, shared by `search`, `solve` and `export`.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings,
    settings::{
        FlagValue,
        names::{ALPHA, AWARE, FITTED, HISTORY},
    },
    usage::{UsageError, suggestion},
};
use plumetrace_io::{
    FileType,
    formats::map::{self, MapLayout},
};
use plumetrace_plume::likelihood::{DetectionMap, MapRequest};
use plumetrace_search::model::{
    Family, MAX_HISTORY, Model, Noise, PUBLIC_PROBLEMS, Plume, Protocol,
};
use serde::{Deserialize, Serialize};

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct ModelSettings {
        /// isotropic-19, isotropic-53, windy-medium, windy-low, isotropic:n=3,lambda=1,rate=2,
        /// windy:rate=25,wind=2,tau=150, or a file
        pub model: ModelName => positional().value("MODEL"),
        /// Use the tables' advection–diffusion fit in place of the measured likelihood
        pub fitted: bool,
        /// Condition on the previous observation: the same as --history 1
        pub aware: bool,
        /// Condition on the last K observations and the moves between them, up to 3
        pub history: Option<usize> => value("K"),
        /// Impose this correlation between observations: Pr(hit | hit) = Pr(hit)^A
        pub alpha: Option<f64> => value("A"),
        pub protocol: Protocol => heading("Protocol"),
        pub noise: Noise => heading("Sensor"),
        /// For a plain map. Commands fill this in, since `search` shares the flags with its movie.
        pub map: MapLayout => skip(),
        /// One of the tables' resamples in place of the whole, for the interval of a search.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub resample: Option<usize> => skip(),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum ModelName {
    BuiltIn(String),
    File(PathBuf),
}

/// Tables or a map in memory, which stand in for a named file.
pub type HeldMap<'a> = &'a (dyn Fn(MapRequest) -> Result<DetectionMap> + Sync);

pub struct LoadedModel {
    pub model: Model,
    /// Cells in which an artificial correlation had to be weakened.
    pub clipped_cells: Option<usize>,
}

impl ModelSettings {
    pub fn named(name: impl Into<ModelName>) -> Self {
        Self { model: name.into(), ..Self::default() }
    }

    /// The file that the model comes from, unless it is built in.
    pub fn file(&self) -> Option<&Path> {
        self.model.file()
    }

    pub fn is_pomdp_file(&self) -> bool {
        self.file().is_some_and(|path| FileType::by_name(path) == FileType::Pomdp)
    }

    /// How many observations the searcher remembers.
    pub fn history(&self) -> usize {
        self.history.unwrap_or(self.aware.into())
    }

    pub fn load(&self, held: Option<HeldMap>, monitor: &Monitor) -> Result<LoadedModel> {
        let (plume, clipped_cells) = self.plume(held, self.history(), monitor)?;
        let (name, wanted, there) = (&self.model, self.history(), plume.history());
        ensure_usage!(
            wanted <= there || there > 0,
            "{} needs conditional tables, and {name} has none: use a tables file or {ALPHA}",
            if self.aware { AWARE } else { HISTORY }
        );
        ensure_usage!(
            wanted <= there,
            "{HISTORY} {wanted} needs tables of that order, and {name} has up to {there}: \
             count them with `likelihood --history {wanted}`"
        );
        let model = Model::new(plume, wanted, self.protocol.clone(), self.noise);
        Ok(LoadedModel { model: model.with_context(|| name.to_string())?, clipped_cells })
    }

    /// The plume with up to `history` orders, and the cells that could not have `--alpha`.
    pub fn plume(
        &self,
        held: Option<HeldMap>,
        history: usize,
        monitor: &Monitor,
    ) -> Result<(Plume, Option<usize>)> {
        self.validate()?;
        let (name, request) =
            (&self.model, MapRequest { history, fitted: self.fitted, resample: self.resample });
        let plume: Plume = match (held, name) {
            (Some(held), _) => held(request)?.into(),
            (None, ModelName::BuiltIn(name)) => {
                ensure_usage!(!self.fitted, "{FITTED} needs tables or a map, not {name}");
                name.parse::<Family>().map_err(UsageError)?.into()
            }
            (None, ModelName::File(path)) if !path.exists() => bail!(
                "`{name}` is neither a file nor one of {}, isotropic:… or windy:…{}",
                PUBLIC_PROBLEMS.join(", "),
                suggestion(&name.to_string(), PUBLIC_PROBLEMS)
            ),
            (None, ModelName::File(path)) => map::load(path, &self.map, request, monitor)?.into(),
        };
        let Some(alpha) = self.alpha else { return Ok((plume, None)) };
        ensure_usage!(plume.levels() == 2, "{ALPHA} needs hits of 0 or 1, and {name} has more");
        let (plume, clipped) = plume.with_alpha(alpha);
        Ok((plume, Some(clipped)))
    }

    pub fn validate(&self) -> Result<()> {
        ensure_usage!(
            !self.is_pomdp_file(),
            "{}: a .pomdp file has no arena to search; name its problem, tables or map",
            self.model
        );
        ensure_usage!(self.history() <= MAX_HISTORY, "{HISTORY} must be from 0 to {MAX_HISTORY}");
        ensure_usage!(
            !self.aware || self.history() == 1,
            "{AWARE} is {HISTORY} 1, so it cannot go with {HISTORY} {}",
            self.history()
        );
        ensure_usage!(
            self.alpha.is_none_or(|alpha| alpha.is_finite() && alpha >= 0.0),
            "{ALPHA} must be 0 or more"
        );
        ensure_usage!(
            self.alpha.is_none() || self.history() <= 1,
            "{ALPHA} correlates an observation with the last one only, so {HISTORY} must be 0 or 1"
        );
        Ok(())
    }
}

impl ModelName {
    /// Only a search in a movie may lack one.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn(_) => None,
            Self::File(path) => Some(path.as_path()).filter(|_| self.is_given()),
        }
    }
}

impl Default for ModelName {
    fn default() -> Self {
        Self::File(PathBuf::new())
    }
}

impl<T: AsRef<Path> + ?Sized> From<&T> for ModelName {
    fn from(name: &T) -> Self {
        match name.as_ref().to_str().filter(|name| Family::is_built_in_name(name)) {
            Some(name) => Self::BuiltIn(name.into()),
            None => Self::File(name.as_ref().into()),
        }
    }
}

impl From<String> for ModelName {
    fn from(name: String) -> Self {
        (&name).into()
    }
}

impl From<ModelName> for String {
    fn from(name: ModelName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(name) => name.fmt(f),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl FlagValue for ModelName {
    const IS_PATH: bool = true;

    fn parse(text: &std::ffi::OsStr) -> Result<Self, String> {
        PathBuf::parse(text).map(|path| Self::from(&path))
    }
}
