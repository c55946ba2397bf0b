//! Direct numerical simulation of stationary turbulence, with plumes of tracers.

mod cost;
mod diagnostics;
mod diffusion;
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
mod taylor_green;
#[cfg(test)]
mod tests;
mod tracers;

pub use self::{
    diagnostics::{Diagnostics, Summary},
    diffusion::Schmidt,
    plume::Plume,
    settings::SimulateSettings,
    simulation::Simulation,
    spectral::Amplitude,
    taylor_green::{TaylorGreen, TaylorGreenSettings},
    tracers::Tracer,
};
