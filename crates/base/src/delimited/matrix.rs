//! A table of numbers alone.

use anyhow::{Context, Result, ensure};
use ndarray::Array2;

use super::{
    cells::{self, filled_width, is_value},
    rows::{Content, Dialect, Rows},
};

const SEPARATORS: [u8; 4] = *b";|, ";
const MOST_TITLE_LINES: usize = 400;

/// The numbers below any titles and column names. Each must be `valid`, which `expected` puts in
/// words, such as "a probability". A missing value comes to `valid` as NaN.
pub fn matrix(text: &str, expected: &str, valid: impl Fn(f64) -> bool) -> Result<Array2<f64>> {
    let lines = cells::lines(text).enumerate().filter(|(_, line)| !cells::is_marked(line));
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty()).take(MOST_TITLE_LINES);
    let (skipped, separator) = lines
        .find_map(|(index, line)| Some((index, separator_of_row(cells::without_comment(line))?)))
        .context("no rows of numbers")?;
    let mut rows = Rows::new(text, Dialect { separator, content: Content::Numbers }, 0, skipped);
    let (mut values, mut width) = (Vec::new(), None);
    while rows.advance()? {
        let row = rows.row(&[], 0);
        let found = row.filled_width();
        for column in 0..found {
            let value = row.number(column).ok().filter(|&value| valid(value));
            values.push(value.with_context(|| row.fault(column, &format!("is not {expected}")))?);
        }
        let above = *width.get_or_insert(found);
        ensure!(
            found == above,
            "line {} has {found} values, but those above have {above}",
            row.line()
        );
    }
    let width = width.context("no rows of numbers")?;
    Ok(Array2::from_shape_vec((values.len() / width, width), values)?)
}

/// The separator that gives most values, if the line is a row of them, perhaps with a mistake in
/// it, and not a title or a row of names.
fn separator_of_row(line: &str) -> Option<u8> {
    let judged = SEPARATORS.into_iter().rev().filter_map(|separator| {
        let cells = cells::split(line, separator);
        let values = cells.iter().filter(|cell| is_value(cell, separator)).count();
        let margin = 2 * values as isize - filled_width(&cells) as isize;
        (margin > 0 || is_value(cells.first()?, separator)).then_some((margin, separator))
    });
    judged.max_by_key(|&(margin, _)| margin).map(|(_, separator)| separator)
}
