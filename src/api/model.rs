//! What a searcher may believe, or a world be drawn from.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use ndarray::{Array, ArrayD, Dimension};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::map::{self, MapLayout};
use plumetrace_plume::likelihood::{DetectionMap, MapRequest};
use plumetrace_stages::model::ModelName;

use super::{call::opaque_debug, tables::Tables};

type MapMaker<'a> = Box<dyn Fn(MapRequest) -> Result<DetectionMap> + Sync + 'a>;

/// A model: the name of a built-in problem, a file, [`Tables`], or a plain map of probabilities,
/// for which the stage's settings give `axes` and `source_cell`.
#[derive(Clone)]
pub struct ModelSource(Source);
opaque_debug!(ModelSource);

#[derive(Clone)]
enum Source {
    Named(ModelName),
    Tables(Tables),
    Map(Arc<ArrayD<f64>>),
}

impl From<&str> for ModelSource {
    fn from(name: &str) -> Self {
        Self(Source::Named(name.into()))
    }
}

impl From<&Path> for ModelSource {
    fn from(name: &Path) -> Self {
        Self(Source::Named(name.into()))
    }
}

impl From<&Tables> for ModelSource {
    fn from(tables: &Tables) -> Self {
        Self(Source::Tables(tables.clone()))
    }
}

impl<D: Dimension> From<Array<f64, D>> for ModelSource {
    fn from(map: Array<f64, D>) -> Self {
        Self(Source::Map(Arc::new(map.into_dyn())))
    }
}

impl ModelSource {
    /// No model, for searchers in a movie that need no belief. The setting `threshold` then says
    /// what a hit is.
    pub fn none() -> Self {
        Self(Source::Named(ModelName::default()))
    }

    /// What the settings and the messages call it.
    pub(super) fn name(&self) -> ModelName {
        match &self.0 {
            Source::Named(name) => name.clone(),
            Source::Tables(_) => ModelName::File(PathBuf::from("<tables>")),
            Source::Map(_) => ModelName::File(PathBuf::from("<map>")),
        }
    }

    /// Whether it is a plain map, in a file or in memory.
    pub fn is_plain_map(&self) -> bool {
        match &self.0 {
            Source::Named(name) => {
                name.file().is_some_and(|path| matches!(map::is_tables(path), Ok(false)))
            }
            Source::Tables(_) => false,
            Source::Map(_) => true,
        }
    }

    /// A stage's stand-in for the file, unless the model is named.
    pub(super) fn held<'a>(
        &'a self,
        layout: MapLayout,
        monitor: &'a Monitor,
    ) -> Option<MapMaker<'a>> {
        match &self.0 {
            Source::Named(_) => None,
            Source::Tables(held) => {
                Some(Box::new(|request| DetectionMap::of_tables(&held.tables, request, monitor)))
            }
            Source::Map(values) => Some(Box::new(move |request| {
                map::from_array("<map>", values.view(), &layout, request.fitted, monitor)
            })),
        }
    }
}
