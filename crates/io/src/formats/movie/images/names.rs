//! What the names of a movie's image files say of their order in time, and of their channels.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_plume::movie::{Spacing, WhichChannel, choose_channel};

use crate::numbering::{are_distinct, are_ranks, date_in, numbers_in};

const CHANNEL_LABELS: [&str; 8] = ["c", "ch", "chan", "channel", "w", "cam", "camera", "band"];
const TIME_LABELS: [&str; 4] = ["t", "time", "frame", "step"];
const PATTERN: &str = "choose with a pattern such as 'frames/img_*.png'";

/// The files of one channel, in order of time.
pub(super) struct Sequence {
    pub paths: Vec<PathBuf>,
    /// The number or time of each, if the names give one.
    pub steps: Vec<f64>,
    /// Whether the names had a channel to choose.
    pub has_channels: bool,
}

/// A path cut into its numbers, and the text before each and after the last.
#[derive(Clone)]
struct Name {
    path: PathBuf,
    texts: Vec<String>,
    numbers: Vec<String>,
}

impl Name {
    fn new(path: PathBuf, are_decimal: bool) -> Self {
        let whole = with_decimal_points(&path.to_string_lossy());
        let (mut texts, mut numbers, mut end) = (Vec::new(), Vec::new(), 0);
        let parts = |word| str::splitn(word, if are_decimal { 1 } else { 2 }, '.');
        for word in numbers_in(&whole).into_iter().flat_map(parts) {
            let start = word.as_ptr().addr() - whole.as_ptr().addr();
            texts.push(whole[end..start].trim_end_matches('+').to_lowercase());
            numbers.push(word.to_owned());
            end = start + word.len();
        }
        texts.push(whole[end..].to_lowercase());
        Self { path, texts, numbers }
    }

    fn value(&self, place: usize) -> f64 {
        self.numbers[place].parse::<f64>().unwrap_or(0.0) + 0.0
    }

    /// The letters just before a number, as `ch` in `img_ch01`.
    fn label(&self, place: usize) -> &str {
        let text = self.texts[place].trim_end_matches(['_', '-', '=', ' ']);
        &text[text.trim_end_matches(char::is_alphabetic).len()..]
    }
}

fn with_decimal_points(name: &str) -> String {
    let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let point = |(at, c): (usize, char)| match c {
        ',' if at > 0 && is_digit(at - 1) && is_digit(at + 1) => '.',
        _ => c,
    };
    name.char_indices().map(point).collect()
}

/// The file of a split recording whose name the others continue, as `run_1.tif` does `run.tif`.
pub fn first_part(paths: &[PathBuf]) -> Option<usize> {
    let names: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    let (first, shortest) = names.iter().enumerate().min_by_key(|(_, name)| name.len())?;
    let ending = Path::new(shortest).extension()?.len() + 1;
    let ending = if shortest.to_lowercase().contains(".ome.") { ending + 4 } else { ending };
    let (stem, ending) = shortest.split_at_checked(shortest.len().checked_sub(ending)?)?;
    let continues = |name: &String| {
        let added = name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(ending));
        added.is_some_and(|added| {
            let is_apart =
                !stem.ends_with(char::is_numeric) || added.starts_with(['_', '-', ' ', '@']);
            is_apart && added.contains(char::is_numeric)
        })
    };
    (names.len() > 1 && names.iter().filter(|name| continues(name)).count() == names.len() - 1)
        .then_some(first)
}

/// `is_stack` says whether a file has several frames.
pub(super) fn sequence(
    mut paths: Vec<PathBuf>,
    channel: Option<usize>,
    is_stack: impl Fn(&Path) -> bool,
) -> Result<Sequence> {
    // A lone picture of such a name is rather a background, or the time 1 among 1.5 and 2.
    let first = first_part(&paths).filter(|&first| is_stack(&paths[first]));
    let first = first.map(|first| paths.remove(first));
    let mut names = parse(paths)?;
    let has_channels = keep_channel(&mut names, channel)?;
    let mut steps = steps(&names)?;
    let mut order: Vec<usize> = (0..names.len()).collect();
    if !steps.is_empty() {
        order.sort_by(|&a, &b| steps[a].total_cmp(&steps[b]));
        steps.sort_by(f64::total_cmp);
    }
    if let Some(at) = steps.array_windows().position(|[a, b]| a == b) {
        let [one, other] = [at, at + 1].map(|at| names[order[at]].path.display());
        bail!("{one} and {other} have the same number: {PATTERN}");
    }
    let mut paths: Vec<PathBuf> = order.into_iter().map(|at| names[at].path.clone()).collect();
    if let Some(first) = first {
        paths.insert(0, first);
        steps.splice(..0, steps.first().map(|next| next - Spacing::of(&steps).usual));
    }
    Ok(Sequence { paths, steps, has_channels })
}

/// The names, which differ only in their numbers, in the order of those.
fn parse(paths: Vec<PathBuf>) -> Result<Vec<Name>> {
    let read =
        |are_decimal| Vec::from_iter(paths.iter().map(|p| Name::new(p.clone(), are_decimal)));
    let mut names = read(true);
    // In `t-1`, `t0`, `t1` the hyphen is a sign.
    for place in 0..names.iter().map(|name| name.numbers.len()).min().unwrap_or(0) {
        if names.iter().any(|name| !name.texts[place].ends_with('-')) {
            for name in names.iter_mut().filter(|name| name.texts[place].ends_with('-')) {
                name.texts[place].pop();
                name.numbers[place].insert(0, '-');
            }
        }
    }
    if let Some(other) = names.iter().find(|name| name.texts != names[0].texts) {
        let [first, other] = [&names[0], other].map(|name| name.path.display());
        bail!("{first} and {other} are not numbered frames of one series: {PATTERN}");
    }
    let split = read(false);
    if split.iter().all(|name| name.texts == split[0].texts) && are_two_numbers(&names, &split) {
        names = split;
    }
    let values = |name: &Name| Vec::from_iter((0..name.numbers.len()).map(|at| name.value(at)));
    names.sort_by(|a, b| values(a).partial_cmp(&values(b)).expect("none is NaN"));
    Ok(names)
}

/// Whether `run2.9` and `run2.10`, or `7.0` and `7.1` before `8.0`, are no decimals.
fn are_two_numbers(whole: &[Name], split: &[Name]) -> bool {
    let gaps = |names: &[Name], place| {
        let mut values = column(names, place);
        values.sort_by(f64::total_cmp);
        if are_distinct(&values) { Spacing::of(&values).uneven.len() } else { usize::MAX }
    };
    match (&varying(whole)[..], &varying(split)[..]) {
        (&[place], &[fraction]) => gaps(split, fraction) < gaps(whole, place),
        (&[place], _) => {
            are_ranks(whole.iter().map(|name| &*name.numbers[place]), &column(whole, place))
        }
        _ => false,
    }
}

fn column(names: &[Name], place: usize) -> Vec<f64> {
    names.iter().map(|name| name.value(place)).collect()
}

fn varying(names: &[Name]) -> Vec<usize> {
    let varies =
        |&place: &usize| names.iter().any(|name| name.numbers[place] != names[0].numbers[place]);
    (0..names[0].numbers.len()).filter(varies).collect()
}

fn distinct(names: &[Name], place: usize) -> Vec<usize> {
    let mut values = Vec::from_iter(column(names, place).into_iter().map(|value| value as usize));
    values.sort_unstable();
    values.dedup();
    values
}

/// Keeps the names of one channel, and says whether they had several.
fn keep_channel(names: &mut Vec<Name>, wanted: Option<usize>) -> Result<bool> {
    let places = varying(names);
    let has_label = |place: usize, labels: &[&str]| labels.contains(&names[0].label(place));
    let labelled = places.iter().copied().find(|&place| has_label(place, &CHANNEL_LABELS));
    let place = match (labelled, &places[..]) {
        // `cam0001.png` may well count frames.
        (Some(place), [_]) if distinct(names, place).len() > 4 => return Ok(false),
        (Some(place), _) => place,
        (None, &[a, b]) if steps(names).is_err() => {
            let timelier = |place| (has_label(place, &TIME_LABELS), distinct(names, place).len());
            std::cmp::min_by_key(b, a, |&place| timelier(place))
        }
        _ => return Ok(false),
    };
    let channels = distinct(names, place);
    let other = names.iter().find(|name| name.value(place) != names[0].value(place));
    let [one, other] = [&names[0], other.unwrap_or(&names[0])].map(|name| name.path.display());
    let sign = format!("{one} and {other} seem to be of different channels");
    ensure!(wanted.is_some(), WhichChannel { sign, channels });
    let chosen = choose_channel(&channels, wanted)?;
    names.retain(|name| name.value(place) as usize == chosen);
    Ok(true)
}

/// The step of each name, or nothing for a single one.
fn steps(names: &[Name]) -> Result<Vec<f64>> {
    let places = varying(names);
    let stem = |name: &Name| Some(name.path.file_stem()?.to_string_lossy().into_owned());
    let dates: Option<Vec<f64>> = names.iter().map(|name| moment(&stem(name)?)).collect();
    let counters = places.iter().map(|&place| column(names, place));
    let counters = counters.filter(|steps| places.len() == 1 || steps.is_sorted_by(|a, b| a < b));
    let readings = dates.into_iter().chain(clock(names, &places)).filter(|own| are_distinct(own));
    // A name may have a counter and a rounded time, of which the more even is the better.
    let best = counters.chain(readings).chain(rollover(names, &places)).min_by_key(|steps| {
        let mut steps = steps.clone();
        steps.sort_by(f64::total_cmp);
        Spacing::of(&steps).uneven.len()
    });
    let [first, last] = [&names[0], &names[names.len() - 1]].map(|name| name.path.display());
    best.or_else(|| (names.len() == 1).then(Vec::new)).with_context(|| {
        format!("it is unclear which number counts the frames from {first} to {last}: {PATTERN}")
    })
}

/// A date and a time of day, perhaps with fractions of a second.
fn moment(stem: &str) -> Option<f64> {
    let digits: String = stem.chars().filter(char::is_ascii_digit).collect();
    let (whole, fraction) = digits.split_at(digits.len().min(14));
    Some(date_in(whole)? + format!("0.{fraction}0").parse::<f64>().ok()?)
}

/// Seconds since midnight, from names that end like `13-59-59` or `13-59-59-250`.
fn clock(names: &[Name], places: &[usize]) -> Option<Vec<f64>> {
    let count = names[0].numbers.len();
    let has_milliseconds =
        names.iter().all(|name| name.numbers.last().is_some_and(|n| n.len() == 3));
    let hours = count.checked_sub(3 + usize::from(has_milliseconds))?;
    let is_clock = places.iter().all(|&place| place >= hours)
        && names[0].texts[hours + 1] == names[0].texts[hours + 2];
    let seconds = |name: &Name| {
        let [h, m, s] = [0, 1, 2].map(|part| name.value(hours + part));
        let rest = if has_milliseconds { name.value(count - 1) / 1e3 } else { 0.0 };
        (is_clock && h < 24.0 && m < 60.0 && s < 60.0).then_some(3600.0 * h + 60.0 * m + s + rest)
    };
    // Two channels would look like the first seconds of each minute.
    let times: Vec<f64> = names.iter().map(seconds).collect::<Option<_>>()?;
    (4 * Spacing::of(&times).uneven.len() < times.len()).then_some(times)
}

/// A counter in two parts, in which `001_000` follows `000_999`.
fn rollover(names: &[Name], places: &[usize]) -> Option<Vec<f64>> {
    let &[high, low] = places else { return None };
    let base = 10_f64.powi(names[0].numbers[low].len() as i32);
    let rolls = |[a, b]: &[Name; 2]| a.value(high) == b.value(high) || a.value(low) == base - 1.0;
    (base >= 100.0 && names.array_windows().all(rolls))
        .then(|| names.iter().map(|name| name.value(high) * base + name.value(low)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(names: &str, channel: Option<usize>) -> Result<Sequence> {
        let mut paths: Vec<PathBuf> =
            names.split(' ').map(|name| format!("{name}.tif").into()).collect();
        paths.sort();
        sequence(paths, channel, |path| path.to_string_lossy().contains("run"))
    }

    fn order(names: &str, channel: Option<usize>) -> String {
        let paths = read(names, channel).unwrap().paths;
        Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap().replace(".tif", "")))
            .join(" ")
    }

    #[test]
    fn frames_are_put_in_order_of_time_with_no_false_gap() {
        for names in [
            "f_-10 f_-5 f_0 f_+5 f_10",
            "t-2 t-1 t0 t1",
            "f-9 f-10 f-11",
            "t_0.5 t_0.75 t_1 t_1.25",
            "t0,5 t0,75 t1 t1,25",
            "t1 t1.5 t2",
            "a2.9 a2.10 a2.11",
            "t5e-04 t1e-03 t1.5e-03",
            "f9_t0.3 f10_t0.33 f11_t0.37",
            "f_000_998 f_000_999 f_001_000",
            "2024-01-31_23-59-59.5 2024-02-01_00-00-00.0 2024-02-01_00-00-00.5",
            "20240131120059 20240131120100 20240131120101",
            "f_13-59-59-750 f_14-00-00-000 f_14-00-00-250",
            "run run_1 run_2",
            "run0 run0_1 run0_2",
            "run run@0001",
        ] {
            assert_eq!(order(names, None), names);
            assert!(Spacing::of(&read(names, None).unwrap().steps).uneven.is_empty(), "{names}");
        }
        assert_eq!(read("run run_1 run_2 run_4", None).unwrap().steps, [0.0, 1.0, 2.0, 4.0]);
    }

    #[test]
    fn a_second_number_is_a_channel_to_ask_about() {
        for (names, second) in [
            ("t0_c0 t0_c1 t1_c0 t1_c1", "t0_c1 t1_c1"),
            ("0_0 0_1 0_2 1_0 1_1 1_2", "1_0 1_1 1_2"),
            ("f0.0 f0.1 f1.0 f1.1 f2.0 f2.1", "f0.1 f1.1 f2.1"),
            ("f0_ch0 f1_ch1 f2_ch0 f3_ch1", "f1_ch1 f3_ch1"),
        ] {
            assert!(read(names, None).err().unwrap().is::<WhichChannel>(), "{names}");
            assert_eq!(order(names, Some(1)), second);
        }
        for wrong in ["f1 f01 f2", "f f_1 f_2", "a1 b2"] {
            assert!(read(wrong, None).is_err(), "{wrong}");
        }
    }
}
