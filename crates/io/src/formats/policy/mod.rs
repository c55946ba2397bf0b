//! A solved policy as stored: HDF5, or APPL's XML when the name ends in `.policy`.

mod appl;
mod h5;
mod likelihood;
mod network;
mod opening;
mod rounded;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use plumetrace_base::settings::names::MEMORY;

use crate::FileType;
pub use h5::{history_kind, history_table, read_history};

use plumetrace_pomdp::{MEGABYTE, Policy};

use crate::store::{Kind, Provenance, open_hdf5};

pub fn is_appl(path: &Path) -> bool {
    FileType::by_name(path) == FileType::ApplPolicy
}

/// The kind of file that this name asks for.
pub fn kind(path: &Path) -> &'static dyn Kind {
    if is_appl(path) { &appl::KIND } else { &h5::FORMAT }
}

pub fn is_policy(path: &Path) -> Result<bool> {
    open_hdf5(path).map_or(Ok(is_appl(path)), |file| h5::FORMAT.describes(&file, path))
}

pub fn load(path: &Path) -> Result<Policy> {
    load_within(path, usize::MAX)
}

/// Gives up before the vectors take over `megabytes`.
pub fn load_within(path: &Path, megabytes: usize) -> Result<Policy> {
    let check_size = |values: usize| {
        let fits = values / (MEGABYTE / size_of::<f32>()) < megabytes;
        ensure!(fits, "its vectors take over {megabytes} MB, so raise {MEMORY}");
        Ok(())
    };
    let policy = if is_appl(path) {
        let vectors = appl::read(path, &check_size)?;
        Policy { vectors, ..Policy::default() }
    } else {
        let file = h5::FORMAT.open(path)?;
        let values = file.dataset("vectors").map_or(0, |vectors| vectors.size());
        check_size(values + rounded::size(&file)).with_context(|| path.display().to_string())?;
        h5::read(&file).with_context(|| format!("{} is damaged", path.display()))?
    };
    ensure!(
        !policy.vectors.is_empty() || policy.network.is_some() || policy.heuristic.is_some(),
        "{} holds no alpha vectors",
        path.display()
    );
    Ok(policy)
}

pub fn save(policy: &Policy, path: &Path, provenance: &Provenance) -> Result<()> {
    if is_appl(path) { save_appl(policy, path) } else { h5::write(policy, path, provenance) }
}

/// Refuses a name whose format cannot hold vectors of that many states, in all their contexts.
pub fn ensure_holds(path: &Path, states: usize) -> Result<()> {
    ensure!(
        !is_appl(path) || states <= appl::MAX_VECTOR_LENGTH,
        "{}: a .policy file has at most {} states, and this problem has {states}; write .h5",
        path.display(),
        appl::MAX_VECTOR_LENGTH
    );
    Ok(())
}

pub fn save_appl(policy: &Policy, path: &Path) -> Result<()> {
    ensure!(policy.network.is_none(), "{}: a .policy file cannot hold a network", path.display());
    ensure!(
        policy.len() > 0,
        "{}: a .policy file holds only vectors, and this policy has none, since {MEMORY} had no room for them",
        path.display()
    );
    let (exact, count) = (policy.vectors.iter().cloned(), policy.len());
    let Some(frame) = policy.frame else {
        return appl::write(path, [count, policy.states()], exact);
    };
    ensure_holds(path, frame.states())?;
    let shape = [count * frame.symmetries, frame.states()];
    match &policy.rounded {
        // An exact vector among them would win where it should not.
        Some(rounded) => appl::write(path, shape, frame.flatten(rounded.lower_bounds())),
        None => appl::write(path, shape, frame.flatten(exact)),
    }
}
