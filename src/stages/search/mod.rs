//! The search stage.

mod agents;
mod inputs;
mod policy_name;
mod preparation;
mod run;
mod scene;
mod selection;
mod settings;

pub(crate) use inputs::{HeldPolicy, Inputs};
pub(crate) use policy_name::{OPENING_PREFIX, PolicyName, PolicySource};
pub(crate) use run::{Searched, TraceRequest, ensure_outputs, run, search, trace, traces_beside};
pub(crate) use scene::stepper;
pub(crate) use settings::SearchSettings;
