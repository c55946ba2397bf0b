//! Whether a longer memory predicts observations better.

use crate::{
    plot::{Axis, Figure, Marker, PALETTE, Panel, Series},
    results::{Case, Study},
    section::Section,
    table::{Entry, Table},
};

const MEANING: &str = "the mean log_{2} chance of an observation in frames that were held out of the \
    counts, given the last $K$ observations and moves. A longer history is worth having only while \
    that rises";

pub(super) fn add(section: &mut Section, study: &Study) {
    let scored =
        study.cases.iter().filter_map(|case| Some((case, &case.tables.as_ref()?.held_out[..])));
    let scored: Vec<(&Case, &[f64])> = scored.filter(|(_, scores)| !scores.is_empty()).collect();
    section.figure(figure(&scored));
    section.table(table(&scored));
}

fn figure(scored: &[(&Case, &[f64])]) -> Figure {
    let curve = |(index, (case, scores)): (usize, &(&Case, &[f64]))| {
        let gains =
            scores.iter().enumerate().map(|(order, score)| [order as f64, score - scores[0]]);
        Series::line(&case.title, PALETTE[(4 + index) % PALETTE.len()], gains)
            .marked(Marker::Circle)
    };
    let panel = scored.iter().map(|(_, scores)| scores.len()).max().map(|orders| {
        let orders =
            Axis::categories("History $K$", (0..orders).map(|order| order.to_string()).collect());
        Panel::new(orders, Axis::linear("Gain over $K$ = 0 (bits per observation)"))
            .with_all(scored.iter().enumerate().map(curve))
    });
    Figure::new("history-gain", format!("The gain in {MEANING}."), panel)
        .listed_as("Worth of a history")
}

fn table(scored: &[(&Case, &[f64])]) -> Table {
    let rows = || {
        scored
            .iter()
            .flat_map(|&(case, scores)| (0..scores.len()).map(move |order| (case, scores, order)))
    };
    let gain = |(_, scores, order): (_, &[f64], usize)| {
        order
            .checked_sub(1)
            .map_or(Entry::Missing, |below| Entry::Number(scores[order] - scores[below]))
    };
    Table::new(
        "history",
        format!("The held-out log-likelihood of each history, in bits: {MEANING}."),
    )
    .listed_as("Held-out likelihood by history")
    .column("problem", "Problem", rows().map(|(case, ..)| case.title_entry()))
    .column("history", "$K$", rows().map(|(.., order)| Entry::Count(order)))
    .column(
        "held_out_log_likelihood",
        "Log-likelihood",
        rows().map(|(_, scores, order)| Entry::Number(scores[order])),
    )
    .column("gain", "Gain over $K$ − 1", rows().map(gain))
}
