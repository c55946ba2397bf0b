//! What is said of a file.

use std::path::Path;

use plumetrace_base::usage::quoted;
use plumetrace_io::arrays::Entry;
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Description {
    pub kind: String,
    #[serde(flatten)]
    pub facts: Map<String, Value>,
    /// With only the first few steps of a series.
    pub datasets: Vec<String>,
    /// Words in capitals stand for what the file does not say.
    pub commands: Vec<String>,
    pub notes: Vec<String>,
    /// Whether it can only be a movie, whose source it does not give.
    #[serde(skip)]
    pub(super) is_one_movie: bool,
}

impl Description {
    pub(super) fn new(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), ..Self::default() }
    }

    pub(super) fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.insert(name.to_owned(), value.into());
        self
    }

    pub(super) fn holding(self, entries: &[Entry]) -> Self {
        Self { datasets: entries.iter().map(ToString::to_string).collect(), ..self }
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds the command `plumetrace VERB PATH FLAGS`.
    pub(super) fn read_by(mut self, verb: &str, path: &Path, flags: &str) -> Self {
        let name = path.to_string_lossy();
        let name = if name.starts_with('-') { format!("./{name}") } else { name.into_owned() };
        self.commands.push(
            format!("plumetrace {verb} {} {}", quoted(&name), flags.trim()).trim_end().to_owned(),
        );
        self
    }
}
