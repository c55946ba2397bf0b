use plumetrace_io::FileType;
use std::path::{Path, PathBuf};

use anyhow::Result;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::{
    formats::{
        movie::{self, MovieLayout},
        pictures::GIF,
    },
    store::{ensure_writable, extension, open_hdf5, read_text_attribute, write_bytes},
};
use plumetrace_plume::movie::Frames;
use plumetrace_report as report;
use plumetrace_report::AnimationSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::flags::Flags;

/// Draw a traced episode as an animated GIF
#[derive(clap::Args)]
#[command(after_help = "Example:
  plumetrace search tables.h5 --policy infotaxis --movie movie.h5 --traces 3 -o trials.parquet
  plumetrace animate trials.traces.h5 --episode 2 -o search.gif")]
pub(super) struct Arguments {
    /// The episodes that `search --traces` or a study stored
    #[arg(value_name = "TRACES")]
    traces: PathBuf,
    #[command(flatten)]
    settings: Flags<AnimationSettings>,
    /// The movie that was searched, if it has moved
    #[arg(long, value_name = "FILE")]
    movie: Option<PathBuf>,
    #[command(flatten)]
    layout: Flags<MovieLayout>,
    /// The GIF to write
    #[arg(short, long, value_name = "FILE.gif")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        let output = &self.output;
        ensure_usage!(
            extension(output) == "gif",
            "{}: the name must end in .gif",
            output.display()
        );
        ensure_writable(output, &GIF, self.movie.iter().chain([&self.traces]))?;
        let traces = report::read_traces(&self.traces)?;
        let searched = Searched::of(&self.traces)?;
        let own_layout = self.layout.0 != MovieLayout::default();
        let layout = if own_layout { &self.layout.0 } else { &searched.layout };
        let remains = |path: &PathBuf| {
            let remains =
                movie::files(path).is_ok_and(|files| files.iter().all(|file| file.exists()));
            if !remains {
                monitor.warn(format!(
                    "{} is not there, so the plume is left out: give --movie",
                    path.display()
                ));
            }
            remains
        };
        let path = self.movie.or_else(|| searched.movie.filter(remains));
        let movie = path.map(|path| movie::open(&path, layout, monitor)).transpose()?;
        let frames = movie.as_ref().map(|movie| movie as &dyn Frames);
        let animated = report::animation(&traces, frames, &self.settings, monitor)?;
        write_bytes(output, &GIF, &animated.gif)?;
        Ok(json!({ "episode": animated.episode, "frames": animated.frames, "output": output }))
    }
}

/// The movie, as the search that made a traces file was told of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Searched {
    movie: Option<PathBuf>,
    layout: MovieLayout,
}

impl Searched {
    fn of(traces: &Path) -> Result<Self> {
        if !FileType::of(traces)?.is_hdf5() {
            return Ok(Self::default());
        }
        Ok(serde_json::from_str(&read_text_attribute(&*open_hdf5(traces)?, "settings")?)?)
    }
}
