//! Cuts through the likelihood, along the wind and across it.

use crate::{
    number::significant,
    plot::{Axis, Dash, Figure, INK, Layer, Panel, Point, Ramp, Series, Width},
    results::Case,
    space::{Field, Scene},
    theme::{HIT, distinct, probability_axis},
};

/// Where the cuts across the wind lie, in cells from the source, and their labels.
fn stations(scene: Scene, hit: &Field) -> Vec<(usize, String)> {
    let reach = (hit.offsets(0).end - 1) as f64;
    let cells = distinct([0.1, 0.3, 0.8].map(|share| (share * reach).round() as usize), |&x| x);
    cells
        .into_iter()
        .map(|x| (x, format!("$x$ = {}", significant(scene.length(x as f64), 3))))
        .collect()
}

/// Maps across the wind, in three dimensions.
pub(super) fn sections(case: &Case) -> Figure {
    let (scene, hit) = (case.scene(), case.hit().filter(|hit| hit.axes == 3));
    let panels = hit.iter().flat_map(|hit| {
        let panel = move |(x, title)| {
            scene.panel([1, 2], title).with(Layer::Heat(scene.scaled(hit.slice([1, 2], x))))
        };
        stations(scene, hit).into_iter().map(panel)
    });
    let caption =
        format!("The chance of a hit in planes across the $x$ axis{}.", case.title_in_brackets());
    let axis = probability_axis(HIT, hit.iter().flat_map(Field::finite));
    Figure::new("likelihood-sections", caption, panels)
        .arranged(Width::Double, 3)
        .colour_bar(axis, Ramp::Cool)
}

pub(super) fn profiles(case: &Case, fitted: Option<Field>) -> Figure {
    let Some(tables) = &case.tables else { return Figure::new("likelihood-profiles", "", []) };
    let scene = case.scene();
    let [hit, low, high] = [&tables.hit.value, &tables.hit.low, &tables.hit.high]
        .map(|values| Field::new(values.view(), tables.source_cell));
    let curves = |label: &str, colour, axis: usize, downwind: usize| {
        let places = || hit.offsets(axis).map(|offset| scene.length(offset as f64));
        let [shares, low, high] = [&hit, &low, &high].map(|field| field.profile(axis, downwind));
        let point = |(index, place): (usize, f64)| match shares[index] > 0.0 {
            true => Point::within(place, shares[index], low[index], high[index]),
            false => [place, shares[index]].into(),
        };
        let law = fitted.as_ref().map(|fitted| {
            let points = places().zip(fitted.profile(axis, downwind)).map(<[f64; 2]>::from);
            Series::line("fitted law", INK, points).dash(Dash::Dashed).thin()
        });
        [Series::line(label, colour, places().enumerate().map(point))].into_iter().chain(law)
    };
    let panel = |axis: usize| {
        Panel::new(Axis::linear(scene.label(axis)), probability_axis(HIT, hit.finite()))
    };
    let on_axis = ["measured", "$y$ = 0", "$y$ = $z$ = 0"][scene.axes - 1];
    let along = panel(0).title("Along the wind").with_all(curves(on_axis, INK, 0, 0));
    let across = (1..scene.axes).map(|axis| {
        let cuts = stations(scene, &hit).into_iter().enumerate().flat_map(|(index, (x, label))| {
            curves(&label, Ramp::Warm.at(0.75 - 0.25 * index as f64), axis, x).collect::<Vec<_>>()
        });
        panel(axis).title("Across the wind").with_all(cuts)
    });
    let caption = format!(
        "Cuts through the likelihood{}. Bands are 95% intervals that allow for correlation in time.",
        case.title_in_brackets()
    );
    Figure::new("likelihood-profiles", caption, [along].into_iter().chain(across))
}
