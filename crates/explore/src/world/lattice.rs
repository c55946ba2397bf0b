//! Worlds on a square or cubic lattice, and the layouts of the paper's rooms.

use plumetrace_base::random::Stream;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dynamics::{Outcome, Site, State, World};

const DIRECTIONS: [Site; 6] = [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]];
/// A slide ends where the chance of going on falls below this.
const NEGLIGIBLE: f64 = 1e-9;
const JUMP_SHARE: f64 = 0.1;
const ROOM_SIDE: i32 = 10;
const CORRIDOR_LENGTH: i32 = 3;

impl World {
    /// Each action moves one site unless a wall is there, and repeats with probability `slip`.
    pub(super) fn on_lattice(sites: Vec<Site>, dimensions: usize, slip: f64) -> Self {
        let state_at: FxHashMap<Site, State> =
            sites.iter().copied().zip((0..).map(State)).collect();
        let slide = |mut site: Site, direction: Site| {
            let (mut outcomes, mut moving) = (Vec::new(), 1.0);
            let next = |site| Some(plus(site, direction)).filter(|s| state_at.contains_key(s));
            site = next(site).unwrap_or(site);
            while let Some(beyond) = next(site).filter(|_| moving * slip > NEGLIGIBLE) {
                outcomes
                    .push(Outcome { state: state_at[&site], probability: moving * (1.0 - slip) });
                (site, moving) = (beyond, moving * slip);
            }
            outcomes.push(Outcome { state: state_at[&site], probability: moving });
            outcomes
        };
        let directions = &DIRECTIONS[..2 * dimensions];
        let moves = sites.iter().flat_map(|&site| directions.iter().map(move |&to| (site, to)));
        let outcomes = moves.map(|(site, direction)| slide(site, direction)).collect();
        Self { actions: directions.len(), outcomes, sites, ..Self::default() }
    }

    /// Turns `count`, or else a tenth, of the moves into walls into jumps back to the first state.
    pub(super) fn add_jumps(&mut self, count: Option<usize>, random: &mut Stream) {
        let bumps = |&pair: &usize| self.outcomes[pair][0].state == State(pair / self.actions);
        let mut bumps: Vec<usize> = (self.actions..self.pairs()).filter(bumps).collect();
        bumps.shuffle(random);
        bumps.truncate(count.unwrap_or((JUMP_SHARE * bumps.len() as f64).round() as usize));
        bumps.into_iter().for_each(|pair| self.outcomes[pair] = Outcome::certain(State(0)));
        self.start = Some(State(0));
    }
}

fn plus(first: Site, second: Site) -> Site {
    std::array::from_fn(|axis| first[axis] + second[axis])
}

pub(super) fn cuboid([width, height, depth]: [i32; 3]) -> Vec<Site> {
    let layer = move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z]));
    (0..depth).flat_map(layer).collect()
}

/// `count` × `count` rooms, each joined to its neighbours by a corridor one site wide.
pub(super) fn connected_rooms(count: i32) -> Vec<Site> {
    let pitch = ROOM_SIDE + CORRIDOR_LENGTH;
    let side = count * pitch - CORRIDOR_LENGTH;
    let mut sites = cuboid([side, side, 1]);
    sites.retain(|&[x, y, _]| {
        let (x, y) = (x % pitch, y % pitch);
        x.max(y) < ROOM_SIDE || x.min(y) == ROOM_SIDE / 2
    });
    sites
}

/// A depth-first maze of `count` × `count` cells with corridors `width` wide and walls 1 thick.
pub(super) fn maze(count: i32, width: i32, random: &mut Stream) -> Vec<Site> {
    let mut unvisited: FxHashSet<Site> = cuboid([count, count, 1]).into_iter().skip(1).collect();
    // On a doubled lattice, cells are at even positions and doorways lie between them.
    let mut open = FxHashSet::from_iter([[0; 3]]);
    let mut trail = vec![[0; 3]];
    while let Some(&cell) = trail.last() {
        let neighbours = DIRECTIONS.iter().map(|&direction| plus(cell, direction));
        let choices: Vec<Site> = neighbours.filter(|next| unvisited.contains(next)).collect();
        let Some(&next) = choices.choose(random) else {
            trail.pop();
            continue;
        };
        unvisited.remove(&next);
        open.extend([plus(cell, next), plus(next, next)]);
        trail.push(next);
    }
    let pitch = width + 1;
    let mut sites = cuboid([count * pitch - 1, count * pitch - 1, 1]);
    sites.retain(|site| open.contains(&site.map(|x| 2 * (x / pitch) + x % pitch / width)));
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_geometric_and_stops_at_a_wall() {
        let world = World::on_lattice(cuboid([4, 1, 1]), 1, 0.25);
        let outcomes = |pair: usize| -> Vec<(usize, f64)> {
            world.outcomes[pair].iter().map(|to| (to.state.0, to.probability)).collect()
        };
        assert_eq!(outcomes(0), [(0, 1.0)]);
        assert_eq!(outcomes(1), [(1, 0.75), (2, 0.1875), (3, 0.0625)]);
    }
}
