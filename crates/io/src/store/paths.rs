//! Checks on the names of files.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::ensure_usage;

/// The extension of `path` in lower case, or the empty string.
pub fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Fails if writing `output` would replace one of `inputs`.
pub(super) fn ensure_not_an_input<P: AsRef<Path>>(
    output: &Path,
    inputs: impl IntoIterator<Item = P>,
) -> Result<()> {
    let Ok(existing) = output.canonicalize() else {
        return Ok(());
    };
    let mut inputs = inputs.into_iter().flat_map(std::fs::canonicalize);
    ensure_usage!(
        !inputs.any(|input| input == existing),
        "{} is an input, so it cannot be the output too",
        output.display()
    );
    Ok(())
}
