//! What a user says about a movie.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Indices, Shape},
    parsed_flag_value, settings,
    settings::{names::SHAPE, typed},
};
use plumetrace_plume::movie::{Direction, Placement};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct MovieLayout {
        /// The movie's dataset, or a group or {step} pattern with one dataset per frame
        pub dataset: Option<String> => value("NAME"),
        /// The order of the axes as h5py and NumPy show them, such as txy, tyx or stxyz: s is the source, and c the channel
        pub axes: Option<String> => value("ORDER"),
        /// The channel or colour that shows the plume, counted from 0, or by its number in the frames' names
        #[serde(skip_serializing_if = "Option::is_none")]
        pub channel: Option<usize> => value("C"),
        /// The dye is dark on a light ground: take each pixel from its type's largest value
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub invert: bool,
        /// The source's cell along x, y and z, counted from 0. With --source-pixel, its place in the window
        pub source_cell: Option<Indices> => value("I,J[,K]"),
        /// The source's pixel, in the file's own order of axes: row, column for an image
        #[serde(skip_serializing_if = "Option::is_none")]
        pub source_pixel: Option<Indices> => value("I,J[,K]"),
        /// The file's axis along which the wind blows: -y is toward lower indices of y [default: x]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub wind_axis: Option<Direction> => hyphens(),
        /// A cell is the mean of B pixels along each axis
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bin: Option<usize> => value("B"),
        /// The window in cells, along and then across the wind [default: all that fits]
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub shape: Vec<usize> => value("NX,NY[,NZ]").commas(),
        /// Subtract a number, an image, or each pixel's low percentile such as p5
        #[serde(skip_serializing_if = "Option::is_none")]
        pub background: Option<BackgroundChoice> => value("C|FILE|pN"),
        /// The side of a pixel in cm, for the axes of figures
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pixel_size: Option<f64> => value("CM"),
        /// The time between frames in seconds, for times in figures
        #[serde(skip_serializing_if = "Option::is_none")]
        pub frame_time: Option<f64> => value("SECONDS"),
        /// The datasets of the local wind along the file's x, y and z, for searchers to sense
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub velocity: Vec<String> => value("U,V[,W]").commas(),
        /// The shape of a raw binary movie, slowest axis first
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub raw_shape: Vec<usize> => value("N,N,N").commas(),
        /// The number type of a raw binary movie, such as float32, uint16 or '>f8'
        pub raw_type: Option<String> => value("TYPE"),
        /// The bytes to skip at the start of a raw binary movie
        pub raw_offset: Option<u64> => value("BYTES"),
    }
}

impl MovieLayout {
    /// The flags that give it, as they would be typed.
    pub fn typed(&self) -> String {
        typed(&serde_json::to_value(self).unwrap_or_default())
    }

    pub fn background_file(&self) -> Option<&Path> {
        match &self.background {
            Some(BackgroundChoice::File(path)) => Some(path),
            _ => None,
        }
    }

    /// Opens the same window at once, since no background is measured.
    pub fn without_background(&self) -> Self {
        Self { background: None, ..self.clone() }
    }

    pub(super) fn placement(&self) -> Result<Placement> {
        let Self { source_pixel, source_cell, wind_axis, bin, .. } = *self;
        ensure_usage!(self.shape.len() <= 3, "{SHAPE} takes 1 to 3 numbers");
        let shape = (!self.shape.is_empty()).then(|| Shape::new(&self.shape));
        Ok(Placement { source_pixel, source_cell, wind_axis, bin, shape })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum BackgroundChoice {
    Level(f64),
    Percentile(f64),
    File(PathBuf),
}

parsed_flag_value!(BackgroundChoice);

impl FromStr for BackgroundChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = ["percentile:", "p"].into_iter().find_map(|word| text.strip_prefix(word));
        let percent = percent.or(text.strip_suffix('%')).and_then(|percent| percent.parse().ok());
        match (text.parse(), percent) {
            (Ok(level), _) => Ok(Self::Level(level)),
            (_, Some(percent)) => Ok(Self::Percentile(percent)),
            _ if text.is_empty() => {
                Err("expected a number, a file, or a percentile such as p5".into())
            }
            _ => Ok(Self::File(text.into())),
        }
    }
}

impl fmt::Display for BackgroundChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Level(level) => write!(f, "{level}"),
            Self::Percentile(percent) => write!(f, "p{percent}"),
            Self::File(path) => write!(f, "{}", path.display()),
        }
    }
}

impl Serialize for BackgroundChoice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Level(level) => serializer.serialize_f64(level),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for BackgroundChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a number, a file, or a percentile such as \"p5\"")]
        enum Written {
            Number(f64),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(level) => Ok(Self::Level(level)),
            Written::Text(text) => text.parse().map_err(Error::custom),
        }
    }
}
