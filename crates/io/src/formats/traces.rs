//! Whole episodes in HDF5: a group for each, with its path, observations and beliefs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hdf5::Group;
use ndarray::{Array2, Array3, ArrayView, Axis, IxDyn};
use plumetrace_base::geometry::{Cell, Indices, Shape};
use plumetrace_search::episodes::{Trace, TraceStep};

use crate::store::{Format, Provenance, create_hdf5, write_attribute};

pub const FORMAT: Format = Format { name: "traces", version: 1 };

pub fn save(path: &Path, traces: &[Trace], provenance: &Provenance) -> Result<()> {
    create_hdf5(path, FORMAT, provenance, |file| {
        let numbers: Vec<u64> =
            (0..).zip(traces).map(|(n, one)| one.episode.map_or(n, |n| n as u64)).collect();
        file.new_dataset_builder().with_data(&numbers).create("episodes")?;
        let write =
            |(number, trace)| write(&file.create_group(&format!("episode_{number}"))?, trace);
        numbers.iter().zip(traces).try_for_each(write)
    })
}

fn write(group: &Group, trace: &Trace) -> Result<()> {
    let (arena, steps) = (trace.arena, &trace.steps);
    let list = |name, values: &[usize]| {
        let values: Vec<u64> = values.iter().map(|&value| value as u64).collect();
        group.new_attr_builder().with_data(&values).create(name)
    };
    list("arena", &arena)?;
    trace.source.map(|source| list("source", &arena.indices(source))).transpose()?;
    write_attribute(group, "found", &u8::from(trace.found))?;
    write_attribute(group, "mirrored", &u8::from(trace.mirrored))?;
    write_attribute(group, "movie_source", &(trace.movie_source as u64))?;

    let (count, searchers) = (steps.len(), 1 + steps[0].others.len());
    let states = || steps.iter().flat_map(TraceStep::searchers);
    let cells = states()
        .flat_map(|(cell, _)| cell.indices().map(|at| at as i64).into_iter().take(arena.axes()));
    let position = Array3::from_shape_vec((count, searchers, arena.axes()), cells.collect())?;
    let observation =
        Array2::from_shape_vec((count, searchers), states().map(|(_, hits)| hits as u8).collect())?;
    group.new_dataset_builder().with_data(&position).create("position")?;
    group.new_dataset_builder().with_data(&observation).create("observation")?;
    if let Some(frames) =
        steps.iter().map(|step| Some(step.frame? as u64)).collect::<Option<Vec<_>>>()
    {
        group.new_dataset_builder().with_data(&frames).create("frame")?;
    }

    let kept =
        (0u64..).zip(steps).filter_map(|(number, step)| Some((number, step.belief.as_ref()?)));
    let (numbers, beliefs): (Vec<_>, Vec<_>) = kept.unzip();
    group.new_dataset_builder().with_data(&numbers).create("belief_step")?;
    let dataset = group
        .new_dataset::<f32>()
        .shape([&[beliefs.len()], &arena[..]].concat())
        .create("belief")?;
    for (row, belief) in beliefs.into_iter().enumerate() {
        let mut place = vec![hdf5::SliceOrIndex::from(..); 1 + arena.axes()];
        place[0] = row.into();
        dataset.write_slice(
            ArrayView::from_shape(IxDyn(&arena), belief)?,
            hdf5::Hyperslab::from(place),
        )?;
    }
    Ok(())
}

pub fn load(path: &Path) -> Result<Vec<Trace>> {
    let file = FORMAT.open(path)?;
    let all = || {
        let one = |number| read(&file.group(&format!("episode_{number}"))?, number);
        file.dataset("episodes")?.read_raw()?.into_iter().map(one).collect::<Result<_>>()
    };
    all().with_context(|| format!("{} is damaged", path.display()))
}

fn read(group: &Group, number: usize) -> Result<Trace> {
    let indices = |values: Vec<usize>| Indices::try_from(values).map_err(anyhow::Error::msg);
    let scalar = |name| group.attr(name)?.read_scalar::<usize>();
    let arena = Shape::from(indices(group.attr("arena")?.read_raw()?)?);
    let cell = |values| indices(values)?.cell_in(arena).context("a cell lies outside the arena");
    let source = group.attr("source").ok().map(|source| cell(source.read_raw()?)).transpose()?;
    let position: Array3<usize> = group.dataset("position")?.read()?;
    let observation: Array2<usize> = group.dataset("observation")?.read()?;
    let frames: Vec<usize> =
        group.dataset("frame").map_or(Ok(Vec::new()), |frames| frames.read_raw())?;
    ensure!(
        !observation.is_empty() && position.shape()[..2] == *observation.shape(),
        "episode {number} has positions and observations of different shapes"
    );
    let mut steps = Vec::new();
    for (time, cells) in position.axis_iter(Axis(0)).enumerate() {
        let state = |(at, &hits): (ndarray::ArrayView1<usize>, _)| Ok((cell(at.to_vec())?, hits));
        let mut others: Vec<(Cell, usize)> =
            cells.outer_iter().zip(observation.row(time)).map(state).collect::<Result<_>>()?;
        let (position, hits) = others.remove(0);
        steps.push(TraceStep {
            position,
            hits,
            others,
            frame: frames.get(time).copied(),
            belief: None,
        });
    }
    let times: Vec<usize> = group.dataset("belief_step")?.read_raw()?;
    let beliefs: Vec<f32> = group.dataset("belief")?.read_raw()?;
    ensure!(
        beliefs.len() == times.len().saturating_mul(arena.size()),
        "episode {number} has beliefs of the wrong shape"
    );
    for (time, belief) in times.into_iter().zip(beliefs.chunks(arena.size())) {
        steps.get_mut(time).context("a belief has no step")?.belief = Some(belief.to_vec());
    }
    Ok(Trace {
        episode: Some(number),
        arena,
        source,
        movie_source: scalar("movie_source")?,
        mirrored: scalar("mirrored")? != 0,
        found: scalar("found")? != 0,
        steps,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole_and_is_written_back_the_same() {
        let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/formats/traces-1.h5");
        let traces = load(Path::new(stored)).unwrap();
        let [trace] = &traces[..] else { panic!("one episode was stored") };
        assert_eq!((trace.episode, trace.arena, trace.found), (Some(2), [3, 2, 2].into(), true));
        let (last, earlier) = trace.steps.split_last().unwrap();
        assert!(last.searchers().any(|(cell, _)| Some(cell) == trace.source));
        for step in earlier {
            assert!((step.belief.iter().flatten().sum::<f32>() - 1.0).abs() < 1e-5);
        }

        let folder = tempfile::tempdir().unwrap();
        let again = folder.path().join("again.h5");
        save(&again, &traces, &Provenance::new(&(), [""; 0]).unwrap()).unwrap();
        assert_eq!(format!("{:?}", load(&again).unwrap()), format!("{traces:?}"));
    }
}
