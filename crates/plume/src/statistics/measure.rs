//! From movies to their statistics.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, ArrayD, Axis, Zip};
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Shape},
    monitor::Monitor,
    settings::names::{BIN, MAX_LAG, SHAPE},
};
use rayon::prelude::*;

use super::{
    Statistics, integral_time,
    pass::Pass,
    pooling::{CONCENTRATION, HITS, Pool},
    probes::{Probe, lower_edge},
    settings::{LONGEST_LAG, StatisticsSettings},
};
use crate::{
    likelihood::{clips, ensure_alike, mean_positive},
    movie::{Clip, FrameRange, Frames, Units},
};

const TIMES_IN_THE_LAGS: f64 = 10.0;
const FEWEST_LAGS: usize = 32;
/// The sums of a cell at one lag, and what is made of them.
const BYTES_PER_SERIES: f64 = 42.0;
const MOST_BYTES: f64 = 8e9;
/// A correlation above this at the longest lag leaves the integral times clearly short.
const UNFINISHED: f64 = 0.1;

type Arrays = BTreeMap<&'static str, ArrayD<f64>>;

/// Each movie counts as further sources.
pub fn measure(
    movies: &[&dyn Frames],
    settings: &StatisticsSettings,
    monitor: &Monitor,
) -> Result<Statistics> {
    settings.validate()?;
    ensure_alike(movies)?;
    let clips = clips(movies, settings.frames.unwrap_or(FrameRange::ALL))?;
    let (shape, source) = (movies[0].shape(), movies[0].source_cell());
    let probes = settings.probes(shape, source)?;
    let transforms = &Vec::from_iter(settings.symmetry.transforms(shape.axes()));
    let pool = Pool { strips: &[], shape, source, transforms };
    let probed =
        Vec::from_iter(BTreeSet::from_iter(probes.iter().flat_map(|&cell| pool.images(cell))));
    let threshold = match settings.threshold {
        Some(threshold) => threshold,
        None => settings.relative_threshold.unwrap_or(1.0) * mean_positive(&clips, monitor)?,
    };
    let longest = settings.max_lag.map_or_else(|| usual_lag(&clips, threshold, monitor), Ok)?;
    let lags = &Vec::from_iter(0..=longest);
    let two_point_lags = &Vec::from_iter((0..=longest).filter(|lag| lag.count_ones() <= 1));
    let series = 2 * lags.len() + probed.len() * two_point_lags.len();
    let bytes = BYTES_PER_SERIES * series as f64 * shape.size() as f64;
    ensure_usage!(
        bytes <= MOST_BYTES,
        "the correlations of {shape} cells up to a lag of {longest} need {:.0} GB, and the limit is {} GB: lower {MAX_LAG}, or use {BIN} or {SHAPE}",
        (bytes / 1e9).ceil(),
        MOST_BYTES / 1e9
    );
    let (strips, seen) =
        Pass { clips: &clips, threshold, lags, two_point_lags, probed: &probed }.run(monitor)?;
    let pool = Pool { strips: &strips, ..pool };
    let mut arrays = of_cells(&pool, lags.len());
    ensure!(arrays["samples"].sum() > 0.0, "every value in the chosen frames is missing");
    arrays.insert(
        "two_point_correlation",
        two_point(&pool, &probes, &probed, two_point_lags.len(), &arrays),
    );
    arrays.extend(profiles(&arrays["mean"], shape, source));
    let pooled = |&cell: &Cell| {
        let own = pool.images(cell).filter_map(|place| probed.binary_search(&place).ok());
        let mut pooled = Probe::default();
        own.for_each(|index| pooled.absorb(&seen[index]));
        pooled
    };
    arrays.extend(distributions(&Vec::from_iter(probes.iter().map(pooled))));
    for (name, lags) in [("lag", lags), ("two_point_lag", two_point_lags)] {
        arrays.insert(name, Array1::from_iter(lags.iter().map(|&lag| lag as f64)).into_dyn());
    }
    if arrays["pooled_hit_autocorrelation"].iter().all(|&correlation| correlation > UNFINISHED) {
        monitor.warn(format!(
            "the hits are still correlated after {longest} frames, so the integral times are too short: \
             raise {MAX_LAG}, or record for longer"
        ));
    }
    let units = movies[0].units();
    let frame_seconds = units.frame_seconds.map(|seconds| seconds * clips[0].stride as f64);
    Ok(Statistics {
        shape,
        source_cell: source,
        symmetry: settings.symmetry,
        threshold,
        units: Units { frame_seconds, ..units },
        frames: clips.iter().map(|clip| clip.frames * clip.movie.sources()).sum(),
        probes,
        arrays,
    })
}

fn usual_lag(clips: &[Clip], threshold: f64, monitor: &Monitor) -> Result<usize> {
    let time = clips[0].opening().correlation_time(threshold, monitor)?;
    let most = (clips.iter().map(|clip| clip.frames).max().unwrap_or(0) / 2).clamp(1, LONGEST_LAG);
    Ok(((TIMES_IN_THE_LAGS * time) as usize).max(FEWEST_LAGS).min(most))
}

/// An array with so many values before the axes of space, which `fill` gives for each cell.
fn by_cell(shape: Shape, leading: &[usize], fill: impl Fn(Cell, &mut [f64]) + Sync) -> ArrayD<f64> {
    let count = leading.iter().product();
    let mut values = Array2::zeros((shape.size(), count));
    let rows = values.as_slice_mut().expect("it is new").par_chunks_mut(count);
    rows.enumerate().for_each(|(place, own)| fill(shape.cell(place), own));
    let values = values.reversed_axes().as_standard_layout().into_owned();
    values.into_shape_with_order([leading, &shape].concat()).expect("the sizes agree")
}

fn of_cells(pool: &Pool, lags: usize) -> Arrays {
    let map = |value: &(dyn Fn(Cell) -> f64 + Sync)| {
        by_cell(pool.shape, &[], |cell, own| own[0] = value(cell))
    };
    let [mut of_values, mut of_hits] = [CONCENTRATION, HITS].map(|quantity| {
        by_cell(pool.shape, &[lags], |cell, own| {
            let mean = pool.mean(quantity, cell);
            for (lag, covariance) in own.iter_mut().enumerate() {
                *covariance = pool.own(quantity, cell, lag, mean).mean_product();
            }
        })
    });
    let pooled = Array1::from_iter(
        of_hits.outer_iter().map(|lag| lag.iter().filter(|c| c.is_finite()).sum::<f64>()),
    );
    // Rounding may leave a constant's variance just below zero.
    let variance = of_values
        .index_axis(Axis(0), 0)
        .mapv(|variance| if variance < 0.0 { 0.0 } else { variance });
    let [value_time, hit_time] = [&mut of_values, &mut of_hits].map(|covariances| {
        let variance =
            covariances.index_axis(Axis(0), 0).mapv(|own| if own > 0.0 { own } else { f64::NAN });
        *covariances /= &variance;
        Zip::from(covariances.lanes(Axis(0)))
            .par_map_collect(|own| integral_time(own.iter().copied()))
    });
    // The frames in a state over the times that it was left, both on valid pairs.
    let mean_run = |is_whiff: bool, cell| {
        let next = pool.own(HITS, cell, 1, 0.0);
        let (within, left) = match is_whiff {
            true => (next.earlier, next.earlier - next.products),
            false => (next.pairs - next.earlier, next.later - next.products),
        };
        if left > 0.0 { within / left } else { f64::NAN }
    };
    Arrays::from([
        ("samples", map(&|cell| pool.samples(cell))),
        ("mean", map(&|cell| pool.mean(CONCENTRATION, cell))),
        ("variance", variance),
        ("intermittency", map(&|cell| pool.mean(HITS, cell))),
        ("mean_whiff", map(&|cell| mean_run(true, cell))),
        ("mean_blank", map(&|cell| mean_run(false, cell))),
        ("integral_time", hit_time),
        ("concentration_integral_time", value_time),
        ("autocorrelation", of_values),
        ("hit_autocorrelation", of_hits),
        ("pooled_hit_autocorrelation", (&pooled / pooled[0]).into_dyn()),
    ])
}

fn two_point(
    pool: &Pool,
    probes: &[Cell],
    probed: &[usize],
    lags: usize,
    maps: &Arrays,
) -> ArrayD<f64> {
    let [mean, variance] =
        ["mean", "variance"].map(|name| maps[name].as_slice().expect("it is in C order"));
    by_cell(pool.shape, &[probes.len(), lags], |cell, own| {
        for (&probe, own) in probes.iter().zip(own.chunks_mut(lags)) {
            let places = [probe, cell].map(|cell| pool.shape.index(cell));
            let scale = (variance[places[0]] * variance[places[1]]).sqrt();
            for (lag, correlation) in own.iter_mut().enumerate() {
                let sums =
                    pool.two_point([probe, cell], probed, lag, places.map(|place| mean[place]));
                *correlation = if scale > 0.0 { sums.mean_product() / scale } else { f64::NAN };
            }
        }
    })
}

/// In three dimensions the width is the r.m.s. of those along y and z. Noise may make a mean
/// negative, which then weighs nothing.
fn profiles(mean: &ArrayD<f64>, shape: Shape, source: Cell) -> Arrays {
    let mean = mean.to_shape(shape.sides()).expect("it has the window's cells");
    let width = |section: ndarray::ArrayView2<f64>| {
        let weights = section.mapv(|mean| mean.max(0.0));
        let variance = |axis: usize| {
            let across = weights.sum_axis(Axis(1 - axis)) / weights.sum();
            let centre: f64 = across.indexed_iter().map(|(at, share)| at as f64 * share).sum();
            across
                .indexed_iter()
                .map(|(at, share)| (at as f64 - centre).powi(2) * share)
                .sum::<f64>()
        };
        ((0..shape.axes() - 1).map(variance).sum::<f64>() / (shape.axes() - 1) as f64).sqrt()
    };
    let on_axis = mean.outer_iter().map(|section| section[[source.y, source.z]]);
    Arrays::from([
        ("axis_mean", Array1::from_iter(on_axis).into_dyn()),
        ("width", Array1::from_iter(mean.outer_iter().map(width)).into_dyn()),
    ])
}

fn distributions(probes: &[Probe]) -> Arrays {
    let bins = Vec::from_iter(BTreeSet::from_iter(
        probes.iter().flat_map(|own| own.concentrations.keys().copied()),
    ));
    let longest =
        probes.iter().flat_map(|own| &own.runs).filter_map(|runs| runs.keys().next_back()).max();
    // About three for each doubling.
    let next = |&edge: &usize| (edge <= *longest?).then_some(edge + edge.div_ceil(4));
    let durations = Vec::from_iter(std::iter::successors(Some(1), next));
    let table = |columns: usize, value: &dyn Fn(&Probe, usize) -> f64| {
        Array2::from_shape_fn((probes.len(), columns), |(probe, at)| value(&probes[probe], at))
            .into_dyn()
    };
    Arrays::from([
        ("concentration", Array1::from_iter(bins.iter().map(|&bin| lower_edge(bin))).into_dyn()),
        ("duration", Array1::from_iter(durations.iter().map(|&edge| edge as f64)).into_dyn()),
        ("exceedance", table(bins.len(), &|probe, at| probe.exceedance(bins[at]))),
        (
            "whiff_survival",
            table(durations.len(), &|probe, at| probe.survival(true, durations[at])),
        ),
        (
            "blank_survival",
            table(durations.len(), &|probe, at| probe.survival(false, durations[at])),
        ),
    ])
}
