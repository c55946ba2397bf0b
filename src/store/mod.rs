//! What every stored file shares: whole-or-nothing writes that spare other files, provenance and
//! format versions.

mod atomic;
mod h5;
mod leftovers;
mod links;
mod lock;
mod marked;
mod paths;
mod provenance;
mod replace;
pub(crate) mod table;
mod text;

pub(crate) use atomic::{ensure_writable, write_atomically, write_bytes, write_json};
pub(crate) use h5::{
    Format, create_hdf5, open_hdf5, read_provenance, read_text_attribute, write_attribute,
    write_text_attribute,
};
pub(crate) use leftovers::is_partial;
pub(crate) use links::linked_files;
pub(crate) use lock::Lock;
pub(crate) use marked::Marked;
pub(crate) use paths::extension;
pub(crate) use provenance::{COMMIT, Identity, Provenance};
pub(crate) use replace::{Exactly, Kind, content_hash, ensure_replaceable, set_aside};
pub(crate) use text::{open_text, read_text, read_text_start};
