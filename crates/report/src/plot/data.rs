//! A figure's data as one tidy table.

use plumetrace_io::store::table::{DataFrame, data_frame, texts};

use super::{
    axis::Kind,
    colour::css,
    figure::{Figure, panel_letter},
    layer::{Layer, Point},
};
use crate::{markup, number::round_to_digits};

const DIGITS: usize = 7;
const NUMBER_COLUMNS: [&str; 5] = ["x", "y", "low", "high", "value"];

struct Row {
    panel: usize,
    series: String,
    numbers: [f64; 5],
}

impl Figure {
    /// A row for each point and each cell. A segment has a row for each end, and its number as value.
    pub fn data(&self) -> anyhow::Result<DataFrame> {
        let panels = self.panels.iter().enumerate();
        let rows: Vec<Row> = panels
            .flat_map(|(index, panel)| {
                panel.layers.iter().flat_map(move |layer| rows(index, layer))
            })
            .collect();
        let mut columns = vec![
            texts("panel", rows.iter().map(|row| panel_letter(row.panel))),
            texts("series", rows.iter().map(|row| row.series.clone())),
        ];
        for (column, name) in NUMBER_COLUMNS.into_iter().enumerate() {
            if column < 2 || rows.iter().any(|row| !row.numbers[column].is_nan()) {
                columns.push(texts(name, rows.iter().map(|row| self.field(row, column))));
            }
        }
        data_frame(columns)
    }

    /// A number, or the category that it stands for.
    fn field(&self, row: &Row, column: usize) -> String {
        let number = row.numbers[column];
        if let Some(axis) = self.panels[row.panel].axes.get(column)
            && let Kind::Categories(names) = &axis.kind
            && let Some(name) = names.get(number.round() as usize)
        {
            return markup::plain(name);
        }
        let whole = number.fract() == 0.0;
        if whole { number } else { round_to_digits(number, DIGITS) }.to_string()
    }
}

fn rows(panel: usize, layer: &Layer) -> Vec<Row> {
    let row = |series: &str, Point { x, y, low, high }: Point, value: f64| Row {
        panel,
        series: series.to_owned(),
        numbers: [x, y, low, high, value],
    };
    match layer {
        Layer::Series(series) => {
            let label = markup::plain(&series.label);
            series.points.iter().map(|&point| row(&label, point, f64::NAN)).collect()
        }
        Layer::Heat(grid) => {
            let cells = grid.values.indexed_iter();
            cells.map(|(index, &value)| row("map", grid.centre(index).into(), value)).collect()
        }
        Layer::Backdrop { label, grid } => {
            let (label, cells) = (markup::plain(label), grid.values.indexed_iter());
            cells.map(|(index, &value)| row(&label, grid.centre(index).into(), value)).collect()
        }
        Layer::Labels(_) => Vec::new(),
        Layer::Cells(grid) => {
            let cells = grid.values.indexed_iter();
            let coloured =
                cells.filter_map(|(index, colour)| Some((grid.centre(index), (*colour)?)));
            coloured.map(|(place, colour)| row(&css(colour), place.into(), f64::NAN)).collect()
        }
        Layer::Track(places) => {
            let steps = places.iter().enumerate();
            steps.map(|(step, &place)| row("path", place.into(), step as f64)).collect()
        }
        Layer::Segments { ends, .. } => {
            let ends = ends.as_flattened().iter().enumerate();
            ends.map(|(index, &end)| row("segments", end.into(), (index / 2) as f64)).collect()
        }
        Layer::Dots { centres, colour, .. } => {
            centres.iter().map(|&centre| row(&css(*colour), centre.into(), f64::NAN)).collect()
        }
    }
}
