//! Single pictures, for a notebook and for an environment's `render`.

use std::borrow::Cow;

use anyhow::Result;
use ndarray::{Array3, ArrayViewD, s};
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Shape},
};
use plumetrace_plume::likelihood::Tables;
use plumetrace_search::episodes::Trace;

use super::{
    manifest::{Manifest, Problem},
    plot::{Colour, INK, Ramp, Shader, WHITE},
    results::Case,
    search,
    space::{Episode, Field, planes},
    style::Style,
    theme::searcher_colour,
};

/// A belief's colours span this ratio of values.
const DYNAMIC_RANGE: f64 = 1e4;
/// Cells are enlarged toward this many pixels along the arena.
const PIXELS: usize = 480;

pub fn likelihood_svg(tables: &Tables) -> Result<String> {
    let problem = Problem::default();
    let case = Case::new(&Manifest::default(), &problem, Vec::new())
        .with_tables(Some(Cow::Borrowed(tables)));
    search::empirical(&[&case]).svg(&Style::default())
}

/// The paths of an episode in its arena.
pub fn trace_svg(trace: &Trace) -> Result<String> {
    let episode = Episode::chosen(std::slice::from_ref(trace), None)?;
    let scene = episode.scene();
    let outcome = if trace.found { "found after" } else { "unfinished after" };
    let title = format!("Episode {}: {outcome} {} moves", episode.number, episode.moves());
    let panels = scene.planes().iter().map(|&plane| {
        let panel = scene.arena_panel(plane, if plane[1] == 1 { &title } else { "" }, episode);
        scene.with_paths(panel, plane, episode, usize::MAX, searcher_colour(0))
    });
    scene.figure("trace", "", panels.collect()).svg(&Style::default())
}

fn belief_field(belief: ArrayViewD<f32>, searchers: &[Cell]) -> Result<Field> {
    ensure_usage!(
        (1..=3).contains(&belief.ndim()) && !belief.is_empty(),
        "a belief has one to three axes, and a cell"
    );
    let arena = Shape::new(belief.shape());
    ensure_usage!(
        searchers.iter().all(|&cell| arena.contains(cell)),
        "a position lies outside the {arena} arena"
    );
    Ok(Field::new(belief, Cell::default()))
}

/// The same as `[row, column, RGB]`, with x to the right and no text. The x–z marginal lies under
/// the x–y one. The size depends on the arena alone, and is even, as video codecs need.
pub fn belief_pixels(belief: ArrayViewD<f32>, searchers: &[Cell]) -> Result<Array3<u8>> {
    let field = belief_field(belief, searchers)?;
    let longest = field.values.shape().iter().copied().max().unwrap_or(1);
    let zoom = (PIXELS / longest).max(2) & !1;
    let mut views = Vec::new();
    for &plane in planes(field.axes) {
        let marginal = field.projected(plane, |a, b| a + b).values;
        let peak = marginal.fold(f64::MIN_POSITIVE, |peak, &p| peak.max(p));
        let shader = Shader::logarithmic(Ramp::Cool, [peak / DYNAMIC_RANGE, peak], 64);
        let (columns, rows) = marginal.dim();
        let mut pixels = Array3::zeros(((rows * zoom) + 2 * views.len(), columns * zoom, 3));
        let top = pixels.dim().0 - rows * zoom;
        let mut paint = |[x, y]: [usize; 2], inset: usize, colour: Colour| {
            let (left, top) = (x * zoom, top + (rows - 1 - y) * zoom);
            let mut square = pixels.slice_mut(s![
                top + inset..top + zoom - inset,
                left + inset..left + zoom - inset,
                ..
            ]);
            square.assign(&ndarray::aview1(&[colour.0, colour.1, colour.2]));
        };
        for ((x, y), &chance) in marginal.indexed_iter() {
            paint([x, y], 0, if chance > 0.0 { shader.colour(chance) } else { WHITE });
        }
        for (index, cell) in searchers.iter().enumerate() {
            let place = plane.map(|axis| cell.indices()[axis]);
            paint(place, 0, INK);
            paint(place, zoom / 8, searcher_colour(index));
        }
        views.push(pixels);
    }
    Ok(ndarray::concatenate(
        ndarray::Axis(0),
        &views.iter().map(|view| view.view()).collect::<Vec<_>>(),
    )?)
}

#[cfg(test)]
mod tests {
    use ndarray::{ArrayD, IxDyn};

    use super::*;

    #[test]
    fn a_belief_is_drawn_with_y_upward_in_every_dimension() {
        let mut belief = ArrayD::zeros(IxDyn(&[4, 3]));
        belief[[3, 2]] = 1.0;
        let pixels = belief_pixels(belief.view(), &[Cell::new(0, 0)]).unwrap();
        let at = |row: usize, column: usize| pixels.slice(s![row, column, ..]).to_vec();
        assert_eq!(pixels.dim(), (360, 480, 3));
        assert_eq!([at(60, 420), at(300, 60), at(60, 60)], [[8, 29, 88], [213, 94, 0], [255; 3]]);
        for shape in [&[9][..], &[9, 5], &[9, 5, 3]] {
            let belief = ArrayD::from_elem(shape, 0.1);
            assert!(
                belief_pixels(belief.view(), &[Cell::new(8, 0)]).unwrap().dim().0.is_multiple_of(2)
            );
            assert!(belief_pixels(belief.view(), &[Cell::new(9, 0)]).is_err());
        }
    }
}
