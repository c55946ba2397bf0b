//! The commit that `build.rs` found.

use plumetrace_io::store::COMMIT;

/// Each front calls this before any work, so that the files that it writes name the commit.
pub(crate) fn announce() {
    if let Some(commit) = option_env!("PLUMETRACE_COMMIT") {
        COMMIT.get_or_init(|| commit);
    }
}
