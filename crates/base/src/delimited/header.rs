//! Finding a table's header, and with it the separator.

use anyhow::{Result, bail, ensure};

use super::{
    cells::{self, BLANKS, COMMENT_MARKS, filled_width, is_marked, is_value, split},
    rows::{Content, Dialect, Row, Rows},
    time,
};

const MOST_TITLE_LINES: usize = 400;
const SEPARATORS: [u8; 5] = *b",;\t| ";

/// Says whether these are the names that the table must have, or else what they lack.
type Accept<'a> = &'a dyn Fn(&[String]) -> Result<()>;

#[derive(Clone, Debug)]
pub struct Header {
    /// Indices from 0, in a table of numbers that has no header.
    pub names: Vec<String>,
    dialect: Dialect,
    lines: usize,
    /// R starts each row with a name, for which the header has no cell.
    has_row_names: bool,
}

/// The rows below a header, without its repeats.
pub struct Body<'a> {
    header: Header,
    rows: Rows<'a>,
}

impl Header {
    /// The first line near the start of `text` that `accept`s, and has rows of numbers below it.
    /// Any before it are titles or comments.
    pub fn above_numbers(text: &str, accept: Accept) -> Result<Self> {
        Self::find(text, accept, |_| Content::Measurements)
    }

    pub(super) fn above_names(text: &str, accept: Accept) -> Result<Self> {
        Self::find(text, accept, |width| Content::Names { width })
    }

    fn find(text: &str, accept: Accept, content: fn(usize) -> Content) -> Result<Self> {
        let lines: Vec<&str> = cells::lines(text).take(MOST_TITLE_LINES).collect();
        let (mut misfit, mut widest) = (None, Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let is_used = |&by: &u8| line.contains(char::from(by)) || by == BLANKS;
            for separator in SEPARATORS.into_iter().filter(is_used) {
                let names = split(line.trim_start().trim_start_matches(COMMENT_MARKS), separator);
                // A comma within a word is a decimal one.
                let is_cut = |name: &String| name.contains([',', ';']) && !is_value(name, BLANKS);
                if names.len() < 2 || (separator == BLANKS && names.iter().any(is_cut)) {
                    continue;
                }
                let dialect = Dialect { separator, content: content(names.len()) };
                let mut header = Self { names, dialect, lines: index + 1, has_row_names: false };
                let fits = header.fit_to_rows(&lines, accept);
                match accept(&header.names) {
                    Ok(()) if fits => return Ok(header),
                    Ok(()) => misfit = misfit.or(Some(header)),
                    Err(_) if fits && header.names.len() > widest.len() => widest = header.names,
                    Err(_) => {}
                }
            }
        }
        // Its first row will tell what is wrong.
        if let Some(header) = misfit {
            return Ok(header);
        }
        if !widest.is_empty() {
            accept(&widest)?;
        }
        bail!("it has no header followed by a row of as many values")
    }

    /// Whether the next row is as wide, which tells a header from a title that mentions its names.
    fn fit_to_rows(&mut self, lines: &[&str], accept: Accept) -> bool {
        let Dialect { separator, content } = self.dialect;
        let line = lines[self.lines - 1];
        let below = lines.iter().zip(1..).skip(self.lines).map(|(line, number)| {
            let line = self.dialect.without_comment(line);
            (split(line, separator), line, number)
        });
        let mut below: Vec<_> = below.filter(|row| filled_width(&row.0) > 0).take(3).collect();
        if content == Content::Measurements {
            if !is_marked(line) && self.is_a_row(below.first().map(|row| &row.0[..])) {
                let width = filled_width(&split(cells::without_comment(line), separator));
                let width =
                    width.max(below.first().map_or(0, |row| row.0.len().min(self.names.len())));
                self.names = (0..width).map(|at| at.to_string()).collect();
                self.lines -= 1;
                self.dialect.content = Content::Numbers;
                return true;
            }
            if below.first().is_some_and(|row| self.are_units(&row.0) && accept(&row.0).is_err()) {
                self.lines = below.remove(0).2;
            }
        }
        let Some((first, text, _)) = below.first() else { return true };
        let counts_rows = below.iter().zip(1..).all(|(row, count)| row.0[0] == count.to_string());
        self.has_row_names = !is_marked(line)
            && filled_width(first) == self.names.len() + 1
            && (text.starts_with('"') || (counts_rows && below.len() > 1));
        let skipped = usize::from(self.has_row_names);
        let is_finite = |cell: &String| cells::number(cell, separator).is_some_and(f64::is_finite);
        filled_width(first) - skipped <= self.names.len()
            && match content {
                Content::Names { .. } => separator != BLANKS || first.len() + 1 >= self.names.len(),
                _ => first.len() >= filled_width(&self.names) && first.iter().any(is_finite),
            }
    }

    /// Whether the names are rather the first row, perhaps with a label or a mistake in it.
    fn is_a_row(&self, next: Option<&[String]>) -> bool {
        let is_data = |cell: &&String| {
            is_value(cell, self.dialect.separator) || time::seconds(cell).is_some()
        };
        let values: Vec<&String> = self.names.iter().filter(is_data).collect();
        // pandas numbers the columns that have no names.
        let are_numbered = values.iter().zip(0..).all(|(name, at)| **name == at.to_string())
            && next.is_some_and(|cells| cells.iter().any(|cell| cell.contains('.')));
        2 * values.len() > filled_width(&self.names) && !are_numbered
    }

    /// A row of units is as wide as the header, and has no numbers.
    fn are_units(&self, cells: &[String]) -> bool {
        let is_data = |cell: &String| cell != "-" && is_value(cell, self.dialect.separator);
        cells.len() == self.names.len() && !cells.iter().any(is_data)
    }

    /// The rows in `text`, which is whole lines of the file and follows `lines_before` others.
    pub fn body<'a>(&self, text: &'a str, lines_before: usize) -> Body<'a> {
        Body { header: self.clone(), rows: Rows::new(text, self.dialect, lines_before, self.lines) }
    }

    /// The lines above the first row.
    pub fn lines(&self) -> usize {
        self.lines
    }

    fn is_repeated_by(&self, row: Row) -> bool {
        let repeats = |(column, name): (usize, &String)| {
            row.cell(column).trim_start_matches(COMMENT_MARKS).eq_ignore_ascii_case(name)
        };
        self.dialect.content != Content::Numbers && self.names.iter().enumerate().all(repeats)
    }
}

impl Body<'_> {
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let Header { names, dialect, has_row_names, .. } = &self.header;
        while self.rows.advance()? {
            if self.header.is_repeated_by(self.rows.row(names, 0)) {
                continue;
            }
            let row = self.rows.row(names, usize::from(*has_row_names));
            // A row of names may leave out the empty cells at its end.
            let is_short = || {
                row.len() < filled_width(names) && !matches!(dialect.content, Content::Names { .. })
            };
            ensure!(
                row.len() == names.len() || !(is_short() || row.filled_width() > names.len()),
                "line {} has {} fields, but the header has {}; is the file truncated or damaged?",
                row.line(),
                row.len(),
                filled_width(names)
            );
            return Ok(Some(row));
        }
        Ok(None)
    }
}
