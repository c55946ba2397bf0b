//! How a space of one to three axes goes on a flat page.

mod episode;
mod field;
mod film;
mod paths;
mod scene;

pub(super) use episode::Episode;
pub(super) use field::{Field, Plane, planes};
pub(super) use film::Film;
pub(super) use scene::Scene;
