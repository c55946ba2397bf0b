//! The study file's `[report]` table: all that changes a report without changing a result.

use std::collections::BTreeMap;

use anyhow::Result;
use plumetrace_base::ensure_usage;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    /// The page's heading, in place of the study's name.
    pub title: Option<String>,
    /// Paragraphs for the top of the page.
    pub notes: Vec<String>,
    /// Formats to write beside SVG.
    pub formats: Vec<FileFormat>,
    pub dpi: f64,
    pub font_size_pt: f64,
    pub single_column_mm: f64,
    pub double_column_mm: f64,
    /// The least Manhattan distance of a far start. The default is the median distance.
    pub far_start: Option<usize>,
    /// What the number of a wind measures.
    pub wind_label: String,
    /// Display names, by policy.
    pub labels: BTreeMap<String, String>,
    /// Settings of single figures, by file stem.
    pub figures: BTreeMap<String, FigureStyle>,
    /// Whose figures `published` holds.
    pub published_by: String,
    /// Values to show beside the arrival times of the main problem.
    pub published: Vec<Published>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    Svg,
    Pdf,
    Png,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FigureStyle {
    /// Drawn above the panels.
    pub title: Option<String>,
    pub caption: Option<String>,
    pub width_mm: Option<f64>,
    /// Ignored by maps, whose cells stay square.
    pub height_mm: Option<f64>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    pub colour_label: Option<String>,
    pub x_range: Option<[f64; 2]>,
    pub y_range: Option<[f64; 2]>,
    pub colour_range: Option<[f64; 2]>,
    pub colour_scale: Option<ColourScale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColourScale {
    Linear,
    Log,
}

/// A row of someone else's arrival-time table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub policy: String,
    pub mean_time: f64,
    pub mean_time_stderr: Option<f64>,
    pub at_least_50: Option<f64>,
    pub at_least_100: Option<f64>,
    pub failure_rate: Option<f64>,
    /// For a failure rate that was given as a bound.
    pub failure_rate_below: Option<f64>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            title: None,
            notes: Vec::new(),
            formats: Vec::new(),
            dpi: 300.0,
            font_size_pt: 8.0,
            single_column_mm: 86.0,
            double_column_mm: 178.0,
            far_start: None,
            wind_label: "$V$/$u$′".to_owned(),
            labels: BTreeMap::new(),
            figures: BTreeMap::new(),
            published_by: "published".to_owned(),
            published: Vec::new(),
        }
    }
}

impl Style {
    pub(super) fn label(&self, policy: &str) -> String {
        self.labels.get(policy).map_or(policy, String::as_str).to_owned()
    }

    /// Lets a study refuse a bad style before it does the work.
    pub fn validate(&self) -> Result<()> {
        ensure_within("dpi", self.dpi, [72.0, 1200.0])?;
        ensure_within("font_size_pt", self.font_size_pt, [7.0, 14.0])?;
        ensure_within("single_column_mm", self.single_column_mm, SIZES_MM)?;
        ensure_within("double_column_mm", self.double_column_mm, SIZES_MM)?;
        self.figures.iter().try_for_each(|(name, figure)| figure.validate(name))
    }
}

const SIZES_MM: [f64; 2] = [30.0, 500.0];

impl FigureStyle {
    fn validate(&self, name: &str) -> Result<()> {
        for (key, size) in [("width_mm", self.width_mm), ("height_mm", self.height_mm)] {
            if let Some(size) = size {
                ensure_within(&format!("figures.{name}.{key}"), size, SIZES_MM)?;
            }
        }
        for (axis, range) in
            [("x", self.x_range), ("y", self.y_range), ("colour", self.colour_range)]
        {
            ensure_usage!(
                range.is_none_or(|[low, high]| low < high && (high - low).is_finite()),
                "report.figures.{name}.{axis}_range must be two finite numbers, the lower first"
            );
        }
        Ok(())
    }
}

fn ensure_within(key: &str, value: f64, [low, high]: [f64; 2]) -> Result<()> {
    ensure_usage!(
        (low..=high).contains(&value),
        "report.{key} is {value}, but must be from {low} to {high}"
    );
    Ok(())
}
