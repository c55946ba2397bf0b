//! The built-in problems, in which hits are Poisson: OTTO's isotropic family, and the windy one.

use std::str::FromStr;

use plumetrace_base::{
    geometry::{Cell, Offset, Shape},
    usage::suggestion,
};

use super::MAX_LEVELS;

/// The four problems of Loisy and Heinonen (2023).
pub const PUBLIC_PROBLEMS: [&str; 4] =
    ["isotropic-19", "isotropic-53", "windy-medium", "windy-low"];

/// The share of the sources that an isotropic arena may leave outside.
const SOURCES_OUTSIDE: f64 = 1e-3;
const MAX_LENGTH: f64 = 1e4;

/// A law for the mean number of hits, with its arena.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Family {
    law: Law,
    pub levels: usize,
    pub window: Shape,
    pub source_cell: Cell,
    pub max_time: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Law {
    Isotropic { axes: usize, length: f64, rate: f64 },
    Windy { rate: f64, wind: f64, length: f64 },
}

impl Law {
    fn mean_hits(self, distance: f64, downwind: f64) -> f64 {
        // Nothing is observed on the source, but the laws should stay finite there.
        let distance = distance.max(0.5);
        match self {
            Self::Isotropic { axes: 1, length, rate } => {
                rate * 2.0 * length / (2.0 * length - 1.0) * (-distance / length).exp()
            }
            Self::Isotropic { axes: 2, length, rate } => {
                rate * bessel_k0(distance / length) / (2.0 * length).ln()
            }
            Self::Isotropic { length, rate, .. } => {
                rate * (-distance / length).exp() / (2.0 * distance)
            }
            Self::Windy { rate, wind, length } => {
                rate / distance * (wind * downwind / 2.0 - distance / length).exp()
            }
        }
    }
}

impl Family {
    /// Whether `name` is meant as a built-in problem, and not as a file.
    pub fn is_built_in_name(name: &str) -> bool {
        PUBLIC_PROBLEMS.contains(&name)
            || matches!(name.split_once(':'), Some(("isotropic" | "windy", _)))
    }

    fn isotropic(axes: f64, length: f64, rate: f64) -> Result<Self, String> {
        if ![1.0, 2.0, 3.0].contains(&axes) {
            return Err("n must be 1, 2 or 3".into());
        }
        if !(1.0..=MAX_LENGTH).contains(&length) {
            return Err(format!("lambda must be from 1 to {MAX_LENGTH} cells"));
        }
        let axes = axes as usize;
        let law = Law::Isotropic { axes, length, rate };
        let nearest = law.mean_hits(1.0, 0.0);
        let levels = ((nearest + nearest.sqrt()).ceil() as usize).saturating_add(1);
        if levels > MAX_LEVELS {
            return Err(format!(
                "this rate gives {levels} levels of hits, and the most is {MAX_LEVELS}"
            ));
        }
        let holds_the_sources = |weights: Vec<f64>| {
            let mut outside: f64 = weights.iter().sum();
            let allowed = SOURCES_OUTSIDE * outside;
            let passed = weights.iter().take_while(|&weight| {
                outside -= weight;
                outside >= allowed
            });
            1 + passed.count()
        };
        let radius =
            shell_weights(law, levels).into_iter().map(holds_the_sources).fold(1, usize::max);
        let window = Shape::new(&vec![2 * radius + 1; axes]);
        let max_time = match axes {
            1 => 4 * window[0],
            _ => {
                let typical = law.mean_hits(length, 0.0).min(1.0);
                (5.0 * 10f64.powi(axes as i32) * length / typical.sqrt()).round() as usize
            }
        };
        let source_cell = window.sides().map(|side| side / 2).into();
        Ok(Self { law, levels, window, source_cell, max_time })
    }

    fn windy(rate: f64, wind: f64, lifetime: f64) -> Self {
        let length = (lifetime / (wind * wind) / (1.0 + lifetime / 4.0)).sqrt();
        Self {
            law: Law::Windy { rate, wind, length },
            levels: 2,
            window: [81, 41].into(),
            source_cell: Cell::new(15, 20),
            max_time: 10_000,
        }
    }

    pub fn is_windy(&self) -> bool {
        matches!(self.law, Law::Windy { .. })
    }

    /// A windy problem's emission rate, and the rest of its law.
    pub fn emission(&self) -> Option<(f64, [f64; 2])> {
        let Law::Windy { rate, wind, length } = self.law else { return None };
        Some((rate, [wind, length]))
    }

    /// Fills in the chance of each level at `offset`.
    pub fn chances(&self, offset: Offset, chances: &mut [f64]) {
        poisson(self.law.mean_hits(offset.length(), offset.x as f64), chances);
    }

    /// The chance of each level as a first hit in unbounded space, for an isotropic problem.
    pub fn first_levels(&self) -> Option<Vec<f64>> {
        (!self.is_windy()).then(|| {
            let shells = shell_weights(self.law, self.levels);
            let volumes: Vec<f64> = shells.iter().map(|weights| weights.iter().sum()).collect();
            let total: f64 = volumes.iter().sum();
            [0.0].into_iter().chain(volumes.iter().map(|volume| volume / total)).collect()
        })
    }
}

/// For each level from 1, its chance at each radius from 1 times the volume of that shell.
fn shell_weights(law: Law, levels: usize) -> Vec<Vec<f64>> {
    let Law::Isotropic { axes, length, .. } = law else { return Vec::new() };
    let (mut weights, mut chances) = (vec![Vec::new(); levels - 1], vec![0.0; levels]);
    for radius in (1..(40.0 * length) as u32).map(f64::from) {
        poisson(law.mean_hits(radius, 0.0), &mut chances);
        let volume = (radius + 0.5).powi(axes as i32) - (radius - 0.5).powi(axes as i32);
        for (weights, chance) in weights.iter_mut().zip(&chances[1..]) {
            weights.push(volume * chance.max(0.0));
        }
    }
    weights
}

impl FromStr for Family {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let spelled_out = match name {
            "isotropic-19" => "isotropic:n=2,lambda=1,rate=1",
            "isotropic-53" => "isotropic:n=2,lambda=3,rate=2",
            "windy-medium" => "windy:",
            "windy-low" => "windy:rate=0.25",
            other => other,
        };
        let family = match spelled_out.split_once(':') {
            Some(("isotropic", given)) => {
                parameters(given, [("n", 2.0), ("lambda", 1.0), ("rate", 1.0)])
                    .and_then(|[axes, length, rate]| Self::isotropic(axes, length, rate))
            }
            Some(("windy", given)) => {
                parameters(given, [("rate", 2.5), ("wind", 2.0), ("tau", 150.0)])
                    .map(|[rate, wind, lifetime]| Self::windy(rate, wind, lifetime))
            }
            _ => Err("no built-in problem has this name".into()),
        };
        family.map_err(|cause| format!("{name}: {cause}"))
    }
}

/// The values in `key=value,…`, with the defaults for those left out.
fn parameters(given: &str, defaults: [(&str, f64); 3]) -> Result<[f64; 3], String> {
    let (keys, mut values) = (defaults.map(|(key, _)| key), [None; 3]);
    for part in given.split(',').filter(|part| !part.trim().is_empty()) {
        let (key, value) = part.split_once('=').ok_or(format!("`{part}` is not KEY=VALUE"))?;
        let key = key.trim();
        let place = keys.iter().position(|&known| known == key).ok_or_else(|| {
            format!("`{key}` is not one of {}{}", keys.join(", "), suggestion(key, keys))
        })?;
        let value = value.trim().parse().ok().filter(|value| (1e-6..=1e9).contains(value));
        let value = value.ok_or(format!("{key} must be a number from 1e-6 to 1e9"))?;
        if values[place].replace(value).is_some() {
            return Err(format!("{key} is given twice"));
        }
    }
    Ok([0, 1, 2].map(|place| values[place].unwrap_or(defaults[place].1)))
}

/// The top level stands for that many hits or more.
fn poisson(mean: f64, chances: &mut [f64]) {
    let (top, lower) = chances.split_last_mut().expect("there are two levels or more");
    let mut chance = (-mean).exp();
    for (hits, exactly) in lower.iter_mut().enumerate() {
        *exactly = chance;
        chance = chance * mean / (hits + 1) as f64;
    }
    *top = 1.0 - lower.iter().sum::<f64>();
}

/// K₀(x) = ∫₀^∞ exp(−x·cosh t) dt, on which the trapezoid rule converges exponentially.
fn bessel_k0(x: f64) -> f64 {
    const STEP: f64 = 0.125;
    let terms = (1..160).map(|k| (-x * (f64::from(k) * STEP).cosh()).exp());
    STEP * ((-x).exp() / 2.0 + terms.take_while(|&term| term > 1e-40).sum::<f64>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bessel_matches_tabulated_values() {
        assert!((bessel_k0(1.0) - 0.421_024_438_24).abs() < 1e-10);
        assert!((bessel_k0(5.0) - 0.003_691_098_334).abs() < 1e-11);
        assert!((bessel_k0(1e-4) - 9.326_271_913).abs() < 1e-8);
    }

    #[test]
    fn isotropic_problems_have_the_sizes_and_first_hits_of_otto() {
        let published: [(&str, usize, Option<usize>, &[f64]); 7] = [
            ("isotropic-19", 19, Some(642), &[0.8492, 0.1508]),
            ("isotropic-53", 53, Some(2188), &[0.8310, 0.1289, 0.0401]),
            ("isotropic:n=1,lambda=2,rate=2", 33, Some(132), &[0.6505, 0.2278, 0.1217]),
            ("isotropic:rate=4", 19, None, &[0.6339, 0.1905, 0.0924, 0.0832]),
            ("isotropic:n=3,lambda=1,rate=2", 19, Some(8244), &[1.0]),
            ("isotropic:n=3,lambda=2,rate=2", 39, Some(23_316), &[0.9373, 0.0627]),
            ("isotropic:n=3, lambda=3, rate=2", 57, Some(42_835), &[0.9507, 0.0493]),
        ];
        for (name, side, max_time, first_hits) in published {
            let family: Family = name.parse().unwrap();
            assert_eq!((family.window[0], family.levels), (side, first_hits.len() + 1), "{name}");
            assert!(max_time.is_none_or(|time| time == family.max_time), "{name}");
            let ours = family.first_levels().unwrap();
            assert!(ours[1..].iter().zip(first_hits).all(|(a, b)| (a - b).abs() < 1e-4), "{name}");
        }
    }

    #[test]
    fn a_bad_parameter_is_named() {
        let error = |name: &str| name.parse::<Family>().unwrap_err();
        assert!(error("isotropic:n=4").contains("n must be 1, 2 or 3"));
        assert!(error("isotropic:lamda=2").contains("did you mean `lambda`"));
        assert!(error("isotropic:rate=1e6").contains("levels"));
        assert!(error("windy:wind=0").contains("wind must be a number"));
        assert!(error("windy:tau=1,tau=2").contains("twice"));
    }
}
