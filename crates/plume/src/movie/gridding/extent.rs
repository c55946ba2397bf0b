//! Where the particles are, to help a user place the window.

use std::{fmt, sync::Mutex};

use anyhow::Result;
use plumetrace_base::geometry::AXIS_NAMES;

use super::particles::{ParticleHandler, ParticleSink, ParticleStream};

#[derive(Clone, Copy)]
pub struct Extent {
    pub particles: usize,
    /// The least and greatest finite value of each coordinate.
    pub spans: [[f64; 2]; 3],
}

impl Extent {
    /// Of the stream's next frame.
    pub fn of(stream: &mut dyn ParticleStream) -> Result<Self> {
        let extent =
            Mutex::new(Self { particles: 0, spans: [[f64::INFINITY, f64::NEG_INFINITY]; 3] });
        stream.advance(1, &extent)?;
        Ok(extent.into_inner().expect("no holder panics"))
    }
}

impl ParticleSink for Mutex<Extent> {
    fn handler(&self) -> ParticleHandler<'_> {
        Box::new(|particles| {
            let extent = &mut *self.lock().expect("no holder panics");
            extent.particles += particles.position[0].len();
            for ([low, high], values) in extent.spans.iter_mut().zip(particles.position) {
                for &value in values.iter().filter(|value| value.is_finite()) {
                    (*low, *high) = (low.min(value), high.max(value));
                }
            }
        })
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} particles", self.particles)?;
        for (axis, [low, high]) in AXIS_NAMES.iter().zip(self.spans) {
            if low <= high {
                write!(f, ", {axis} from {:?} to {:?}", low as f32, high as f32)?;
            }
        }
        Ok(())
    }
}
