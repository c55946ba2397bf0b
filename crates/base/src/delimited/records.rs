//! Tables of names, whose columns are known by their headings.

use anyhow::{Context, Result, ensure};

use super::{
    header::{Body, Header},
    rows::Row,
};

/// A column's name, then the others that it may have.
pub type Heading<'a> = &'a [&'a str];

/// The rows below the first line that names all the required columns.
pub struct Records<'a> {
    names: Vec<String>,
    body: Body<'a>,
}

pub struct Record<'a> {
    pub line: usize,
    names: &'a [String],
    row: Row<'a>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, required: &[Heading]) -> Result<Self> {
        let accept = |names: &[String]| {
            let names = normalised(names);
            ensure!(required.iter().all(|heading| position(&names, heading).is_some()));
            Ok(())
        };
        let header = Header::above_names(text, &accept).ok().with_context(|| {
            let names: Vec<&str> = required.iter().map(|heading| heading[0]).collect();
            format!("no header line names the columns `{}`", names.join("` and `"))
        })?;
        Ok(Self { names: normalised(&header.names), body: header.body(text, 0) })
    }

    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let Some(row) = self.body.next_row()? else { return Ok(None) };
        (0..row.len()).try_for_each(|column| row.name(column).map(drop))?;
        Ok(Some(Record { line: row.line(), names: &self.names, row }))
    }
}

impl Record<'_> {
    /// `None` if the table has no such column.
    pub fn get(&self, heading: Heading) -> Option<&str> {
        position(self.names, heading).map(|column| self.row.cell(column))
    }

    pub fn filled(&self, heading: Heading) -> Result<&str> {
        let field = self.get(heading).filter(|field| !field.is_empty());
        field.with_context(|| format!("`{}` is empty", heading[0]))
    }
}

fn normalised(names: &[String]) -> Vec<String> {
    names.iter().map(|name| normalised_name(name)).collect()
}

/// A column's name as a [`Heading`] spells it.
pub fn normalised_name(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "_")
}

fn position(names: &[String], heading: Heading) -> Option<usize> {
    heading.iter().find_map(|wanted| names.iter().position(|name| name == wanted))
}
