use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::{
    formats::movie::MovieLayout,
    store::{KindByHash, content_hash, write_bytes},
};
use serde_json::{Value, json};

use super::flags::Flags;
use crate::pipeline::{SHIPPED_STUDIES, movie_study};

/// Write a commented study file to the current folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace init
  plumetrace init dumps
  plumetrace init movie camera.tif --source-pixel 82,22 --wind-axis -y --bin 3 --threshold 5")]
pub(super) struct Arguments {
    /// Which study; `dumps` and `movie` are those to fill in for your own data
    #[arg(default_value = SHIPPED_STUDIES[0].0)]
    #[arg(value_parser = PossibleValuesParser::new(SHIPPED_STUDIES.iter().map(|(name, _)| name)))]
    name: String,
    /// For `movie`: fill it in for this file and these flags
    file: Option<PathBuf>,
    /// The least concentration that is a hit, or a list [default: the mean of those above zero]
    #[arg(long, value_name = "C", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(requires = "file", help_heading = "For a movie")]
    threshold: Vec<f64>,
    #[command(flatten, next_help_heading = "For a movie")]
    layout: Flags<MovieLayout>,
}

impl Arguments {
    pub fn run(self, _monitor: &Monitor) -> Result<Value> {
        let (file, text) = (format!("{}.toml", self.name), self.text()?);
        let path = Path::new(&file);
        ensure!(
            !path.exists() || fs::read(path).is_ok_and(|existing| existing == text.as_bytes()),
            "{file} exists and differs from this study: move it away first"
        );
        write_bytes(path, &KindByHash(&[content_hash(text.as_bytes())]), text)?;
        Ok(json!({ "study": file, "text": format!("wrote {file}; next: plumetrace run {file}") }))
    }

    fn text(&self) -> Result<String> {
        if let Some(movie) = &self.file {
            ensure_usage!(self.name == "movie", "only `init movie` takes a file");
            return movie_study(movie, &self.layout, &self.threshold);
        }
        ensure_usage!(*self.layout == MovieLayout::default(), "these flags need the movie's file");
        let shipped = SHIPPED_STUDIES.iter().find(|(name, _)| *name == self.name);
        Ok(shipped.expect("clap admits only these names").1.to_owned())
    }
}
