//! Makes svg2pdf's files reproducible. It lists resources, and numbers and writes fonts, in the
//! order of a hash map, which changes from one call to the next.

use std::{collections::BTreeMap, fmt::Write};

use plumetrace_io::formats::pictures::STAMP;

/// An indirect object without its number.
struct Object<'a> {
    dictionary: String,
    /// The stream, if there is one, and `endobj`.
    rest: &'a [u8],
}

/// The same document, with its objects numbered as they are reached from the trailer.
pub(super) fn in_fixed_order(file: &[u8]) -> Option<Vec<u8>> {
    let table_start = file.windows(6).rposition(|bytes| bytes == b"\nxref\n")? + 1;
    let (table, trailer) = str::from_utf8(&file[table_start..]).ok()?.split_once("trailer")?;
    let entries = table.lines().filter(|line| line.trim_end().ends_with(" n"));
    let mut starts: Vec<usize> =
        entries.map(|line| line[..10].parse().ok()).collect::<Option<_>>()?;
    starts.push(table_start);
    starts.sort_unstable();
    let objects = starts.array_windows().map(|&[start, end]| parse(&file[start..end]));
    let objects: BTreeMap<usize, Object> = objects.collect::<Option<_>>()?;

    let mut order = Vec::new();
    let trailer = renumbered(&trailer[trailer.find("/Root")?..trailer.find(">>")?], &mut order);
    let (mut output, mut table, mut written) = (file[..starts[0]].to_vec(), String::new(), 0);
    output.extend(format!("% {STAMP}\n").bytes());
    while let Some(object) = order.get(written).map(|number| objects.get(number)) {
        let Object { dictionary, rest } = object?;
        written += 1;
        write!(table, "{:010} 00000 n\r\n", output.len()).ok()?;
        output.extend(format!("{written} 0 obj\n{}", renumbered(dictionary, &mut order)).bytes());
        output.extend(*rest);
    }
    let (size, table_start) = (written + 1, output.len());
    let end = format!(
        "xref\n0 {size}\n0000000000 65535 f\r\n{table}trailer\n<<\n  /Size {size}\n  {trailer}>>\n\
         startxref\n{table_start}\n%%EOF"
    );
    output.extend(end.bytes());
    Some(output)
}

fn parse(bytes: &[u8]) -> Option<(usize, Object<'_>)> {
    let find = |word: &[u8]| bytes.windows(word.len()).position(|window| window == word);
    let (head, rest) = bytes.split_at(find(b"\nstream\n").or_else(|| find(b"\nendobj"))?);
    let (number, dictionary) = str::from_utf8(head).ok()?.split_once(" 0 obj\n")?;
    let mut lines: Vec<&str> = dictionary.lines().collect();
    lines.chunk_by_mut(|a, b| names_a_resource(a) && names_a_resource(b)).for_each(<[_]>::sort);
    Some((number.parse().ok()?, Object { dictionary: lines.join("\n"), rest }))
}

/// Such as `/fo2 3 0 R`. PDF's own keys start with a capital.
fn names_a_resource(line: &str) -> bool {
    let name = line.trim_start().strip_prefix('/');
    name.is_some_and(|name| name.starts_with(|first: char| first.is_ascii_lowercase()))
}

/// Each reference `N 0 R` gets the place of N in `order`, to which new numbers are added.
fn renumbered(text: &str, order: &mut Vec<usize>) -> String {
    let renumber = |piece: &str| {
        let Some(piece) = piece.strip_suffix(" 0 R") else { return piece.to_owned() };
        let before = piece.trim_end_matches(|character: char| character.is_ascii_digit());
        let number = piece[before.len()..].parse().unwrap_or_default();
        let place = order.iter().position(|&known| known == number).unwrap_or_else(|| {
            order.push(number);
            order.len() - 1
        });
        format!("{before}{} 0 R", place + 1)
    };
    let mut ends: Vec<usize> =
        text.match_indices(" 0 R").map(|(at, word)| at + word.len()).collect();
    ends.insert(0, 0);
    ends.push(text.len());
    ends.array_windows().map(|&[start, end]| &text[start..end]).map(renumber).collect()
}
