//! From a room's settings to the world of one run.

use anyhow::{Context, Result};
use plumetrace_base::{
    ensure_usage,
    random::Stream,
    settings::names::{JUMPS, SIZE, SLIP, UNIQUE_FRACTION},
};

use super::{
    dynamics::{MAX_PAIRS, Outcome, State, World},
    edge_list,
    lattice::{connected_rooms, cuboid, maze},
    picture,
    rooms::{Family, Layout, Room, RoomSettings},
};

const PAPER_SLIP: f64 = 0.01;
const JUMP_MAZE_UNIQUE_FRACTION: f64 = 0.8;

/// A drawing or an edge list.
pub struct MapText {
    pub text: String,
    /// Whether its file's name says that it is a table.
    pub is_table: bool,
}

/// What the worlds of all runs share. Each run draws its own maze, symbols and action order.
pub struct Plan {
    source: Source,
    settings: RoomSettings,
}

enum Source {
    BuiltIn { layout: Layout, size: i32 },
    Map(World),
}

impl Plan {
    /// `map` is the content of the room's file, if it has one.
    pub fn new(settings: &RoomSettings, map: Option<&MapText>) -> Result<Self> {
        let RoomSettings { room, size, unique_fraction, slip, jumps } = settings;
        ensure_usage!(
            unique_fraction.is_none_or(|fraction| fraction > 0.0 && fraction <= 1.0),
            "{UNIQUE_FRACTION} must be above 0 and at most 1"
        );
        ensure_usage!(
            slip.is_none_or(|slip| (0.0..=0.5).contains(&slip)),
            "{SLIP} must be from 0 to 0.5"
        );
        ensure_usage!(
            jumps.is_none() || room.family() == Family::JumpMaze,
            "{JUMPS} applies only to jump-maze"
        );
        let source = match *room {
            Room::BuiltIn(layout) => {
                let size = size.unwrap_or(layout.default_size());
                ensure_usage!(size >= 2, "{SIZE} must be at least 2");
                ensure_usage!(
                    layout.most_pairs(size as f64) <= MAX_PAIRS as f64,
                    "{layout} of size {size} is past the limit of {MAX_PAIRS} state–action pairs"
                );
                // The start's own walls, of which there may be three, are no jumps.
                let walls = 4 * size * size - 3;
                ensure_usage!(
                    jumps.is_none_or(|jumps| jumps <= walls),
                    "{JUMPS} may be {walls} at most in a maze of size {size}"
                );
                Source::BuiltIn { layout, size: size as i32 }
            }
            Room::Map(_) => {
                ensure_usage!(size.is_none(), "{SIZE} does not apply to a map file");
                let MapText { text, is_table } = map.context("the map was not read")?;
                let world = if *is_table || edge_list::has_header(text) {
                    ensure_usage!(
                        slip.is_none(),
                        "{SLIP} does not apply to an edge list: give it a `probability` column"
                    );
                    edge_list::parse(text)
                } else {
                    picture::parse(text, slip.unwrap_or(PAPER_SLIP))
                };
                Source::Map(world.with_context(|| room.to_string())?)
            }
        };
        Ok(Self { source, settings: settings.clone() })
    }

    pub fn build(&self, random: &mut Stream) -> World {
        let mut world = match &self.source {
            Source::BuiltIn { layout, size } => layout.build(*size, &self.settings, random),
            Source::Map(world) => world.clone(),
        };
        let default = match self.source {
            Source::BuiltIn { layout: Layout::JumpMaze, .. } => Some(JUMP_MAZE_UNIQUE_FRACTION),
            _ => world.symbols.is_empty().then_some(1.0),
        };
        if let Some(unique_fraction) = self.settings.unique_fraction.or(default) {
            world.alias(unique_fraction, random);
        }
        if !world.sites.is_empty() {
            world.shuffle_actions(random);
        }
        world
    }
}

impl Layout {
    fn default_size(self) -> usize {
        match self {
            Self::Grid2d => 41,
            Self::Grid3d => 12,
            Self::ConnectedRooms => 4,
            Self::DenseMaze | Self::JumpMaze => 7,
            Self::SparseMaze => 20,
            Self::Chain | Self::ChainWithTrap => 50,
        }
    }

    fn most_pairs(self, size: f64) -> f64 {
        match self {
            Self::Grid2d => 4.0 * size.powi(2),
            Self::Grid3d => 6.0 * size.powi(3),
            Self::ConnectedRooms => 4.0 * 106.0 * size.powi(2),
            Self::DenseMaze => 4.0 * 30.0 * size.powi(2),
            Self::SparseMaze | Self::JumpMaze => 4.0 * 2.0 * size.powi(2),
            Self::Chain | Self::ChainWithTrap => 2.0 * size,
        }
    }

    fn build(self, size: i32, settings: &RoomSettings, random: &mut Stream) -> World {
        let RoomSettings { slip, jumps, .. } = *settings;
        let room = |sites, axes| World::on_lattice(sites, axes, slip.unwrap_or(PAPER_SLIP));
        let steady = |sites, axes| World::on_lattice(sites, axes, slip.unwrap_or(0.0));
        match self {
            Self::Grid2d => room(cuboid([size, size, 1]), 2),
            Self::Grid3d => room(cuboid([size; 3]), 3),
            Self::ConnectedRooms => room(connected_rooms(size), 2),
            Self::DenseMaze => room(maze(size, 5, random), 2),
            Self::SparseMaze => room(maze(size, 1, random), 2),
            Self::JumpMaze => {
                let mut world = steady(maze(size, 1, random), 2);
                world.add_jumps(jumps, random);
                world
            }
            Self::Chain | Self::ChainWithTrap => {
                let mut world = steady(cuboid([size, 1, 1]), 1);
                if self == Self::ChainWithTrap {
                    let coin = [0, 1].map(|to| Outcome { state: State(to), probability: 0.5 });
                    world.outcomes[..2].fill(coin.to_vec());
                }
                World { start: Some(State(1)), episode_length: Some(size as usize + 9), ..world }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::random::stream;

    use super::*;

    fn build(name: &str, unique_fraction: f64, seed: u64) -> World {
        let unique_fraction = Some(unique_fraction);
        let room = RoomSettings { room: Room::named(name), unique_fraction, ..Default::default() };
        Plan::new(&room, None).unwrap().build(&mut stream(seed, "room", 0))
    }

    #[test]
    fn rooms_are_connected_and_have_their_published_sizes() {
        let pairs = [6724, 10_368, 6688, 5860, 3196, 388, 100, 100];
        for (name, pairs) in Room::built_in_names().into_iter().zip(pairs) {
            for seed in 0..3 {
                let world = build(name, 0.3, seed);
                assert_eq!((world.pairs(), world.unreachable_pair()), (pairs, None), "{name}");
                let total = |to: &Vec<Outcome>| to.iter().map(|to| to.probability).sum::<f64>();
                assert!(world.outcomes.iter().all(|to| (total(to) - 1.0).abs() < 1e-12));
            }
        }
    }

    /// A breadth-first search over the state and the set of pairs tried.
    fn shortest_cover_by_search(world: &World) -> usize {
        let (mut layer, mut seen) = (vec![(0, 0_u32)], rustc_hash::FxHashSet::default());
        let mut steps = 0;
        while layer.iter().all(|(_, tried)| tried.count_ones() as usize != world.pairs()) {
            let pairs = layer
                .iter()
                .flat_map(|&(state, tried)| (0..4).map(move |action| (4 * state + action, tried)));
            let next =
                pairs.map(|(pair, tried)| (world.outcomes[pair][0].state.0, tried | 1 << pair));
            (layer, steps) = (next.filter(|&next| seen.insert(next)).collect(), steps + 1);
        }
        steps
    }

    #[test]
    fn the_shortest_cover_is_that_of_an_exhaustive_search() {
        for jumps in 0..5 {
            let mut world =
                World::on_lattice(vec![[0, 0, 0], [1, 0, 0], [2, 0, 0], [1, 1, 0]], 2, 0.0);
            world.add_jumps(Some(jumps), &mut stream(0, "jumps", jumps as u64));
            assert_eq!(world.shortest_cover(), Some(shortest_cover_by_search(&world)));
        }
    }

    #[test]
    fn symbols_are_spread_evenly() {
        let states = build("grid-2d", 0.3, 0).states_of_symbols();
        assert_eq!(states.len(), 504);
        assert!(states.iter().all(|states| matches!(states.len(), 3 | 4)));
    }

    #[test]
    fn a_tenth_of_the_wall_hits_jump_to_the_start() {
        let world = build("jump-maze", 0.8, 0);
        let count = |keep: fn(&[State; 2]) -> bool| world.edges().filter(keep).count();
        let bumps = count(|[from, to]| from == to && from.0 != 0);
        let exits = count(|[from, to]| from.0 == 0 && to.0 != 0);
        let jumps = count(|[from, to]| from.0 != 0 && to.0 == 0) - exits;
        assert_eq!(jumps, (0.1 * (bumps + jumps) as f64).round() as usize);
    }
}
