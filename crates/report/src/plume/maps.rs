//! A plume's statistics in each cell.

use ndarray::Axis as ArrayAxis;
use plumetrace_base::quantiles::quantile;

use super::Plume;
use crate::{
    number::significant,
    plot::{Axis, Figure, Ramp},
    space::Field,
    theme::probability_axis,
};

/// Where fewer whiffs or blanks than this ended, their means are mostly noise.
const FEWEST_RUNS: f64 = 5.0;

impl Plume<'_> {
    fn maps(
        self,
        name: &str,
        caption: &str,
        fields: &[(String, Field)],
        axis: Axis,
        ramp: Ramp,
    ) -> Figure {
        let panels =
            fields.iter().flat_map(|(title, field)| self.scene.panels(title, field, &axis));
        let caption = format!("{}{}", caption.replace('@', self.which), self.scene.about_slices());
        self.scene.figure(name, caption, panels.collect()).colour_bar(axis, ramp)
    }
}

/// It spans the values above zero, but no more than `most` times the least.
fn log_axis(label: &str, fields: &[(String, Field)], most: f64) -> Axis {
    let values = fields.iter().flat_map(|(_, field)| field.sliced()).filter(|&value| value > 0.0);
    match [0.01, 1.0].map(|share| quantile(values.clone(), share)) {
        [low, high] if low < high => Axis::log(label).range(low.max(high / most), high),
        _ => Axis::log(label),
    }
}

pub(super) fn moments(plume: Plume) -> Figure {
    let variance = plume.field("variance");
    let deviation = Field { values: variance.values.sqrt(), ..variance };
    let fields =
        [("Mean".to_owned(), plume.field("mean")), ("Standard deviation".to_owned(), deviation)];
    let caption = "The mean and the standard deviation of the concentration@.";
    plume.maps("plume-moments", caption, &fields, log_axis("$c$", &fields, 1e4), Ramp::Warm)
}

pub(super) fn intermittency(plume: Plume) -> Figure {
    let field = plume.field("intermittency");
    let axis = probability_axis("Intermittency", field.sliced().into_iter());
    let caption = format!(
        "The intermittency@: the share of the frames in which the concentration is at least {}.",
        significant(plume.statistics.threshold, 3)
    );
    plume.maps("plume-intermittency", &caption, &[(String::new(), field)], axis, Ramp::Cool)
}

pub(super) fn whiffs(plume: Plume) -> Figure {
    let caption = "The mean duration of a whiff, and the integral time of the hits@.";
    times(
        plume,
        "plume-whiffs",
        caption,
        &[("Mean whiff", "mean_whiff"), ("Integral time", "integral_time")],
    )
}

pub(super) fn blanks(plume: Plume) -> Figure {
    times(plume, "plume-blanks", "The mean duration of a blank@.", &[("Mean blank", "mean_blank")])
}

/// Each panel has a title and the name of its array.
fn times(plume: Plume, name: &str, caption: &str, panels: &[(&str, &str)]) -> Figure {
    let [samples, share, whiff] =
        ["samples", "intermittency", "mean_whiff"].map(|name| plume.field(name).values);
    let kept = (samples * share / whiff)
        .mapv(|runs| if runs >= FEWEST_RUNS { plume.time(1.0) } else { f64::NAN });
    let fields = Vec::from_iter(panels.iter().map(|&(title, name)| {
        let field = plume.field(name);
        (title.to_owned(), Field { values: &field.values * &kept, ..field })
    }));
    let caption = format!("{caption} Cells with fewer than {FEWEST_RUNS} whiffs are left out.");
    plume.maps(name, &caption, &fields, log_axis(&plume.timed("Time"), &fields, 1e4), Ramp::Cool)
}

/// For the middle probe.
pub(super) fn two_point(plume: Plume) -> Figure {
    let (statistics, probe) = (plume.statistics, plume.statistics.probes.len() / 2);
    let all = &statistics["two_point_correlation"];
    let lags =
        statistics["two_point_lag"].iter().enumerate().filter(|_| probe < all.len_of(ArrayAxis(0)));
    let fields = Vec::from_iter(lags.take(4).map(|(index, &lag)| {
        let own = all.index_axis(ArrayAxis(0), probe).index_axis_move(ArrayAxis(0), index);
        let title = format!("Lag {} {}", significant(plume.time(lag), 3), plume.time_unit());
        (title.replace(" 1 frames", " 1 frame"), Field::new(own, statistics.source_cell))
    }));
    let place = statistics.probes.get(probe).map(|&cell| plume.place(cell)).unwrap_or_default();
    let caption = format!(
        "The correlation of the concentration at {place} with that of each cell after a lag@."
    );
    let axis = Axis::linear("Correlation").range(-1.0, 1.0);
    plume
        .maps("plume-two-point", &caption, &fields, axis, Ramp::Diverging)
        .listed_as("Two-point correlation")
}
