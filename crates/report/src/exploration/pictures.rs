//! Rooms and graphs, drawn on their maps.

use std::collections::BTreeSet;

use ndarray::Array2;
use plumetrace_explore::DrawingData;

use crate::plot::{Axis, Colour, GREY, Grid, INK, Layer, PALETTE, Panel, Ramp, Series};

const NODE_RADIUS: f64 = 0.13;
const ARC_POINTS: u32 = 16;
const BARB: f64 = 0.16;

/// Each site in the colour of its symbol. `None` unless the room is flat.
pub(super) fn room(drawing: &DrawingData) -> Option<Panel> {
    let flat = !drawing.sites.is_empty() && drawing.sites.iter().all(|site| site[2] == 0);
    let last = drawing.symbols.iter().copied().max()?.max(1);
    let shade = |symbol| Ramp::Warm.at(f64::from(symbol) / f64::from(last));
    flat.then(|| floor(drawing, shade))
}

pub(super) fn true_and_learned(drawing: &DrawingData) -> [Panel; 2] {
    let mut seen = BTreeSet::new();
    let shared: BTreeSet<u32> =
        drawing.symbols.iter().copied().filter(|&x| !seen.insert(x)).collect();
    let shade = |symbol| match shared.iter().position(|&other| other == symbol) {
        Some(index) => PALETTE[2 + index % 4],
        None => Ramp::Faint.at(0.3),
    };
    let places: Vec<[f64; 2]> = (0..drawing.sites.len()).map(|at| place(drawing, at)).collect();
    // Nodes that stand for one state are set apart along a diagonal.
    let nodes = drawing.node_states.iter().enumerate().map(|(node, &state)| {
        let earlier = drawing.node_states[..node].iter().filter(|&&other| other == state).count();
        places[state].map(|x| x + 1.8 * NODE_RADIUS * earlier as f64)
    });
    let learned = graph(nodes.collect(), &drawing.node_edges);
    let title = |kind, states| format!("{kind}: {states} states");
    [
        floor(drawing, shade)
            .title(title("True", places.len()))
            .with_all(graph(places, &drawing.edges)),
        floor(drawing, shade).title(title("Learned", drawing.node_states.len())).with_all(learned),
    ]
}

/// What is wrong in the learned graph. Empty if it is the true one.
pub(super) fn faults(drawing: &DrawingData) -> Vec<String> {
    let found: BTreeSet<_> = drawing.node_states.iter().collect();
    let between_states = |edge: &[usize; 2]| edge.map(|node| drawing.node_states[node]);
    let edges: BTreeSet<_> = drawing.node_edges.iter().map(between_states).collect();
    let faults = [
        ("states without a node", drawing.symbols.len() - found.len()),
        ("further nodes for a state that has one", drawing.node_states.len() - found.len()),
        ("missing edges", drawing.edges.difference(&edges).count()),
        ("false edges", edges.difference(&drawing.edges).count()),
    ];
    let present = faults.into_iter().filter(|&(_, count)| count > 0);
    present.map(|(fault, count)| format!("{fault} ({count})")).collect()
}

/// A drawn map's first line is at the top.
fn place(drawing: &DrawingData, state: usize) -> [f64; 2] {
    let [x, y, _] = drawing.sites[state];
    [f64::from(x), f64::from(extent(drawing, 1) - y)]
}

fn extent(drawing: &DrawingData, axis: usize) -> i32 {
    drawing.sites.iter().map(|site| site[axis]).max().unwrap_or(0)
}

fn floor(drawing: &DrawingData, shade: impl Fn(u32) -> Colour) -> Panel {
    let [right, top] = [0, 1].map(|axis| extent(drawing, axis) as usize);
    let mut cells = Array2::from_elem((right + 1, top + 1), None);
    for (&[x, y, _], &symbol) in drawing.sites.iter().zip(&drawing.symbols) {
        cells[(x as usize, top - y as usize)] = Some(shade(symbol));
    }
    Panel::map(Axis::hidden(), Axis::hidden()).with(Layer::Cells(Grid::new(cells)))
}

/// An edge that runs both ways is a line, and one that does not is a curved arrow.
fn graph(centres: Vec<[f64; 2]>, edges: &BTreeSet<[usize; 2]>) -> Vec<Layer> {
    let (two_way, one_way): (Vec<_>, Vec<_>) =
        edges.iter().partition(|&&[from, to]| edges.contains(&[to, from]));
    let ends = |edge: [usize; 2]| edge.map(|node| centres[node]);
    let arcs = one_way.into_iter().flat_map(|edge| arrow(ends(edge)));
    vec![
        Layer::Segments { ends: two_way.into_iter().map(ends).collect(), colour: GREY },
        Series::line("one-way edge", PALETTE[0], arcs).into(),
        Layer::Dots { centres, radius: NODE_RADIUS, colour: INK },
    ]
}

/// Lines with gaps between them. The head touches the rim of the node that it reaches.
fn arrow([[x, y], [to_x, to_y]]: [[f64; 2]; 2]) -> impl Iterator<Item = [f64; 2]> {
    const GAP: [f64; 2] = [f64::NAN; 2];
    let (dx, dy) = (to_x - x, to_y - y);
    let place =
        move |along: f64, aside: f64| [x + along * dx - aside * dy, y + along * dy + aside * dx];
    let bulge = |along: f64| 0.4 * along * (1.0 - along);
    let arc = (0..=ARC_POINTS).map(|point| f64::from(point) / f64::from(ARC_POINTS));
    let [barb, tip] = [BARB / dx.hypot(dy), 1.0 - NODE_RADIUS / dx.hypot(dy)];
    let head = [(barb, 0.35), (0.0, 0.0), (barb, -0.35)]
        .map(|(back, side)| place(tip - back, bulge(tip - back) + side * barb));
    arc.map(move |along| place(along, bulge(along))).chain([GAP]).chain(head).chain([GAP])
}
