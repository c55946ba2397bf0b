//! A report's files. Every one is made in memory first, so a failure leaves the old report whole.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::store::table::csv_bytes;

use super::{
    latex,
    plot::{self, Figure, Vector},
    section::Item,
    style::{FileFormat, Style},
};

pub(super) struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    fn new(stem: &str, extension: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: format!("{stem}.{extension}"), bytes: bytes.into() }
    }
}

pub(super) fn of_item(item: &Item, style: &Style) -> Result<Vec<File>> {
    Ok(match item {
        Item::Figure(figure) => of_figure(figure, style)
            .with_context(|| format!("cannot draw figure `{}`", figure.name))?,
        Item::Table(table) => vec![
            File::new(&table.name, "csv", csv_bytes(&table.data()?)?),
            File::new(&table.name, "md", table.markdown()),
            File::new(&table.name, "tex", table.latex()),
        ],
        _ => Vec::new(),
    })
}

fn of_figure(figure: &Figure, style: &Style) -> Result<Vec<File>> {
    let (name, svg) = (&figure.name, figure.svg(style)?);
    let mut files = vec![File::new(name, "csv", csv_bytes(&figure.data()?)?)];
    if style.formats.iter().any(|&format| format != FileFormat::Svg) {
        let vector = Vector::parse(&svg)?;
        if style.formats.contains(&FileFormat::Pdf) {
            files.push(File::new(name, "pdf", vector.pdf()?));
        }
        if style.formats.contains(&FileFormat::Png) {
            files.push(File::new(name, "png", vector.png(style.dpi)?));
        }
    }
    files.push(File::new(name, "svg", svg));
    Ok(files)
}

/// Users' labels may hold characters that would print as boxes, or stop pdflatex.
pub(super) fn warn_of_missing_characters(files: &[File], monitor: &Monitor) {
    let warn = |extension: &str, missing: fn(&str) -> Vec<char>, consequence: &str| {
        let (mut names, mut characters) = (Vec::new(), BTreeSet::new());
        for file in files.iter().filter(|file| file.name.ends_with(extension)) {
            let found = missing(&String::from_utf8_lossy(&file.bytes));
            names.extend((!found.is_empty()).then_some(file.name.as_str()));
            characters.extend(found);
        }
        if !names.is_empty() {
            let characters = String::from_iter(characters);
            monitor.warn(format!("{} hold `{characters}`, {consequence}", names.join(", ")));
        }
    };
    let boxes = "which the figures' font lacks: a PDF or PNG shows empty boxes there";
    warn(".svg", |svg| plot::missing_characters(svg).collect(), boxes);
    let unset = "which pdflatex cannot set without a package";
    warn(".tex", |tex| latex::missing_characters(tex).collect(), unset);
}
