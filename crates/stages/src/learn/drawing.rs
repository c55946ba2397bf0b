//! A learned graph as a picture, and as Graphviz's description of one.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
};

use anyhow::Result;
use plumetrace_explore::layout;
use quick_xml::escape::escape;

use super::learned::Learned;

/// In pixels.
const EDGE_LENGTH: f64 = 80.0;
const RADIUS: f64 = 19.0;
const MARGIN: f64 = 50.0;
/// An edge that its action takes less often than this, as a slip, is faint and moves no node.
const RARE: f64 = 0.1;
/// In a graph with more states, only an edge's tooltip names its actions.
const MAX_LABELLED: usize = 150;
/// Hues this far apart never repeat, and neighbours in number differ most.
const GOLDEN_ANGLE: f64 = 137.508;

pub fn dot(learned: &Learned) -> Result<String> {
    let escaped =
        |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut dot = String::from("digraph learned {\n");
    for (state, name) in learned.state_names.iter().enumerate() {
        writeln!(dot, "  {state} [label=\"{}\"];", escaped(name))?;
    }
    for (from, edge) in learned.graph.edges() {
        let mut label = escaped(&learned.names.actions[edge.action.index()]);
        let share = learned.graph.nodes[from].share(edge);
        if share < 1.0 {
            write!(label, " ({share:.3})")?;
        }
        writeln!(dot, "  {from} -> {} [label=\"{label}\", count={}];", edge.to, edge.count)?;
    }
    Ok(dot + "}\n")
}

/// States of one observation share a colour. An arrow stands for all the actions between two
/// states, and an action that stays is named only in its state's tooltip.
pub fn svg(learned: &Learned) -> Result<String> {
    let mut arrows: BTreeMap<[usize; 2], Vec<(&str, f64)>> = BTreeMap::new();
    for (from, edge) in learned.graph.edges() {
        let action = &learned.names.actions[edge.action.index()];
        arrows
            .entry([from, edge.to])
            .or_default()
            .push((action, learned.graph.nodes[from].share(edge)));
    }
    let is_usual = |actions: &[(&str, f64)]| actions.iter().any(|&(_, share)| share >= RARE);
    let usual: BTreeSet<_> =
        arrows.iter().filter(|(_, actions)| is_usual(actions)).map(|(&ends, _)| ends).collect();
    let (places, [width, height]) = on_page(layout(learned.state_names.len(), &usual));
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" font-family=\"DejaVu Sans, sans-serif\" \
         text-anchor=\"middle\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <marker id=\"learned-arrow\" viewBox=\"0 -3 7 6\" refX=\"7\" markerWidth=\"7\" \
         markerHeight=\"6\" orient=\"auto\"><path d=\"M0 -3L7 0L0 3z\" fill=\"#555\"/></marker>\n"
    );
    let listed = |actions: &[(&str, f64)]| {
        let named = actions.iter().map(|(action, share)| format!("{action} ({share:.2})"));
        named.collect::<Vec<_>>().join(", ")
    };
    for (&[from, to], actions) in arrows.iter().filter(|([from, to], _)| from != to) {
        let ([x, y], [to_x, to_y]) = (places[from], places[to]);
        let length = (to_x - x).hypot(to_y - y).max(1e-9);
        let (dx, dy) = ((to_x - x) / length, (to_y - y) / length);
        // Each arrow keeps to its right, so that the way back has room.
        let at =
            |along: f64, aside: f64| (x + along * dx - aside * dy, y + along * dy + aside * dx);
        let (start, end, label) =
            (at(RADIUS, 3.0), at(length - RADIUS, 3.0), at(length / 2.0, 12.0));
        let opacity = if is_usual(actions) { 1.0 } else { 0.15 };
        writeln!(
            svg,
            "<path d=\"M{:.1} {:.1}L{:.1} {:.1}\" stroke=\"#555\" opacity=\"{opacity}\" \
             marker-end=\"url(#learned-arrow)\"><title>{}</title></path>",
            start.0,
            start.1,
            end.0,
            end.1,
            as_text(&listed(actions))
        )?;
        if is_usual(actions) && places.len() <= MAX_LABELLED {
            let names: Vec<&str> =
                actions.iter().filter(|named| named.1 >= RARE).map(|named| named.0).collect();
            write_text(&mut svg, label, 9.0, &names.join(","))?;
        }
    }
    for (state, (&[x, y], name)) in places.iter().zip(&learned.state_names).enumerate() {
        let hue = (learned.symbol(state) as f64 * GOLDEN_ANGLE) % 360.0;
        let stays =
            arrows.get(&[state; 2]).map(|actions| format!("; stays on {}", listed(actions)));
        writeln!(
            svg,
            "<g><title>{}</title><circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{RADIUS}\" \
             fill=\"hsl({hue:.0}, 65%, 80%)\" stroke=\"#555\"/>",
            as_text(&(name.clone() + &stays.unwrap_or_default()))
        )?;
        let size = (3.0 * RADIUS / name.chars().count() as f64).clamp(7.0, 11.0);
        write_text(&mut svg, (x, y), size, name)?;
        svg += "</g>\n";
    }
    Ok(svg + "</svg>\n")
}

/// The places in pixels, and the size of the page.
fn on_page(mut places: Vec<[f64; 2]>) -> (Vec<[f64; 2]>, [f64; 2]) {
    let size = [0, 1].map(|axis| {
        let least = places.iter().map(|place| place[axis]).fold(f64::INFINITY, f64::min);
        places
            .iter_mut()
            .for_each(|place| place[axis] = MARGIN + EDGE_LENGTH * (place[axis] - least));
        places.iter().map(|place| place[axis]).fold(0.0, f64::max) + MARGIN
    });
    (places, size)
}

fn write_text(svg: &mut String, (x, y): (f64, f64), size: f64, text: &str) -> std::fmt::Result {
    let baseline = y + 0.35 * size;
    writeln!(
        svg,
        "<text x=\"{x:.1}\" y=\"{baseline:.1}\" font-size=\"{size:.1}\">{}</text>",
        as_text(text)
    )
}

/// XML has no way to write most control characters.
fn as_text(text: &str) -> String {
    escape(text.replace(char::is_control, " ")).into_owned()
}
