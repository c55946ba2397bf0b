//! The pieces of a file, and the steps of each.

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::settings::names::{AXES, TIME_COLUMN};

use super::{
    known::{OPEN_PMD, is_present},
    scheme::{Scheme, Timing},
};
use crate::{
    arrays::{Archive, Region, contents_hint, pattern::Match},
    cf,
    dumps::clock::{Clock, MOST_FRAMES},
};

/// Frames that were never written are left out, and `unwritten` gets their names.
pub fn list(
    file: &Archive,
    scheme: &Scheme,
    unwritten: &mut Vec<String>,
) -> Result<Vec<(Match, Clock)>> {
    let mut places = file.find(&scheme.first)?;
    if scheme.name == OPEN_PMD {
        // An iteration may have meshes and not this species.
        let has_species =
            |place: &Match| place.path.rsplit_once('/').is_some_and(|(record, _)| file.has(record));
        unwritten
            .extend(places.extract_if(.., |place| !has_species(place)).map(|place| place.path));
    } else if !places.iter().any(|place| is_present(file, place)) {
        bail!("nothing in it fits {}; {}", scheme.pattern, contents_hint(&file.contents()?));
    }
    let mut pieces = Vec::new();
    for place in places {
        if file.is_unwritten(&place.path) {
            unwritten.push(place.path);
        } else {
            let clock = clock(file, scheme, &place, unwritten)?;
            pieces.push((place, clock));
        }
    }
    Ok(pieces)
}

fn clock(
    file: &Archive,
    scheme: &Scheme,
    place: &Match,
    unwritten: &mut Vec<String>,
) -> Result<Clock> {
    let times = |pattern: &str| -> Result<Vec<f64>> {
        let path = place.fill(pattern);
        let [scale, offset] = time_scale(file, &path);
        Ok(file.numbers(&path)?.into_iter().map(|time| time * scale + offset + 0.0).collect())
    };
    let single = |times: Vec<f64>, name: &str| match times[..] {
        [time] if time.is_finite() => Ok(Clock::Step(time)),
        _ => bail!("{name} is not one finite time"),
    };
    let (frames, listed) = match (&scheme.timing, scheme.axes.time) {
        (Timing::OfRows(_), _) => return Ok(Clock::Column(Vec::new())),
        (Timing::Single(path), _) => return single(times(path)?, &place.fill(path)),
        (Timing::Attribute(group, name), _) => {
            let group = place.fill(group);
            return single(file.number_attributes(&group, name), name).with_context(|| {
                format!("{group} has no time; `{TIME_COLUMN} none` goes by the steps' numbers")
            });
        }
        (Timing::Ragged { counts, times }, _) => {
            (file.numbers(&place.fill(counts))?.len(), times.as_ref())
        }
        (timing, Some(axis)) => {
            let frames = file.shape(&place.path).and_then(|shape| shape.get(axis).copied());
            (
                frames.unwrap_or(0),
                if let Timing::OfFrames(times) = timing { Some(times) } else { None },
            )
        }
        (_, None) => return Ok(place.step.map_or(Clock::Unnumbered, Clock::Step)),
    };
    ensure!(frames <= MOST_FRAMES, "{} has over {MOST_FRAMES} frames; check {AXES}", place.path);
    let mut steps = listed
        .map_or_else(|| Ok((0..frames).map(|frame| frame as f64).collect()), |path| times(path))?;
    ensure!(
        steps.len() == frames,
        "{} has {frames} frames, but there are {} times",
        place.path,
        steps.len()
    );
    let (array, _) = file.array(&place.path).with_context(|| place.path.clone())?;
    let axis = scheme.axes.time.filter(|&axis| file.hdf5().is_some() && axis < array.shape.len());
    for (frame, step) in steps.iter_mut().enumerate() {
        let is_written = |axis| array.is_written(Region::whole(&array.shape).at(axis, frame));
        if !step.is_finite() || !axis.is_none_or(is_written) {
            *step = f64::NAN;
            unwritten.push(format!("frame {frame}"));
        }
    }
    Ok(Clock::Axis { steps, are_times: listed.is_some() })
}

/// The factor and the offset that make seconds of the times at `path`, if it has units.
pub(super) fn time_scale(file: &Archive, path: &str) -> [f64; 2] {
    let [units, calendar] = ["units", "calendar"].map(|name| file.text_attribute(path, name));
    units.and_then(|units| cf::time_scale(&units, calendar.as_deref())).unwrap_or([1.0, 0.0])
}
