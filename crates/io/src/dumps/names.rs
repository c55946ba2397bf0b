//! What the names of files and folders say of steps and sources.

use std::path::Path;

use anyhow::{Context, Result, bail};
use plumetrace_base::{
    delimited::seconds,
    settings::names::{FILE_NAMES, FILES_ARE},
};

use super::{
    columns::{SOURCE, TIME},
    layout::{DumpLayout, NO_COLUMN, RANK},
};
use crate::{
    FileType,
    arrays::pattern::{self, STEP},
    numbering::{are_distinct, are_ranks, date_in, numbers_in},
};

/// What a file's path says for certain: by `--file-names`, or by folders such as `time=3`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Naming {
    pub step: Option<f64>,
    pub source: Option<String>,
    /// Files of one group may hold different particles of the same step.
    pub group: Option<String>,
}

pub(super) fn namings(paths: &[&Path], layout: &DumpLayout) -> Result<Vec<Naming>> {
    // A folder that all files share may be named for a parameter of the run.
    let is_shared = |pair: &(&str, &str)| {
        paths.len() > 1 && paths.iter().all(|path| partitions(path).any(|other| other == *pair))
    };
    let shared: Vec<_> = partitions(paths[0]).filter(is_shared).collect();
    let naming = |path: &&Path| match &layout.file_names {
        Some(pattern) => by_pattern(path, pattern),
        None => by_partitions(path, &shared, layout),
    };
    paths.iter().map(|path| naming(path).with_context(|| path.display().to_string())).collect()
}

/// The keys and values of folders such as `time=3`.
pub(super) fn partitions(path: &Path) -> impl Iterator<Item = (&str, &str)> {
    path.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='))
}

fn by_partitions(path: &Path, shared: &[(&str, &str)], layout: &DumpLayout) -> Result<Naming> {
    let value = |given: &Option<String>, usual: &[&str]| {
        partitions(path).find(|&(key, value)| match given {
            Some(name) => name == key && name != NO_COLUMN,
            None => usual.contains(&key.to_lowercase().as_str()) && !shared.contains(&(key, value)),
        })
    };
    let (time, source) = (value(&layout.time_column, TIME), value(&layout.source_column, SOURCE));
    if let Some((key, _)) =
        time.into_iter().chain(source).find(|(_, value)| value.starts_with("__HIVE_"))
    {
        bail!("its rows have no {key}");
    }
    let step = time.map(|(key, value)| {
        let text = value.replace("%3A", ":").replace("%20", " ").replace("%2B", "+");
        step_of(&text).with_context(|| format!("`{key}={value}` is not a time"))
    });
    let is_dataset =
        time.is_some() || (source.is_some() && FileType::by_name(path) == FileType::Parquet);
    Ok(Naming {
        step: step.transpose()?,
        source: source.map(|(_, value)| value.to_owned()),
        group: path.parent().filter(|_| is_dataset).map(|folder| folder.display().to_string()),
    })
}

fn by_pattern(path: &Path, pattern: &str) -> Result<Naming> {
    let name = path.to_string_lossy();
    let start =
        name.rmatch_indices('/').nth(pattern.matches('/').count()).map_or(0, |(at, _)| at + 1);
    let naming = Naming { group: pattern.contains(RANK).then(String::new), ..Naming::default() };
    fit(pattern, &name[start..], naming)
        .with_context(|| format!("its name does not fit {FILE_NAMES} {pattern}"))
}

fn fit(pattern: &str, name: &str, naming: Naming) -> Option<Naming> {
    let Some(open) = pattern.find('{') else { return (pattern == name).then_some(naming) };
    let name = name.strip_prefix(&pattern[..open])?;
    let (placeholder, rest) = pattern[open..].split_at(pattern[open..].find('}')? + 1);
    (1..=name.len()).rev().filter_map(|end| name.split_at_checked(end)).find_map(|(text, after)| {
        let mut naming = naming.clone();
        match placeholder {
            STEP => naming.step = Some(step_of(text)?),
            pattern::SOURCE => naming.source = Some(text.to_owned()),
            _ => {}
        }
        fit(rest, after, naming)
    })
}

fn step_of(text: &str) -> Option<f64> {
    let number = text.parse().ok().filter(|step: &f64| step.is_finite());
    number.or_else(|| seconds(text)).or_else(|| date_in(text)).map(|step| step + 0.0)
}

/// The steps of files in natural order, from the one number in which their paths differ. Nothing
/// if no number differs, and an error if the step could be either of several.
pub(super) fn steps_in_names(paths: &[&Path]) -> Result<Option<Vec<f64>>> {
    let stem = |path: &&Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    let dates: Option<Vec<f64>> = paths.iter().map(|path| date_in(&stem(path))).collect();
    if let Some(dates) = dates.filter(|dates| dates.len() > 1 && are_distinct(dates)) {
        return Ok(Some(dates));
    }
    let names: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let lists: Vec<Vec<&str>> = names.iter().map(|name| numbers_in(name)).collect();
    let words = |place: usize| lists.iter().map(move |list| list.get(place).copied().unwrap_or(""));
    let places = 0..lists.iter().map(Vec::len).max().unwrap_or(0);
    let varying: Vec<usize> = places
        .filter(|&place| words(place).any(|word| Some(word) != words(place).next()))
        .collect();
    if varying.is_empty() {
        return Ok(None);
    }
    let values =
        |place: usize| words(place).map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>();
    let own = |place: usize| {
        values(place).filter(|steps| are_distinct(steps) && !are_ranks(words(place), steps))
    };
    let in_folders = numbers_in(&names[0][..names[0].rfind('/').unwrap_or(0)]).len();
    // A restarted run may go on in another folder, and a name may have the time beside the step.
    let clocks: Option<Vec<Vec<f64>>> = varying
        .iter()
        .filter(|&&place| place >= in_folders || own(place).is_some())
        .map(|&place| own(place))
        .collect();
    match clocks.filter(|_| lists.iter().all(|list| list.len() == lists[0].len())).as_deref() {
        Some([only]) => Ok(Some(only.clone())),
        Some(several @ [.., last]) if several.iter().all(|steps| steps.is_sorted()) => {
            Ok(Some(last.clone()))
        }
        _ => bail!(
            "which number in the names, such as {}, is the step? Say it with {FILE_NAMES}{}. If each file is the next frame, give `{FILES_ARE} consecutive`",
            names[0],
            suggestions(
                &names[0],
                varying.iter().filter_map(|&place| lists[0].get(place).copied()).collect()
            )
        ),
    }
}

/// The two patterns for `name`, if two numbers in it vary. They are slices of it.
fn suggestions(name: &str, mut varying: Vec<&str>) -> String {
    if let [decimal] = varying[..] {
        varying = decimal.split('.').collect();
    }
    let [first, second] = varying[..] else {
        return format!(", with {STEP} and {RANK} in place of the numbers");
    };
    let [a, b] = [first, second].map(|word| word.as_ptr().addr() - name.as_ptr().addr());
    let start = name[..a].rfind('/').map_or(0, |at| at + 1);
    let [before, between, after] =
        [&name[start..a], &name[a + first.len()..b], &name[b + second.len()..]];
    let quoted = |one, other| {
        format!("'{}'", [before, one, between, other, after].concat().replace('\'', r"'\''"))
    };
    format!(" {} or {}", quoted(STEP, RANK), quoted(RANK, STEP))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(names: &str) -> Result<Option<Vec<f64>>> {
        steps_in_names(&names.split(' ').map(Path::new).collect::<Vec<_>>())
    }

    #[test]
    fn a_name_gives_its_step_where_only_one_number_can_be_it() {
        for (names, expected) in [
            ("run2/d0.h5 run2/d2.h5 run2/d009.h5", [0.0, 2.0, 9.0]),
            ("t0.25.h5 t0.5.h5 t1.h5", [0.25, 0.5, 1.0]),
            ("t0.9 t1.0 t1.1", [0.9, 1.0, 1.1]),
            ("t_-1e-03 t_5e-07 t_1.5e-06", [-1e-3, 5e-7, 1.5e-6]),
            ("run1/d1 run1/d2 run2/d4", [1.0, 2.0, 4.0]),
            ("d1_t0.5 d2_t1 d4_t2", [0.5, 1.0, 2.0]),
            (
                "a1970-01-31.h5 a1970-02-01.h5 a1970-02-03.h5",
                [30.0, 31.0, 33.0].map(|day| day * 86_400.0),
            ),
        ] {
            assert_eq!(steps(names).unwrap().unwrap(), expected, "{names}");
        }
        assert_eq!(steps("first.h5 second.h5").unwrap(), None);
    }

    #[test]
    fn steps_and_ranks_are_asked_about() {
        for (names, pattern) in [
            ("p-0.00.txt p-0.01.txt p-1.00.txt p-1.01.txt", "'p-{step}.{rank}.txt'"),
            ("o/s1_r0 o/s1_r1 o/s2_r0", "'s{rank}_r{step}'"),
            ("o/proc0/d1 o/proc0/d2 o/proc1/d1 o/proc1/d2", "'proc{rank}/d{step}'"),
            ("0a4c-0.parquet f31e77b9-0.parquet", "--file-names"),
        ] {
            let error = plumetrace_base::settings::Spelling::Flags.of(steps(names).unwrap_err());
            assert!(error.contains(pattern), "{error}");
        }
        let naming = by_pattern(Path::new("o/proc12/d0.5"), "proc{rank}/d{step}").unwrap();
        assert_eq!((naming.step, naming.group.is_some()), (Some(0.5), true));
    }
}
