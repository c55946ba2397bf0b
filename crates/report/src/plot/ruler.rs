//! An axis as drawn: round ticks, as many as their labels leave room for.

use super::{
    axis::{Axis, Kind, Scale},
    text::{Block, Font},
};
use crate::number;

pub(super) const TICK_LENGTH: f64 = 2.5;
/// From the frame to the tick labels.
pub(super) const LABEL_OFFSET: f64 = TICK_LENGTH + 1.5;
const MAX_CATEGORY_EMS: f64 = 14.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Horizontal,
    Vertical,
}

#[derive(Clone)]
pub(super) struct Tick {
    pub fraction: f64,
    pub label: Block,
}

#[derive(Clone)]
pub(super) struct Ruler {
    pub scale: Scale,
    pub direction: Direction,
    pub ticks: Vec<Tick>,
    pub minor_ticks: Vec<f64>,
    pub label: Block,
}

type Labelled = Vec<(f64, String)>;

impl Ruler {
    pub fn new(axis: &Axis, scale: Scale, direction: Direction, length: f64, font: Font) -> Self {
        let label = font.wrap(&axis.label, length);
        let mut ruler = Self { scale, direction, ticks: vec![], minor_ticks: vec![], label };
        match &axis.kind {
            Kind::Hidden => {}
            Kind::Categories(names) => ruler.name_categories(names, length, font),
            Kind::Linear => ruler.choose_ticks(linear_ticks(scale.low, scale.high), length, font),
            Kind::Log => {
                ruler.choose_ticks(log_ticks(scale), length, font);
                let minor = multiples_of_decades(scale, &[1., 2., 3., 4., 5., 6., 7., 8., 9.]);
                if length / scale.span() > 14.0 {
                    ruler.minor_ticks = minor.filter_map(|value| ruler.fraction(value)).collect();
                }
            }
        }
        ruler
    }

    /// Keeps the ticks alone, for a panel whose neighbour shows the same axis.
    pub fn drop_labels(&mut self) {
        self.label.lines.clear();
        self.ticks.iter_mut().for_each(|tick| tick.label.lines.clear());
    }

    /// From the frame to the axis label.
    pub fn tick_depth(&self) -> f64 {
        let depth = |tick: &Tick| match self.direction {
            Direction::Horizontal => LABEL_OFFSET + tick.label.height(),
            Direction::Vertical => LABEL_OFFSET + tick.label.width() + 2.0,
        };
        self.ticks.iter().map(depth).fold(0.0, f64::max)
    }

    pub fn depth(&self) -> f64 {
        self.tick_depth() + self.label.height()
    }

    /// How far the tick labels stand out past the low end, and past the high end.
    pub fn overhang(&self, length: f64) -> [f64; 2] {
        [0.0, 1.0].map(|end: f64| {
            let past = |tick: &Tick| self.extent(tick) / 2.0 - (end - tick.fraction).abs() * length;
            self.ticks.iter().map(past).fold(0.0, f64::max)
        })
    }

    fn extent(&self, tick: &Tick) -> f64 {
        match self.direction {
            Direction::Horizontal => tick.label.width(),
            Direction::Vertical => tick.label.height(),
        }
    }

    fn fraction(&self, value: f64) -> Option<f64> {
        self.scale.fraction(value).filter(|fraction| (-1e-9..=1.0 + 1e-9).contains(fraction))
    }

    fn name_categories(&mut self, names: &[String], length: f64, font: Font) {
        let width = match self.direction {
            Direction::Horizontal => length / self.scale.span() - 3.0,
            Direction::Vertical => {
                self.scale = self.scale.reversed();
                MAX_CATEGORY_EMS * font.size
            }
        };
        let tick = |(index, name): (usize, &String)| {
            Some(Tick { fraction: self.fraction(index as f64)?, label: font.wrap(name, width) })
        };
        self.ticks = names.iter().enumerate().filter_map(tick).collect();
    }

    /// Takes the first of `candidates` that is airy, or else the first that fits at all.
    fn choose_ticks(&mut self, candidates: Vec<Labelled>, length: f64, font: Font) {
        let tick = |(value, label): (f64, String)| {
            Some(Tick { fraction: self.fraction(value)?, label: font.line(&label) })
        };
        let candidates: Vec<Vec<Tick>> = candidates
            .into_iter()
            .map(|ticks| ticks.into_iter().filter_map(tick).collect())
            .collect();
        let fits = |ticks: &[Tick], gap: f64| {
            ticks.windows(2).all(|pair| {
                let room = (pair[1].fraction - pair[0].fraction) * length;
                room >= (self.extent(&pair[0]) + self.extent(&pair[1])) / 2.0 + gap * font.size
            })
        };
        let airy = if self.direction == Direction::Horizontal { 1.6 } else { 0.7 };
        let chosen = [(airy, 3), (0.3, 2), (0.0, 1)].into_iter().find_map(|(gap, least)| {
            candidates.iter().find(|ticks| ticks.len() >= least && fits(ticks, gap))
        });
        self.ticks = chosen.cloned().unwrap_or_default();
    }
}

/// Ever sparser sets of round values.
fn linear_ticks(low: f64, high: f64) -> Vec<Labelled> {
    let finest = (high - low) / 9.0;
    let power = finest.log10().floor() as i32;
    let steps = (power..power + 3).flat_map(|p| [1.0, 2.0, 5.0].map(|m| (m * 10f64.powi(p), -p)));
    let plain = (2e-3..1e6).contains(&low.abs().max(high.abs()));
    let ticks = |(step, places): (f64, i32)| {
        let multiples = (low / step).floor() as i64..=(high / step).ceil() as i64;
        let label =
            |value| if plain { number::typeset(value, places) } else { number::scientific(value) };
        multiples.map(|n| n as f64 * step).map(|value| (value, label(value))).collect()
    };
    steps.filter(|&(step, _)| step >= finest).map(ticks).collect()
}

/// Powers of ten, unless the scale holds fewer than two.
fn log_ticks(scale: Scale) -> Vec<Labelled> {
    let powers = (scale.low - 1e-9).ceil() as i32..=(scale.high + 1e-9).floor() as i32;
    if powers.clone().count() >= 2 {
        let every = |stride: i32| {
            let powers = powers.clone().filter(|power| power % stride == 0);
            powers.map(|power| 10f64.powi(power)).map(|v| (v, number::scientific(v))).collect()
        };
        return [1, 2, 3, 5, 10, 20, 50, 100, 200].map(every).into();
    }
    let round = multiples_of_decades(scale, &[1.0, 2.0, 5.0]);
    let mut sets = vec![round.map(|value| (value, number::significant(value, 1))).collect()];
    sets.extend(linear_ticks(10f64.powf(scale.low), 10f64.powf(scale.high.min(300.0))));
    sets
}

fn multiples_of_decades(scale: Scale, multiples: &[f64]) -> impl Iterator<Item = f64> {
    let powers = scale.low.floor() as i32..=scale.high.floor() as i32;
    powers.flat_map(move |power| multiples.iter().map(move |m| m * 10f64.powi(power)))
}
