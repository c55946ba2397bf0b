//! A part of the report, before it is drawn.

use super::{plot::Figure, replay::Player, table::Table};

pub(super) struct Section {
    pub title: String,
    /// What it found, for the top of the page.
    pub finding: String,
    pub items: Vec<Item>,
}

pub(super) enum Item {
    /// In the notation of labels.
    Paragraph(String),
    Figure(Figure),
    Table(Table),
    Replay(Player),
}

impl Section {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), finding: String::new(), items: Vec::new() }
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.items.push(Item::Paragraph(text.into()));
    }

    /// A figure without panels is left out.
    pub fn figure(&mut self, figure: Figure) {
        if !figure.panels.is_empty() {
            self.items.push(Item::Figure(figure));
        }
    }

    /// A table without rows is left out.
    pub fn table(&mut self, table: Table) {
        if !table.is_empty() {
            self.items.push(Item::Table(table));
        }
    }
}
