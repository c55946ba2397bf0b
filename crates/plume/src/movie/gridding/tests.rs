use ndarray::{Array2, array};
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::Monitor,
};
use proptest::prelude::*;

use super::*;
use crate::movie::Direction;

fn placement(sides: &[usize], source_x: usize) -> Placement {
    let shape = Shape::new(sides);
    let source_cell = Cell::from([source_x, shape.sides()[1] / 2, shape.sides()[2] / 3]);
    Placement {
        window: Window { source_cell, shape, cell: 0.5, slab: (sides.len() < 3).then_some(1.5) },
        sources: vec![Point(vec![1.0, 0.0, 0.0])],
        wind: Direction::X,
        axes: [0, 1, 2],
        fold: None,
    }
}

/// The steps and the frames.
fn grid(
    placement: &Placement,
    clouds: Vec<Cloud>,
    kept: Vec<usize>,
    period: Option<[f64; 3]>,
) -> anyhow::Result<Vec<(f64, Vec<f32>)>> {
    let (monitor, mut movie) = (Monitor::silent(), Vec::new());
    let frames = clouds.into_iter().map(|cloud| Ok(vec![cloud]));
    let mut stream = IteratorStream::new(frames, kept.into_iter(), period, &monitor)?;
    let mut keep = |step, cells: Cells| {
        let values = match cells {
            Cells::Counts(counts) => counts.iter().map(|&count| count as f32).collect(),
            Cells::Weights(sums) => sums.to_vec(),
        };
        movie.push((step, values));
        Ok(())
    };
    Gridder::new(placement, stream.info(), &monitor)?.run(&mut stream, &mut keep, &monitor)?;
    Ok(movie)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_cell_holds_the_images_nearest_its_centre(
        points in prop::collection::vec(prop::array::uniform3(-3.0..3.0f64), 0..1200),
        source_x in 0..9usize,
        axes in 1..=3usize,
    ) {
        let fold = Some(Point(vec![5.0, 0.0, 4.0]));
        let placement = Placement { fold, ..placement(&[9, 5, 6][..axes], source_x) };
        let Window { shape, source_cell, .. } = placement.window;
        let shifts = || (-2..=2).map(f64::from);
        let images: Vec<[f64; 3]> = points.iter().flat_map(|&[x, y, z]| {
            shifts().flat_map(move |i| shifts().map(move |k| [x - 1.0 + 5.0 * i, y, z + 4.0 * k]))
        }).filter(|image| image.iter().all(|offset| offset.abs() < 4.5)).collect();
        let expected: Vec<f32> = shape.cells().map(|cell| {
            let is_near = |image: &&[f64; 3]| (0..3).all(|axis| {
                let centre = 0.5 * (cell.indices()[axis] as f64 - source_cell.indices()[axis] as f64);
                (image[axis] - centre).abs() < if axis < axes { 0.25 } else { 0.75 }
            });
            images.iter().filter(is_near).count() as f32
        }).collect();

        // Weighted particles take the plain path, and others the vectorised one.
        for weights in [None, Some(vec![1.0; points.len()])] {
            let cloud = Cloud { positions: Array2::from(points.clone()), weights };
            prop_assert_eq!(&grid(&placement, vec![cloud], vec![0], None).unwrap()[0].1, &expected);
        }
    }
}

#[test]
fn frames_that_are_skipped_are_still_followed() {
    let at = |step: u8| array![[(1.0 + 0.5 * f64::from(step)) % 1.25]];
    let clouds = (0..5).map(|step| Cloud { positions: at(step), weights: Some(vec![0.25]) });
    let movie = grid(&placement(&[5], 0), clouds.collect(), vec![1, 4, 7], Some([1.25, 0.0, 0.0]));
    let expected = [(1.0, vec![0.0, 0.25, 0.0, 0.0, 0.0]), (4.0, vec![0.0, 0.0, 0.0, 0.0, 0.25])];
    assert_eq!(movie.unwrap(), expected);
}

#[test]
fn arrays_of_the_wrong_shape_are_refused() {
    let cloud = |rows, columns| Cloud { positions: Array2::zeros((rows, columns)), weights: None };
    for (clouds, message) in [
        (vec![], "no frames"),
        (vec![cloud(3, 50)], "[3, 50]"),
        (vec![cloud(9, 2)], "no z"),
        (vec![cloud(9, 3), cloud(9, 2)], "frame 1: it has the shape [9, 2]"),
        (vec![Cloud { weights: Some(vec![1.0]), ..cloud(9, 3) }], "1 weights"),
    ] {
        let error = grid(&placement(&[3, 3, 3], 1), clouds, vec![0, 1], None).unwrap_err();
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
}
