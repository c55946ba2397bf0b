//! The file of the measure C.

use std::path::Path;

use anyhow::{Context, Result};
use ndarray::Array2;
use plumetrace_base::geometry::Cell;
use plumetrace_plume::likelihood::{Convergence, Measure};
use serde::{Deserialize, Serialize};

use crate::store::{
    Format,
    table::{
        Columns, DataFrame, TableKind, data_frame, integers, numbers, read_table, write_table,
    },
};

const FORMAT: Format = Format { name: "convergence", version: 1 };
const CASES: [&str; 3] = ["uncorrelated", "aware", "unaware"];
const TABLE: TableKind = TableKind { rows: "the measure C", columns: &CASES };

/// What the stored table's rows do not hold.
#[derive(Serialize, Deserialize)]
struct Metadata {
    format_version: u32,
    truncation: usize,
    shape: [usize; 2],
    source_cell: Cell,
    partial_sums: [Vec<f64>; 3],
    #[serde(default)]
    block_means: [Vec<f64>; 3],
}

/// As Parquet, with a row for each offset from the source.
pub fn save(convergence: &Convergence, path: &Path) -> Result<()> {
    let measures = [&convergence.uncorrelated, &convergence.aware, &convergence.unaware];
    let shape = convergence.aware.map.dim();
    let cells = ndarray::indices(shape).into_iter().map(|(x, y)| Cell::new(x, y));
    let offsets: Vec<_> = cells.map(|cell| cell - convergence.source_cell).collect();
    let mut columns = vec![
        integers("x", offsets.iter().map(|offset| offset.x as i64)),
        integers("y", offsets.iter().map(|offset| offset.y as i64)),
    ];
    for (name, measure) in CASES.into_iter().zip(measures) {
        columns.push(numbers(name, measure.map.iter().copied()));
    }
    let metadata = serde_json::to_value(Metadata {
        format_version: FORMAT.version,
        truncation: convergence.truncation,
        shape: shape.into(),
        source_cell: convergence.source_cell,
        partial_sums: measures.map(|measure| measure.partial_sums.clone()),
        block_means: measures.map(|measure| measure.block_means.clone()),
    })?;
    write_table(path, &TABLE, &data_frame(columns)?, &metadata)
}

pub fn load(path: &Path) -> Result<Convergence> {
    let (table, metadata) = read_table(path)?;
    let version = metadata["format_version"].as_u64().unwrap_or_default();
    FORMAT.ensure_readable(path, version.try_into()?)?;
    from_table(&table, &metadata).with_context(|| format!("{} does not hold C", path.display()))
}

fn from_table(table: &DataFrame, metadata: &serde_json::Value) -> Result<Convergence> {
    let Metadata { truncation, shape, source_cell, partial_sums, block_means, .. } =
        Metadata::deserialize(metadata)?;
    let measure = |case: usize| -> Result<Measure> {
        Ok(Measure {
            map: Array2::from_shape_vec(shape, table.numbers(CASES[case])?)?,
            mean: *partial_sums[case].last().context("it has no mean")?,
            partial_sums: partial_sums[case].clone(),
            block_means: block_means[case].clone(),
        })
    };
    let (uncorrelated, aware, unaware) = (measure(0)?, measure(1)?, measure(2)?);
    Ok(Convergence { truncation, source_cell, uncorrelated, aware, unaware })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_release_opens_and_survives_storage() {
        let stored = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../tests/formats/results-1/convergence.parquet"
        );
        let first = load(Path::new(stored)).unwrap();
        let file = tempfile::Builder::new().suffix(".parquet").tempfile().unwrap();
        save(&first, file.path()).unwrap();
        assert_eq!(load(file.path()).unwrap(), first);
    }
}
