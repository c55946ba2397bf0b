//! Searchers' paths on a panel.

use plumetrace_base::geometry::Offset;

use super::{episode::Episode, field::Plane, scene::Scene};
use crate::{
    plot::{Axis, Colour, Dash, GREY, INK, Marker, Panel, Series},
    theme::searcher_colour,
};

/// The members of a larger team have no entries in the legend.
const MOST_LISTED: usize = 6;

impl Scene {
    /// A path along a line would hide itself, so there time runs up the page.
    pub fn path_panel(self, plane: Plane, title: &str) -> Panel {
        match self.axes {
            1 => Panel::new(Axis::linear(self.label(0)), Axis::linear("Moves")).title(title),
            _ => self.panel(plane, title),
        }
    }

    /// The same, spanning the arena of `episode`.
    pub fn arena_panel(self, plane: Plane, title: &str, episode: Episode) -> Panel {
        let [along, up] = plane.map(|axis| episode.extent(axis).map(|wall| self.length(wall)));
        let up = if self.axes == 1 { [-0.5, episode.moves() as f64 + 0.5] } else { up };
        self.path_panel(plane, title).ranges([along, up])
    }

    /// Where a path lies on such a panel.
    pub fn places(self, plane: Plane, path: &[Offset]) -> Vec<[f64; 2]> {
        let place = |(step, &offset): (usize, &Offset)| match self.place(plane, offset) {
            [x, _] if self.axes == 1 => [x, step as f64],
            place => place,
        };
        path.iter().enumerate().map(place).collect()
    }

    pub fn about_paths(self) -> &'static str {
        ["", " Time runs upward.", "", " Each path is projected along $z$, and then along $y$."]
            [self.axes]
    }

    pub fn starts(self, paths: &[Vec<[f64; 2]>]) -> Series {
        let starts = paths.iter().filter_map(|path| path.first().copied());
        Series::line("start", INK, starts).scattered(Marker::Square).hollow(true)
    }

    /// Adds the source, and the first `moves` of each searcher. One who is alone has `colour`.
    pub fn with_paths(
        self,
        panel: Panel,
        plane: Plane,
        episode: Episode,
        moves: usize,
        colour: Colour,
    ) -> Panel {
        let shown = |path: &Vec<Offset>| {
            self.places(plane, &path[..path.len().min(moves.saturating_add(1))])
        };
        let paths: Vec<Vec<[f64; 2]>> = episode.paths().iter().map(shown).collect();
        let line = |(index, path): (usize, &Vec<[f64; 2]>)| {
            let member = Series::line(
                format!("searcher {}", index + 1),
                searcher_colour(index),
                path.clone(),
            );
            match paths.len() {
                1 => Series::line("path", colour, path.clone()).unlisted(),
                ..=MOST_LISTED => member,
                _ => member.unlisted(),
            }
        };
        let observed = paths
            .iter()
            .zip(episode.observations())
            .flat_map(|(path, levels)| path.iter().zip(levels).skip(1));
        let hits = Series::line(
            "hit",
            INK,
            observed.filter(|(_, level)| *level > 0).map(|(place, _)| *place),
        );
        let panel = panel
            .with_all(paths.iter().enumerate().map(line))
            .with(self.starts(&paths))
            .with(hits.scattered(Marker::Circle).marker_radius(1.1));
        if episode.trace.source.is_none() {
            return panel.wind(self.windy);
        }
        if self.axes > 1 {
            return panel.source_and_wind(self.windy);
        }
        let source = [0, episode.moves()].map(|step| [0.0, step as f64]);
        panel.with(Series::line("source", GREY, source).dash(Dash::Dashed).thin()).wind(self.windy)
    }
}
