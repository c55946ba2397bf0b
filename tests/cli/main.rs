//! End-to-end tests through the binary. They share one executable, because each takes long to link.

mod defaults;
mod experiments;
mod explore;
mod fingerprint;
mod formats;
mod grid;
mod help;
mod learn;
mod likelihood;
mod report;
mod revisions;
mod sandbox;
mod search;
mod simulate;
mod solve;
mod study;
mod study_experiments;
mod sweeps;
