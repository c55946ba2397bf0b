//! Finding a table's columns by their usual names.

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{
    settings::{
        Setting,
        names::{CELL, COLUMNS, ID_COLUMN, SOURCE_COLUMN, TIME_COLUMN, WEIGHT_COLUMN},
    },
    usage::suggestion,
};

use super::layout::{DumpLayout, NO_COLUMN, ROW};

pub(super) const TIME: &[&str] = &[
    "time",
    "t",
    "step",
    "timestep",
    "iteration",
    "iter",
    "frame",
    "times",
    "timestamp",
    "datetime",
    "date",
];
pub(super) const ID: &[&str] = &["id", "particleid", "pid", "particle", "tracerid", "ids"];
pub(super) const SOURCE: &[&str] = &["source", "source_id", "src"];
pub(super) const WEIGHT: &[&str] = &["weighting", "weight", "weights"];
const LONGITUDE: &[&str] = &["lon", "longitude", "long"];
const LATITUDE: &[&str] = &["lat", "latitude"];
const HEIGHT: &[&str] = &["z", "depth", "altitude", "alt", "height"];

pub(super) fn degrees_warning() -> String {
    format!(
        "the positions are degrees of longitude and latitude, so a cell is not square: at latitude φ it is cos φ times as wide as it is high, and {CELL} is in degrees. Project them to metres for square cells"
    )
}
/// `#` stands for x, y, z, and `%` for 0, 1, 2.
const POSITION: &[&str] = &[
    "#",
    "#p",
    "position#",
    "pos#",
    "#position",
    "#pos",
    "#coord",
    "position%",
    "pos%",
    "xyz%",
    "x%",
    "r%",
    "coordinates%",
    "coords%",
    "points%",
];

/// Places in a table's list of names.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Columns {
    pub position: Vec<usize>,
    pub time: Option<usize>,
    pub id: Option<usize>,
    pub source: Option<usize>,
    pub weight: Option<usize>,
}

impl Columns {
    pub fn find(names: &[String], layout: &DumpLayout) -> Result<Self> {
        let optional = |given: &Option<String>, usual: &[&str], setting| match given.as_deref() {
            Some(NO_COLUMN | ROW) => Ok(None),
            Some(name) => required(names, name, setting).map(Some),
            None => usual.iter().find_map(|name| place(names, name).transpose()).transpose(),
        };
        Ok(Self {
            position: find_position(names, layout)?,
            time: optional(&layout.time_column, TIME, TIME_COLUMN)?,
            id: optional(&layout.id_column, ID, ID_COLUMN)?,
            source: optional(&layout.source_column, SOURCE, SOURCE_COLUMN)?,
            weight: optional(&layout.weight_column, &[], WEIGHT_COLUMN)?,
        })
    }

    pub fn warnings(&self, names: &[String], layout: &DumpLayout) -> Vec<String> {
        let in_degrees = are_degrees(self.position.iter().map(|&column| names[column].as_str()));
        let is_weight = |name: &&String| {
            layout.weight_column.is_none() && WEIGHT.contains(&plain(name).as_str())
        };
        let unused = names.iter().find(is_weight).map(|name| unused_weights(name));
        in_degrees.then(degrees_warning).into_iter().chain(unused).collect()
    }

    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.position
            .iter()
            .copied()
            .chain([self.time, self.id, self.source, self.weight].into_iter().flatten())
    }
}

pub(super) fn are_degrees<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    names.any(|name| [LONGITUDE, LATITUDE].concat().contains(&plain(name).as_str()))
}

pub(super) fn unused_weights(name: &str) -> String {
    format!(
        "the particles have weights in `{name}`, but each is counted once: give `{WEIGHT_COLUMN} {name}` to add up the weights, or `{WEIGHT_COLUMN} none`"
    )
}

pub(super) fn find_position(names: &[String], layout: &DumpLayout) -> Result<Vec<usize>> {
    match &layout.columns[..] {
        [] => usual_position(names),
        [vector] => {
            let numbered = components(names, &format!("{vector}%"))?;
            let found = numbered.or(components(names, &format!("{vector}#"))?);
            found.map_or_else(|| Ok(vec![required(names, vector, COLUMNS)?]), Ok)
        }
        given => given.iter().map(|name| required(names, name, COLUMNS)).collect(),
    }
}

fn usual_position(names: &[String]) -> Result<Vec<usize>> {
    let mut found = POSITION.iter().filter_map(|template| components(names, template).transpose());
    match (found.next().transpose()?, found.next().transpose()?) {
        (Some(only), None) => {
            let may_be_z = |name: &String| plain(name).starts_with('z');
            ensure!(
                only.len() == 3 || !names.iter().any(may_be_z),
                "say with {COLUMNS} whether the position has a z; {}",
                listing(names)
            );
            Ok(only)
        }
        (Some(_), Some(_)) => {
            bail!("several columns may be the position: choose with {COLUMNS}; {}", listing(names))
        }
        (None, _) => {
            let first_of = |usual: &[&str]| {
                usual.iter().find_map(|name| place(names, name).transpose()).transpose()
            };
            let (Some(x), Some(y)) = (first_of(LONGITUDE)?, first_of(LATITUDE)?) else {
                bail!(
                    "it has no columns x and y: name the position with {COLUMNS}; {}",
                    listing(names)
                );
            };
            Ok([x, y].into_iter().chain(first_of(HEIGHT)?).collect())
        }
    }
}

/// The two or three columns that fit an entry of [`POSITION`].
fn components(names: &[String], template: &str) -> Result<Option<Vec<usize>>> {
    let named = |(letter, digit)| place(names, &template.replace('#', letter).replace('%', digit));
    let [x, y, z] = [("x", "0"), ("y", "1"), ("z", "2")].map(named);
    let z = z?;
    Ok(x?.zip(y?).map(|(x, y)| [x, y].into_iter().chain(z).collect()))
}

fn required(names: &[String], name: &str, setting: Setting) -> Result<usize> {
    let exact: Vec<usize> = (0..names.len()).filter(|&index| names[index] == name).collect();
    if let [only] = exact[..] {
        return Ok(only);
    }
    let index = name.parse().ok().filter(|&index: &usize| index < names.len());
    place(names, name)?.or(index).with_context(|| {
        let hint = suggestion(name, names.iter().map(String::as_str));
        format!("it has no column `{name}` for {setting} ({}){hint}", listing(names))
    })
}

/// The one column of this name, whatever its case, punctuation and unit.
fn place(names: &[String], name: &str) -> Result<Option<usize>> {
    let wanted = plain(name);
    let mut places = (0..names.len()).filter(|&index| plain(&names[index]) == wanted);
    let first = places.next();
    // pandas writes an index and its column both. The reader checks that they agree.
    match (first, places.find(|&other| first.is_some_and(|first| names[other] != names[first]))) {
        (Some(a), Some(b)) => bail!(
            "columns {a} and {b}, `{}` and `{}`, may both be {name}: choose by index with {COLUMNS}, {TIME_COLUMN} or the like",
            names[a],
            names[b]
        ),
        (found, _) => Ok(found),
    }
}

/// `Pos_X (m)` becomes `posx`, and `pos[0]` becomes `pos0`.
fn plain(name: &str) -> String {
    let is_index = |rest: &str| rest.trim_end_matches([']', ')']).parse::<usize>().is_ok();
    let name = name
        .split_once(['(', '['])
        .filter(|(_, rest)| !is_index(rest))
        .map_or(name, |(name, _)| name);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn listing(names: &[String]) -> String {
    let shown: Vec<String> =
        names.iter().take(30).map(|name| name.chars().take(40).collect()).collect();
    format!("its columns are {}", shown.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(header: &str) -> Result<Columns> {
        Columns::find(
            &header.split(';').map(str::to_owned).collect::<Vec<_>>(),
            &DumpLayout::default(),
        )
    }

    #[test]
    fn names_are_found_through_case_and_units_but_never_guessed() {
        let found = find("Particle ID;Time (s);vx;Pos_Y [m];Pos_X [m]").unwrap();
        assert_eq!(
            found,
            Columns {
                position: vec![4, 3],
                time: Some(1),
                id: Some(0),
                source: None,
                weight: None
            }
        );
        assert_eq!(find("t;r[0];r[1];r[2];v[0];v[1];v[2]").unwrap().position, [1, 2, 3]);
        for ambiguous in ["t;x;y;X", "t;x;y;xp;yp", "t;u;v;w", "t;x;y;zz"] {
            assert!(find(ambiguous).is_err(), "{ambiguous}");
        }
    }
}
