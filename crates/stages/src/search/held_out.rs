//! The frames of a movie that its tables have not seen.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::{
    settings::{names::FRAMES, typed},
    usage::{UsageError, quoted},
};
use plumetrace_plume::{
    likelihood::{DetectionMap, Symmetry},
    movie::Frames,
};

use super::settings::SearchSettings;

/// The longer of the stretches before and after the counted frames. It may be empty.
pub(super) fn frames(map: Option<&DetectionMap>, movie: &dyn Frames) -> Result<Range<usize>> {
    Ok(match map.map(|map| map.frames_counted_in(movie)).transpose()?.flatten() {
        Some(counted) => {
            std::cmp::max_by_key(0..counted.start, counted.end..movie.frames(), Range::len)
        }
        None => 0..movie.frames(),
    })
}

/// Says how to hold frames out, with the command that does so if the tables and the movie are files.
pub(super) fn none_left(
    settings: &SearchSettings,
    map: &DetectionMap,
    movie: &dyn Frames,
) -> UsageError {
    let (tables, half) = (&settings.model.model, movie.frames() / 2);
    let files = tables.file().zip(settings.movie.as_deref()).filter(|(tables, _)| tables.is_file());
    let command = files.map_or(String::new(), |(tables, path)| {
        let [tables, path] = [tables, path].map(|path| quoted(&path.to_string_lossy()));
        format!(
            ":\n  plumetrace likelihood {path} {} --frames :{half} -o {tables}",
            flags(settings, map)
        )
    });
    UsageError(format!(
        "{tables} was counted on all the frames of {}, and a search of those would flatter it. To do so \
         all the same, give {FRAMES} 0:{}. Or else count the tables on the first {half} frames, solve any \
         policy again, and repeat this search{command}",
        movie.name(),
        movie.frames()
    ))
}

/// Those of `likelihood` that count such tables.
fn flags(settings: &SearchSettings, map: &DetectionMap) -> String {
    let mut keys = serde_json::to_value(&settings.layout).unwrap_or_default();
    keys[if map.thresholds.len() > 1 { "levels" } else { "threshold" }] =
        map.thresholds.clone().into();
    keys["lag"] = map.lag.filter(|&lag| lag != 1.0).into();
    keys["history"] = settings.model.history.filter(|&history| history > 1).into();
    keys["symmetry"] = (map.symmetry != Symmetry::None).then(|| map.symmetry.name()).into();
    typed(&keys)
}
