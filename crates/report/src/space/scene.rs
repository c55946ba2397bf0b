//! Panels that show a search's space, in the user's units.

use plumetrace_base::geometry::{AXIS_NAMES, Offset};

use super::field::{Field, Plane, across, planes};
use crate::plot::{Axis, Figure, Grid, INK, Layer, Panel, Series, Width};

#[derive(Clone, Copy, Debug)]
pub struct Scene {
    pub axes: usize,
    /// Whether a wind is known to blow toward +x.
    pub windy: bool,
    pub cell_cm: Option<f64>,
}

impl Scene {
    pub fn length(self, cells: f64) -> f64 {
        cells * self.cell_cm.unwrap_or(1.0)
    }

    pub fn unit(self) -> &'static str {
        if self.cell_cm.is_some() { "cm" } else { "cells" }
    }

    pub fn label(self, axis: usize) -> String {
        format!("${}$ ({})", AXIS_NAMES[axis], self.unit())
    }

    pub fn planes(self) -> &'static [Plane] {
        planes(self.axes)
    }

    pub fn place(self, plane: Plane, offset: Offset) -> [f64; 2] {
        plane.map(|axis| self.length(offset.components()[axis] as f64))
    }

    pub fn scaled(self, grid: Grid<f64>) -> Grid<f64> {
        Grid { origin: grid.origin.map(|x| self.length(x)), cell: self.length(grid.cell), ..grid }
    }

    pub fn panel(self, plane: Plane, title: impl Into<String>) -> Panel {
        let [x, y] = plane.map(|axis| Axis::linear(self.label(axis)));
        Panel::map(x, y).title(title)
    }

    pub fn heat(self, plane: Plane, title: impl Into<String>, grid: Grid<f64>) -> Panel {
        let panel = self.panel(plane, title).with(Layer::Heat(self.scaled(grid)));
        panel.source_and_wind(self.windy && plane[0] == 0)
    }

    /// A curve against `values` in one dimension, a map in two, and two slices in three.
    pub fn panels(self, title: &str, field: &Field, values: &Axis) -> Vec<Panel> {
        if self.axes == 1 {
            let places = field.offsets(0).map(|x| self.length(x as f64));
            let points = places.zip(field.profile(0, 0)).map(|(x, value)| [x, value]);
            let panel = Panel::new(Axis::linear(self.label(0)), values.clone()).title(title);
            return vec![panel.with(Series::line("map", INK, points).unlisted()).wind(self.windy)];
        }
        let slice = |&plane: &Plane| {
            self.heat(plane, self.titled(title, plane, "$@$ = 0"), field.slice(plane, 0))
        };
        self.planes().iter().map(slice).collect()
    }

    /// In three dimensions, `title` with `view`, in which `@` stands for the axis that is not shown.
    pub fn titled(self, title: &str, plane: Plane, view: &str) -> String {
        let view = view.replace('@', AXIS_NAMES[across(plane)]);
        match (self.axes, title) {
            (3, "") => view,
            (3, _) => format!("{title}, {view}"),
            _ => title.to_owned(),
        }
    }

    /// What a caption must add if its maps are slices.
    pub fn about_slices(self) -> &'static str {
        if self.axes == 3 { " The panels are slices through the source." } else { "" }
    }

    /// Long maps go two abreast and squarish ones three, so that cells stay visible.
    pub fn figure(self, name: &str, caption: impl Into<String>, panels: Vec<Panel>) -> Figure {
        let long = self.axes > 1 && panels.iter().any(|panel| panel.aspect() > 1.7);
        let columns = match (self.axes, panels.len()) {
            (3, count) if count.is_multiple_of(4) && count > 4 && !long => 4,
            (3, _) | (_, 4) => 2,
            _ if long => 2,
            _ => 3,
        };
        let width = if long || panels.len() > 1 { Width::Double } else { Width::Single };
        Figure::new(name, caption, panels).arranged(width, columns)
    }
}
