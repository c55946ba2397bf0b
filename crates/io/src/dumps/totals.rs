//! The rows of totals that people add to a table of tracks. The sum of the times is no frame.

use anyhow::{Result, ensure};
use plumetrace_base::delimited::{Header, Row};

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "subtotal", "sum", "sums"];
/// These are ordinary labels too, so they count only in a column of numbers.
const STATISTICS: [&str; 4] = ["mean", "average", "avg", "all"];
const SAMPLED_ROWS: usize = 200;

/// What each column holds near the start of the table.
pub(super) struct Totals {
    columns: Vec<Column>,
    id: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Column {
    numbers: usize,
    totals: usize,
    names: usize,
    /// It tells the rows apart, as an id or a data frame's index does.
    is_key: bool,
}

impl Totals {
    /// `start` is the start of the file.
    pub fn new(header: &Header, start: &str, id: Option<usize>) -> Self {
        let column = |(index, name): (usize, &String)| Column {
            is_key: Some(index) == id || (index == 0 && name.is_empty()),
            ..Column::default()
        };
        let mut columns: Vec<Column> = header.names.iter().enumerate().map(column).collect();
        let mut body = header.body(start, 0);
        for _ in 0..SAMPLED_ROWS {
            let Ok(Some(row)) = body.next_row() else { break };
            for (index, column) in columns.iter_mut().enumerate() {
                match row.cell(index) {
                    _ if row.number(index).is_ok() => {
                        column.numbers += usize::from(row.time(index).is_ok());
                    }
                    text if is_total(text) => column.totals += 1,
                    text => column.names += usize::from(!is_among(text, &STATISTICS)),
                }
            }
        }
        Self { columns, id }
    }

    /// Whether the row is one of totals. It is an error if that is in doubt.
    pub fn is_one(&self, row: Row) -> Result<bool> {
        const TOTALS_HINT: &str = "may mark a row of totals: delete the row, or else rename it";
        if !row.row_name().is_empty() && is_total(row.row_name()) {
            return Ok(true);
        }
        for index in row.non_numeric_columns() {
            let Some(column) = self.columns.get(index) else { break };
            let text = row.cell(index);
            let holds_numbers = column.numbers > 0 && column.names <= 1;
            if is_total(text) {
                if holds_numbers || Some(index) == self.id {
                    return Ok(true);
                }
                ensure!(column.totals > 1, row.fault(index, TOTALS_HINT));
            } else if holds_numbers && row.number(index).is_err() {
                if is_among(text, &STATISTICS) {
                    return Ok(true);
                }
                // As "total" in another language would be.
                let is_word = !text.contains(|c: char| c.is_ascii_digit())
                    && !text.chars().all(|c| c.is_ascii_hexdigit());
                ensure!(!(column.is_key && is_word), row.fault(index, TOTALS_HINT));
            }
        }
        Ok(false)
    }
}

/// A spreadsheet's subtotals are labelled as in `3 Total`.
pub(super) fn is_total(text: &str) -> bool {
    is_among(text, &TOTALS) || text.ends_with(" Total")
}

fn is_among(text: &str, words: &[&str]) -> bool {
    let text = text.trim_end_matches(':');
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}
