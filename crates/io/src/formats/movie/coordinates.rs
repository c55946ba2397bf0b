//! A movie's axes, cell size and frame times, from the names and coordinates of its dimensions.

use anyhow::{Result, bail, ensure};
use plumetrace_base::settings::names::{AXES, WIND_AXIS};
use plumetrace_plume::movie::Spacing;

use super::arrays::Stored;
use crate::{arrays::Dimension, cf};

const NAMES: [(char, &[&str]); 6] = [
    ('t', &["t", "time", "times", "frame", "frames", "step", "steps"]),
    ('x', &["x", "lon", "longitude", "col", "column", "columns"]),
    ('y', &["y", "lat", "latitude", "row", "rows"]),
    ('z', &["z", "depth", "altitude", "alt", "lev", "level"]),
    ('s', &["source", "sources"]),
    ('c', &["c", "channel", "channels", "band", "colour", "color", "rgb"]),
];
/// The share of a cell by which a coordinate may stray, or two axes' spacings differ.
const TOLERANCE: f64 = 0.02;

impl Stored {
    /// With what the array's dimensions say, which the user's axes must not contradict.
    pub(super) fn described_by(mut self, dimensions: &[Dimension]) -> Result<Self> {
        let shape = self.array.shape().to_vec();
        if dimensions.len() != shape.len() {
            return Ok(self);
        }
        let Some(order) = order(dimensions, &shape, self.axes.as_deref())? else { return Ok(self) };
        let mut sides = Vec::new();
        for ((letter, dimension), &length) in order.chars().zip(dimensions).zip(&shape) {
            let known = dimension.coordinates.iter().filter(|value| value.is_finite()).count();
            if known < 2 || dimension.coordinates.len() > length {
                continue;
            }
            match letter {
                't' => self.take_times(dimension, length)?,
                'x' | 'y' | 'z' => {
                    sides.push((dimension, spacing(dimension)?));
                    self.history.falling[letter as usize - 'x' as usize] =
                        dimension.coordinates[1] < dimension.coordinates[0];
                }
                _ => {}
            }
        }
        self.take_cell(&sides);
        Ok(Self { axes: Some(order), ..self })
    }

    fn take_times(&mut self, time: &Dimension, frames: usize) -> Result<()> {
        let Dimension { name, coordinates, .. } = time;
        let known = coordinates.iter().copied().enumerate().filter(|(_, time)| time.is_finite());
        let known: Vec<(usize, f64)> = known.collect();
        if let Some([(frame, before), (next, after)]) =
            known.array_windows().find(|[a, b]| b.1 <= a.1)
        {
            bail!(
                "its {name} does not rise: frame {frame} is at {before}, and frame {next} at {after}. \
                 In xarray, this keeps the last frame of each time, in order:\n    \
                 data = data.drop_duplicates({name:?}, keep=\"last\").sortby({name:?})"
            );
        }
        let mut rates: Vec<f64> =
            known.array_windows().map(|[a, b]| (b.1 - a.1) / (b.0 - a.0) as f64).collect();
        rates.sort_by(f64::total_cmp);
        // A frame whose time was never written follows on from the last that has one.
        let at = |frame: usize| {
            let latest = known.partition_point(|&(other, _)| other <= frame).saturating_sub(1);
            let (from, time) = known[latest];
            let room = known.get(latest + 1).map(|next| (next.1 - time) / (next.0 - from) as f64);
            time + (frame as f64 - from as f64)
                * rates[rates.len() / 2].min(room.unwrap_or(f64::MAX))
        };
        self.history.steps = (0..frames).map(at).collect();
        let (steps, spacing) = (&self.history.steps, Spacing::of(&self.history.steps));
        // The mean, since each interval is rounded as the times are.
        let gaps: f64 = spacing.uneven.iter().map(|[a, b]| b - a).sum();
        let step = match frames - 1 - spacing.uneven.len() {
            0 => spacing.usual,
            count => (steps[frames - 1] - steps[0] - gaps) / count as f64,
        };
        self.history.frame_seconds =
            cf::time_scale(&time.units, None).map(|[seconds, _]| tidy(step * seconds));
        Ok(())
    }

    fn take_cell(&mut self, sides: &[(&Dimension, f64)]) {
        let in_cm = |(along, side): &(&Dimension, f64)| Some(side * cf::centimetres(&along.units)?);
        let in_cm: Option<Vec<f64>> = sides.iter().map(in_cm).collect();
        let lengths = in_cm.clone().unwrap_or_else(|| sides.iter().map(|side| side.1).collect());
        let Some(&first) = lengths.first() else { return };
        let are_degrees = sides.iter().any(|(along, _)| along.units.starts_with("degree"));
        if are_degrees || lengths.iter().any(|length| (length - first).abs() > TOLERANCE * first) {
            let each = sides.iter().map(|(along, side)| {
                format!("{} {} in {}", *side as f32, along.units, along.name).replace("  ", " ")
            });
            self.warning = Some(format!(
                "its cells are not square, with {}. A move is one cell along any axis, and \
                 distances are given in cells",
                Vec::from_iter(each).join(" and ")
            ));
        } else if in_cm.is_some() {
            self.history.pixel_cm = Some(tidy(first));
        } else if first != 1.0 {
            self.history.pixel = Some(tidy(first));
        }
    }
}

/// Without the noise of coordinates in single precision.
fn tidy(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

fn letter(dimension: &Dimension) -> Option<char> {
    let name = dimension.name.to_lowercase();
    let of = |word: &str| NAMES.iter().find(|(_, names)| names.contains(&word)).map(|own| own.0);
    // Such as `xc`, `nx` and `x_rho`, on staggered grids.
    let short = |letters: &str| {
        let [first, second] = *letters.as_bytes() else { return None };
        [first, second].into_iter().map(char::from).find(|letter| "xyz".contains(*letter))
    };
    of(&dimension.axis.to_lowercase())
        .or_else(|| dimension.units.contains(" since ").then_some('t'))
        .or_else(|| name.split(['_', ' ']).find_map(of))
        .or_else(|| short(&name))
}

/// The order of the axes, from their names and the `given` one. Nothing if those leave it open.
fn order(dimensions: &[Dimension], shape: &[usize], given: Option<&str>) -> Result<Option<String>> {
    let mut own: Vec<Option<char>> = dimensions.iter().map(letter).collect();
    // A plane of x and z is the movie's x and y.
    let mut space: Vec<char> =
        own.iter().flatten().copied().filter(|c| "xyz".contains(*c)).collect();
    space.sort_unstable();
    let is_open = |axis: usize| own[axis].is_none() && shape[axis] > 1;
    let are_all_named = !(0..shape.len()).any(is_open) && space.is_sorted_by(|a, b| a < b);
    if are_all_named {
        let rank = |letter: char| space.iter().position(|&other| other == letter);
        for letter in own.iter_mut().flatten() {
            *letter = rank(*letter).map_or(*letter, |rank| ['x', 'y', 'z'][rank]);
        }
    }
    let Some(given) = given else {
        let mut spare = ['c', 's'].into_iter().filter(|&letter| !own.contains(&Some(letter)));
        let whole: Option<String> = own.iter().map(|own| own.or_else(|| spare.next())).collect();
        return Ok(
            whole.filter(|order| are_all_named && order.contains('t') && order.contains('x'))
        );
    };
    let letters = given.to_lowercase().replace(',', "");
    // Whatever is neither time nor space may stand for sources or for channels.
    let agree = |(letter, (own, &length)): (char, (&Option<char>, &usize))| {
        own.is_none_or(|own| {
            own == letter || length == 1 || [own, letter].iter().all(|c| "sc".contains(*c))
        })
    };
    let names = Vec::from_iter(dimensions.iter().map(|dimension| &*dimension.name)).join(", ");
    ensure!(
        letters.len() != shape.len() || letters.chars().zip(own.iter().zip(shape)).all(agree),
        "{AXES} {given} contradicts its dimensions, which are ({names}). Leave the flag out, or \
         follow them; {WIND_AXIS} says along which of them the wind blows"
    );
    Ok(Some(letters))
}

/// The even step of an axis of space.
fn spacing(dimension: &Dimension) -> Result<f64> {
    let Dimension { name, coordinates, .. } = dimension;
    let (first, last) = (coordinates[0], coordinates[coordinates.len() - 1]);
    let step = (last - first) / (coordinates.len() - 1) as f64;
    let rounding = f64::from(f32::EPSILON) * first.abs().max(last.abs());
    let is_even = coordinates.iter().enumerate().all(|(index, value)| {
        (value - first - index as f64 * step).abs() <= TOLERANCE * step.abs() + rounding
    });
    let steps = || coordinates.array_windows().map(|[a, b]| (b - a).abs() as f32);
    ensure!(
        is_even && step != 0.0,
        "its {name} is not evenly spaced: the steps run from {} to {}, and a searcher moves on a \
         lattice. Regrid it first. In xarray:\n    \
         data = data.interp({{{name:?}: numpy.linspace({first}, {last}, {})}})",
        steps().fold(f32::MAX, f32::min),
        steps().fold(0.0, f32::max),
        coordinates.len()
    );
    Ok(step.abs())
}
