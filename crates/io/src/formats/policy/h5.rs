//! Our own policy files.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use hdf5::File;
use ndarray::{ArrayView1, s};
use plumetrace_base::geometry::{Indices, Shape};
use plumetrace_pomdp::{AlphaVector, HistoryRow, Origin, Policy, SearchFrame};
use plumetrace_search::model::{Contexts, Lattice, Protocol, kernels::BLOCK};
use polars::frame::DataFrame;
use serde_json::Value;

use super::{likelihood, network, opening, rounded};
use crate::store::{
    Format, Provenance, create_hdf5, read_text_attribute,
    table::{TableKind, data_frame, numbers},
    write_attribute, write_text_attribute,
};

pub(super) const FORMAT: Format = Format { name: "policy", version: 4 };

const fn history_columns(is_network: bool) -> [&'static str; 4] {
    match is_network {
        true => ["seconds", "simulated_mean_time", "predicted_time", "samples"],
        false => ["seconds", "lower_bound", "upper_bound", "alpha_vectors"],
    }
}

pub(super) fn read(file: &File) -> Result<Policy> {
    let is_first_version = file.attr("format_version")?.read_scalar::<u32>()? == 1;
    let frame =
        file.attr("arena").is_ok().then(|| read_frame(file, is_first_version)).transpose()?;
    let summary = read_text_attribute(file, "summary").ok();
    let network = frame.filter(|_| network::is_in(file)).map(|frame| network::read(file, frame));
    let network = network.transpose()?.map(Arc::new);
    let opening = frame.map(|frame| opening::read(file, frame.lattice.arena)).transpose()?;
    let heuristic =
        read_text_attribute(file, "heuristic").ok().map(|name| name.parse()).transpose()?;
    let likelihoods = heuristic.map(|_| likelihood::read(file, frame.context("it has no arena")?));
    Ok(Policy {
        heuristic,
        likelihoods: Arc::new(likelihoods.transpose()?.unwrap_or_default()),
        skips_opening: file.attr("skips_opening").is_ok(),
        opening: Arc::new(opening.unwrap_or_default()),
        vectors: if network.is_some() { Vec::new() } else { read_vectors(file, frame)? },
        rounded: frame.map_or(Ok(None), |frame| rounded::read(file, frame))?,
        network,
        frame,
        origin: file
            .attr("model_hash")
            .is_ok()
            .then(|| read_origin(file, is_first_version))
            .transpose()?,
        history: read_history_rows(file)?,
        summary: summary.as_deref().map(serde_json::from_str).transpose()?,
    })
}

fn read_frame(file: &File, is_first_version: bool) -> Result<SearchFrame> {
    let number = |name| file.attr(name)?.read_scalar::<usize>();
    let (arena, history, levels): (Shape, _, _) = if is_first_version {
        let history = number("previous_observations")?.wrapping_sub(1);
        (file.attr("arena")?.read_scalar::<[usize; 2]>()?.into(), history, 2)
    } else {
        let sides =
            Indices::try_from(file.attr("arena")?.read_raw()?).map_err(|why| anyhow!(why))?;
        (sides.into(), number("history")?, number("levels")?)
    };
    let contexts = Contexts { history, levels, moves: arena.moves().len() };
    let frame =
        SearchFrame { lattice: Lattice { arena }, contexts, symmetries: number("symmetries")? };
    ensure!(frame.is_possible(), "its attributes disagree");
    Ok(frame)
}

fn read_origin(file: &File, is_first_version: bool) -> Result<Origin> {
    let json =
        |name| -> Result<Value> { Ok(serde_json::from_str(&read_text_attribute(file, name)?)?) };
    // The solver of version 1 believed whatever vectors it resumed from.
    let (protocol, mixed) = match is_first_version {
        true => (Protocol::default(), !json("settings")?["resume"].is_null()),
        false => (serde_json::from_value(json("protocol")?)?, file.attr("mixed").is_ok()),
    };
    let discount = file.attr("discount")?.read_scalar()?;
    let is_possible = (0.0..1.0).contains(&discount) || network::is_in(file);
    ensure!(is_possible, "its discount is {discount}");
    Ok(Origin { discount, fingerprint: read_text_attribute(file, "model_hash")?, protocol, mixed })
}

fn read_vectors(file: &File, frame: Option<SearchFrame>) -> Result<Vec<AlphaVector>> {
    const DISAGREE: &str = "its datasets and attributes disagree";
    let actions: Vec<usize> = file.dataset("action")?.read_raw()?;
    let contexts: Vec<usize> = file.dataset("previous_observation")?.read_raw()?;
    let table = file.dataset("vectors")?;
    let states = frame.map(|frame| frame.lattice.len()).or(table.shape().get(1).copied());
    let shape = [actions.len(), states.unwrap_or_default()];
    ensure!(table.shape() == shape && contexts.len() == actions.len(), DISAGREE);
    let padding = if frame.is_some() { BLOCK } else { 0 };
    let vector = |(row, (&action, &context)): (usize, (&usize, &usize))| {
        let read = table.read_slice_1d::<f32, _>(s![row, ..])?;
        let values = [read.as_slice().unwrap_or_default(), &[0.0; BLOCK][..padding]].concat();
        ensure!(
            values.iter().fold(true, |all, v| all & v.is_finite()),
            "vector {row} is not finite"
        );
        ensure!(frame.map_or(context == 0, |frame| frame.holds(context, action)), DISAGREE);
        Ok(AlphaVector { context, action, values: Arc::new(values) })
    };
    actions.iter().zip(&contexts).enumerate().map(vector).collect()
}

fn read_history_rows(file: &File) -> Result<Vec<HistoryRow>> {
    let column = |name| file.dataset(&format!("history/{name}"))?.read_raw::<f64>();
    let columns = history_columns(network::is_in(file))
        .into_iter()
        .map(column)
        .collect::<hdf5::Result<Vec<_>>>()?;
    let moments = columns[0].len();
    ensure!(columns.iter().all(|column| column.len() == moments), "its history is uneven");
    Ok((0..moments).map(|row| std::array::from_fn(|column| columns[column][row])).collect())
}

pub(super) fn write(policy: &Policy, path: &Path, provenance: &Provenance) -> Result<()> {
    create_hdf5(path, FORMAT, provenance, |file| {
        write_attributes(policy, file)?;
        match policy.network.as_deref().zip(policy.frame) {
            Some((network, frame)) => network::write(network, frame, file)?,
            None => write_vectors(policy, file)?,
        }
        if let Some(frame) = policy.frame {
            opening::write(&policy.opening, frame.lattice.arena, file)?;
            if let Some(heuristic) = policy.heuristic {
                write_text_attribute(file, "heuristic", &heuristic.to_string())?;
                likelihood::write(&policy.likelihoods, frame, file)?;
            }
        }
        let group = file.create_group("history")?;
        for (index, name) in history_columns(policy.network.is_some()).into_iter().enumerate() {
            let values: Vec<f64> =
                policy.history.iter().map(|history_row| history_row[index]).collect();
            group.new_dataset_builder().with_data(&values).create(name)?;
        }
        Ok(())
    })
}

fn write_vectors(policy: &Policy, file: &File) -> Result<()> {
    let column = |name, value: fn(&AlphaVector) -> usize| {
        let values: Vec<u32> = policy.vectors.iter().map(|v| value(v) as u32).collect();
        file.new_dataset_builder().with_data(&values).create(name)
    };
    column("action", |vector| vector.action)?;
    column("previous_observation", |vector| vector.context)?;
    let shape = [policy.vectors.len(), policy.states()];
    let table = file.new_dataset::<f32>().shape(shape).create("vectors")?;
    for (row, vector) in policy.vectors.iter().enumerate() {
        table.write_slice(ArrayView1::from(&vector.values[..shape[1]]), s![row, ..])?;
    }
    policy.rounded.iter().try_for_each(|all| rounded::write(all, shape[1], file))
}

fn write_attributes(policy: &Policy, file: &File) -> Result<()> {
    if let Some(origin) = &policy.origin {
        write_attribute(file, "discount", &origin.discount)?;
        write_text_attribute(file, "model_hash", &origin.fingerprint)?;
        write_text_attribute(file, "protocol", &serde_json::to_string(&origin.protocol)?)?;
        if origin.mixed {
            write_attribute(file, "mixed", &1_u8)?;
        }
    }
    if let Some(frame) = policy.frame {
        file.new_attr_builder().with_data(&frame.lattice.arena[..]).create("arena")?;
        write_attribute(file, "history", &frame.contexts.history)?;
        write_attribute(file, "levels", &frame.contexts.levels)?;
        write_attribute(file, "previous_observations", &frame.contexts.count())?;
        write_attribute(file, "symmetries", &frame.symmetries)?;
    }
    if policy.skips_opening {
        write_attribute(file, "skips_opening", &1_u8)?;
    }
    if let Some(summary) = &policy.summary {
        write_text_attribute(file, "summary", &serde_json::to_string(summary)?)?;
    }
    Ok(())
}

/// The bounds against time, or a network's learning curve.
pub fn history_table(history: &[HistoryRow], is_network: bool) -> Result<DataFrame> {
    let column = |(index, name)| {
        numbers(name, history.iter().map(|history_row: &HistoryRow| history_row[index]))
    };
    data_frame(history_columns(is_network).into_iter().enumerate().map(column))
}

/// The kind of a table from [`history_table`].
pub fn history_kind(table: &DataFrame) -> &'static TableKind<'static> {
    const BOUNDS: TableKind = TableKind { rows: "bounds", columns: &history_columns(false) };
    const CURVE: TableKind =
        TableKind { rows: "a network's progress", columns: &history_columns(true) };
    if table.column("lower_bound").is_ok() { &BOUNDS } else { &CURVE }
}

/// Reads none of the vectors.
pub fn read_history(path: &Path) -> Result<DataFrame> {
    let file = FORMAT.open(path)?;
    let moments =
        read_history_rows(&file).with_context(|| format!("{} is damaged", path.display()))?;
    history_table(&moments, network::is_in(&file))
}
