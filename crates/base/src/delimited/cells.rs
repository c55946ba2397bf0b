//! Lines, the cells of a line, and the number in a cell.

/// A space stands for any run of blanks.
pub(super) const BLANKS: u8 = b' ';
pub(super) const COMMENT_MARKS: [char; 2] = ['#', '%'];
const MISSING: [&str; 9] = ["", "na", "<na>", "n/a", "#n/a", "null", "none", "\\n", "-"];
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// Lines may end in LF, CRLF or CR.
#[inline]
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split_terminator('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// A spreadsheet's `#DIV/0!` starts no comment, or its row would vanish.
#[inline]
pub(super) fn is_marked(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(COMMENT_MARKS) && !is_spreadsheet_error(line)
}

pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    let starts =
        |error: &&str| text.get(..error.len()).is_some_and(|s| s.eq_ignore_ascii_case(error));
    SPREADSHEET_ERRORS.iter().any(starts)
}

pub(super) fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices('#');
    marks.find(|&(at, _)| is_marked(&line[at..])).map_or(line, |(at, _)| &line[..at])
}

/// Appends `line` with one separator between its cells.
pub(super) fn append_squeezed(line: &str, separator: u8, out: &mut Vec<u8>) {
    if separator != BLANKS {
        return out.extend(line.as_bytes());
    }
    for (index, word) in line.split_ascii_whitespace().enumerate() {
        out.extend((index > 0).then_some(BLANKS));
        out.extend(word.as_bytes());
    }
}

pub(super) fn csv_reader<R: std::io::Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

pub(super) fn split(line: &str, separator: u8) -> Vec<String> {
    let mut squeezed = Vec::new();
    append_squeezed(line, separator, &mut squeezed);
    let record = csv_reader(&squeezed[..], separator).into_records().next().and_then(Result::ok);
    record.iter().flatten().map(|cell| bare(cell).to_owned()).collect()
}

/// The csv crate leaves the quotes on a cell that starts with a blank.
#[inline]
pub(super) fn bare(cell: &str) -> &str {
    // Most cells are numbers, with nothing around them.
    if let [b'-' | b'0'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9'] = cell.as_bytes() {
        return cell;
    }
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The number of cells up to the last that is filled.
pub(super) fn filled_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// A missing value is NaN. A comma is the decimal mark where it is not the separator.
pub(super) fn number(cell: &str, separator: u8) -> Option<f64> {
    cell.parse().ok().or_else(|| {
        let cell = cell.to_lowercase();
        if MISSING.contains(&cell.as_str()) {
            return Some(f64::NAN);
        }
        let cell = if separator == b',' { cell } else { cell.replace(',', ".") };
        // Fortran writes 1.5D+00, and word processors have their own minus.
        cell.replace('d', "e").replace('−', "-").parse().ok()
    })
}

/// Whether the cell is a number, or what a program writes in place of one.
pub(super) fn is_value(cell: &str, separator: u8) -> bool {
    !cell.is_empty() && (number(cell, separator).is_some() || is_spreadsheet_error(cell))
}
