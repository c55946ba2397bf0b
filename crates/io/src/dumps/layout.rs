//! What a user says about dumps whose layout does not show in the file.

use anyhow::Result;
use plumetrace_base::{
    choices, ensure_usage, settings,
    settings::names::{COLUMNS, FILE_NAMES},
};
use serde::{Deserialize, Serialize};

use crate::arrays::pattern;

/// Given for a column's name, this says that there is no such column, whatever the file suggests.
pub(super) const NO_COLUMN: &str = "none";
/// Stands for an id column where a particle keeps its row from frame to frame.
pub(super) const ROW: &str = "row";
/// In `--file-names`, whatever tells apart the files of one step.
pub(super) const RANK: &str = "{rank}";

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct DumpLayout {
        /// The positions' path in an HDF5 or .npz file, with {step}, {axis} for x, y, z, and {source}
        pub positions: Option<String> => value("PATTERN"),
        /// The order of an array's axes: p for particle, t for time, c for column; such as ptc
        pub axes: Option<String> => value("ORDER"),
        /// The positions' columns or datasets, by name or by index from 0, or one vector column
        pub columns: Vec<String> => value("X,Y,Z").commas(),
        /// The column or dataset of times or steps, or `none`
        pub time_column: Option<String> => value("NAME"),
        /// The column, or dataset beside the positions, of particle ids; or `row`, or `none`
        pub id_column: Option<String> => value("NAME"),
        /// The column, or dataset beside the positions, of each particle's source; or `none`
        pub source_column: Option<String> => value("NAME"),
        /// The column, or dataset beside the positions, of weights to add up in place of counts; or `none`
        #[serde(skip_serializing_if = "Option::is_none")]
        pub weight_column: Option<String> => value("NAME"),
        /// How the files are named, with {step}, {rank} and {source}; such as 'p-{step}.{rank}.txt'
        #[serde(skip_serializing_if = "Option::is_none")]
        pub file_names: Option<String> => value("PATTERN"),
        /// What the files are to each other, if not later steps of one run
        pub files_are: Option<FileRole> => value("ROLE"),
    }
}

choices! {
    pub enum FileRole {
        /// Each file is a source
        Sources = "sources",
        /// The files of each folder are a source
        SourceFolders = "source-folders",
        /// The files hold different particles of the same steps, as MPI ranks write them
        Pieces = "pieces",
        /// The files follow each other in natural order, however their steps are numbered
        Consecutive = "consecutive",
    }
}

impl DumpLayout {
    /// Whether a column is chosen by this index.
    pub(super) fn has_index(&self, index: usize) -> bool {
        let labels = [&self.time_column, &self.id_column, &self.source_column, &self.weight_column];
        labels.into_iter().flatten().chain(&self.columns).any(|name| name.parse() == Ok(index))
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure_usage!(
            self.columns.len() <= 3,
            "{COLUMNS} takes x,y,z, or x,y, or one vector column"
        );
        if let Some(names) = &self.file_names {
            let rest =
                names.replace(pattern::STEP, "").replace(pattern::SOURCE, "").replace(RANK, "");
            ensure_usage!(
                !rest.contains(['{', '}']) && names.matches('{').count() <= 4,
                "{FILE_NAMES} takes up to four placeholders, of {{step}}, {RANK} and {{source}}"
            );
        }
        self.positions.as_deref().map_or(Ok(()), pattern::validate)
    }
}
