//! The rows of a table whose separator is known.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;

use super::{cells, time};

/// What the cells of a table hold, which decides what a `#` means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    /// Numbers alone, so that a comment may end any line.
    Numbers,
    /// Numbers, and perhaps some labels.
    Measurements,
    /// Any names. `#` may be one, in a row of this many cells.
    Names { width: usize },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub separator: u8,
    pub content: Content,
}

impl Dialect {
    pub fn without_comment(self, line: &str) -> &str {
        let is_row = |width| {
            let cells = cells::split(line, self.separator);
            cells.len() == width && !cells[0].contains(' ')
        };
        match self.content {
            Content::Names { width } if cells::is_marked(line) && is_row(width) => line,
            _ if cells::is_marked(line) => "",
            Content::Numbers => cells::without_comment(line),
            _ => line,
        }
    }
}

/// The rows that are not empty.
pub(super) struct Rows<'a> {
    reader: csv::Reader<CleanedText<'a>>,
    record: StringRecord,
    separator: u8,
    lines_before: usize,
}

/// The text as the csv crate needs it: with no comments, single separators and LF for line ends.
struct CleanedText<'a> {
    lines: Box<dyn Iterator<Item = &'a str> + 'a>,
    dialect: Dialect,
    pending: Vec<u8>,
}

impl Read for CleanedText<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        while self.pending.len() < out.len()
            && let Some(line) = self.lines.next()
        {
            let line = self.dialect.without_comment(line);
            cells::append_squeezed(line, self.dialect.separator, &mut self.pending);
            self.pending.push(b'\n');
        }
        let length = self.pending.as_slice().read(out)?;
        self.pending.drain(..length);
        Ok(length)
    }
}

impl<'a> Rows<'a> {
    /// `text` follows `lines_before` lines of its file. Rows start below the file's line `skipped`.
    pub fn new(text: &'a str, dialect: Dialect, lines_before: usize, skipped: usize) -> Self {
        let lines = Box::new(cells::lines(text).skip(skipped.saturating_sub(lines_before)));
        Self {
            reader: cells::csv_reader(
                CleanedText { lines, dialect, pending: Vec::new() },
                dialect.separator,
            ),
            record: StringRecord::new(),
            separator: dialect.separator,
            lines_before: lines_before.max(skipped),
        }
    }

    /// Moves to the next row, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        while self.reader.read_record(&mut self.record)? {
            if self.record.iter().any(|cell| !cell.chars().all(char::is_whitespace)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The current row, whose first `skipped` cells are no columns.
    #[inline]
    pub fn row<'r>(&'r self, names: &'r [String], skipped: usize) -> Row<'r> {
        let last_line = self.lines_before + self.reader.position().line() as usize - 1;
        Row { record: &self.record, names, skipped, separator: self.separator, last_line }
    }
}

/// The errors of a row name its line and column.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    record: &'a StringRecord,
    names: &'a [String],
    skipped: usize,
    separator: u8,
    last_line: usize,
}

impl<'a> Row<'a> {
    pub fn line(&self) -> usize {
        let inside = self.record.as_slice().trim_end_matches('\n').matches('\n').count();
        self.last_line - inside
    }

    pub(super) fn len(&self) -> usize {
        self.record.len().saturating_sub(self.skipped)
    }

    /// The number of cells up to the last that is filled.
    #[inline]
    pub(super) fn filled_width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a str {
        cells::bare(self.record.get(self.skipped + column).unwrap_or(""))
    }

    /// Empty unless R wrote the table.
    #[inline]
    pub fn row_name(&self) -> &'a str {
        if self.skipped > 0 { cells::bare(&self.record[0]) } else { "" }
    }

    /// The columns whose cells do not end in a digit. It is quick, since it parses nothing.
    #[inline]
    pub fn non_numeric_columns(&self) -> impl Iterator<Item = usize> + use<'a> {
        let cells = self.record.as_byte_record().iter().skip(self.skipped).enumerate();
        cells
            .filter(|(_, cell)| cell.last().is_some_and(|end| !end.is_ascii_digit()))
            .map(|(at, _)| at)
    }

    /// A cell whose every letter matters.
    pub fn name(&self, column: usize) -> Result<&'a str> {
        let cell = self.cell(column);
        ensure!(
            !cell.contains(['\n', '\0']),
            "line {} has a field that runs on past the line: is a quote left open?",
            self.line()
        );
        ensure!(
            !cell.contains(char::REPLACEMENT_CHARACTER),
            "{}",
            self.fault(column, "is not UTF-8 text; save the file as UTF-8")
        );
        Ok(cell)
    }

    /// NaN for a missing value.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        cells::number(self.cell(column), self.separator)
            .with_context(|| self.fault(column, "is not a number"))
    }

    /// A finite number, or a date or time of day in seconds.
    #[inline]
    pub fn time(&self, column: usize) -> Result<f64> {
        let cell = self.cell(column);
        let number = cells::number(cell, self.separator).filter(|time| time.is_finite());
        number.or_else(|| time::seconds(cell)).with_context(|| {
            self.fault(column, "is not a time: write a number, or a date as 2024-01-31 12:00:00")
        })
    }

    /// The message that this cell `is` something wrong.
    pub fn fault(&self, column: usize, is: &str) -> String {
        let name = self.names.get(column).cloned().unwrap_or_else(|| (column + 1).to_string());
        let shown: String = self.cell(column).chars().take(60).collect();
        format!("line {}, column {name}: `{shown}` {is}", self.line())
    }
}
