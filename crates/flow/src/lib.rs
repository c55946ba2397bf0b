//! Direct numerical simulation of stationary turbulence, with plumes of tracers from point sources.

mod cost;
mod diagnostics;
mod field;
mod forcing;
mod grid;
mod heading;
mod history;
mod lanes;
mod plume;
mod probes;
mod settings;
mod simulation;
mod spectral;
#[cfg(test)]
mod tests;
mod tracers;

pub use self::{
    diagnostics::{Diagnostics, Summary},
    plume::Plume,
    settings::SimulateSettings,
    simulation::Simulation,
    spectral::Amplitude,
    tracers::Tracer,
};
