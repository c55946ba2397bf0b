//! A searched movie is prepared as the tables' own was, since their threshold means nothing otherwise.

use anyhow::{Context, Result, ensure};
use plumetrace_base::{
    monitor::Monitor,
    settings::{
        Setting,
        names::{BACKGROUND, INVERT},
        shown,
    },
};
use plumetrace_io::formats::movie::MovieLayout;
use plumetrace_plume::{
    likelihood::{Counted, DetectionMap},
    movie::{Frames, Movie},
};
use serde::Deserialize;
use serde_json::{Map, Value};

/// The settings that hold for any recording of an experiment.
const PREPARATION_KEYS: [&str; 8] =
    ["channel", "invert", "wind_axis", "bin", "shape", "background", "pixel_size", "frame_time"];

/// How a searched movie compares with the counted ones.
enum MovieMatch {
    /// Its frames have the same shape, so it is taken for another recording of the same set-up.
    SameFrames,
    OtherFrames,
    /// We saved it as this layout read it. It may have been cut to the tables' window.
    Saved {
        layout: Value,
        is_cut: bool,
    },
    /// It is the tables' window already, or only one of the two was gridded from particles.
    Ready,
}

type Keys = Map<String, Value>;
pub(super) type Open<'a> = &'a dyn Fn(&MovieLayout, &Monitor) -> Result<Movie>;

/// The movie, opened with the settings that `given` leaves to the tables, and its whole layout.
/// It is `None` if there are no such settings.
pub(super) fn open_as_counted(
    given: &MovieLayout,
    (name, map): (&str, &DetectionMap),
    open: Open,
    monitor: &Monitor,
) -> Result<Option<(Movie, MovieLayout)>> {
    let given = keys(given);
    let taken = applicable_settings(&given, map, open).with_context(|| name.to_owned())?;
    if taken.is_empty() {
        return Ok(None);
    }
    let flag = |(key, value): (&String, &Value)| {
        let value = shown(value).filter(|_| !value.is_boolean()).unwrap_or_default();
        format!("{} {value}", Setting(key)).trim_end().to_owned()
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
            "{} is not the image that {name} was counted with: give {BACKGROUND}",
            path.display()
        );
    }
    monitor.note(format!("{} is prepared as for {name}: {flags}", movie.name()));
    Ok(Some((movie, layout)))
}

/// Those of the tables' settings that apply to this movie.
fn applicable_settings(given: &Keys, map: &DetectionMap, open: Open) -> Result<Keys> {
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
    let movie_match = MovieMatch::of(outline(&Keys::new()), outline(&shared), given, map);
    if let MovieMatch::Saved { layout, .. } = &movie_match {
        ensure!(
            !shared.contains_key("invert") || layout["invert"] == true,
            "it was counted with {INVERT}, and the movie was saved without. Search the original"
        );
    }
    let applies = |key: &str| match &movie_match {
        MovieMatch::SameFrames => true,
        // Beside the source's pixel, its cell is its place in the window.
        MovieMatch::OtherFrames => {
            PREPARATION_KEYS.contains(&key)
                || (key == "source_cell" && given.contains_key("source_pixel"))
        }
        MovieMatch::Saved { layout, is_cut } => {
            layout[key].is_null() && (key == "background" || (key == "bin" && !is_cut))
        }
        MovieMatch::Ready => false,
    };
    for key in PREPARATION_KEYS.into_iter().filter(|key| applies(key) && !shared.contains_key(*key))
    {
        ensure!(
            offers.iter().all(|offer| !offer.contains_key(key)),
            "its movies differ in {}, so give the one for this movie",
            Setting(key)
        );
    }
    shared.retain(|key, _| applies(key));
    Ok(shared)
}

impl MovieMatch {
    /// From the movie as it opens with the `given` settings alone, and with all of the tables' too.
    fn of(plain: Option<Movie>, whole: Option<Movie>, given: &Keys, map: &DetectionMap) -> Self {
        let Some(movie) = plain.as_ref().or(whole.as_ref()) else { return Self::OtherFrames };
        let history = &movie.preparation().history;
        let has_their_frames = movie.units().comparable_bins(map.units).is_some();
        // Tables that do not record their frames tell something of them by their settings.
        let says =
            |keys: [&str; 2]| keys.iter().any(|key| !map.counted[0].origin.layout[key].is_null());
        let (may_be_cut, is_another_sort) = match map.units.binning {
            Some(_) => {
                (!has_their_frames, movie.units().cell.is_some() != map.units.cell.is_some())
            }
            None => {
                (says(["bin", "shape"]), history.cell.is_some() && says(["axes", "source_pixel"]))
            }
        };
        let is_whole =
            plain.is_some() && !given.contains_key("bin") && !given.contains_key("shape");
        let is_cut = may_be_cut
            && is_whole
            && (movie.shape(), movie.source_cell()) == (map.shape, map.source_cell);
        match &history.layout {
            Some(layout) => Self::Saved { layout: layout.clone(), is_cut },
            None if has_their_frames && whole.is_some() => Self::SameFrames,
            None if is_cut || (is_another_sort && !has_their_frames) => Self::Ready,
            None => Self::OtherFrames,
        }
    }
}

/// The settings of a counted movie that the user has not given.
fn offered(counted: &Counted, given: &Keys) -> Result<Keys> {
    let layout = Option::<MovieLayout>::deserialize(&counted.origin.layout)?.unwrap_or_default();
    let mut own = keys(&layout);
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
