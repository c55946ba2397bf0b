//! The search stage.

mod agents;
mod held_out;
mod inputs;
mod policy_name;
mod preparation;
mod resamples;
mod run;
mod scene;
mod selection;
mod settings;

pub use inputs::{HeldPolicy, Inputs};
pub use policy_name::{PolicyName, PolicySource};
pub use run::{Searched, TraceRequest, ensure_outputs, run, search, trace, traces_beside};
pub use scene::stepper;
pub use settings::SearchSettings;
