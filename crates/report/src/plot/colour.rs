//! Colours that readers with any common colour blindness can tell apart.

use plotters::style::RGBColor;

use super::axis::Axis;

pub type Colour = RGBColor;

pub(crate) const INK: Colour = hex(0x1a1a1a);
pub(crate) const GREY: Colour = hex(0x808080);
pub(crate) const WHITE: Colour = hex(0xffffff);
pub(super) const GRID: Colour = hex(0xe8e8e8);
pub(crate) const NO_DATA: Colour = hex(0xbdbdbd);

/// Six of Okabe and Ito's colours, then six of Paul Tol's.
pub(crate) const PALETTE: [Colour; 12] = [
    hex(0xd55e00),
    hex(0x0072b2),
    hex(0x009e73),
    hex(0xcc79a7),
    hex(0xe69f00),
    hex(0x56b4e9),
    hex(0x332288),
    hex(0x999933),
    hex(0x882255),
    hex(0x117733),
    hex(0xaa4499),
    hex(0x661100),
];

const fn hex(code: u32) -> Colour {
    let [_, red, green, blue] = code.to_be_bytes();
    RGBColor(red, green, blue)
}

/// `colour`, `share` of the way to `other`.
pub(crate) fn mixed(colour: Colour, other: Colour, share: f64) -> Colour {
    let mix = |a: u8, b: u8| (f64::from(a) + share * (f64::from(b) - f64::from(a))).round() as u8;
    RGBColor(mix(colour.0, other.0), mix(colour.1, other.1), mix(colour.2, other.2))
}

pub(crate) fn css(RGBColor(red, green, blue): Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The sequential ramps darken with the value, so white can stand for zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    Warm,
    Cool,
    /// Light enough to draw paths over.
    Faint,
    /// Dark enough throughout for a thin line on white.
    Course,
    /// Red below the middle of the range and blue above it.
    Diverging,
    /// The same, with red for the higher values.
    Loss,
}

impl Ramp {
    /// The colour at `fraction` of the way along.
    pub fn at(self, fraction: f64) -> Colour {
        let stops: &[u32] = match self {
            Self::Warm => &[0xfcebb6, 0xfebb81, 0xf8765c, 0xd3436e, 0x982d80, 0x5f187f, 0x221150],
            Self::Cool => {
                &[0xf7fcc9, 0xc7e9b4, 0x7fcdbb, 0x41b6c4, 0x1d91c0, 0x225ea8, 0x253494, 0x081d58]
            }
            Self::Course => &[0x0d0887, 0x6a00a8, 0xb12a90, 0xe16462, 0xfca636],
            Self::Faint => &[0xf8f7f2, 0xe3e0d3, 0xc4c0ae, 0x96927f],
            Self::Loss => return Self::Diverging.at(1.0 - fraction),
            Self::Diverging => &[
                0xa11228, 0xd6604d, 0xf4a582, 0xfddbc7, 0xf7f7f7, 0xd1e5f0, 0x92c5de, 0x4393c3,
                0x1b5a9c,
            ],
        };
        let place = fraction.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
        let [from, to] = [place.floor(), place.ceil()].map(|index| hex(stops[index as usize]));
        mixed(from, to, place.fract())
    }
}

/// The scale that all of a figure's heat maps share.
#[derive(Clone, Debug)]
pub struct ColourBar {
    pub axis: Axis,
    pub ramp: Ramp,
}
