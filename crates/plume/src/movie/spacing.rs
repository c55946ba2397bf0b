//! Finding the gaps in a series of steps.

/// Where a rising series of steps or times leaves its spacing.
#[derive(Debug)]
pub struct Spacing {
    /// The time from one frame to the next, were none missing.
    pub usual: f64,
    /// The steps on either side of each interval that is much longer or shorter.
    pub uneven: Vec<[f64; 2]>,
}

/// Times that a solver wrote at the first of its own steps past each mark differ by less.
const TOLERATED_RATIO: f64 = 1.4;
/// How far from a whole number of steps an interval may be, where the step is not in doubt.
const JITTER: f64 = 0.3;

impl Spacing {
    const MOST_QUOTED: usize = 5;

    /// The step is the longest of which every interval is a multiple, or failing that their median.
    pub fn of(steps: &[f64]) -> Self {
        let mut intervals: Vec<f64> = steps.array_windows().map(|[a, b]| b - a).collect();
        intervals.sort_by(f64::total_cmp);
        let median = intervals.get(intervals.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
        let fits_all = |&step: &f64| intervals.iter().all(|&one| fits(one, step, JITTER));
        let step = [median, mean_near(median, &intervals)].into_iter().find(fits_all);
        Self::with_step(steps, step.or_else(|| finer_step(&intervals, median)).unwrap_or(median))
    }

    pub fn with_step(steps: &[f64], usual: f64) -> Self {
        let uneven = steps.array_windows().filter(|[a, b]| !is_near(b - a, usual));
        Self { usual, uneven: uneven.copied().collect() }
    }

    /// Two frames that are no whole number of steps apart.
    pub fn misfit(&self) -> Option<[f64; 2]> {
        self.uneven.iter().copied().find(|[a, b]| !fits(b - a, self.usual, JITTER))
    }

    /// How many steps the usual spacing would put between these two.
    pub fn missing_between(&self, [before, after]: [f64; 2]) -> usize {
        (((after - before) / self.usual).round() as usize).saturating_sub(1)
    }

    pub fn missing(&self) -> usize {
        self.uneven.iter().map(|&gap| self.missing_between(gap)).fold(0, usize::saturating_add)
    }

    pub fn warning(&self) -> Option<String> {
        // Times have noise in their last digits.
        let shown = |step: f64| {
            if step.fract() == 0.0 { step.to_string() } else { (step as f32).to_string() }
        };
        let describe = |&gap: &[f64; 2]| {
            let [before, after] = gap.map(shown);
            match self.missing_between(gap) {
                0 => format!("{after} follows {before}"),
                1 => format!(
                    "step {} is missing between {before} and {after}",
                    shown(gap[0] + self.usual)
                ),
                count => format!("{count} steps are missing between {before} and {after}"),
            }
        };
        let mut places: Vec<String> =
            self.uneven.iter().take(Self::MOST_QUOTED).map(describe).collect();
        if self.uneven.len() > places.len() {
            places.push(format!("and so in {} more places", self.uneven.len() - places.len()));
        }
        (!places.is_empty()).then(|| {
            format!(
                "the steps should be {} apart, but {}. No pair of frames is counted across a gap",
                shown(self.usual),
                places.join("; ")
            )
        })
    }
}

fn is_near(interval: f64, step: f64) -> bool {
    (step / TOLERATED_RATIO..step * TOLERATED_RATIO).contains(&interval)
}

fn fits(interval: f64, step: f64, tolerance: f64) -> bool {
    let count = interval / step;
    is_near(interval, step) || (count > 1.0 && (count - count.round()).abs() <= tolerance)
}

fn mean_near(step: f64, intervals: &[f64]) -> f64 {
    let near = intervals.iter().filter(|&&interval| is_near(interval, step));
    near.clone().sum::<f64>() / near.count() as f64
}

/// Where most frames lack a neighbour, the step is the shortest of the rising `intervals`, or a whole
/// fraction of it. A stray dump, as at a restart, gives a short interval too. So a step is believed
/// only if many intervals call for it, and it leaves a fair share of the frames present.
fn finer_step(intervals: &[f64], median: f64) -> Option<f64> {
    const LEAST_SHARE_OF_MISFITS: f64 = 0.1;
    const LEAST_SHARE_PRESENT: f64 = 0.25;
    const ROUNDING: f64 = 0.01;
    let (count, span) = (intervals.len() as f64, intervals.iter().sum::<f64>());
    let misfits = intervals.iter().filter(|&&one| !fits(one, median, JITTER)).count();
    if misfits as f64 <= LEAST_SHARE_OF_MISFITS * count {
        return None;
    }
    let is_likely = |step: &f64| (count + 1.0) / (span / step + 1.0) >= LEAST_SHARE_PRESENT;
    let divides = |step: f64, tolerance| {
        intervals.iter().all(|one| (one / step - (one / step).round()).abs() <= tolerance)
    };
    let fractions = (1..).map(|parts| intervals[0] / f64::from(parts));
    let exact = fractions.take_while(is_likely).find(|&step| divides(step, ROUNDING));
    let rough = Some(mean_near(intervals[0], intervals)).filter(is_likely);
    exact.or(rough.filter(|&step| divides(step, JITTER / 2.0)))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn gaps_are_found_and_jitter_is_not() {
        assert_eq!(Spacing::of(&[0.0, 32.0, 96.0]).missing(), 1);
        assert_eq!(Spacing::of(&[5.0, 6.0, 7.0, 11.0, 12.0]).uneven, [[7.0, 11.0]]);
        assert_eq!(Spacing::of(&[0.0, 0.103, 0.199, 0.304]).warning(), None);
        assert_eq!(Spacing::of(&[3.0]).warning(), None);
    }

    #[test]
    fn the_step_need_not_be_the_commonest_interval_nor_any() {
        let sparse = [0, 1, 3, 5, 7, 9, 10, 12, 14, 16, 17, 19].map(f64::from);
        assert_eq!(Spacing::of(&sparse).missing(), 8);
        assert_eq!(Spacing::of(&[0.0, 2.0, 5.0, 7.0, 10.0]).missing(), 6);
        assert_eq!(Spacing::of(&[0.0, 0.103, 0.299, 0.504, 0.601, 0.798]).missing(), 3);
    }

    #[test]
    fn a_stray_frame_sets_no_step() {
        let regular = (0..30).map(|frame| f64::from(frame) * 10.0);
        let with_one_more = Vec::from_iter(regular.chain([295.0, 300.0]));
        for steps in [&with_one_more[..], &[0.0, 10.0, 20.0, 30.0, 31.0], &[0.0, 10.0, 20.0, 23.0]]
        {
            let spacing = Spacing::of(steps);
            assert!(spacing.usual == 10.0 && spacing.misfit().is_some(), "{steps:?}");
        }
    }

    #[test]
    fn frames_dropped_at_random_are_counted_or_the_step_is_in_doubt() {
        let mut clear = 0;
        for seed in 0..300 {
            let mut random = plumetrace_base::random::stream(seed, "dropped frames", 0);
            let (step, kept) = (random.random_range(0.01..100.0), random.random_range(0.35..1.0));
            let frames: Vec<u32> = (0..80).filter(|_| random.random_bool(kept)).collect();
            let times = Vec::from_iter(frames.iter().map(|&frame| 7.0 + f64::from(frame) * step));
            let spacing = Spacing::of(&times);
            if spacing.misfit().is_none() {
                let whole = (frames[frames.len() - 1] - frames[0] + 1) as usize;
                assert_eq!(frames.len() + spacing.missing(), whole, "{frames:?}");
                clear += 1;
            }
        }
        assert!(clear >= 290, "{clear}");
    }
}
