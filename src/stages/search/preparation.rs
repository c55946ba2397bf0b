//! A searched movie is prepared as the tables' own was, since their threshold means nothing otherwise.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    formats::movie::MovieLayout,
    likelihood::{Counted, DetectionMap},
    monitor::Monitor,
    movie::{Frames, Movie},
    settings::shown,
};

/// The settings that hold for any recording of an experiment.
const TREATMENT: [&str; 6] =
    ["wind_axis", "bin", "shape", "background", "pixel_size", "frame_time"];

type Keys = Map<String, Value>;
pub(super) type Open<'a> = &'a dyn Fn(&MovieLayout, &Monitor) -> Result<Movie>;

/// The movie, opened with the settings that `given` leaves to the tables, and its whole layout.
/// It is `None` if there are no such settings.
pub(super) fn as_counted(
    given: &MovieLayout,
    (name, map): (&str, &DetectionMap),
    open: Open,
    monitor: &Monitor,
) -> Result<Option<(Movie, MovieLayout)>> {
    let given = keys(&given.with_raw_shape());
    let taken = to_take(&given, map, open).with_context(|| name.to_owned())?;
    if taken.is_empty() {
        return Ok(None);
    }
    let flag = |(key, value): (&String, &Value)| {
        format!("--{} {}", key.replace('_', "-"), shown(value).unwrap_or_default())
    };
    let flags = taken.iter().map(flag).collect::<Vec<_>>().join(" ");
    let layout = joined(&given, &taken)?;
    let movie = open(&layout, monitor).with_context(|| {
        format!("{name} was counted with {flags}, which hold unless you give others")
    })?;
    if let Some(path) = layout.background_file().filter(|_| taken.contains_key("background")) {
        let image = |words: &str| words.rsplit("background").next().map(str::to_owned);
        let own = image(&movie.origin()?.preparation);
        ensure!(
            map.counted.iter().any(|counted| image(&counted.origin.preparation) == own),
            "{} is not the image that {name} was counted with: give --background",
            path.display()
        );
    }
    monitor.note(format!("{} is prepared as for {name}: {flags}", movie.name()));
    Ok(Some((movie, layout)))
}

/// Which of the tables' settings apply depends on how like their movie this one is.
fn to_take(given: &Keys, map: &DetectionMap, open: Open) -> Result<Keys> {
    let offers = map.counted.iter().map(|counted| offered(counted, given));
    let offers: Vec<Keys> = offers.collect::<Result<_>>()?;
    if offers.iter().all(Keys::is_empty) {
        return Ok(Keys::new());
    }
    let outline = |taken: &Keys| {
        open(&joined(given, taken).ok()?.without_background(), &Monitor::silent()).ok()
    };
    for (counted, offer) in map.counted.iter().zip(&offers) {
        let origin = outline(offer).and_then(|movie| movie.origin().ok());
        if origin.is_some_and(|origin| origin.fingerprint == counted.origin.fingerprint) {
            return Ok(offer.clone());
        }
    }
    let mut shared = offers[0].clone();
    shared.retain(|key, value| offers.iter().all(|offer| offer.get(key) == Some(value)));
    let (plain, whole) = (outline(&Keys::new()), outline(&shared));
    let layout = &map.counted[0].origin.layout;
    let says = |key: &str| !layout[key].is_null();
    let has_their_frames = |movie: &Movie| movie.units().bins_beside(map.units).is_some();
    // An array may hold frames that were cut to the window before.
    let is_their_window = plain.as_ref().is_some_and(|movie| {
        let was_cut =
            map.units.binning.map_or(says("bin") || says("shape"), |_| !has_their_frames(movie));
        was_cut
            && (movie.shape(), movie.source_cell()) == (map.shape, map.source_cell)
            && !given.contains_key("bin")
            && !given.contains_key("shape")
    });
    let history = plain.as_ref().or(whole.as_ref()).map(|movie| &movie.preparation().history);
    let is_gridded = history.is_some_and(|history| history.cell.is_some());
    let were_gridded = map.units.cell.is_some() || !(says("axes") || says("source_pixel"));
    let applies = |key: &str| match history.and_then(|history| history.layout.as_ref()) {
        Some(saved) => {
            saved[key].is_null() && (key == "background" || key == "bin" && !is_their_window)
        }
        None if is_their_window || is_gridded != were_gridded && plain.is_some() => false,
        None if whole.as_ref().is_some_and(has_their_frames) => true,
        // Beside the source's pixel, its cell is its place in the window.
        None => {
            TREATMENT.contains(&key) || key == "source_cell" && given.contains_key("source_pixel")
        }
    };
    for key in TREATMENT.into_iter().filter(|key| applies(key) && !shared.contains_key(*key)) {
        ensure!(
            offers.iter().all(|offer| !offer.contains_key(key)),
            "its movies differ in --{}, so give the one for this movie",
            key.replace('_', "-")
        );
    }
    shared.retain(|key, _| applies(key));
    Ok(shared)
}

/// The settings of a counted movie that the user has not given.
fn offered(counted: &Counted, given: &Keys) -> Result<Keys> {
    let layout = Option::<MovieLayout>::deserialize(&counted.origin.layout)?.unwrap_or_default();
    let mut own = keys(&layout.with_raw_shape());
    // Without the source's pixel, its cell says where it is in the file.
    match (given.contains_key("source_pixel"), given.contains_key("source_cell")) {
        (true, _) if layout.source_pixel.is_none() => _ = own.remove("source_cell"),
        (false, true) => _ = own.remove("source_pixel"),
        _ => {}
    }
    own.retain(|key, _| !given.contains_key(key));
    Ok(own)
}

fn keys(layout: &MovieLayout) -> Keys {
    let Ok(Value::Object(mut keys)) = serde_json::to_value(layout) else { return Keys::new() };
    keys.retain(|_, value| !value.is_null());
    keys
}

fn joined(given: &Keys, taken: &Keys) -> Result<MovieLayout> {
    Ok(MovieLayout::deserialize(Value::Object(
        given.clone().into_iter().chain(taken.clone()).collect(),
    ))?)
}
