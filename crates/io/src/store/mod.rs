//! What every stored file shares: whole-or-nothing writes that spare other files, provenance and
//! format versions.

mod atomic;
mod dimensions;
mod h5;
mod leftovers;
mod links;
mod lock;
mod paths;
mod provenance;
mod replace;
mod signature;
pub mod table;
mod text;

pub use atomic::{ensure_writable, write_atomically, write_bytes, write_json};
pub(crate) use dimensions::{Dimensions, is_simulated};
pub use h5::{Format, create_hdf5, open_hdf5, read_provenance, read_text_attribute};
pub(crate) use h5::{write_attribute, write_text_attribute};
pub use hdf5::File as Hdf5File;
pub use leftovers::is_partial;
pub use links::linked_files;
pub use lock::Lock;
pub use paths::extension;
pub use provenance::{COMMIT, Identity, Provenance};
pub use replace::{Kind, KindByHash, content_hash, ensure_replaceable, set_aside};
pub use signature::KindBySignature;
pub use text::read_text;
pub(crate) use text::{open_text, read_text_start};
