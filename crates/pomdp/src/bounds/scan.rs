//! The matrix product of belief sketches with vector sketches, fused with picking the best few.

use pulp::{Arch, Simd, WithSimd};

/// Vectors stored side by side.
pub(crate) const PANEL: usize = 64;
/// Beliefs scored together. Their sums fill three quarters of the SIMD registers.
pub(super) const TILE: usize = 6;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct PanelRow([f32; PANEL]);

/// The sketches of a set of vectors, laid out as `[panel][feature][vector]`.
pub struct Panels {
    features: usize,
    len: usize,
    panels: Vec<Vec<PanelRow>>,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub slot: usize,
    pub score: f32,
}

impl Panels {
    pub fn new(features: usize) -> Self {
        Self { features, len: 0, panels: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        self.panels.len() * self.features * size_of::<PanelRow>()
    }

    pub fn push(&mut self, sketch: &[f32]) {
        if self.len == self.panels.len() * PANEL {
            self.panels.push(vec![PanelRow([0.0; PANEL]); self.features]);
        }
        for (row, &value) in self.panels[self.len / PANEL].iter_mut().zip(sketch) {
            row.0[self.len % PANEL] = value;
        }
        self.len += 1;
    }

    /// Removes a sketch, and moves the last one to its slot.
    pub fn swap_remove(&mut self, slot: usize) {
        self.len -= 1;
        for feature in 0..self.features {
            let last = self.panels[self.len / PANEL][feature].0[self.len % PANEL];
            self.panels[slot / PANEL][feature].0[slot % PANEL] = last;
        }
        self.panels.truncate(self.len.div_ceil(PANEL));
    }

    /// For each query, the `count` slots of highest score among those it `accepts`, best first.
    pub fn best(
        &self,
        queries: &[Vec<f32>],
        count: usize,
        accepts: impl Fn(usize, usize) -> bool,
    ) -> Vec<Vec<Candidate>> {
        let tiles = queries.chunks(TILE).map(|tile| pack(tile, self.features)).collect();
        let mut lists = Shortlists {
            best: queries.iter().map(|_| Vec::with_capacity(count + 1)).collect(),
            to_beat: vec![f32::NEG_INFINITY; queries.len()],
            count,
            accepts: &accepts,
        };
        Arch::new().dispatch(Scan { panels: self, tiles, lists: &mut lists });
        lists.best
    }
}

/// One feature's weight in each query of a tile.
struct Weights {
    feature: usize,
    weights: [f32; TILE],
}

/// Leaves out the features that no query uses, which makes windows and sparse beliefs cheap.
fn pack(queries: &[Vec<f32>], features: usize) -> Vec<Weights> {
    let mut all = vec![[0.0; TILE]; features];
    for (row, query) in queries.iter().enumerate() {
        all.iter_mut().zip(query).for_each(|(weights, &weight)| weights[row] = weight);
    }
    let used = all.into_iter().enumerate().filter(|(_, weights)| *weights != [0.0; TILE]);
    used.map(|(feature, weights)| Weights { feature, weights }).collect()
}

struct Shortlists<'a> {
    best: Vec<Vec<Candidate>>,
    to_beat: Vec<f32>,
    count: usize,
    accepts: &'a dyn Fn(usize, usize) -> bool,
}

impl Shortlists<'_> {
    #[inline(never)]
    fn offer(&mut self, query: usize, first_slot: usize, scores: &[f32]) {
        for (slot, &score) in (first_slot..).zip(scores) {
            if score > self.to_beat[query] && (self.accepts)(query, slot) {
                let list = &mut self.best[query];
                list.insert(list.partition_point(|c| c.score >= score), Candidate { slot, score });
                list.truncate(self.count);
                if list.len() == self.count {
                    self.to_beat[query] = list[self.count - 1].score;
                }
            }
        }
    }
}

struct Scan<'a, 'b> {
    panels: &'a Panels,
    tiles: Vec<Vec<Weights>>,
    lists: &'a mut Shortlists<'b>,
}

impl WithSimd for Scan<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Scan<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const WIDE: usize>(self, simd: S) {
        let width = WIDE * S::F32_LANES;
        let mut scores = [PanelRow([0.0; PANEL]); TILE];
        // The newest vectors tend to be the best, and meeting them first saves insertions.
        for (number, panel) in self.panels.panels.iter().enumerate().rev() {
            let filled = PANEL.min(self.panels.len - number * PANEL);
            for (tile_number, tile) in self.tiles.iter().enumerate() {
                for first in (0..filled).step_by(width) {
                    multiply::<S, WIDE>(simd, panel, first, tile, &mut scores);
                    let queries = tile_number * TILE..self.lists.best.len();
                    for (query, scores) in queries.zip(&scores) {
                        let lanes = S::as_simd_f32s(&scores.0[..width]).0;
                        let mut highest = lanes[0];
                        for &score in &lanes[1..] {
                            highest = simd.max_f32s(highest, score);
                        }
                        if simd.reduce_max_f32s(highest) > self.lists.to_beat[query] {
                            let scores = &scores.0[..width.min(filled - first)];
                            self.lists.offer(query, number * PANEL + first, scores);
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn multiply<S: Simd, const WIDE: usize>(
    simd: S,
    panel: &[PanelRow],
    first: usize,
    tile: &[Weights],
    scores: &mut [PanelRow; TILE],
) {
    let mut sums = [[simd.splat_f32s(0.0); WIDE]; TILE];
    for Weights { feature, weights } in tile {
        let values = S::as_simd_f32s(&panel[*feature].0[first..first + WIDE * S::F32_LANES]).0;
        for query in 0..TILE {
            let weight = simd.splat_f32s(weights[query]);
            for column in 0..WIDE {
                sums[query][column] =
                    simd.mul_add_e_f32s(weight, values[column], sums[query][column]);
            }
        }
    }
    // Copied out by constant indices, or the compiler would keep the sums in memory throughout.
    for query in 0..TILE {
        let lanes = S::as_mut_simd_f32s(&mut scores[query].0).0;
        #[expect(clippy::manual_memcpy)]
        for column in 0..WIDE {
            lanes[column] = sums[query][column];
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_scan_matches_a_plain_sort() {
        let mut random = plumetrace_base::random::stream(1, "scan", 0);
        for (features, vectors, queries) in [(1, 1, 1), (7, 65, 5), (33, 200, 13)] {
            // Small whole numbers make every sum exact.
            let mut sketch = |_| {
                (0..features).map(|_| random.random_range(-9..4).max(-3) as f32 + 1.0).collect()
            };
            let mut vectors: Vec<Vec<f32>> = (0..=vectors).map(&mut sketch).collect();
            let queries: Vec<Vec<f32>> = (0..queries).map(&mut sketch).collect();
            let mut panels = Panels::new(features);
            vectors.iter().for_each(|vector| panels.push(vector));
            panels.swap_remove(0);
            vectors.swap_remove(0);

            let accepts = |query: usize, slot: usize| (query + slot) % 3 != 1;
            for (number, list) in panels.best(&queries, 3, accepts).into_iter().enumerate() {
                let score = |slot: usize| {
                    vectors[slot].iter().zip(&queries[number]).map(|(a, b)| a * b).sum()
                };
                let slots = (0..vectors.len()).filter(|&slot| accepts(number, slot));
                let mut expected: Vec<f32> = slots.map(score).collect();
                expected.sort_by(|a, b| b.total_cmp(a));
                expected.truncate(3);
                assert_eq!(list.iter().map(|c| score(c.slot)).collect::<Vec<_>>(), expected);
            }
        }
    }
}
