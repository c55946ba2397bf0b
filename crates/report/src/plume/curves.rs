//! A plume's profiles along the wind, and the distributions at its probes.

use ndarray::Axis as ArrayAxis;

use super::Plume;
use crate::plot::{Axis, Dash, Figure, GREY, INK, Marker, Panel, Ramp, Series};

const MARKERS: [Marker; 4] = [Marker::Circle, Marker::Square, Marker::Triangle, Marker::Diamond];

impl Plume<'_> {
    /// A series for each probe.
    fn by_probe(self, points: impl Fn(usize) -> Vec<[f64; 2]>) -> Vec<Series> {
        let probes = &self.statistics.probes;
        let series = |(probe, &cell)| {
            let shade = 0.85 - 0.55 * probe as f64 / (probes.len().max(2) - 1) as f64;
            Series::line(self.place(cell), Ramp::Warm.at(shade), points(probe))
        };
        probes.iter().enumerate().map(series).collect()
    }
}

/// A power law through `point`, from the first place to the last.
fn power_law(label: &str, power: f64, [x, y]: [f64; 2], ends: [f64; 2]) -> Series {
    Series::line(label, GREY, ends.map(|end| [end, y * (end / x).powf(power)])).dash(Dash::Dashed)
}

pub(super) fn profiles(plume: Plume) -> Figure {
    let (scene, source) = (plume.scene, plume.statistics.source_cell.x);
    let panel = |name: &str, label: String, scale: f64| {
        let downwind = plume.statistics[name].iter().skip(source).enumerate().skip(1);
        let points = downwind.map(|(x, value)| [scene.length(x as f64), value * scale]);
        let series = Series::line(name.replace('_', " "), INK, points).unlisted();
        Panel::new(Axis::log(scene.label(0)), Axis::log(label)).with(series)
    };
    let decay = panel("axis_mean", "Mean $c$ on the axis".into(), 1.0);
    let width = (scene.axes > 1)
        .then(|| panel("width", format!("Width ({})", scene.unit()), scene.length(1.0)));
    let about_width = match width {
        Some(_) => {
            ", and the plume's width: the standard deviation of the mean across the wind, within the window"
        }
        None => "",
    };
    let caption = format!("The mean concentration on the wind's axis{}{about_width}.", plume.which);
    Figure::new("plume-profiles", caption, [decay].into_iter().chain(width))
}

pub(super) fn durations(plume: Plume) -> Figure {
    let panel = |(title, name): (&str, &str)| {
        let points = |probe| {
            let bins = plume
                .statistics
                .density(name, probe)
                .into_iter()
                .filter(|&[_, chance]| chance > 0.0);
            Vec::from_iter(
                bins.map(|[frames, chance]| [plume.time(frames), chance / plume.time(1.0)]),
            )
        };
        let all = (0..plume.statistics.probes.len()).flat_map(points);
        let (longest, highest) = (
            all.clone().map(|[t, _]| t).reduce(f64::max),
            all.max_by(|a, b| a[1].total_cmp(&b[1])),
        );
        let law = highest
            .zip(longest)
            .map(|(top, end)| power_law("$t$^{−3/2}", -1.5, top, [plume.time(1.0), end]));
        let marked = plume.by_probe(points).into_iter().zip(MARKERS.into_iter().cycle());
        let unit = plume.time_unit().replace("frames", "frame");
        Panel::new(Axis::log(plume.timed("Duration $t$")), Axis::log(format!("Density (1/{unit})")))
            .title(title)
            .with_all(law)
            .with_all(
                marked.map(|(series, marker)| series.thin().marked(marker).marker_radius(1.6)),
            )
    };
    let caption = format!(
        "The distributions of the durations of whiffs and of blanks at each probe{}, as Kaplan–Meier \
         estimates in logarithmic bins. The dashed line has the slope that Celani, Villermaux and \
         Vergassola (2014) predict for a turbulent plume, up to a cut-off.",
        plume.which
    );
    Figure::new(
        "plume-durations",
        caption,
        [("Whiffs", "whiff_survival"), ("Blanks", "blank_survival")].map(panel),
    )
    .listed_as("Whiffs and blanks")
}

pub(super) fn signals(plume: Plume) -> Figure {
    let statistics = plume.statistics;
    let exceedance = plume.by_probe(|probe| {
        let shares = statistics["exceedance"].index_axis(ArrayAxis(0), probe);
        statistics["concentration"]
            .iter()
            .zip(shares)
            .map(|(&level, &share)| [level, share])
            .collect()
    });
    let correlation = plume.by_probe(|probe| {
        let cell = statistics.shape.indices(statistics.probes[probe]);
        let lags = statistics["autocorrelation"].outer_iter().enumerate();
        lags.map(|(lag, map)| [plume.time(lag as f64), map[&*cell]]).collect()
    });
    let panels = [
        Panel::new(Axis::linear("$c$"), Axis::log("Share of frames with at least $c$"))
            .with_all(exceedance),
        Panel::new(
            Axis::linear(plume.timed("Lag")).starting_at(0.0),
            Axis::linear("Autocorrelation of $c$"),
        )
        .with_all(correlation),
    ];
    let caption = format!(
        "The distribution of the concentration at each probe, and its autocorrelation{}.",
        plume.which
    );
    Figure::new("plume-signals", caption, panels).listed_as("Concentration at the probes")
}
