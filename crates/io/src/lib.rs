//! Files: what each one is, other people's dumps and arrays, and our own formats.

pub mod arrays;
mod cf;
pub mod dumps;
mod file_type;
mod foreign;
pub mod formats;
mod numbering;
pub mod store;

pub use file_type::FileType;
pub use foreign::Wanted;
