//! Figures, tables and an HTML index, made from results alone.

mod entry;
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
mod named_searches;
mod number;
mod page;
mod plot;
mod plume;
mod replay;
mod results;
mod search;
mod section;
mod single_pictures;
mod space;
mod style;
mod table;
mod theme;

pub use entry::{SearchEntry, SettingValues, mark_differences};
pub use folder::{ensure_publishable, publish, render};
pub use image::MeanImage;
pub use manifest::{Manifest, Problem, StoredMovie};
pub use named_searches::{NamedSearch, arrival_times_html, arrival_times_svg, compare};
pub use plume::{describe_plume, moments_svg};
pub use replay::{AnimationSettings, animation};
pub use results::Regrid;
pub use results::{episode_to_trace, levels_in_words, read_traces};
pub use single_pictures::{belief_pixels, likelihood_svg, trace_svg};
pub use style::Style;
