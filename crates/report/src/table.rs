//! Tables for a paper, rounded to their uncertainty, as CSV, Markdown, LaTeX and HTML.

use std::collections::HashMap;

use plumetrace_io::store::table::{self, DataFrame, data_frame};
use plumetrace_search::episodes::Difference;

use super::{latex::latex, markup, number};

const DIGITS_WITHOUT_UNCERTAINTY: usize = 4;

pub(super) struct Table {
    /// The stem of its files.
    pub name: String,
    /// Its entry in the page's list of figures.
    pub short_title: String,
    pub caption: String,
    /// Lines that stay under the rows in every format but CSV.
    notes: Vec<String>,
    columns: Vec<Heading>,
    rows: Vec<Vec<Entry>>,
}

struct Heading {
    /// The column's name in CSV.
    key: String,
    /// A column without a label is in CSV alone.
    label: String,
}

/// A NaN value shows as missing.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Text(String),
    /// Text with a footnote mark, which CSV leaves out.
    Marked(String, &'static str),
    /// A value as a study writes it, for CSV, and in words for the other formats.
    Keyed {
        key: String,
        words: String,
    },
    Count(usize),
    Number(f64),
    Estimate {
        value: f64,
        stderr: f64,
    },
    Interval {
        value: f64,
        low: f64,
        high: f64,
    },
    Below(f64),
    Missing,
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&String> for Entry {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&str> for Entry {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<bool> for Entry {
    fn from(is_so: bool) -> Self {
        Self::Keyed { key: is_so.to_string(), words: if is_so { "yes" } else { "no" }.to_owned() }
    }
}

impl From<Difference> for Entry {
    fn from(Difference { mean, stderr, .. }: Difference) -> Self {
        Self::Estimate { value: mean, stderr }
    }
}

impl Entry {
    /// The decimal places of an entry that has a usable uncertainty.
    fn places(&self) -> Option<i32> {
        match *self {
            Self::Estimate { stderr, .. } => stderr.is_normal().then(|| number::places_for(stderr)),
            Self::Interval { low, high, .. } => number::places_between(low, high),
            _ => None,
        }
    }

    fn value(&self) -> Option<f64> {
        let value = match *self {
            Self::Number(value) | Self::Estimate { value, .. } | Self::Interval { value, .. } => {
                value
            }
            _ => return None,
        };
        value.is_finite().then_some(value)
    }

    /// The entry in the notation of labels.
    pub fn label(&self) -> String {
        let rounded = |value| number::typeset(value, self.places().unwrap_or(0));
        match (self, self.value(), self.places()) {
            (Self::Text(text) | Self::Keyed { words: text, .. }, ..) => text.clone(),
            (Self::Marked(text, mark), ..) => format!("{text}{mark}"),
            (&Self::Count(count), ..) => number::count(count),
            (&Self::Below(bound), ..) => format!("< {}", number::significant(bound, 2)),
            (_, None, _) => "–".to_owned(),
            (&Self::Estimate { stderr, .. }, Some(value), Some(_)) => {
                format!("{} ± {}", rounded(value), rounded(stderr))
            }
            (&Self::Interval { low, high, .. }, Some(value), Some(_)) => {
                format!("{} [{}, {}]", rounded(value), rounded(low), rounded(high))
            }
            (_, Some(value), _) => number::significant(value, DIGITS_WITHOUT_UNCERTAINTY),
        }
    }

    /// The entry's CSV fields, in the order of `FIELD_SUFFIXES`.
    fn fields(&self) -> [Option<String>; 4] {
        let rounded = |value: f64| {
            value.is_finite().then(|| match self.places() {
                Some(places) => number::fixed(value, places),
                None => number::round_to_digits(value, DIGITS_WITHOUT_UNCERTAINTY).to_string(),
            })
        };
        match *self {
            Self::Text(ref text)
            | Self::Marked(ref text, _)
            | Self::Keyed { key: ref text, .. } => [Some(markup::plain(text)), None, None, None],
            Self::Count(count) => [Some(count.to_string()), None, None, None],
            Self::Number(value) => [rounded(value), None, None, None],
            Self::Estimate { value, stderr } => [rounded(value), rounded(stderr), None, None],
            Self::Interval { value, low, high } => {
                [rounded(value), None, rounded(low), rounded(high)]
            }
            Self::Below(bound) => [None, None, None, Some(bound.to_string())],
            Self::Missing => [None, None, None, None],
        }
    }
}

const FIELD_SUFFIXES: [&str; 4] = ["", "_stderr", "_low", "_high"];

impl Table {
    pub fn new(name: impl Into<String>, caption: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            short_title: markup::heading_from(&name),
            name,
            caption: caption.into(),
            notes: Vec::new(),
            columns: Vec::new(),
            rows: Vec::new(),
        }
    }

    pub fn listed_as(self, short_title: &str) -> Self {
        Self { short_title: short_title.to_owned(), ..self }
    }

    pub fn note(mut self, line: Option<impl Into<String>>) -> Self {
        self.notes.extend(line.map(Into::into));
        self
    }

    /// Adds a column, called `key` in CSV and `label` elsewhere, unless all of it is missing.
    /// An empty label keeps it to CSV.
    pub fn column(
        mut self,
        key: &str,
        label: &str,
        entries: impl IntoIterator<Item: Into<Entry>>,
    ) -> Self {
        let mut entries: Vec<Entry> = entries.into_iter().map(Into::into).collect();
        if entries.iter().all(|entry| *entry == Entry::Missing) {
            return self;
        }
        let height = entries.len().max(self.rows.len());
        entries.resize(height, Entry::Missing);
        self.rows.resize(height, vec![Entry::Missing; self.columns.len()]);
        self.rows.iter_mut().zip(entries).for_each(|(row, entry)| row.push(entry));
        self.columns.push(Heading { key: key.to_owned(), label: label.to_owned() });
        self
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Uncertainties get columns of their own, so that every field is one number.
    pub fn data(&self) -> anyhow::Result<DataFrame> {
        let mut columns = Vec::new();
        for (index, heading) in self.columns.iter().enumerate() {
            let fields: Vec<_> = self.rows.iter().map(|row| row[index].fields()).collect();
            for (part, suffix) in FIELD_SUFFIXES.iter().enumerate() {
                if part == 0 || fields.iter().any(|field| field[part].is_some()) {
                    let texts = fields.iter().map(|field| field[part].clone().unwrap_or_default());
                    columns.push(table::texts(&format!("{}{suffix}", heading.key), texts));
                }
            }
        }
        data_frame(columns)
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines: Vec<String> = self.lines(markup::markdown).map(line).collect();
        lines.insert(1, line(self.alignments(":--", "--:")));
        let paragraph = |text: &String| format!("\n{}\n", markup::markdown(text));
        lines.into_iter().chain(self.notes.iter().chain([&self.caption]).map(paragraph)).collect()
    }

    pub fn latex(&self) -> String {
        let mut lines = self.lines(latex).map(|cells| cells.join(" & ") + " \\\\\n");
        let (head, alignments) = (lines.next().unwrap_or_default(), self.alignments("l", "r"));
        let note = |text: &String| {
            let columns = alignments.len();
            format!("\\multicolumn{{{columns}}}{{l}}{{\\footnotesize {}}} \\\\\n", latex(text))
        };
        format!(
            "% {}\n\\begin{{tabular}}{{{}}}\n\\hline\n{head}\\hline\n{}\\hline\n{}\\end{{tabular}}\n",
            latex(&self.caption),
            alignments.concat(),
            lines.collect::<String>(),
            self.notes.iter().map(note).collect::<String>()
        )
    }

    /// Only the first column stays in view when a table scrolls, so it carries the rest of its row's name.
    pub fn html(&self) -> String {
        let (classes, names) = (self.alignments(" class=\"text\"", ""), self.rests_of_names());
        let line = |(index, cells): (usize, Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let mut name =
                index.checked_sub(1).map(|row| &names[row]).filter(|rest| !rest.is_empty());
            let cell = |(cell, class): (&String, _)| {
                let rest =
                    name.take().map(|rest| format!(" data-rest=\"{}\"", markup::escape(rest)));
                let text = cell.replace(" ≥ ", "&nbsp;≥&nbsp;");
                format!("<{tag}{class}{}>{text}</{tag}>", rest.unwrap_or_default())
            };
            format!("<tr>{}</tr>\n", cells.iter().zip(&classes).map(cell).collect::<String>())
        };
        let lines: String = self.lines(markup::html).enumerate().map(line).collect();
        let note = |text: &String| format!("\n<p class=\"note\">{}</p>", markup::html(text));
        let notes: String = self.notes.iter().map(note).collect();
        format!("<div class=\"scroll\"><table>\n{lines}</table></div>{notes}")
    }

    /// For each row, what tells it from the others that share its first cell: the entry in each
    /// further column that splits them, up to the first column of results.
    fn rests_of_names(&self) -> Vec<String> {
        let is_result =
            |entry: &Entry| matches!(entry, Entry::Estimate { .. } | Entry::Interval { .. });
        let columns =
            self.shown().take_while(|&index| !self.rows.iter().any(|row| is_result(&row[index])));
        let mut names = vec![Vec::new(); self.rows.len()];
        // For each row, the first that has been like it in every column so far.
        let mut groups = vec![0; self.rows.len()];
        for (place, index) in columns.enumerate() {
            let entries = || self.rows.iter().map(|row| &row[index]);
            let has_gaps = entries().any(|entry| *entry == Entry::Missing);
            let mut labels = HashMap::<usize, HashMap<String, usize>>::new();
            for (row, entry) in entries().enumerate() {
                labels.entry(groups[row]).or_default().entry(entry.label()).or_insert(row);
            }
            for (row, entry) in entries().enumerate() {
                let (label, in_group) = (entry.label(), &labels[&groups[row]]);
                groups[row] = in_group[&label];
                // Words that only some rows have are a remark, which is always part of the name.
                let is_remark = has_gaps && matches!(entry, Entry::Text(_));
                let splits = in_group.len() > 1 && *entry != Entry::Missing;
                if place > 0 && (splits || is_remark) {
                    names[row].push(markup::plain(&match entry {
                        Entry::Text(_) | Entry::Marked(..) if !is_remark => label,
                        _ => format!("{}: {label}", self.columns[index].label),
                    }));
                }
            }
        }
        names.iter().map(|parts| parts.join(", ")).collect()
    }

    /// The indices of the columns that have a label.
    fn shown(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&index| !self.columns[index].label.is_empty())
    }

    /// The headings and then each row, with every cell passed through `format`.
    fn lines(&self, format: fn(&str) -> String) -> impl Iterator<Item = Vec<String>> {
        let head = self.shown().map(|index| format(&self.columns[index].label)).collect();
        let row =
            move |row: &Vec<Entry>| self.shown().map(|index| format(&row[index].label())).collect();
        std::iter::once(head).chain(self.rows.iter().map(row))
    }

    fn alignments(&self, text: &str, numbers: &str) -> Vec<String> {
        let is_text = |index: usize| {
            self.rows.iter().any(|row| {
                matches!(row[index], Entry::Text(_) | Entry::Marked(..) | Entry::Keyed { .. })
            })
        };
        self.shown().map(|index| if is_text(index) { text } else { numbers }.to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_cell_carries_the_rest_of_its_rows_name() {
        let table = Table::new("t", "")
            .column("problem", "Problem", ["a", "a", "a", "b"])
            .column("policy", "Policy", ["x", "x", "\"y", "x"])
            .column("c", "$c$", [1.0, 2.0, 1.0, 1.0].map(Entry::Number));
        assert_eq!(table.rests_of_names(), ["x, c: 1", "x, c: 2", "\"y", ""]);
        assert!(table.html().contains(r#"data-rest="&quot;y">a<"#));
    }

    #[test]
    fn every_format_rounds_alike() {
        let estimate = |value, stderr| Entry::Estimate { value, stderr };
        let table = Table::new("t", "Times")
            .column("policy", "Policy", ["a|b", "c&d"])
            .column("unused", "Unused", [Entry::Missing, Entry::Missing])
            .column("mean", "$T$", [estimate(39.4321, 0.234), estimate(f64::NAN, f64::NAN)])
            .column("gap", "Gap", [Entry::Interval { value: -3.61, low: -4.13, high: -3.07 }]);
        assert_eq!(
            table.markdown(),
            "| Policy | <i>T</i> | Gap |\n| :-- | --: | --: |\n\
             | a\\|b | 39.4 ± 0.2 | −3.6 \\[−4.1, −3.1\\] |\n| c\\&d | – | – |\n\nTimes\n"
        );
        assert!(table.latex().contains(r"a$|$b & 39.4 $\pm$ 0.2 & $-$3.6 {[}$-$4.1, $-$3.1] \\"));
        let data = table.data().unwrap();
        let texts = |name: &str| data[name].str().unwrap().iter().flatten().collect::<Vec<_>>();
        assert_eq!(texts("mean_stderr"), ["0.2", ""]);
        assert_eq!(texts("gap_low"), ["-4.1", ""]);
    }
}
