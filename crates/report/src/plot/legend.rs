//! One legend for the whole figure, in centred rows above its panels.

use super::{
    axis::Kind,
    colour::{Colour, NO_DATA, Ramp, WHITE},
    figure::Figure,
    layer::{Layer, Series},
    text::{Block, EDGE, Font, WORD_GAP},
};

const ENTRY_GAP: f64 = 10.0;

pub(super) struct Legend {
    pub entries: Vec<LegendEntry>,
    pub bottom: f64,
}

pub(super) struct LegendEntry {
    pub key: Key,
    pub label: Block,
    /// The upper left corner.
    pub place: [f64; 2],
}

pub(super) enum Key {
    Series(Series),
    Swatch(Colour),
}

impl Key {
    pub fn width(&self) -> f64 {
        if matches!(self, Self::Series(Series { dash: Some(_), .. })) { 17.0 } else { 7.0 }
    }
}

impl LegendEntry {
    fn width(&self) -> f64 {
        self.key.width() + WORD_GAP + self.label.width()
    }
}

impl Legend {
    pub fn new(figure: &Figure, font: Font, top: f64, page_width: f64) -> Self {
        let room = page_width - 2.0 * EDGE;
        let mut rows: Vec<Vec<LegendEntry>> = Vec::new();
        for (label, key) in keys(figure) {
            let label = font.wrap(&label, room - key.width() - WORD_GAP);
            let entry = LegendEntry { key, label, place: [0.0; 2] };
            match rows.last_mut() {
                Some(row) if row_width(row) + ENTRY_GAP + entry.width() <= room => row.push(entry),
                _ => rows.push(vec![entry]),
            }
        }
        let mut bottom = top;
        for row in &mut rows {
            let mut left = (page_width - row_width(row)) / 2.0;
            for entry in row.iter_mut() {
                entry.place = [left, bottom];
                left += entry.width() + ENTRY_GAP;
            }
            bottom += row.iter().map(|entry| entry.label.height()).fold(0.0, f64::max);
        }
        let gap = if bottom > EDGE { 3.0 } else { 0.0 };
        Self { entries: rows.into_iter().flatten().collect(), bottom: bottom + gap }
    }
}

fn row_width(row: &[LegendEntry]) -> f64 {
    row.iter().map(|entry| entry.width() + ENTRY_GAP).sum::<f64>() - ENTRY_GAP
}

/// Each label once, and then the colours that the colour bar does not explain.
fn keys(figure: &Figure) -> Vec<(String, Key)> {
    let mut keys: Vec<(String, Key)> = Vec::new();
    for layer in figure.layers() {
        let (label, key) = match layer {
            Layer::Series(series) if series.in_legend => {
                (format!("{}{}", series.label, series.footnote), Key::Series(series.clone()))
            }
            Layer::Backdrop { label, .. } => (label.clone(), Key::Swatch(Ramp::Faint.at(0.6))),
            _ => continue,
        };
        if keys.iter().all(|(other, _)| *other != label) {
            keys.push((label, key));
        }
    }
    if !figure.swatches {
        return keys;
    }
    let log = figure.colour_bar.as_ref().is_some_and(|bar| bar.axis.kind == Kind::Log);
    if log && figure.heat_values().any(|value| value <= 0.0) {
        let negative = figure.heat_values().any(|value| value < 0.0);
        keys.push((if negative { "zero or less" } else { "zero" }.into(), Key::Swatch(WHITE)));
    }
    if figure.heat_values().any(|value| !value.is_finite()) {
        keys.push(("no data".into(), Key::Swatch(NO_DATA)));
    }
    keys
}
