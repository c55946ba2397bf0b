//! The index: one page that needs no network.

use serde_json::Value;

use super::{
    manifest::Manifest,
    markup::{self, escape},
    plot::Figure,
    section::{Item, Section},
    style::{FileFormat, Style},
    table::Table,
};

/// Screen pixels for a millimetre of print. Text of 8 pt then matches the captions.
const PIXELS_PER_MM: f64 = 5.0;
/// A figure scrolls sideways rather than shrink below this, which leaves that text 10 pixels.
const LEAST_SCALE: f64 = 0.74;

/// The page opens with the findings, before the study's own notes.
pub(super) fn index(manifest: &Manifest, sections: &[Section]) -> String {
    let style = &manifest.style;
    let title = escape(style.title.as_ref().unwrap_or(&manifest.name));
    let found = sections.iter().filter(|section| !section.finding.is_empty());
    let findings: String = found
        .map(|section| format!("<p class=\"finding\">{}</p>\n", markup::html(&section.finding)))
        .collect();
    let warnings = warnings(&manifest.warnings);
    let notes: String = style.notes.iter().map(|note| paragraph(note)).collect();
    let mut writer = Writer { style, figures: 0, tables: 0, links: String::new() };
    let mut body = String::new();
    for section in sections {
        body += &writer.section(&section.title, |writer| {
            section.items.iter().map(|item| writer.item(item)).collect()
        });
    }
    body += &writer.section("Provenance", |_| provenance(manifest));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{}</style>\n</head>\n\
         <body>\n<nav><details>\n<summary>Figures and tables</summary>\n<div>\n{}</div>\n</details></nav>\n\
         <header>\n<h1>{title}</h1>\n{findings}{warnings}{notes}</header>\n<main>\n{body}</main>\n\
         <dialog><button type=\"button\">Close</button><div></div></dialog>\n\
         <script>\n{}</script>\n</body>\n</html>\n",
        include_str!("page.css"),
        writer.links,
        include_str!("page.js")
    )
}

/// Numbers the figures and tables as it writes them, and lists them.
struct Writer<'a> {
    style: &'a Style,
    figures: usize,
    tables: usize,
    links: String,
}

impl Writer<'_> {
    fn section(&mut self, heading: &str, content: impl FnOnce(&mut Self) -> String) -> String {
        let (id, heading) = (escape(&heading.to_lowercase().replace(' ', "-")), escape(heading));
        self.links += &format!("<a class=\"part\" href=\"#{id}\">{heading}</a>\n");
        format!("<section id=\"{id}\">\n<h2>{heading}</h2>\n{}</section>\n", content(self))
    }

    fn item(&mut self, item: &Item) -> String {
        match item {
            Item::Paragraph(text) => paragraph(text),
            Item::Figure(figure) => self.figure(figure),
            Item::Table(table) => self.table(table),
            Item::Replay(player) => {
                self.links += "<a href=\"#replay\">Replay</a>\n";
                player.html()
            }
        }
    }

    fn list(&mut self, id: &str, number: &str, short_title: &str) {
        let title = markup::html(short_title);
        self.links += &format!("<a href=\"#{id}\"><span>{number}</span> {title}</a>\n");
    }

    fn figure(&mut self, figure: &Figure) -> String {
        self.figures += 1;
        let (number, name) = (format!("Figure {}", self.figures), escape(&figure.name));
        self.list(
            &format!("figure-{name}"),
            &format!("Fig. {}", self.figures),
            &figure.short_title,
        );
        let width = figure.width_mm(self.style) * PIXELS_PER_MM;
        let optional = [(FileFormat::Pdf, "pdf"), (FileFormat::Png, "png")];
        let asked = optional.iter().filter(|(format, _)| self.style.formats.contains(format));
        let extensions: Vec<&str> =
            ["svg"].into_iter().chain(asked.map(|f| f.1)).chain(["csv"]).collect();
        format!(
            "<figure id=\"figure-{name}\">\n<a href=\"{name}.svg\">\
             <img src=\"{name}.svg\" width=\"{width:.0}\" style=\"min-width: {:.0}px\" alt=\"{}\"></a>\n\
             {}</figure>\n",
            width * LEAST_SCALE,
            escape(&markup::plain(&figure.caption)),
            caption(&number, &figure.caption, &figure.name, &extensions)
        )
    }

    fn table(&mut self, table: &Table) -> String {
        self.tables += 1;
        let (number, id) =
            (format!("Table {}", self.tables), format!("table-{}", escape(&table.name)));
        self.list(&id, &number, &table.short_title);
        let caption = caption(&number, &table.caption, &table.name, &["csv", "md", "tex"]);
        format!("<figure id=\"{id}\">\n{caption}{}\n</figure>\n", table.html())
    }
}

/// A long list is folded, so that the results stay near the top.
fn warnings(texts: &[String]) -> String {
    // A report gets passed on, and should not say where its maker keeps files.
    fn without_folder(word: &str) -> &str {
        word.rsplit_once('/').filter(|_| word.starts_with('/')).map_or(word, |(_, name)| name)
    }
    let warning = |text: &String| {
        let words: Vec<&str> = text.split(' ').map(without_folder).collect();
        format!("<p class=\"warning\"><b>Warning:</b> {}</p>\n", escape(&words.join(" ")))
    };
    let all: String = texts.iter().map(warning).collect();
    match texts.len() {
        ..=2 => all,
        count => format!(
            "<details>\n<summary class=\"warning\">{count} warnings</summary>\n{all}</details>\n"
        ),
    }
}

/// A table with its caption, for another program's page.
pub(super) fn fragment(table: &Table) -> String {
    format!("<div>\n<p>{}</p>\n{}\n</div>\n", markup::html(&table.caption), table.html())
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", markup::html(text))
}

fn caption(number: &str, text: &str, stem: &str, extensions: &[&str]) -> String {
    let stem = escape(stem);
    let link = |extension: &&str| format!(" <a href=\"{stem}.{extension}\">{extension}</a>");
    format!(
        "<figcaption><b>{number}.</b> {} <span class=\"files\">{stem}:{}</span></figcaption>\n",
        markup::html(text),
        extensions.iter().map(link).collect::<String>()
    )
}

fn provenance(manifest: &Manifest) -> String {
    let mut settings = Vec::new();
    flatten("", &manifest.settings, &mut settings);
    let line = |(key, value): &(String, &Value)| format!("{key} = {value}");
    let seeds: Vec<String> =
        settings.iter().filter(|(key, _)| key.ends_with("seed")).map(line).collect();
    let commit =
        manifest.commit.as_ref().map_or(String::new(), |commit| format!(", commit {commit}"));
    let facts = [
        ("Study", manifest.name.clone()),
        ("Results", format!("plumetrace {}{commit}", manifest.program_version)),
        ("Report", format!("plumetrace {}", env!("CARGO_PKG_VERSION"))),
        ("Seeds", seeds.join(", ")),
    ];
    let facts = facts.map(|(term, value)| format!("<dt>{term}</dt><dd>{}</dd>\n", escape(&value)));
    format!(
        "<dl>\n{}</dl>\n<details open>\n<summary>Settings</summary>\n<pre>{}</pre>\n</details>\n",
        facts.concat(),
        escape(&settings.iter().map(line).collect::<Vec<_>>().join("\n"))
    )
}

/// Lists the values that are set, under the dotted keys that `--set` takes.
fn flatten<'a>(key: &str, value: &'a Value, settings: &mut Vec<(String, &'a Value)>) {
    match value {
        Value::Null => {}
        Value::Object(_) if key == "report" => {}
        Value::Object(entries) => {
            for (name, value) in entries {
                flatten(format!("{key}.{name}").trim_start_matches('.'), value, settings);
            }
        }
        _ => settings.push((key.to_owned(), value)),
    }
}
