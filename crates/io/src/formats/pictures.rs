//! The kinds of picture that are written on their own, outside a report.

use crate::store::KindBySignature;

/// Stands in a comment of each PNG, PDF and GIF, whose bytes would not tell who drew them.
pub const STAMP: &str = "Drawn by plumetrace";

/// The end of a figure's first tag, and the arrowhead of a learned graph.
pub const SVG: KindBySignature = KindBySignature::new(
    "a figure",
    b"<svg",
    &[
        r##"fill="#1a1a1a" stroke-linejoin="round" stroke-linecap="round">"##,
        r#"id="learned-arrow""#,
    ],
);
pub const PNG: KindBySignature = KindBySignature::new("a figure", b"\x89PNG", &[STAMP]);
pub const PDF: KindBySignature = KindBySignature::new("a figure", b"%PDF", &[STAMP]);
pub const GIF: KindBySignature = KindBySignature::new("an animation", b"GIF", &[STAMP]);
pub const DOT: KindBySignature =
    KindBySignature::new("a graph", b"digraph learned {", &["0 [label="]);
