//! The model's counts, in a dense block for each link that was seen.

use anyhow::Result;
use ndarray::{Array3, ArrayView2};
use plumetrace_base::{ensure_usage, random::Stream, settings::names::CLONES};
use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::walk::{Link, Sizes, Step, links};

pub const MAX_CLONES: usize = 128;
/// The value in the eFeX paper.
pub const PAPER_PSEUDOCOUNT: f32 = 2e-4;
const MAX_TRAINING_BYTES: usize = 8 << 30;
/// The block of zeros that stands for every link not seen.
const UNSEEN: u32 = 0;

#[derive(Clone)]
pub struct CloneModel {
    pub sizes: Sizes,
    pub pseudocount: f32,
    block_of: FxHashMap<Link, u32>,
    pub(super) counts: Counts,
}

/// The last axis of each table is padded to the model's width.
#[derive(Clone)]
pub(super) struct Counts {
    /// [block, clone, next clone]
    pub blocks: Vec<f32>,
    /// [symbol, action, clone]
    pub totals: Vec<f32>,
}

/// Where a step finds its counts.
#[derive(Clone, Copy)]
pub(super) enum Hop {
    Start,
    Along { block: u32, pair: u32 },
}

impl CloneModel {
    /// A model with no counts, in which every transition is equally likely.
    pub fn new(sizes: Sizes, pseudocount: f32) -> Self {
        let width = padded_width(sizes.clones);
        let counts = Counts {
            blocks: vec![0.0; sizes.clones * width],
            totals: vec![0.0; sizes.symbols * sizes.actions * width],
        };
        Self { sizes, pseudocount, block_of: FxHashMap::default(), counts }
    }

    /// The model that counts the transitions of `path`, which has a node for each step of `walk`.
    pub fn counting(sizes: Sizes, pseudocount: f32, walk: &[Step], path: &[usize]) -> Self {
        let mut model = Self::new(sizes, pseudocount);
        let clone_of: Vec<usize> = (0..sizes.clones).cycle().take(sizes.nodes()).collect();
        for (link, nodes) in links(walk).skip(1).zip(path.windows(2)) {
            if let Some(link) = link {
                model.add(link, clone_of[nodes[0]], clone_of[nodes[1]], 1.0);
            }
        }
        model
    }

    /// Refuses a model that could not be trained on `steps` steps with `links` distinct links.
    pub fn ensure_fits(sizes: Sizes, steps: usize, links: usize) -> Result<()> {
        ensure_usage!(
            (1..=MAX_CLONES).contains(&sizes.clones),
            "{CLONES} must be from 1 to {MAX_CLONES}"
        );
        let rows = steps + 3 * (links * sizes.clones + sizes.symbols * sizes.actions);
        let bytes = rows.saturating_mul(padded_width(sizes.clones) * size_of::<f32>());
        ensure_usage!(
            bytes <= MAX_TRAINING_BYTES,
            "{} clones of {} symbols with {} actions need {} GiB for {steps} steps, and the limit \
             is {} GiB: use fewer clones or steps",
            sizes.clones,
            sizes.symbols,
            sizes.actions,
            bytes.div_ceil(1 << 30),
            MAX_TRAINING_BYTES >> 30
        );
        Ok(())
    }

    pub fn ensure_fits_walk(sizes: Sizes, walk: &[Step]) -> Result<()> {
        Self::ensure_fits(sizes, walk.len(), links(walk).collect::<FxHashSet<_>>().len())
    }

    /// The links that were seen, in order, and their counts by [link, clone, next clone].
    pub fn blocks(&self) -> (Vec<Link>, Array3<f32>) {
        let mut links: Vec<Link> = self.block_of.keys().copied().collect();
        links.sort_unstable();
        let blocks: Vec<usize> = links.iter().map(|link| self.block_of[link] as usize).collect();
        let clones = self.sizes.clones;
        let counts = Array3::from_shape_fn((links.len(), clones, clones), |(link, from, to)| {
            self.counts.blocks[(blocks[link] * clones + from) * self.width() + to]
        });
        (links, counts)
    }

    pub fn add_block(&mut self, link: Link, counts: ArrayView2<f32>) {
        counts.indexed_iter().for_each(|((from, to), &count)| self.add(link, from, to, count));
    }

    /// Adds a random count below `amplitude` to every transition that `walk` could have made,
    /// so that EM can tell clones apart and reach transitions that have no count.
    pub fn perturb(&mut self, walk: &[Step], amplitude: f32, random: &mut Stream) {
        let mut done = vec![false; self.block_of.len() + walk.len() + 1];
        let (clones, width) = (self.sizes.clones, self.width());
        for link in links(walk).flatten() {
            let block = self.insert(link) as usize;
            if std::mem::replace(&mut done[block], true) {
                continue;
            }
            let pair = self.pair(link) as usize;
            let rows = self.counts.blocks[block * clones * width..].chunks_exact_mut(width);
            for (row, total) in rows.zip(&mut self.counts.totals[pair * width..][..clones]) {
                for count in &mut row[..clones] {
                    // Cubed, for clones that start out clearly unlike each other.
                    let noise = amplitude * random.random::<f32>().powi(3);
                    *count += noise;
                    *total += noise;
                }
            }
        }
    }

    pub(super) fn add(&mut self, link: Link, clone: usize, next_clone: usize, count: f32) {
        let (block, pair, width) = (self.insert(link), self.pair(link), self.width());
        let row = block as usize * self.sizes.clones + clone;
        self.counts.blocks[row * width + next_clone] += count;
        self.counts.totals[pair as usize * width + clone] += count;
    }

    /// The block of `link`, which is made if there is none.
    pub(super) fn insert(&mut self, link: Link) -> u32 {
        let (next, size) = (self.block_of.len() + 1, self.sizes.clones * self.width());
        *self.block_of.entry(link).or_insert_with(|| {
            self.counts.blocks.resize((next + 1) * size, 0.0);
            next as u32
        })
    }

    pub(super) fn hop(&self, link: Option<Link>) -> Hop {
        link.map_or(Hop::Start, |link| Hop::Along {
            block: self.block_of.get(&link).copied().unwrap_or(UNSEEN),
            pair: self.pair(link),
        })
    }

    pub(super) fn pair(&self, link: Link) -> u32 {
        (link.from.index() * self.sizes.actions + link.action.index()) as u32
    }

    pub(super) fn probability(
        &self,
        block: u32,
        pair: u32,
        clone: usize,
        next_clone: usize,
    ) -> f32 {
        let (row, width) = (block as usize * self.sizes.clones + clone, self.width());
        let total = self.counts.totals[pair as usize * width + clone];
        (self.counts.blocks[row * width + next_clone] + self.pseudocount)
            / (total + self.pseudocounts_in_row())
    }

    pub(super) fn pseudocounts_in_row(&self) -> f32 {
        self.pseudocount * self.sizes.nodes() as f32
    }

    pub(super) fn width(&self) -> usize {
        padded_width(self.sizes.clones)
    }
}

/// Rows are padded to a width that the compiler vectorises.
fn padded_width(clones: usize) -> usize {
    clones.next_power_of_two().max(4)
}
