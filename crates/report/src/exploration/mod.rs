//! The sections of an exploration study: chains, jump mazes and rooms.

mod chains;
mod common;
mod mazes;
mod pictures;
mod published;
mod rooms;
mod sample;

use std::path::{Path, PathBuf};

use anyhow::Result;
use plumetrace_explore::{AgentKind, Family};
use plumetrace_io::formats::exploration::Exploration;

use super::{section::Section, theme::distinct};

const SOURCES: &str = "The rooms, the chain and efex are those of the eFeX paper, “Fast exploration and \
    learning of latent graphs with aliased observations”. Beside it, cite George et al., Nat. \
    Commun. 12, 2392 (2021), for the clone model; Shyam, Jaśkowski and Gomez, ICML (2019), for \
    MAX; and Osband et al. (2016) for the chain.";

const TASK: &str = "An agent walks in a graph that it does not know. It sees only its own actions and the \
    symbol of each state, and several states may show one symbol: the unique fraction $f$ is the number \
    of symbols over that of states. It has covered the graph once it has tried every action in every state.";

fn agents(all: &[Exploration]) -> Section {
    let mut section = Section::new("The agents");
    section.paragraph(TASK);
    for agent in distinct(all.iter().map(|one| one.settings.agent), |&agent| agent) {
        let does = match agent {
            AgentKind::Random => "takes each action with equal chance",
            AgentKind::Efex => {
                "is our implementation of the eFeX paper's Algorithm 1. In each round it takes $L$ random \
                 steps, fits a model of the graph, and walks to the state with the most untried actions"
            }
            AgentKind::Adaptive => {
                "is our own. It learns the graph as it walks, heads for the nearest untried action, and \
                 retries the edges that it is least sure of"
            }
            AgentKind::Max => {
                "is our version of MAX. It heads for where three learned models disagree about the next \
                 symbol, and takes each symbol for one state"
            }
        };
        section.paragraph(format!("The agent “{agent}” {does}."));
    }
    section
}

fn sources() -> Section {
    let mut section = Section::new("Papers to cite");
    section.paragraph(SOURCES);
    section
}

pub(super) fn sections(folder: &Path, files: &[PathBuf]) -> Result<Vec<Section>> {
    let all = files.iter().map(|file| Exploration::read(&folder.join(file)));
    let all = all.collect::<Result<Vec<_>>>()?;
    let of = |family| {
        let members = all.iter().filter(|one| one.settings.room.room.family() == family);
        Some(members.collect::<Vec<_>>()).filter(|members| !members.is_empty())
    };
    let sections = [
        (!all.is_empty()).then(|| agents(&all)),
        of(Family::Room).map(|rooms| rooms::section(&rooms)),
        of(Family::Chain).map(|chains| chains::section(&chains)),
        of(Family::JumpMaze).map(|mazes| mazes::section(&mazes)),
        (!all.is_empty()).then(sources),
    ];
    Ok(sections.into_iter().flatten().collect())
}
