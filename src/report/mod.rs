//! Figures, tables and an HTML index, made from results alone.

mod alone;
mod entrants;
mod exploration;
mod files;
mod flow;
mod folder;
mod html;
mod image;
mod latex;
mod listing;
mod manifest;
mod markup;
mod number;
mod page;
mod plot;
mod replay;
mod results;
mod search;
mod section;
mod space;
mod style;
mod table;
mod theme;

pub(crate) use alone::{belief_pixels, likelihood_svg, trace_svg};
pub(crate) use entrants::{Entrant, arrival_times_html, arrival_times_svg, compare};
pub(crate) use folder::{ensure_publishable, publish, render};
pub(crate) use image::MeanImage;
pub(crate) use manifest::{Manifest, Problem, Protocol, Search, StoredMovie};
pub(crate) use replay::{AnimationSettings, animation};
pub(crate) use results::{episode_to_trace, levels_in_words, read_traces};
pub(crate) use style::Style;
