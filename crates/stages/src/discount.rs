//! The setting `discount` of a solver.

use std::str::FromStr;

use plumetrace_base::parsed_flag_value;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "expected a number or \"auto\"")]
pub enum Discount {
    /// The one that suits the model's arrival time.
    Auto,
    #[serde(untagged)]
    Given(f64),
}

impl Discount {
    pub fn given(self) -> Option<f64> {
        if let Self::Given(discount) = self { Some(discount) } else { None }
    }
}

impl FromStr for Discount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            number => number.parse().map(Self::Given).map_err(|_| "expected a number or auto"),
        }
    }
}

parsed_flag_value!(Discount);
