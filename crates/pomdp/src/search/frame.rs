//! How a policy's vectors lie on a search problem, and which problem they were solved for.

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::{AWARE, HISTORY};
use plumetrace_search::model::{Contexts, Lattice, MAX_HISTORY, MAX_LEVELS, Model};

#[derive(Clone, Copy)]
pub struct SearchFrame {
    pub lattice: Lattice,
    pub contexts: Contexts,
    /// Each vector also stands for its images under the first this many transforms.
    pub symmetries: usize,
}

impl SearchFrame {
    pub fn of(model: &Model, symmetries: usize) -> Self {
        Self { lattice: model.lattice, contexts: model.contexts, symmetries }
    }

    /// Whether a search can have this frame, for one that a file gives.
    pub fn is_possible(self) -> bool {
        let (arena, Contexts { history, levels, .. }) = (self.lattice.arena, self.contexts);
        let group = match (&arena[..], self.symmetries) {
            (_, 1 | 2) | ([_, _, _], 4) => true,
            ([x, y], 8) => x == y,
            ([_, y, z], 8) => y == z,
            ([x, y, z], 48) => x == y && y == z,
            _ => false,
        };
        group
            && (2..=u32::MAX as usize).contains(&arena.size())
            && history <= MAX_HISTORY
            && (2..=MAX_LEVELS).contains(&levels)
    }

    pub fn holds(self, context: usize, action: usize) -> bool {
        action < self.contexts.moves && context < self.contexts.count()
    }

    /// Refuses a model in which these vectors have no meaning.
    pub fn ensure_fits(self, model: &Model) -> Result<()> {
        let (arena, ours, theirs) = (self.lattice.arena, self.contexts, model.contexts);
        ensure!(
            arena == model.arena(),
            "it is for another model, with an arena of {arena} cells and not {}",
            model.arena()
        );
        let advice = match ours.history {
            0 => format!("without {AWARE} or {HISTORY}, so leave that out"),
            1 => format!("with {AWARE}, so give that here too"),
            history => format!("with {HISTORY} {history}, so give that here too"),
        };
        ensure!(ours.history == theirs.history, "it was solved {advice}");
        ensure!(
            ours.count() == theirs.count(),
            "it is for another model, with {} levels of observation and not {}",
            ours.levels,
            theirs.levels
        );
        Ok(())
    }
}

/// A hash of every table that follows a move. Noise and the source's radius show in those.
///
/// Stored policies hold it, so it must not change.
pub fn fingerprint(model: &Model) -> String {
    let mut hasher = blake3::Hasher::new();
    for context in 0..model.contexts.count() {
        for level in model.moves().iter().flat_map(|&step| &model.sensor(context, step).levels) {
            hasher.update(bytemuck::cast_slice(&level.chance));
        }
    }
    hasher.finalize().to_string()
}
