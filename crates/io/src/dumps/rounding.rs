//! Telling which times are equal but for rounding.

/// Single precision, or a long sum in double, errs by less than this share of a time.
const RELATIVE_ERROR: f64 = 1e-6;
/// Frames are at least this many times farther apart than the spellings of one time.
const SEPARATION: f64 = 100.0;

/// The greatest difference between two of these rising, distinct times that mean the same.
pub(super) fn tolerance(times: &[f64]) -> f64 {
    let [first, .., last] = *times else { return 0.0 };
    if times.iter().all(|time| time.fract() == 0.0) {
        return 0.0;
    }
    let size = first.abs().max(last.abs());
    if last - first <= 16.0 * f64::EPSILON * size {
        return last - first;
    }
    // Dates are large, but no less exact for that.
    let most = RELATIVE_ERROR * size.min(SEPARATION * (last - first));
    let mut gaps: Vec<f64> = times.array_windows().map(|[a, b]| b - a).collect();
    gaps.sort_by(f64::total_cmp);
    let mut jumps = gaps
        .array_windows()
        .rev()
        .filter(|[small, large]| *small <= most && *large >= SEPARATION * small);
    let width = |&[small, large]: &[f64; 2]| {
        let clusters = times.chunk_by(|a, b| b - a <= small);
        let width =
            clusters.map(|cluster| cluster[cluster.len() - 1] - cluster[0]).fold(0.0, f64::max);
        (width <= most && SEPARATION * width <= large).then_some(width)
    };
    jumps.find_map(width).unwrap_or(0.0)
}

/// One time for each frame: the shortest spelling of those within `tolerance` of each other.
pub(super) fn merged(times: &[f64], tolerance: f64) -> Vec<f64> {
    let shortest = |cluster: &[f64]| match cluster {
        [only] => Some(*only),
        _ => cluster.iter().copied().min_by_key(|time| time.to_string().len()),
    };
    times.chunk_by(|a, b| b - a <= tolerance).filter_map(shortest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(times: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut times: Vec<f64> = times.collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        merged(&times, tolerance(&times))
    }

    #[test]
    fn spellings_of_a_time_are_one_frame() {
        let tenths = |first: u32| (first..first + 500).map(|tenths| f64::from(tenths) / 10.0);
        let summed = std::iter::successors(Some(0.0), |time| Some(time + 0.1)).take(500);
        assert!(frames(tenths(0).chain(summed)).into_iter().eq(tenths(0)));
        let single = tenths(9000).map(|time| f64::from(time as f32));
        assert!(frames(tenths(9000).chain(single)).into_iter().eq(tenths(9000)));
        assert_eq!(frames([0.3, 0.1 + 0.2].into_iter()), [0.3]);
    }

    #[test]
    fn close_frames_stay_apart() {
        let session = |start: f64| (0..900).map(move |frame| start + f64::from(frame) / 15.0);
        assert_eq!(frames(session(1.7e9).chain(session(1.7e9 + 86_400.0))).len(), 1800);
        assert_eq!(frames([0.0, 1.0, 2.0, 1e9].into_iter()).len(), 4);
        assert_eq!(frames((0..30).map(|power| 0.5_f64.powi(power))).len(), 30);
    }
}
