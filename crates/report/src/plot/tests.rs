//! The layout is judged by the outlines that resvg gives the text, not by our own measurements.

use ndarray::Array2;
use proptest::prelude::*;
use rand::RngExt;
use resvg::usvg::{Group, Node, Rect};

use super::*;
use crate::style::Style;

fn text_boxes(group: &Group) -> Vec<Rect> {
    let boxes = |node: &Node| match node {
        Node::Group(group) => text_boxes(group),
        Node::Text(text) => {
            text.flattened().bounding_box().transform(text.abs_transform()).into_iter().collect()
        }
        _ => Vec::new(),
    };
    group.children().iter().flat_map(boxes).collect()
}

/// Returns the SVG.
fn assert_clean(figure: &Figure) -> String {
    let svg = figure.svg(&Style::default()).unwrap();
    assert!(svg.len() < 300_000, "{} bytes", svg.len());
    let Vector(tree) = Vector::parse(&svg).unwrap();
    let (boxes, page) = (text_boxes(tree.root()), tree.size());
    assert!(boxes.len() >= 4);
    for (index, a) in boxes.iter().enumerate() {
        let inside = a.left() >= 0.0 && a.top() >= 0.0;
        assert!(inside && a.right() <= page.width() && a.bottom() <= page.height(), "{a:?}\n{svg}");
        for b in &boxes[..index] {
            assert!(a.intersect(b).is_none(), "{a:?} meets {b:?}\n{svg}");
        }
    }
    svg
}

fn curve(y: Axis, values: &[f64]) -> Figure {
    let points = values.iter().enumerate().map(|(x, &y)| [x as f64, y]);
    let panel = Panel::new(Axis::linear("x"), y).with(Series::line("data", INK, points));
    Figure::new("curve", "", [panel])
}

fn heat(values: Array2<f64>, colours: Axis) -> Figure {
    let map = Panel::map(Axis::linear("x"), Axis::linear("y")).with(Layer::Heat(Grid::new(values)));
    Figure::new("heat", "", [map.source_and_wind(true)]).colour_bar(colours, Ramp::Cool)
}

#[test]
fn empty_constant_and_missing_data_draw() {
    for axis in [Axis::linear("y"), Axis::log("y")] {
        assert!(assert_clean(&curve(axis.clone(), &[])).contains("no data"));
        assert!(assert_clean(&curve(axis.clone(), &[f64::NAN; 3])).contains("no data"));
        for value in [0.0, 3.0, -1e-200, f64::MAX, f64::INFINITY] {
            assert!(!assert_clean(&curve(axis.clone(), &[value; 3])).contains("NaN"));
            assert_clean(&heat(Array2::from_elem((9, 5), value), axis.clone()));
        }
        assert!(
            assert_clean(&heat(Array2::from_elem((300, 2), f64::NAN), axis)).contains("no data")
        );
    }
}

#[test]
fn log_axes_show_powers_of_ten_and_break_lines_at_zero() {
    let svg = assert_clean(&curve(Axis::log("y"), &[1e-4, 1e-3, 0.0, 1e-2, 1e-1]));
    assert!(svg.contains(r#">10<tspan dy="-30" font-size="70">−4</tspan>"#));
    // The two halves of the curve, and its key in the legend.
    assert_eq!(svg.matches(r#"stroke-width="11""#).count(), 3);
}

#[test]
fn dense_data_stay_under_the_size_limit_and_whole_in_the_table() {
    let mut random = plumetrace_base::random::stream(1, "noise", 0);
    let noise = Array2::from_shape_simple_fn((500, 400), || random.random::<f64>());
    assert_clean(&heat(noise.clone(), Axis::linear("noise")));
    let figure = curve(Axis::linear("y"), &noise.as_slice().unwrap()[..50_000]);
    assert_clean(&figure);
    assert_eq!(figure.data().unwrap().height(), 50_000);
}

#[test]
fn long_paths_keep_every_step() {
    let zigzag = |step: u32| [step / 2, step.div_ceil(2)].map(f64::from);
    let track = Layer::Track((0..=2000).map(zigzag).collect());
    let panel = Panel::map(Axis::linear("x"), Axis::linear("y")).with(track);
    let figure =
        Figure::new("paths", "", vec![panel; 8]).colour_bar(Axis::linear("t"), Ramp::Course);
    let svg = assert_clean(&figure);
    let strokes = svg.lines().filter(|line| line.contains(r#"stroke-width="12""#));
    assert_eq!(
        strokes.map(|line| line[line.find(" d=").unwrap()..].matches('l').count()).sum::<usize>(),
        8 * 2000
    );
}

#[test]
fn a_title_takes_the_place_of_the_wind_before_it_wraps() {
    let headings = |title: &str| {
        let panel = Panel::map(Axis::linear("x"), Axis::linear("y")).title(title).wind(true);
        let figure = Figure::new("maps", "", vec![panel; 2]);
        let layout = layout::Layout::new(&figure, figure.page(&Style::default())).unwrap();
        let heading = &layout.frames[0].heading;
        [heading.title.lines.len(), heading.wind.lines.len()]
    };
    assert_eq!([headings("short"), headings(&"a long title ".repeat(5))], [[1, 1], [1, 0]]);
}

#[test]
fn a_point_off_the_scale_is_an_arrowhead_with_its_value() {
    let row = |x: f64, y| Series::line("", INK, [[x, y]]).scattered(Marker::Circle).bars_along_x();
    let panel = Panel::new(Axis::linear("x"), Axis::categories("", vec!["a".into(); 3]))
        .with_all([row(13.0, 0.0), row(14.0, 1.0), row(987.0, 2.0).off_scale(true)]);
    let figure = Figure::new("rows", "", [panel]);
    assert!(figure.scale(&figure.panels[0], 0).high < 15.0);
    assert!(assert_clean(&figure).contains(">987<") && figure.data().unwrap().height() == 3);
}

#[test]
fn maps_have_square_cells() {
    for shape in [(99, 33), (5, 80), (400, 3)] {
        let figure = heat(Array2::zeros(shape), Axis::linear("c"));
        let layout = layout::Layout::new(&figure, figure.page(&Style::default())).unwrap();
        let [a, b] = [[0.0; 2], [1.0; 2]].map(|place| layout.frames[0].locate(place).unwrap());
        assert!(((b[0] - a[0]) / (a[1] - b[1]) - 1.0).abs() < 1e-9);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_is_never_clipped_or_overlapped(
        labels in prop::collection::vec("[a-zW][a-zW<&η ]{0,70}(_\\{max\\})?", 4),
        panels in 1..6usize,
        low in -1e3..1e3f64,
        powers in (-9..9i32, -3..6i32),
        kind in 0..3usize,
    ) {
        let ends = [low, low + 10f64.powi(powers.1)].map(|end| end * 10f64.powi(powers.0));
        let y = [Axis::linear(&labels[0]), Axis::log(&labels[0]), Axis::categories("", labels.clone())];
        let series = labels.iter().map(|label| Series::line(label, INK, ends.map(|v| [v, v.abs()])));
        let panel = Panel::new(Axis::linear(&labels[1]), y[kind].clone()).title(&labels[2]);
        let panel = panel.with_all(series).with(Series::line("", INK, [[ends[0], 1.0]]));
        assert_clean(&Figure::new("any", "", vec![panel; panels]));
    }
}

#[test]
fn a_pdf_has_the_same_bytes_each_time() {
    let panel = |name: &str| {
        let map = Layer::Heat(Grid::new(Array2::eye(3)));
        Panel::map(Axis::linear("$x$"), Axis::linear("y")).title(name).with(map)
    };
    let figure = Figure::new("three fonts", "", ["a", "b", "c"].map(panel));
    let svg = figure.colour_bar(Axis::log("c"), Ramp::Cool).svg(&Style::default()).unwrap();
    let vector = Vector::parse(&svg).unwrap();
    let first = vector.pdf().unwrap();
    assert_eq!(String::from_utf8_lossy(&first).matches("/FontFile2").count(), 3);
    assert!((0..6).all(|_| vector.pdf().unwrap() == first));
}
