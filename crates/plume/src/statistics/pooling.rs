//! From the cells' sums to their moments and correlations, pooled over their images.

use plumetrace_base::geometry::{Cell, Shape, Transform};

use super::strip::{LANES, Pairs, Strip};

pub(super) const CONCENTRATION: usize = 0;
pub(super) const HITS: usize = 1;

pub(super) struct Pool<'a> {
    pub strips: &'a [Strip],
    pub shape: Shape,
    pub source: Cell,
    pub transforms: &'a [Transform],
}

/// Sums over the valid pairs at one lag, each value taken about a reference.
#[derive(Clone, Copy, Default)]
pub(super) struct PairSums {
    pub pairs: f64,
    pub earlier: f64,
    pub later: f64,
    pub products: f64,
}

impl std::iter::Sum for PairSums {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            pairs: a.pairs + b.pairs,
            earlier: a.earlier + b.earlier,
            later: a.later + b.later,
            products: a.products + b.products,
        })
    }
}

impl PairSums {
    /// With these added to each earlier and each later value.
    fn raised(self, [a, b]: [f64; 2]) -> Self {
        let Self { pairs, earlier, later, products } = self;
        Self {
            pairs,
            earlier: earlier + a * pairs,
            later: later + b * pairs,
            products: products + a * later + b * earlier + a * b * pairs,
        }
    }

    pub fn mean_product(self) -> f64 {
        if self.pairs > 0.0 { self.products / self.pairs } else { f64::NAN }
    }
}

impl Pool<'_> {
    /// The place of a cell's image, if that is in the window.
    pub fn image(&self, cell: Cell, transform: Transform) -> Option<usize> {
        Some(
            self.shape
                .index(self.source.shifted(transform.offset(cell - self.source), self.shape)?),
        )
    }

    pub fn images(&self, cell: Cell) -> impl Iterator<Item = usize> {
        self.transforms.iter().filter_map(move |&transform| self.image(cell, transform))
    }

    fn shift(&self, quantity: usize, place: usize) -> f64 {
        if quantity == HITS { 0.0 } else { self.strips[place / LANES].shift[place % LANES].into() }
    }

    fn samples_at(&self, place: usize) -> f64 {
        self.strips[place / LANES].samples[place % LANES]
    }

    fn sum_at(&self, quantity: usize, place: usize) -> f64 {
        self.strips[place / LANES].sums[quantity][place % LANES]
    }

    pub fn samples(&self, cell: Cell) -> f64 {
        self.images(cell).map(|place| self.samples_at(place)).sum()
    }

    pub fn mean(&self, quantity: usize, cell: Cell) -> f64 {
        let sum = |place| {
            self.sum_at(quantity, place) + self.shift(quantity, place) * self.samples_at(place)
        };
        self.images(cell).map(sum).sum::<f64>() / self.samples(cell)
    }

    /// `pairs` are of the earlier of the two `places` with the later.
    fn between(
        &self,
        quantity: usize,
        places: [usize; 2],
        pairs: &Pairs,
        lag: usize,
        about: [f64; 2],
    ) -> PairSums {
        let (lane, lost) = (places[1] % LANES, &pairs.lost[lag]);
        let sums = PairSums {
            pairs: self.samples_at(places[1]) - lost.pairs[lane],
            earlier: self.sum_at(quantity, places[0]) - lost.earlier[lane],
            later: self.sum_at(quantity, places[1]) - lost.later[lane],
            products: pairs.products[lag][lane],
        };
        sums.raised([0, 1].map(|end| self.shift(quantity, places[end]) - about[end]))
    }

    /// Of a cell with itself.
    pub fn own(&self, quantity: usize, cell: Cell, lag: usize, about: f64) -> PairSums {
        let of = |place: usize| {
            self.between(
                quantity,
                [place; 2],
                &self.strips[place / LANES].own[quantity],
                lag,
                [about; 2],
            )
        };
        self.images(cell).map(of).sum()
    }

    /// Of a probe with a cell, at the lag of that index. `probed` has the places of all probes' images.
    pub fn two_point(
        &self,
        cells: [Cell; 2],
        probed: &[usize],
        lag: usize,
        about: [f64; 2],
    ) -> PairSums {
        let of = |&transform: &Transform| {
            let places = [self.image(cells[0], transform)?, self.image(cells[1], transform)?];
            let pairs =
                &self.strips[places[1] / LANES].two_point[probed.binary_search(&places[0]).ok()?];
            Some(self.between(CONCENTRATION, places, pairs, lag, about))
        };
        self.transforms.iter().filter_map(of).sum()
    }
}
