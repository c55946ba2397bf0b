//! Checking a virtual dataset, for whose absent parts libhdf5 gives the fill value in silence.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hdf5::{Dataset, Dataspace, h5check, plist::DatasetCreate, sync::sync};
use hdf5_sys::{
    h5p::{
        H5Pget_virtual_count, H5Pget_virtual_dsetname, H5Pget_virtual_filename,
        H5Pget_virtual_srcspace, H5Pget_virtual_vspace,
    },
    h5s::{
        self, H5S_sel_type as Selection,
        H5S_seloper_t::{H5S_SELECT_NOTB, H5S_SELECT_SET},
    },
};

use super::{chunks::stored_size, external, region::Region};
use crate::store::open_hdf5;

const DEEPEST: usize = 8;

/// The parts that no source is mapped to. It fails unless every source is there and whole.
/// `depth` counts the virtual datasets that have led to this one.
pub(super) fn holes(dataset: &Dataset, shape: &[usize], depth: usize) -> Result<Vec<Region>> {
    ensure!(depth <= DEEPEST, "its sources lead to each other");
    let creation = dataset.dcpl()?;
    let unmapped = dataset.space()?;
    let (start, sides) =
        (vec![0; shape.len()], Vec::from_iter(shape.iter().map(|&side| side as u64)));
    let (id, mut count, mut is_covered) = (creation.id(), 0, false);
    let (mut last, mut source_shape) = Default::default();
    // SAFETY, here and below: the lock is held, the ids are live, and each buffer has its length.
    sync(|| unsafe {
        // The crate would select "all", from which nothing can be subtracted.
        let (space, none) = (unmapped.id(), std::ptr::null());
        h5check(h5s::H5Sselect_hyperslab(
            space,
            H5S_SELECT_SET,
            start.as_ptr(),
            none,
            sides.as_ptr(),
            none,
        ))?;
        h5check(H5Pget_virtual_count(id, &mut count))
    })?;
    for index in 0..count {
        let source = [H5Pget_virtual_filename, H5Pget_virtual_dsetname].map(|get| {
            let mut bytes = [0_u8; 4096];
            let length = sync(|| unsafe { get(id, index, bytes.as_mut_ptr().cast(), bytes.len()) });
            String::from_utf8_lossy(&bytes[..length.clamp(0, 4095) as usize]).into_owned()
        });
        // With %b in its names, the library ends the dataset at the first absent source.
        if !source.iter().any(|name| name.contains("%b")) {
            let [file, name] = source.each_ref().map(|name| name.replace("%%", "%"));
            let needs = || format!("it is a virtual dataset, which needs {name} of {file}");
            if source != last {
                source_shape = ensure_whole(dataset, &file, &name, depth).with_context(needs)?;
            }
            let shape: &Vec<usize> = &source_shape;
            ensure!(
                fits(&creation, index, shape)?,
                "{}: that has the shape {shape:?}, which is not what is mapped",
                needs()
            );
        }
        last = source;
        sync(|| unsafe {
            let mapped: Dataspace = hdf5::from_id(h5check(H5Pget_virtual_vspace(id, index))?)?;
            // A selection of everything, or one without an end, cannot be subtracted.
            is_covered = is_covered
                || h5s::H5Sget_select_type(mapped.id()) != Selection::H5S_SEL_HYPERSLABS
                || h5s::H5Sget_select_npoints(mapped.id()) < 0;
            if !is_covered {
                h5check(h5s::H5Smodify_select(unmapped.id(), H5S_SELECT_NOTB, mapped.id()))?;
                is_covered = unmapped.selection_size() == 0;
            }
            anyhow::Ok(())
        })?;
    }
    if is_covered || shape.contains(&0) { Ok(Vec::new()) } else { boxes(&unmapped) }
}

/// Whether the mapping of that index asks for nothing beyond a source of this shape.
fn fits(creation: &DatasetCreate, index: usize, shape: &[usize]) -> Result<bool> {
    // SAFETY: the lock is held, the ids are live, and there is room for a corner of any rank.
    sync(|| unsafe {
        let [taken, mapped] = [H5Pget_virtual_srcspace, H5Pget_virtual_vspace]
            .map(|get| hdf5::from_id::<Dataspace>(h5check(get(creation.id(), index))?));
        let (taken, values) = (taken?, h5s::H5Sget_select_npoints(mapped?.id()));
        // A mapping without an end follows its source's length.
        if values <= 0 {
            return Ok(true);
        } else if h5s::H5Sget_select_type(taken.id()) != Selection::H5S_SEL_HYPERSLABS {
            return Ok(values as usize == shape.iter().product::<usize>());
        }
        let [mut first, mut last] = [[0; h5s::H5S_MAX_RANK as usize]; 2];
        h5check(h5s::H5Sget_select_bounds(taken.id(), first.as_mut_ptr(), last.as_mut_ptr()))?;
        Ok(shape.iter().zip(last).all(|(&side, last)| last < side as u64))
    })
}

/// Returns the source's shape.
fn ensure_whole(dataset: &Dataset, file: &str, name: &str, depth: usize) -> Result<Vec<usize>> {
    let source = match file {
        "." => dataset.file()?,
        _ => open_hdf5(
            &locate(Path::new(&dataset.filename()), Path::new(file))
                .context("that file is absent")?,
        )?,
    };
    let source = source.dataset(name).ok().context("that file has no such dataset")?;
    let is_whole = match source.chunk() {
        Some(chunk) => {
            Region::whole(&source.shape()).grid(&chunk).all(|at| stored_size(&source, at).is_some())
        }
        None if source.layout() == hdf5::dataset::Layout::Virtual => {
            holes(&source, &source.shape(), depth + 1)?.is_empty()
        }
        None if !source.dcpl()?.external().is_empty() => {
            external::ensure_whole(&source).map(|()| true)?
        }
        None => source.size() == 0 || source.storage_size() > 0,
    };
    ensure!(is_whole, "some of that was never written");
    Ok(source.shape())
}

/// Looks where libhdf5 does.
fn locate(holder: &Path, source: &Path) -> Option<PathBuf> {
    let folder = holder.parent()?;
    let name = if source.is_absolute() { Path::new(source.file_name()?) } else { source };
    let prefixes = std::env::var("HDF5_VDS_PREFIX").unwrap_or_default();
    let prefixes = prefixes.replace("${ORIGIN}", &folder.to_string_lossy());
    let folders = std::env::split_paths(&prefixes).chain([folder.to_owned(), PathBuf::new()]);
    let absolute = source.is_absolute().then(|| source.to_owned());
    absolute.into_iter().chain(folders.map(|folder| folder.join(name))).find(|path| path.exists())
}

fn boxes(selection: &Dataspace) -> Result<Vec<Region>> {
    let (id, rank) = (selection.id(), selection.ndim());
    // SAFETY: the lock is held, the id is live, and there is room for two corners of each box.
    let corners = sync(|| unsafe {
        let count = h5check(h5s::H5Sget_select_hyper_nblocks(id))? as u64;
        let mut corners = vec![0; count as usize * 2 * rank];
        h5check(h5s::H5Sget_select_hyper_blocklist(id, 0, count, corners.as_mut_ptr()))?;
        anyhow::Ok(corners)
    })?;
    let region = |corners: &[u64]| {
        let range = |axis: usize| corners[axis] as usize..corners[rank + axis] as usize + 1;
        (0..rank).fold(Region::whole(&[]), |region, axis| region.with(axis, range(axis)))
    };
    Ok(corners.chunks(2 * rank).map(region).collect())
}
