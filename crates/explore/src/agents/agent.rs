//! What all explorers share.

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};
use rand::{RngExt, seq::IteratorRandom};

use crate::walk::{Action, Sizes, Step};

pub trait Agent {
    /// Chooses the next action. Between calls the walk grows by that action's step, and by the
    /// start of a new episode if the old one ended there.
    fn act(&mut self, walk: &[Step], monitor: &Monitor) -> Result<Action>;
}

pub(crate) fn any_action(sizes: Sizes, random: &mut Stream) -> Action {
    Action(random.random_range(0..sizes.actions as u32))
}

/// An item with the least key. Ties are broken at random.
pub(super) fn least_by<T, K: Ord>(
    items: impl Iterator<Item = T> + Clone,
    key: impl Fn(&T) -> K,
    random: &mut Stream,
) -> Option<T> {
    let least = items.clone().map(|item| key(&item)).min()?;
    items.filter(|item| key(item) == least).choose(random)
}
