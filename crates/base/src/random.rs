//! Seeded random streams. Each episode or run owns one, so threads and shards change no number.

use rand::{RngExt, SeedableRng, distr::weighted::WeightedIndex};

pub type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// Stream number `index` for `purpose`. Different purposes never share a stream, whatever the seed.
pub fn stream(seed: u64, purpose: &str, index: u64) -> Stream {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes());
    hasher.update(&index.to_le_bytes());
    hasher.update(purpose.as_bytes());
    Stream::from_seed(*hasher.finalize().as_bytes())
}

/// An index, with a chance in proportion to its weight. Rounding may leave a weight below zero,
/// which counts as zero. There is no index if no weight is positive.
#[inline]
pub fn draw(weights: impl IntoIterator<Item = f64>, random: &mut Stream) -> Option<usize> {
    let weights = WeightedIndex::new(weights.into_iter().map(|weight| weight.max(0.0)));
    Some(random.sample(weights.ok()?))
}

/// The same for chances that sum to 1 or less. With the chance that is left, there is no index.
///
/// It is for the draws at every step: `WeightedIndex` allocates, which slows a search by up to 13%.
#[inline]
pub fn draw_chance(chances: impl IntoIterator<Item = f64>, random: &mut Stream) -> Option<usize> {
    let mut left = random.random::<f64>();
    chances.into_iter().position(|chance| {
        left -= chance;
        left < 0.0
    })
}
