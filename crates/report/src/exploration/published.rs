//! Figures from "Fast exploration and learning of latent graphs with aliased observations".

use plumetrace_explore::AgentKind;
use plumetrace_io::formats::exploration::Exploration;

use super::common::unique_fraction;

pub(super) const CHAIN_LENGTH: usize = 50;
/// Episodes to cover that chain.
pub(super) const EFEX_EPISODES: usize = 5;
pub(super) const MAX_EPISODES: usize = 18;

/// The means of its Table 1: the random walk, then eFeX at unique fractions 1 and 0.3.
const STEPS_TO_COVER: [(&str, [usize; 3]); 5] = [
    ("grid-3d", [103_800, 56_476, 88_461]),
    ("grid-2d", [106_200, 42_358, 74_909]),
    ("icg", [197_266, 47_023, 79_518]),
    ("dense-maze", [233_800, 40_879, 69_621]),
    ("sparse-maze", [179_925, 22_966, 29_980]),
];

/// The paper's figure, if it has one for this agent and room.
pub(super) fn steps_to_cover(one: &Exploration) -> Option<usize> {
    let room = &one.settings.room;
    let (_, [random, unique, aliased]) = STEPS_TO_COVER.into_iter().find(|(name, _)| {
        *name == room.room.to_string() && room.size.is_none() && room.slip.is_none()
    })?;
    match (one.settings.agent, unique_fraction(one)) {
        (AgentKind::Random, _) => Some(random),
        (AgentKind::Efex, 1.0) => Some(unique),
        (AgentKind::Efex, 0.3) => Some(aliased),
        _ => None,
    }
}
