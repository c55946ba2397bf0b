//! Describing the files that plumetrace writes.

use std::path::Path;

use anyhow::{Context, Result};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{
    dumps::DumpLayout,
    formats::{self, policy::read_history},
    store::{Hdf5File, read_text, read_text_attribute, table::TableReader},
};
use plumetrace_stages::statistics::Summary;
use serde_json::Value;

use super::{description::Description, movies::placed, particles};

const MOST_JSON_BYTES: u64 = 1 << 30;

/// Where a stage has a reader for the format, the file is put through it, and so checked.
pub(super) fn hdf5(path: &Path, file: &Hdf5File, monitor: &Monitor) -> Result<Option<Description>> {
    let text = |name| read_text_attribute(file, name).ok();
    let (Some(format), Some(program)) = (text("format"), text("program_version")) else {
        return Ok(None);
    };
    let kind = format!("a plumetrace {format} file");
    let description = match format.as_str() {
        "dumps" => particles::describe(path, &DumpLayout::default())?,
        "movie" => {
            let layout = &Default::default();
            placed(&kind, path, layout, &formats::movie::open(path, layout, monitor)?, monitor)?
        }
        "tables" => {
            let tables = formats::tables::load(path)?;
            Description::new(kind)
                .fact("shape", tables.hit.value.shape())
                .fact("thresholds", &tables.thresholds[..])
                .fact("history", tables.level_counts.len().max(2) - 1)
                .read_by("solve", path, "--time 10 -o policy.h5")
                .read_by("search", path, "--policy infotaxis --episodes 1000")
                .read_by("export", path, "-o tables.csv")
        }
        "statistics" => Description::new(kind)
            .fact("summary", serde_json::to_value(Summary::of(&formats::statistics::load(path)?))?)
            .read_by("export", path, "-o statistics.csv"),
        "policy" => read_history(path).map(|_| policy(&kind, path))?,
        _ => Description::new(kind),
    };
    let version: u32 = file.attr("format_version")?.read_scalar()?;
    let settings =
        text("settings").and_then(|settings| serde_json::from_str::<Value>(&settings).ok());
    Ok(Some(
        description
            .fact("format_version", version)
            .fact("program_version", program)
            .fact("settings", settings),
    ))
}

pub(super) fn policy(kind: &str, path: &Path) -> Description {
    Description::new(kind)
        .read_by("search MODEL --policy", path, "--episodes 1000")
        .note("MODEL is the problem, tables or map that it was solved for.")
}

pub(super) fn parquet(path: &Path) -> Result<Option<Description>> {
    let table = TableReader::open(path)?;
    if table.metadata.is_null() {
        return Ok(None);
    }
    let names = table.column_names();
    let mut description = Description::new("a plumetrace table").fact("columns", &names[..]);
    if table.metadata["format"] == plumetrace_io::formats::paths::FORMAT.name {
        description.kind = "a plumetrace paths file".to_owned();
        description = description.fact("rows", table.rows());
    } else if names.contains(&"episode") {
        description.kind = "a plumetrace trials file".to_owned();
        description = description.fact(
            "summary",
            serde_json::to_value(plumetrace_io::formats::trials::summarise(path)?)?,
        );
    }
    Ok(Some(with_header(description, &table.metadata)))
}

pub(super) fn json(path: &Path) -> Result<Description> {
    let json: Value = serde_json::from_str(&read_text(path, MOST_JSON_BYTES)?)
        .with_context(|| format!("cannot read {} as JSON", path.display()))?;
    let keys: Vec<&str> =
        json.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
    let kind = if keys.contains(&"format_version") { "plumetrace results as JSON" } else { "JSON" };
    let description = with_header(Description::new(kind).fact("keys", keys), &json);
    Ok(match path.parent().filter(|_| path.ends_with("results.json")) {
        Some(folder) => description.read_by("report", &Path::new(".").join(folder), ""),
        None => description,
    })
}

fn with_header(description: Description, header: &Value) -> Description {
    let found = ["format_version", "program_version", "settings"]
        .into_iter()
        .filter_map(|key| Some((key, header.get(key).or(header["provenance"].get(key))?)));
    found.fold(description, |description, (key, value)| description.fact(key, value.clone()))
}
