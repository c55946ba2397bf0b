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
use plumetrace_explore::Family;
use plumetrace_io::formats::exploration::Exploration;

use super::section::Section;

const SOURCES: &str = "The rooms, the chain and efex are those of the eFeX paper, “Fast exploration and \
    learning of latent graphs with aliased observations”. Beside it, cite George et al., Nat. \
    Commun. 12, 2392 (2021), for the clone model; Shyam, Jaśkowski and Gomez, ICML (2019), for \
    MAX; and Osband et al. (2016) for the chain.";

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
        of(Family::Chain).map(|chains| chains::section(&chains)),
        of(Family::JumpMaze).map(|mazes| mazes::section(&mazes)),
        of(Family::Room).map(|rooms| rooms::section(&rooms)),
        (!all.is_empty()).then(sources),
    ];
    Ok(sections.into_iter().flatten().collect())
}
