//! The kinds of picture that are written on their own, outside a report.

use crate::store::Marked;

/// Stands in a comment of each PNG, PDF and GIF, whose bytes would not tell who drew them.
pub(crate) const STAMP: &str = "Drawn by plumetrace";

/// The end of a figure's first tag, and the arrowhead of a learned graph.
pub(crate) const SVG: Marked = Marked::new(
    "a figure",
    b"<svg",
    &[
        r##"fill="#1a1a1a" stroke-linejoin="round" stroke-linecap="round">"##,
        r#"id="learned-arrow""#,
    ],
);
pub(crate) const PNG: Marked = Marked::new("a figure", b"\x89PNG", &[STAMP]);
pub(crate) const PDF: Marked = Marked::new("a figure", b"%PDF", &[STAMP]);
pub(crate) const GIF: Marked = Marked::new("an animation", b"GIF", &[STAMP]);
pub(crate) const DOT: Marked = Marked::new("a graph", b"digraph learned {", &["0 [label="]);
