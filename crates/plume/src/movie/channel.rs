//! Choosing the one channel that shows the plume.

use std::fmt;

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::CHANNEL;

/// The error for a movie with several channels, of which none is chosen.
#[derive(Debug)]
pub struct WhichChannel {
    /// What shows that there are several, such as "it is in colour".
    pub sign: String,
    pub channels: Vec<usize>,
}

impl fmt::Display for WhichChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. Which channel shows the plume? Give {}", self.sign, choices(&self.channels))
    }
}

impl std::error::Error for WhichChannel {}

/// The wanted one of `channels`, or the only one.
pub fn choose_channel(channels: &[usize], wanted: Option<usize>) -> Result<usize> {
    let sign = || format!("it has {} channels", channels.len());
    ensure!(
        wanted.is_some() || channels.len() == 1,
        WhichChannel { sign: sign(), channels: channels.to_vec() }
    );
    let chosen = wanted.unwrap_or(channels[0]);
    ensure!(channels.contains(&chosen), "it has no channel {chosen}: give {}", choices(channels));
    Ok(chosen)
}

fn choices(channels: &[usize]) -> String {
    match channels {
        [first, _, _, _, .., last] => format!("one from {CHANNEL} {first} to {CHANNEL} {last}"),
        _ => Vec::from_iter(channels.iter().map(|one| format!("{CHANNEL} {one}"))).join(" or "),
    }
}
