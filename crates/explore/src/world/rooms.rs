//! Which room to explore.

use std::{convert::Infallible, fmt, str::FromStr};

use plumetrace_base::{choices, parsed_flag_value, settings};
use serde::{Deserialize, Serialize};

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct RoomSettings {
        /// grid-2d, grid-3d, icg, dense-maze, sparse-maze, jump-maze, chain, chain-trap, or a map file
        #[serde(rename = "name")]
        pub room: Room => positional().required().value("ROOM"),
        /// States in a chain, or sites, rooms or maze cells along a side [default: the paper's]
        pub size: Option<usize> => value("N"),
        /// Symbols per state [default: 1, or 0.8 in a jump maze, or a map's own symbols]
        pub unique_fraction: Option<f64> => value("F").hyphens(),
        /// The chance that a move repeats [default: 0.01, or 0 in a chain or a jump maze]
        pub slip: Option<f64> => value("P").hyphens(),
        /// The moves into a wall that jump to the start of a jump maze [default: a tenth of them]
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub jumps: Option<usize> => value("N"),
    }
}

choices! {
    pub enum Layout {
        Grid2d = "grid-2d",
        Grid3d = "grid-3d",
        ConnectedRooms = "icg",
        DenseMaze = "dense-maze",
        SparseMaze = "sparse-maze",
        JumpMaze = "jump-maze",
        Chain = "chain",
        ChainWithTrap = "chain-trap",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Room {
    BuiltIn(Layout),
    /// The name of its file.
    Map(String),
}

/// The paper's three experiments. Users' maps count as rooms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Chain,
    JumpMaze,
    Room,
}

impl Room {
    pub fn named(name: &str) -> Self {
        name.parse().map_or_else(|_| Self::Map(name.to_owned()), Self::BuiltIn)
    }

    pub fn built_in_names() -> Vec<&'static str> {
        Layout::ALL.iter().map(|layout| layout.name()).collect()
    }

    pub fn file(&self) -> Option<&str> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Map(file) => Some(file),
        }
    }

    pub fn family(&self) -> Family {
        match self {
            Self::BuiltIn(Layout::Chain | Layout::ChainWithTrap) => Family::Chain,
            Self::BuiltIn(Layout::JumpMaze) => Family::JumpMaze,
            _ => Family::Room,
        }
    }
}

impl Default for Room {
    fn default() -> Self {
        Self::BuiltIn(Layout::Grid2d)
    }
}

impl FromStr for Room {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(Self::named(name))
    }
}

parsed_flag_value!(Room);

impl fmt::Display for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(layout) => layout.fmt(f),
            Self::Map(file) => file.fmt(f),
        }
    }
}
