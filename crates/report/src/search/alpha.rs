//! The exponent α, which measures the correlation of two hits in a row.
//!
//! A cell is shown for the pairs of hits that chance would give it, and never for those that it
//! has: where pairs are rare, the cells that happen to have one all seem correlated.

use ndarray::{Array3, ArrayViewD, Axis as Dimension, Slice, Zip};
use plumetrace_base::{
    geometry::{AXIS_NAMES, Move},
    quantiles::{normal_quantile, quantile},
};
use plumetrace_plume::likelihood::Tables;

use crate::{
    number::{round_to_digits, significant},
    plot::{Axis, Figure, Ramp},
    results::{Case, Study},
    section::Section,
    space::Field,
    table::{Entry, Table},
};

/// A map shows α where chance alone would give it no greater standard error.
const MOST_ERROR: f64 = 0.06;
/// The pairs that uncorrelated hits must give for a cell to count in the summary.
const LEAST_PAIRS: f64 = 5.0;
/// A cell pools its counts with cells at most this far away along each axis.
const WIDEST_POOL: usize = 3;
/// No pair at all counts as this many, since it would give an infinite α.
const LEAST_SEEN: f64 = 0.5;
const HIGHEST: f64 = 2.0;

pub(super) fn add(section: &mut Section, study: &Study) {
    let main = study.main();
    let Some(tables) = &main.tables else { return };
    let moves = tables.shape.moves();
    let by_move = moves.iter().map(|&step| (format!("Move {}", name(step)), main, step));
    let about = format!(
        "$α$ = log Pr(hit | a hit, then the move) / log Pr(hit){}, at the position after the move, \
         at a lag of {} (frames).",
        main.title_in_brackets(),
        significant(tables.lag, 3),
    );
    section.figure(maps("alpha", &about, main, by_move).listed_as("Maps of $α$"));

    let mut alike: Vec<_> = study.cases.iter().filter(|case| case.plume == main.plume).collect();
    if alike.len() == 1 {
        alike.clear();
    }
    let step = moves[moves.len() - 1];
    let by_threshold = alike.into_iter().map(|case| (case.title.clone(), case, step));
    let about = format!("$α$ at each threshold, after the move {}.", name(step));
    let figure = maps("alpha-by-threshold", &about, main, by_threshold);
    section.figure(figure.listed_as("$α$ at each threshold"));
    section.table(summary(study));
}

fn name(step: Move) -> String {
    format!("{}${}$", if step.is_forward() { '+' } else { '−' }, AXIS_NAMES[step.axis()])
}

fn maps<'a>(
    file: &str,
    about: &str,
    main: &Case,
    titled: impl Iterator<Item = (String, &'a Case<'a>, Move)>,
) -> Figure {
    let (scene, axis) = (main.scene(), Axis::linear("$α$").range(0.0, HIGHEST));
    let panels = |(title, case, step): (String, &Case, Move)| {
        Some(scene.panels(&title, &Pairs::of(case.tables.as_ref()?, step).alpha(), &axis))
    };
    let panels = titled.filter_map(panels).flatten().collect();
    let caption = format!(
        "{about} Hits are correlated where $α$ < 1 and anticorrelated where $α$ > 1. Each cell is \
         pooled with its neighbours, up to {WIDEST_POOL} cells away, until chance alone would give $α$ a \
         standard error under {MOST_ERROR}. Where hits are too rare or too certain for that, there is no data.{}",
        scene.about_slices()
    );
    scene.figure(file, caption, panels).colour_bar(axis, Ramp::Diverging)
}

/// For each cell, the moves to it that followed a hit.
struct Pairs {
    tried: Field,
    /// Those with a second hit.
    seen: Array3<f64>,
    /// The same, if hits were uncorrelated.
    expected: Array3<f64>,
    /// How many samples make an independent one. Frames are correlated, and a symmetry counts those
    /// on the wind's axis more than once.
    redundancy: Array3<f64>,
}

impl Pairs {
    fn of(tables: &Tables, step: Move) -> Self {
        let field = |values: ArrayViewD<f64>| {
            let mut field = Field::new(values, tables.source_cell);
            field.values.mapv_inplace(|value| if value.is_finite() { value } else { 0.0 });
            field
        };
        let counts = &tables.hit_given_counts;
        let [seen, tried] = [&counts.hits, &counts.samples].map(|counts| {
            field(counts.index_axis(Dimension(0), 1).index_axis(Dimension(0), step.index()))
        });
        let expected = &tried.values * &field(tables.hit.value.view()).values;
        let errors_in_interval = 2.0 * normal_quantile(0.975);
        let redundancy = Zip::from(&tables.hit.value)
            .and(&tables.hit.low)
            .and(&tables.hit.high)
            .and(&tables.hit_counts.samples)
            .map_collect(|hit, low, high, samples| {
                ((high - low) / errors_in_interval).powi(2) * samples / (hit * (1.0 - hit))
            });
        let redundancy = field(redundancy.view()).values.mapv(|samples| samples.max(1.0));
        Self { tried, seen: seen.values, expected, redundancy }
    }

    fn alpha(&self) -> Field {
        let [tried, seen, expected] = [&self.tried.values, &self.seen, &self.expected]
            .map(|counts| counts / &self.redundancy);
        let values = Zip::indexed(&expected).map_collect(|(x, y, z), &own| {
            let pooled = |counts: &Array3<f64>, reach: usize| {
                let around = counts.slice_each_axis(|axis| {
                    let middle = [x, y, z][axis.axis.index()];
                    Slice::from(middle.saturating_sub(reach)..axis.len.min(middle + reach + 1))
                });
                around.sum()
            };
            let alpha = |reach: usize| {
                let [tried, seen, expected] =
                    [&tried, &seen, &expected].map(|counts| pooled(counts, reach));
                let hit = expected / tried;
                let error = ((1.0 - hit) / expected).sqrt() / -hit.ln();
                (error < MOST_ERROR && hit < 1.0)
                    .then(|| (seen.max(LEAST_SEEN) / tried).ln() / hit.ln())
            };
            (0..=WIDEST_POOL).filter(|_| own > 0.0).find_map(alpha).unwrap_or(f64::NAN)
        });
        Field { values, ..self.tried }
    }
}

/// One plume's α, and the ends of its interval, for each move and cell that has pairs enough.
fn measured(tables: &Tables) -> Vec<[f64; 3]> {
    let mut all = Vec::new();
    for &step in tables.shape.moves() {
        let parts = tables.alpha.parts().map(|(_, part)| {
            Field::new(part.index_axis(Dimension(0), step.index()), tables.source_cell).values
        });
        let expected = Pairs::of(tables, step).expected;
        let cells = expected.indexed_iter().filter(|&(_, &pairs)| pairs >= LEAST_PAIRS);
        all.extend(cells.map(|(cell, _)| parts.each_ref().map(|part| part[cell])));
    }
    all
}

fn summary(study: &Study) -> Table {
    let rows = study.cases.iter().filter_map(|case| Some((case, measured(case.tables.as_ref()?))));
    let rows: Vec<_> = rows.collect();
    let column = |value: fn(&[[f64; 3]]) -> f64| {
        rows.iter().map(move |(_, cells)| match cells.is_empty() {
            true => Entry::Missing,
            false => Entry::Number(round_to_digits(value(cells), 3)),
        })
    };
    let median = |(_, cells): &(_, Vec<[f64; 3]>)| {
        // α and its upper end have no value where no second hit was seen.
        let [value, low, high] = [(0, HIGHEST), (1, 0.0), (2, HIGHEST)].map(|(part, unknown)| {
            quantile(
                cells.iter().map(|cell| if cell[part].is_nan() { unknown } else { cell[part] }),
                0.5,
            )
        });
        match cells.iter().any(|[_, low, _]| low.is_finite()) {
            true => Entry::Interval { value, low, high },
            false if cells.is_empty() => Entry::Missing,
            false => Entry::Number(value),
        }
    };
    let caption = format!(
        "$α$ over all moves, in the cells where uncorrelated hits would give {LEAST_PAIRS} pairs in \
         a row. The median's interval is from the medians of the cells' ends, so it holds even if they \
         all err together. Hits are clearly correlated where a cell's 95% interval lies below 1, and \
         anticorrelated where it lies above. Chance alone gives each a share of about 0.025."
    );
    Table::new("alpha-summary", caption)
        .listed_as("$α$ in each plume")
        .column("problem", "Problem", rows.iter().map(|(case, _)| case.title_entry()))
        .column(
            "measured",
            "Cells × moves",
            rows.iter().map(|(_, cells)| Entry::Count(cells.len())),
        )
        .column("median_alpha", "Median $α$", rows.iter().map(median))
        .column(
            "correlated",
            "Clearly correlated",
            column(|cells| share(cells, |[_, _, high]| high < 1.0)),
        )
        .column(
            "anticorrelated",
            "Clearly anticorrelated",
            column(|cells| share(cells, |[_, low, _]| low > 1.0)),
        )
}

fn share(cells: &[[f64; 3]], holds: fn([f64; 3]) -> bool) -> f64 {
    cells.iter().filter(|&&cell| holds(cell)).count() as f64 / cells.len() as f64
}

#[cfg(test)]
mod tests {
    use plumetrace_base::{geometry::Cell, random::stream};
    use rand_distr::{Binomial, Distribution};

    use super::*;

    /// The α shown in the cells with data, where each expects this many pairs by chance.
    fn shown(alpha: f64, hit: f64, expected: f64) -> Vec<f64> {
        let (mut random, tried) =
            (stream(0, "pairs", 0), Array3::from_elem((60, 40, 1), (expected / hit).round()));
        let seen = tried.map(|&tried| {
            Binomial::new(tried as u64, hit.powf(alpha)).unwrap().sample(&mut random) as f64
        });
        let (expected, redundancy) = (&tried * hit, Array3::ones(tried.dim()));
        let tried = Field { axes: 2, values: tried, source: Cell::default() };
        Pairs { tried, seen, expected, redundancy }.alpha().finite().collect()
    }

    #[test]
    fn neither_rare_nor_certain_hits_seem_correlated() {
        for (alpha, hit, expected) in
            [(1.0, 0.01, 1.0), (1.0, 0.01, 20.0), (0.6, 0.01, 1.0), (1.0, 0.9, 200.0)]
        {
            let cells = shown(alpha, hit, expected);
            let misses = || cells.iter().map(|shown| (shown - alpha).abs());
            assert!(
                (quantile(cells.clone(), 0.5) - alpha).abs() < 0.02 && cells.len() > 2000,
                "{hit}"
            );
            assert!(quantile(misses(), 0.99) < 0.2, "{hit} {expected}");
        }
        assert!(shown(1.0, 0.01, 0.1).is_empty() && shown(1.0, 0.999, 200.0).is_empty());
    }
}
