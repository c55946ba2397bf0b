//! The settings of gridding.

use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Indices, Shape},
    settings,
    settings::names::{FILL_GAPS, SOURCE, SOURCE_CELL, STEP},
    shard::Shard,
};
use plumetrace_io::dumps::{DumpLayout, list_files};
use plumetrace_plume::movie::{
    Direction, FrameRange,
    gridding::{Placement, Point, Window},
};
use serde::{Deserialize, Deserializer, Serialize};

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct GridSettings {
        /// Particle files in any order, or their folder; a quoted pattern such as 'run/*.h5' is expanded
        #[serde(default, deserialize_with = "one_or_many")]
        pub dumps: Vec<PathBuf> => positional().required().value("DUMP"),
        /// The source's position in the dumps; repeat it if each source has its own
        #[serde(deserialize_with = "one_or_many")]
        pub source: Vec<Point> => required().value("X,Y,Z").hyphens(),
        /// The cell at whose centre the source is, counted from 0 along and across the wind
        pub source_cell: Indices => value("I,J[,K]"),
        /// The window's cells along and across the wind, on one to three axes
        pub shape: Shape => value("NX,NY[,NZ]"),
        /// The side of a cell
        pub cell: f64 => value("D").hyphens(),
        /// The thickness of the slab around the source, if the window has fewer axes than the data
        pub slab: Option<f64> => value("H").hyphens(),
        /// Where the wind blows toward
        #[serde(default)]
        pub wind_axis: Direction = Direction::X => value("AXIS").hyphens(),
        /// The axis across the slab, or a box's third [default: z, or y if the wind is along z]
        pub slab_axis: Option<Direction> => value("AXIS"),
        /// Fold positions into the window with these periods; 0 where the box is not periodic
        pub period: Option<Point> => value("LX,LY,LZ").hyphens(),
        /// Do not fold, but follow each id across the faces of the periodic box
        #[serde(default)]
        pub unwrap: bool => requires("period"),
        /// The frames to keep, as in a Python slice
        pub frames: Option<FrameRange> => value("START:END[:STRIDE]").hyphens(),
        /// Take missing steps as frames without particles
        #[serde(default)]
        pub fill_gaps: bool,
        /// The time from one frame to the next, where the frames that are there leave it in doubt
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub step: Option<f64> => value("DT").requires("fill_gaps"),
        /// Grid only this part of the frames, for `merge` to join
        #[serde(default = "whole")]
        pub shard: Shard = Shard::WHOLE => value("K/N"),
        #[serde(default)]
        pub layout: DumpLayout => heading("Layout, where the files do not show it"),
    }
}

fn whole() -> Shard {
    Shard::WHOLE
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list, or one item of it: a path, or coordinates")]
    enum Items<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match Items::deserialize(from)? {
        Items::One(item) => vec![item],
        Items::Many(items) => items,
    })
}

impl GridSettings {
    /// For dumps whose positions are measured from each particle's source.
    pub fn at_origin(dumps: Vec<PathBuf>, window: Window) -> Self {
        Self {
            dumps,
            source: vec![Point(vec![0.0; 3])],
            source_cell: window.shape.indices(window.source_cell),
            shape: window.shape,
            cell: window.cell,
            slab: window.slab,
            ..Self::default()
        }
    }

    /// The dumps, with each pattern or folder replaced by its files.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        list_files(&self.dumps)
    }

    pub fn window(&self) -> Window {
        let Self { source_cell, shape, cell, slab, .. } = *self;
        Window { source_cell: source_cell.into(), shape, cell, slab }
    }

    pub(super) fn placement(&self) -> Placement {
        Placement {
            window: self.window(),
            sources: self.source.clone(),
            wind: self.wind_axis,
            axes: self.axes(),
            fold: self.period.clone().filter(|_| !self.unwrap),
        }
    }

    /// The period by which particles are followed, if they are.
    pub(super) fn unwrapping(&self) -> Option<[f64; 3]> {
        self.period.as_ref().filter(|_| self.unwrap).map(Point::padded)
    }

    /// The dumps' axes that lie along the wind, across it, and across the slab.
    fn axes(&self) -> [usize; 3] {
        let wind = self.wind_axis.axis();
        let slab = self.slab_axis.map_or(if wind == 2 { 1 } else { 2 }, Direction::axis);
        [wind, (0..3).find(|axis| ![wind, slab].contains(axis)).unwrap_or(0), slab]
    }

    pub fn validate(&self) -> Result<()> {
        ensure_usage!(
            self.source_cell.len() == self.shape.axes(),
            "{SOURCE_CELL} {} needs a number for each axis of the shape {}",
            self.source_cell,
            self.shape
        );
        self.window().validate()?;
        ensure_usage!(!self.source.is_empty(), "the source's position is not given");
        ensure_usage!(self.axes()[0] != self.axes()[2], "the slab axis cannot be along the wind");
        ensure_usage!(
            self.step.is_none_or(|step| self.fill_gaps && step > 0.0 && step.is_finite()),
            "{STEP} must be positive, and needs {FILL_GAPS}"
        );
        ensure_usage!(self.period.is_some() || !self.unwrap, "unwrapping needs the period");
        ensure_usage!(
            self.period.iter().flat_map(|period| &period.0).all(|&length| length >= 0.0),
            "a period must be positive, or 0 along an axis that is not periodic"
        );
        ensure_usage!(
            self.source.iter().all(|source| source.0.len() >= self.shape.axes()),
            "{SOURCE} needs a number for each axis of the data"
        );
        Ok(())
    }
}
