//! A policy's opening, in the group `/opening`.

use anyhow::{Result, ensure};
use hdf5::File;
use ndarray::Array1;
use plumetrace_base::geometry::{Move, Shape};
use plumetrace_pomdp::{Opening, OpeningMove};

const GROUP: &str = "opening";
const MARKS: [&str; 2] = ["entropy", "distance"];

/// It is empty if the file has none.
pub(super) fn read(file: &File, arena: Shape) -> Result<Opening> {
    let Ok(group) = file.group(GROUP) else { return Ok(Opening::default()) };
    let indices = |name| group.dataset(name)?.read_raw::<usize>();
    let numbers = |name| group.dataset(name)?.read_raw::<f32>();
    let (cells, actions) = (indices("cell")?, indices("action")?);
    let (entropies, distances) = (numbers(MARKS[0])?, numbers(MARKS[1])?);
    ensure!(
        [actions.len(), entropies.len(), distances.len()] == [cells.len(); 3]
            && cells.iter().all(|&cell| cell < arena.size())
            && actions.iter().all(|&action| action < arena.moves().len()),
        "its opening does not fit its arena"
    );
    let row = |row: usize| OpeningMove {
        cell: arena.cell(cells[row]),
        marks: [entropies[row], distances[row]],
        step: Move::ALL[actions[row]],
    };
    Ok(Opening::new((0..cells.len()).map(row).collect()))
}

pub(super) fn write(opening: &Opening, arena: Shape, file: &File) -> Result<()> {
    if opening.moves().is_empty() {
        return Ok(());
    }
    let (group, moves) = (file.create_group(GROUP)?, opening.moves().iter());
    let cells: Array1<u32> = moves.clone().map(|one| arena.index(one.cell) as u32).collect();
    let actions: Array1<u32> = moves.clone().map(|one| one.step.index() as u32).collect();
    for (name, column) in [("cell", cells), ("action", actions)] {
        group.new_dataset_builder().with_data(&column).create(name)?;
    }
    for (mark, name) in MARKS.into_iter().enumerate() {
        let column: Array1<f32> = moves.clone().map(|one| one.marks[mark]).collect();
        group.new_dataset_builder().with_data(&column).create(name)?;
    }
    Ok(())
}
