//! Which axis of a stored array is which.

use anyhow::{Result, bail, ensure};
use plumetrace_base::{ensure_usage, settings::names::AXES};

#[derive(Clone, Debug)]
pub struct Axes {
    pub source: Option<usize>,
    pub channel: Option<usize>,
    pub time: usize,
    /// The axes of space, in the array's order.
    pub space: Vec<usize>,
    /// The place in `space` of x, and of y and z if there are such.
    pub named: Vec<usize>,
}

impl Axes {
    /// Reads an order such as `tyx`, which counts from the last axis of `shape` if `reversed`.
    ///
    /// An axis named `z` is left out if its length is 1.
    pub fn parse(order: Option<&str>, shape: &[usize], reversed: bool) -> Result<Self> {
        let mut shown = shape.to_vec();
        if reversed {
            shown.reverse();
        }
        let example = match shape.len() {
            0 | 1 => {
                bail!("a movie has the axes t and x at least, but this has the shape {shown:?}")
            }
            2 => "tx",
            3 => "txy, tyx or xyt",
            4 => "stxy, txyz or tyxc",
            _ => "stxyz",
        };
        let Some(order) = order else {
            bail!(
                "it does not say which axis of {shown:?} is which: give {AXES}, such as {example}, where x is downwind"
            );
        };
        let mut letters = letters(order);
        let count = |letter| letters.iter().filter(|&&other| other == letter).count();
        ensure_usage!(
            letters.iter().all(|&letter| "stxyzc".contains(letter) && count(letter) == 1)
                && count('t') + count('x') == 2
                && count('z') <= count('y'),
            "{AXES} {order} must name t and x once each, and may name s, c, y, or y and z; for example {example}"
        );
        ensure!(letters.len() == shape.len(), "{AXES} {order} does not fit the shape {shown:?}");
        if reversed {
            letters.reverse();
        }
        let place = |letter| letters.iter().position(|&other| other == letter);
        let z = place('z').filter(|&z| shape[z] > 1);
        let named: Vec<usize> = [place('x'), place('y'), z].into_iter().flatten().collect();
        let mut space = named.clone();
        space.sort_unstable();
        let named = named.iter().map(|axis| space.partition_point(|other| other < axis)).collect();
        let time = place('t').expect("t is named");
        Ok(Self { source: place('s'), channel: place('c'), time, space, named })
    }

    /// The order for an array whose first axis is time, from one that may leave `t` out.
    pub fn with_time_first(order: &str) -> String {
        ['t'].into_iter().chain(letters(order).into_iter().filter(|&c| c != 't')).collect()
    }
}

fn letters(order: &str) -> Vec<char> {
    order.to_lowercase().chars().filter(|&c| c != ',').collect()
}
