//! Molecular diffusion, as a random walk of the tracers.

use std::{fmt, str::FromStr, sync::LazyLock};

use plumetrace_base::{parsed_flag_value, quantiles::normal_quantile, random::Stream};
use rand::RngExt;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// The viscosity over the diffusivity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schmidt(pub f64);

parsed_flag_value!(Schmidt);

impl Schmidt {
    /// Of odours in air.
    pub const USUAL: Self = Self(1.0);
    pub const NO_DIFFUSION: Self = Self(f64::INFINITY);

    /// The standard deviation along each axis of a walk of this duration. The viscosity is 1.
    pub(super) fn spread(self, time: f64) -> f32 {
        (2.0 * time.max(0.0) / self.0).sqrt() as f32
    }
}

impl FromStr for Schmidt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self).map_err(|_| "expected a number, or inf")
    }
}

impl fmt::Display for Schmidt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// JSON has no infinity, so that is text.
impl Serialize for Schmidt {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() { to.serialize_f64(self.0) } else { to.collect_str(self) }
    }
}

impl<'de> Deserialize<'de> for Schmidt {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a number, or inf")]
        enum Written {
            Number(f64),
            Text(String),
        }
        match Written::deserialize(from)? {
            Written::Number(number) => Ok(Self(number)),
            Written::Text(text) => text.parse().map_err(Error::custom),
        }
    }
}

const BITS: usize = 10;

/// Equally likely values of a normal variable, with a variance of exactly 1. One random word picks
/// all three parts of a step from these, which keeps a step's cost far below an interpolation's.
pub(super) struct Normals([f32; 1 << BITS]);

pub(super) static NORMALS: LazyLock<Normals> = LazyLock::new(|| {
    let count = f64::from(1 << BITS);
    let values: [f64; 1 << BITS] =
        std::array::from_fn(|n| normal_quantile((n as f64 + 0.5) / count));
    let deviation = (values.iter().map(|value| value * value).sum::<f64>() / count).sqrt();
    Normals(values.map(|value| (value / deviation) as f32))
});

impl Normals {
    #[inline(always)]
    pub fn displace(&self, position: &mut [f32; 3], spread: f32, random: &mut Stream) {
        let word = random.random::<u64>();
        for (axis, position) in position.iter_mut().enumerate() {
            *position += spread * self.0[(word >> (20 * axis)) as usize % (1 << BITS)];
        }
    }
}
