//! A user's map drawn in text: `#` is a wall, and any other character is a site.

use anyhow::{Result, bail, ensure};

use super::dynamics::{MAX_PAIRS, World};
use crate::{names::Numbering, walk::Symbol};

const WALL: char = '#';
const PLAIN_FLOOR: [char; 2] = ['.', ' '];
const MAX_SITES: usize = MAX_PAIRS / 4;

/// If any site is not plain floor, each site shows its own character as its symbol.
pub(super) fn parse(text: &str, slip: f64) -> Result<World> {
    let rows = (1..).zip(text.lines().map(str::trim_end));
    let (mut sites, mut symbols, mut numbering) = (Vec::new(), Vec::new(), Numbering::default());
    let (mut lines, mut width, mut marked) = (Vec::new(), None, false);
    for (line, row) in rows.filter(|(_, row)| !row.is_empty()) {
        let length = row.chars().count();
        let expected = *width.get_or_insert(length);
        ensure!(
            length == expected,
            "line {line} has {length} characters, but line {} has {expected}: a drawn map is a \
             rectangle with `#` for walls and `.` for floor, and an edge list has a header",
            lines[0]
        );
        for (x, mark) in (0..).zip(row.chars()).filter(|&(_, mark)| mark != WALL) {
            ensure!(
                !mark.is_control() && !matches!(mark, ',' | ';'),
                "line {line}, column {}: {mark:?} cannot be a site; draw the map with one \
                 character for each, or give an edge list the header `from,action,to`",
                x + 1
            );
            marked |= !PLAIN_FLOOR.contains(&mark);
            symbols.push(Symbol(numbering.number(mark.encode_utf8(&mut [0; 4]))));
            sites.push([x, lines.len() as i32, 0]);
            ensure!(sites.len() <= MAX_SITES, "a map may have {MAX_SITES} sites at most");
        }
        lines.push(line);
    }
    ensure!(!sites.is_empty(), "the map has no floor: draw it with `.`, and walls with `#`");
    ensure!(
        !(marked && text.lines().any(|row| row.trim_end().contains(' '))),
        "the map has both spaces and symbols: write `.` for plain floor and `#` for walls, and put \
         nothing between sites; an edge list needs the header `from,action,to`"
    );
    let mut world = World::on_lattice(sites, 2, slip);
    if let Some(states) = world.unreachable_pair() {
        let [from, to] = states.map(|state| {
            let [x, y, _] = world.sites[state.0];
            format!("line {}, column {}", lines[y as usize], x + 1)
        });
        bail!("the map is disconnected: there is no way from {from} to {to}");
    }
    if marked {
        world.symbols = symbols;
    }
    Ok(world)
}
