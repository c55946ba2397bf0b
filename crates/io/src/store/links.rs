//! The other files that hold an HDF5 file's data: the targets of its external links, the sources
//! of its virtual datasets, and its external storage.

use std::{
    collections::BTreeSet,
    env,
    ffi::{CStr, CString},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use hdf5::{
    File, Group, IndexType, IterationOrder, LinkType, dataset::Layout, h5check, sync::sync,
};
use hdf5_sys::{
    h5i::hid_t,
    h5l::H5Lget_val,
    h5p::{H5P_DEFAULT, H5Pget_virtual_count, H5Pget_virtual_filename},
};

use super::h5::open_hdf5;

const PREFIX_VARIABLES: [&str; 3] = ["HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXTFILE_PREFIX"];
/// Stands for 0, 1, 2, … in the name of a virtual dataset's sources.
const BLOCK_NUMBER: &str = "%b";
const NAME_BYTES: usize = 1 << 16;

/// Every file behind `path`, at any depth, including those that are absent. Other formats have none.
pub fn linked_files(path: &Path) -> Result<BTreeSet<PathBuf>> {
    let (mut linked, mut pending) = (BTreeSet::new(), vec![path.to_owned()]);
    let mut visited = BTreeSet::new();
    while let Some(next) = pending.pop() {
        let new = next.canonicalize().is_ok_and(|file| visited.insert(file));
        let Some(file) = new.then(|| open_hdf5(&next).ok()).flatten() else { continue };
        let names = names_in(&file);
        for name in names.with_context(|| format!("cannot list the links of {}", next.display()))? {
            let places = places_of(&name, &next);
            linked.extend(places.iter().cloned());
            pending.extend(places);
        }
    }
    Ok(linked)
}

/// A numbered series ends with its first absent file, whose coming would lengthen the dataset.
fn places_of(name: &str, parent: &Path) -> Vec<PathBuf> {
    if !name.contains(BLOCK_NUMBER) {
        return candidates(name, parent);
    }
    let mut places = Vec::new();
    for block in 0.. {
        places.extend(candidates(&name.replace(BLOCK_NUMBER, &block.to_string()), parent));
        if !places.last().is_some_and(|place| place.exists()) {
            break;
        }
    }
    places
}

/// The places where libhdf5 looks that have the file, or else the place beside its parent.
fn candidates(name: &str, parent: &Path) -> Vec<PathBuf> {
    let name = Path::new(name);
    let short = if name.is_absolute() { name.file_name().map_or(name, Path::new) } else { name };
    let prefixes = PREFIX_VARIABLES.into_iter().filter_map(env::var_os);
    let prefixes = prefixes.flat_map(|folders| env::split_paths(&folders).collect::<Vec<_>>());
    let mut places: Vec<PathBuf> = prefixes.map(|folder| folder.join(short)).collect();
    let beside = |file: &Path| file.with_file_name("").join(short);
    places.extend([name, short].into_iter().flat_map(std::path::absolute));
    places.extend(parent.canonicalize().map(|real| beside(&real)));
    let here = beside(parent).canonicalize().ok();
    places.retain(|place| place.canonicalize().is_ok_and(|real| Some(real) != here));
    if here.is_some() || places.is_empty() {
        places.push(beside(parent));
    }
    places
}

fn names_in(file: &File) -> Result<BTreeSet<String>> {
    let (mut names, mut buffer) = (BTreeSet::new(), vec![0; NAME_BYTES]);
    let (mut groups, mut shared) = (vec![file.as_group()?], Vec::new());
    while let Some(group) = groups.pop() {
        // Hard links can lead in a circle.
        let info = group.loc_info()?;
        if shared.contains(&info.token) {
            continue;
        }
        shared.extend((info.num_links > 1).then_some(info.token));
        for (name, link) in group.links(IndexType::Name, IterationOrder::Native)? {
            match link.link_type {
                LinkType::External => {
                    _ = names.insert(external_target(&group, &name, &mut buffer)?)
                }
                LinkType::Hard => match group.dataset(&name) {
                    Ok(dataset) => {
                        let storage = dataset.dcpl()?;
                        names.extend(storage.external().into_iter().map(|part| part.name));
                        if storage.layout() == Layout::Virtual {
                            names.extend(virtual_sources(storage.id(), &mut buffer)?);
                        }
                    }
                    Err(_) => groups.extend(group.group(&name)),
                },
                _ => {}
            }
        }
    }
    names.remove(".");
    Ok(names)
}

fn external_target(group: &Group, link: &str, buffer: &mut [u8]) -> Result<String> {
    let (link, room, size) = (CString::new(link)?, buffer.as_mut_ptr().cast(), buffer.len() - 1);
    // SAFETY: the lock is held, and the buffer is longer than `size`.
    sync(|| h5check(unsafe { H5Lget_val(group.id(), link.as_ptr(), room, size, H5P_DEFAULT) }))?;
    // A byte of flags comes before the file's name.
    text(&buffer[1..])
}

fn virtual_sources(storage: hid_t, buffer: &mut [u8]) -> Result<Vec<String>> {
    let mut count = 0;
    // SAFETY: the lock is held, and `count` outlives the call.
    sync(|| h5check(unsafe { H5Pget_virtual_count(storage, &mut count) }))?;
    let name = |source| {
        let (room, size) = (buffer.as_mut_ptr().cast(), buffer.len() - 1);
        // SAFETY: the lock is held, and the buffer is longer than `size`.
        sync(|| h5check(unsafe { H5Pget_virtual_filename(storage, source, room, size) }))?;
        text(buffer)
    };
    (0..count).map(name).collect()
}

fn text(bytes: &[u8]) -> Result<String> {
    Ok(CStr::from_bytes_until_nul(bytes)?.to_string_lossy().into_owned())
}
