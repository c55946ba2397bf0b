//! What a report keeps of movies and maps, which lie outside the results folder and may move.

use std::{
    fs,
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use plumetrace_io::store::{KindBySignature, write_bytes};
use serde::{Deserialize, Serialize};

use crate::space::{Field, Film};

pub(crate) const EXCERPTS_KIND: KindBySignature =
    KindBySignature::new("a file of excerpts", b"[{", &[r#""snapshot":"#]);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Excerpt {
    /// One frame of the movie.
    pub snapshot: Option<Field>,
    /// The tracers of that frame which lie outside the slab, counted along z.
    pub outside_slab: Option<Field>,
    /// The chance of each level of observation under a given model or map.
    pub levels: Vec<Field>,
    /// An episode's number, and the movie as it went by in that episode.
    pub replay: Option<(usize, Vec<Film>)>,
}

/// One for each problem.
pub(crate) fn write_excerpts(path: &Path, excerpts: &[Excerpt]) -> Result<()> {
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    file.write_all(&serde_json::to_vec(excerpts)?)?;
    write_bytes(path, &EXCERPTS_KIND, file.finish()?)
}

pub(crate) fn read_excerpts(path: &Path) -> Result<Vec<Excerpt>> {
    let read = || -> Result<_> {
        let mut json = Vec::new();
        GzDecoder::new(fs::File::open(path)?).read_to_end(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    };
    read().with_context(|| format!("cannot read {}, which `plumetrace run` writes", path.display()))
}
