use ndarray::{Array3, Axis};
use plumetrace_base::{monitor::Monitor, random::stream};
use rand::RngExt;

use super::*;
use crate::movie::Movie;

const RISE: f64 = 0.05;
const FALL: f64 = 0.2;

/// Independent two-state chains as `[source, time, x]`, in which a share of the values is missing.
fn markov(shape: (usize, usize, usize), missing: f64) -> Statistics {
    let (mut random, mut values) = (stream(0, "chains", 0), Array3::zeros(shape));
    for mut chain in values.lanes_mut(Axis(1)) {
        let mut is_on = random.random_bool(RISE / (RISE + FALL));
        for value in &mut chain {
            is_on ^= random.random_bool(if is_on { FALL } else { RISE });
            *value =
                if random.random_bool(missing) { f32::NAN } else { 1e4 + 3.0 * f32::from(is_on) };
        }
    }
    let settings =
        StatisticsSettings { threshold: Some(1e4 + 1.0), max_lag: Some(20), ..Default::default() };
    measure(&[&Movie::of(values, "stx", &[0])], &settings, &Monitor::silent()).unwrap()
}

#[test]
fn a_markov_plume_has_its_closed_forms_however_often_it_is_cut() {
    let (share, memory) = (RISE / (RISE + FALL), 1.0 - RISE - FALL);
    for (shape, missing) in
        [((1, 100_000, 19), 0.0), ((4000, 30, 19), 0.0), ((2, 60_000, 19), 0.05)]
    {
        let found = markov(shape, missing);
        let near = |name: &str, ours: f64, exact: f64, tolerance: f64| {
            assert!((ours / exact - 1.0).abs() < tolerance, "{shape:?} {name}: {ours} {exact}");
        };
        for (name, exact) in [
            ("variance", 9.0 * share * (1.0 - share)),
            ("intermittency", share),
            ("mean_whiff", 1.0 / FALL),
            ("mean_blank", 1.0 / RISE),
            ("integral_time", 0.5 + memory / (1.0 - memory)),
            ("concentration_integral_time", 0.5 + memory / (1.0 - memory)),
        ] {
            near(name, found[name].mean().unwrap(), exact, 0.03);
        }
        near("mean", found["mean"].mean().unwrap() - 1e4, 3.0 * share, 0.03);
        near(
            "lag 3",
            found["autocorrelation"].index_axis(Axis(0), 3).mean().unwrap(),
            memory.powi(3),
            0.02,
        );
        near("independent", found.independent_frames(), (shape.0 * shape.1) as f64 / 7.0, 0.03);
        let at = found["duration"].iter().position(|&frames| frames == 7.0).unwrap();
        for (name, ending) in [("whiff_survival", FALL), ("blank_survival", RISE)] {
            near(
                name,
                found[name].index_axis(Axis(1), at).mean().unwrap(),
                (1.0 - ending).powi(6),
                0.06,
            );
            near(name, found.density(name, 0)[0][1], ending, 0.2);
        }
    }
}

#[test]
fn threads_change_no_number() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        format!(
            "{:?}",
            pool.install(|| markov((3, 700, 50), 0.01))
                .arrays
                .values()
                .map(|a| a.as_slice())
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(on(1), on(3));
}
