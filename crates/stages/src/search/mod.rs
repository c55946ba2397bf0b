//! The search stage.

mod agents;
mod held_out;
mod illustration;
mod in_movie;
mod inputs;
mod policy_name;
mod preparation;
mod resamples;
mod run;
mod scene;
mod selection;
mod settings;

pub use illustration::{illustrate, replay};
pub use inputs::{HeldPolicy, Inputs};
pub use policy_name::{PolicyName, PolicySource};
pub use run::{Searched, ensure_outputs, run, search};
pub use scene::stepper;
pub use selection::Selection;
pub use settings::SearchSettings;
