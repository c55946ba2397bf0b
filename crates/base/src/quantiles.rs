//! Quantiles of samples and of Student's t.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The value that `share` of the finite `values` do not exceed, or NaN if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let rank = (share * values.len() as f64).ceil() as usize;
    if values.is_empty() {
        return f64::NAN;
    }
    *values.select_nth_unstable_by(rank.saturating_sub(1), f64::total_cmp).1
}

/// The value that a standard normal variable stays below with this chance.
pub fn normal_quantile(chance: f64) -> f64 {
    Normal::standard().inverse_cdf(chance)
}

/// The 97.5% point of Student's t, or NaN without any degree of freedom.
pub fn student_975(freedom: f64) -> f64 {
    // Beyond this the inverse loses more digits than the point still changes.
    if freedom > 1e5 {
        return normal_quantile(0.975);
    }
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |t| t.inverse_cdf(0.975))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_quantiles_match_the_published_ones() {
        let table = [
            (1.0, 12.7062),
            (2.0, 4.3027),
            (3.0, 3.1824),
            (19.0, 2.0930),
            (1e3, 1.9623),
            (1e5, 1.96),
            (1e9, 1.96),
            (f64::INFINITY, 1.96),
        ];
        for (freedom, point) in table {
            assert!((student_975(freedom) - point).abs() < 1e-4, "{freedom}");
        }
        assert!([0.0, -1.0, f64::NAN].map(student_975).iter().all(|point| point.is_nan()));
    }

    #[test]
    fn a_quantile_is_one_of_the_finite_values() {
        let values = [4.0, f64::NAN, 1.0, 3.0, f64::INFINITY, 2.0];
        assert_eq!(
            [0.0, 0.5, 0.51, 1.0].map(|share| quantile(values, share)),
            [1.0, 2.0, 3.0, 4.0]
        );
        assert!(quantile([f64::NAN], 0.5).is_nan());
    }
}
