//! The parts of a series that are opened one at a time.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{
    clock::Clock,
    file::{DumpFile, LastOpened},
    rows::{Buffers, Needs, Reader, Tile, Visit, Wanted},
};
use crate::arrays::pattern::Match;

/// The part of a file that is read with one set of datasets.
pub(super) struct Piece {
    pub file: Arc<DumpFile>,
    pub place: Match,
    pub clock: Clock,
    /// The name of its file or folder, if those are the sources.
    pub origin: Option<Arc<str>>,
    /// Files of one group may hold different particles of the same step.
    pub group: Option<Arc<str>>,
}

/// A tile of an open piece.
pub(super) struct Task<'a> {
    pub piece: &'a Piece,
    reader: Arc<dyn Reader + 'a>,
    pub tile: Tile,
    /// Its share of a progress bar.
    pub work: u64,
}

impl Piece {
    pub fn source_name(&self, in_column: Option<String>) -> String {
        let names = [self.origin.as_deref(), self.place.source.as_deref(), in_column.as_deref()];
        names.into_iter().flatten().collect::<Vec<_>>().join("/")
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.file.path.display(), self.place.path).trim_end().to_owned()
    }
}

impl Task<'_> {
    pub fn read(&self, buffers: &mut Buffers, wanted: Wanted, visit: Visit) -> Result<()> {
        buffers.rows.clear();
        let read = self.reader.read(&self.tile, buffers, wanted, visit);
        read.with_context(|| self.piece.file.path.display().to_string())
    }
}

/// The wanted tiles of `pieces`, each of which is opened only when its turn comes.
pub(super) fn tasks<'a>(
    pieces: Vec<&'a Piece>,
    needs: Needs,
    work_per_piece: u64,
    wanted: impl Fn(&Piece, &Tile) -> bool + Send,
) -> impl Iterator<Item = Result<Task<'a>>> + Send {
    let mut last_opened = LastOpened::default();
    pieces.into_iter().flat_map(move |piece| {
        let reader = match piece.file.reader(&piece.place, needs, &mut last_opened) {
            Ok(reader) => reader,
            Err(error) => return vec![Err(error.context(piece.file.path.display().to_string()))],
        };
        let mut tiles = reader.tiles();
        tiles.retain(|tile| wanted(piece, tile));
        let work = work_per_piece / tiles.len().max(1) as u64;
        tiles
            .into_iter()
            .map(|tile| Ok(Task { piece, reader: reader.clone(), tile, work }))
            .collect()
    })
}
