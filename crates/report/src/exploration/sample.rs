//! One number from each of several independent runs.

use plumetrace_base::quantiles::student_975;

use crate::{plot::Point, table::Entry};

/// In rising order.
pub(super) struct Sample(Vec<f64>);

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Sample {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn quantile(&self, level: f64) -> f64 {
        let place = level * (self.0.len() as f64 - 1.0);
        let at = |place: f64| self.0.get(place as usize).copied().unwrap_or(f64::NAN);
        at(place.floor()) + place.fract() * (at(place.ceil()) - at(place.floor()))
    }

    pub fn estimate(&self) -> Entry {
        Entry::Estimate { value: self.mean(), stderr: self.stderr() }
    }

    /// The mean, within its 95% confidence interval.
    pub fn mean_at(&self, x: f64) -> Point {
        let (mean, reach) = (self.mean(), student_975(self.0.len() as f64 - 1.0) * self.stderr());
        Point::within(x, mean, mean - reach, mean + reach)
    }

    /// The median, within the quartiles.
    pub fn median_at(&self, x: f64) -> Point {
        Point::within(x, self.quantile(0.5), self.quantile(0.25), self.quantile(0.75))
    }

    fn stderr(&self) -> f64 {
        let (mean, size) = (self.mean(), self.0.len() as f64);
        (self.0.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (size - 1.0) / size)
            .sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_textbook() {
        let sample: Sample = [9.0, 1.0, 7.0, 3.0, 5.0].into_iter().collect();
        assert!((sample.mean_at(0.0).high - (5.0 + 2.776 * 2f64.sqrt())).abs() < 0.01);
        assert_eq!([0.25, 0.5, 0.625].map(|level| sample.quantile(level)), [3.0, 5.0, 6.0]);
    }
}
