//! A model as an HDF5 file, with the user's names for its symbols and actions.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hdf5::{File, types::VarLenUnicode};
use ndarray::{Array2, Ix3};
use plumetrace_explore::{Action, CloneModel, Link, Names, Sizes, Symbol};

use crate::store::{Format, Provenance, create_hdf5, write_attribute};

pub const FORMAT: Format = Format { name: "clone model", version: 1 };

pub fn save(model: &CloneModel, names: &Names, provenance: &Provenance, path: &Path) -> Result<()> {
    let (links, counts) = model.blocks();
    let links: Vec<[u32; 3]> =
        links.iter().map(|link| [link.from.0, link.action.0, link.to.0]).collect();
    create_hdf5(path, FORMAT, provenance, |file| {
        write_attribute(file, "pseudocount", &model.pseudocount)?;
        file.new_dataset_builder().with_data(&Array2::from(links)).create("links")?;
        file.new_dataset_builder().with_data(&counts).create("counts")?;
        write_names(file, "observations", &names.symbols)?;
        write_names(file, "actions", &names.actions)
    })
}

pub fn load(path: &Path) -> Result<(CloneModel, Names)> {
    let file = FORMAT.open(path)?;
    read(&file).with_context(|| format!("{} is a damaged clone model", path.display()))
}

fn read(file: &File) -> Result<(CloneModel, Names)> {
    let names =
        Names { symbols: read_names(file, "observations")?, actions: read_names(file, "actions")? };
    let links = file.dataset("links")?.read_2d::<u32>()?;
    let counts = file.dataset("counts")?.read::<f32, Ix3>()?;
    let pseudocount: f32 = file.attr("pseudocount")?.read_scalar()?;
    let (blocks, clones, next_clones) = counts.dim();
    ensure!(links.dim() == (blocks, 3) && clones == next_clones, "the shapes disagree");
    ensure!(pseudocount.is_normal() && pseudocount > 0.0, "the pseudocount is not positive");
    let sizes = Sizes { symbols: names.symbols.len(), actions: names.actions.len(), clones };
    CloneModel::ensure_fits(sizes, 0, blocks)?;
    let mut model = CloneModel::new(sizes, pseudocount);
    for (row, block) in links.outer_iter().zip(counts.outer_iter()) {
        let link = Link { from: Symbol(row[0]), action: Action(row[1]), to: Symbol(row[2]) };
        ensure!(
            link.from.max(link.to).index() < sizes.symbols && link.action.index() < sizes.actions,
            "the link {row} has no name"
        );
        let is_count = |count: &f32| count.is_finite() && *count >= 0.0;
        ensure!(block.iter().all(is_count), "the link {row} has an impossible count");
        model.add_block(link, block);
    }
    Ok((model, names))
}

fn write_names(file: &File, dataset: &str, names: &[String]) -> Result<()> {
    let names = names.iter().map(|name| name.parse()).collect::<Result<Vec<VarLenUnicode>, _>>()?;
    file.new_dataset_builder().with_data(&names).create(dataset)?;
    Ok(())
}

fn read_names(file: &File, dataset: &str) -> Result<Vec<String>> {
    let names = file.dataset(dataset)?.read_raw::<VarLenUnicode>()?;
    Ok(names.iter().map(ToString::to_string).collect())
}
