//! One of several equal parts of a job, for spreading it over machines.

use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Serialize};

/// Part `index` of `count`, written `2/8` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// This shard's share of `total` frames, episodes or runs.
    pub fn range(self, total: usize) -> Range<usize> {
        let edge = |index: usize| (total as u128 * index as u128 / self.count as u128) as usize;
        edge(self.index - 1)..edge(self.index)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)))
            .filter(|&(index, count)| (1..=count).contains(&index))
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| format!("`{text}` is no shard: write K/N, with K from 1 to N"))
    }
}

crate::parsed_flag_value!(Shard);

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_hold_every_item_once_and_in_order() {
        for (total, count) in [(0, 3), (2, 5), (10, 3), (100, 7)] {
            let items = (1..=count).flat_map(|index| Shard { index, count }.range(total));
            assert!(items.eq(0..total));
        }
    }
}
