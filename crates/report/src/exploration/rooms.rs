//! The rooms, and users' maps: the paper's Table 1 and Figures 3 to 5.

use plumetrace_explore::Run;
use plumetrace_io::formats::exploration::Exploration;

use super::{
    common::{
        agent_label, colour, grouped, out_of_budget, room_label, steps_entry, steps_to_cover,
        tail_entry, unique_fraction, with_run_counts,
    },
    pictures, published,
    sample::Sample,
};
use crate::{
    plot::{Axis, Dash, Figure, INK, Panel, Series, Width},
    section::Section,
    table::{Entry, Table},
};

const POINTS_ON_CURVE: i32 = 60;
const MAX_COLUMNS: usize = 5;

pub(super) fn section(all: &[&Exploration]) -> Section {
    let rooms = grouped(all, room_label);
    // A row of panels for each unique fraction, and a column for each room.
    let fractions = grouped(all, |one| one.settings.room.unique_fraction);
    let mut cases: Vec<_> = fractions.iter().flat_map(|row| grouped(row, room_label)).collect();
    for case in &mut cases {
        // A mean with a run out of budget is only a lower bound, so it cannot lead.
        case.sort_by(|a, b| mean_steps(a).total_cmp(&mean_steps(b)));
        case.sort_by_key(|one| out_of_budget(one) > 0);
    }
    let rows = cases.concat();
    let in_grid = |figure: Figure| figure.arranged(Width::Double, rooms.len().min(MAX_COLUMNS));

    let mut section = Section::new("Rooms");
    section.finding = finding(&cases);
    section.table(steps_table(&rows));
    let coverages = Figure::new(
        "coverage",
        "The mean share of state–action pairs tried, with 95% confidence bands, at unique fraction \
         $f$. A curve stops when its last run has covered the room (the paper's Figure 4).",
        cases.iter().map(|case| coverage(case)),
    );
    section.figure(in_grid(coverages).share_x().share_y());
    let maps = Figure::new(
        "rooms",
        "The flat rooms of the first run, at the least unique fraction $f$. Each site has the \
         shade of its symbol, and walls are white (the paper's Figure 3).",
        rooms.iter().filter_map(|room| map(room)),
    );
    section.figure(in_grid(maps));
    let likelihoods = Figure::new(
        "held-out-likelihood",
        "The negative log-likelihood of 1,000 held-out random walks of 100 steps, under the model \
         that each agent's own learner has made so far. Lines are means, with 95% confidence bands (the paper's Figure 5).",
        cases.iter().filter_map(|case| likelihood(case)),
    );
    section.figure(in_grid(likelihoods).share_x().share_y());
    section.table(likelihood_table(&rows));
    section
}

fn mean_steps(one: &Exploration) -> f64 {
    steps_to_cover(one).mean()
}

/// Which agent most often needs the fewest steps, and its share of the best rival's. The best of
/// each case is its first.
fn finding(cases: &[Vec<&Exploration>]) -> String {
    let contests: Vec<_> = cases.iter().filter(|case| case.len() > 1).collect();
    let winners =
        Vec::from_iter(contests.iter().map(|case| case[0]).filter(|one| out_of_budget(one) == 0));
    let Some(wins) = grouped(&winners, agent_label).into_iter().rev().max_by_key(Vec::len) else {
        return String::new();
    };
    let best = agent_label(wins[0]);
    let share = |case: &&Vec<&Exploration>| {
        let (own, rivals): (Vec<&Exploration>, Vec<_>) =
            case.iter().partition(|one| agent_label(one) == best);
        Some(100.0 * mean_steps(own.first()?) / mean_steps(rivals.first()?))
    };
    let shares: Sample = contests.iter().filter_map(share).collect();
    let mut range = [0.0, 1.0].map(|end| format!("{:.0}", shares.quantile(end))).to_vec();
    range.dedup();
    let places = match (wins.len(), contests.len()) {
        (_, 1) => format!("the room {}", title(wins[0])),
        (won, all) if won == all => {
            format!("each of the {all} combinations of a room and a unique fraction")
        }
        (won, all) => format!("{won} of the {all} combinations of a room and a unique fraction"),
    };
    format!(
        "The agent “{best}” needs the fewest steps, on average, to try every action in every state in \
         {places}. It takes {}% of the steps of the best other agent.",
        range.join(" to ")
    )
}

fn title(one: &Exploration) -> String {
    format!("{}, $f$\u{a0}=\u{a0}{}", room_label(one), unique_fraction(one))
}

fn map(room: &[&Exploration]) -> Option<Panel> {
    let one = room.iter().min_by_key(|one| one.room.sizes.symbols)?;
    Some(pictures::room(one.drawing_data()?)?.title(title(one)))
}

fn coverage(case: &[&Exploration]) -> Panel {
    let curve = |one: &&Exploration| {
        let last = steps_to_cover(one).quantile(1.0);
        let first = (one.room.transitions as f64 / 10.0).clamp(1.0, last);
        let points = (0..=POINTS_ON_CURVE).map(|point| {
            let step = first * (last / first).powf(f64::from(point) / f64::from(POINTS_ON_CURVE));
            let share = |run: &Run| run.coverage_at(step, one.room.transitions);
            one.runs.iter().map(share).collect::<Sample>().mean_at(step)
        });
        Series::line(agent_label(one), colour(one.settings.agent), points)
    };
    Panel::new(Axis::log("Steps"), Axis::linear("Share of pairs tried").range(0.0, 1.03))
        .title(title(case[0]))
        .with_all(case.iter().map(curve))
}

fn likelihood(case: &[&Exploration]) -> Option<Panel> {
    let curve = |one: &&Exploration| {
        let points = one.settings.checkpoints.iter().enumerate().map(|(index, &step)| {
            let bits = one.runs.iter().map(|run| run.checkpoints[index].nll_bits);
            bits.collect::<Sample>().mean_at(step as f64 / 1000.0)
        });
        Series::line(agent_label(one), colour(one.settings.agent), points)
    };
    let last = case.iter().flat_map(|one| &one.settings.checkpoints).max()?;
    let truth = [0.0, *last as f64 / 1000.0].map(|x| [x, true_bits(case[0]).mean()]);
    let panel = Panel::new(Axis::linear("Steps (thousands)"), Axis::log("Bits per symbol"))
        .title(title(case[0]))
        .with_all(case.iter().map(curve))
        .with(Series::line("true graph", INK, truth).dash(Dash::Dotted));
    Some(panel)
}

fn true_bits(one: &Exploration) -> Sample {
    one.runs.iter().map(|run| run.true_nll_bits).collect()
}

fn table_of(name: &str, caption: &str, rows: &[&Exploration]) -> Table {
    Table::new(name, caption)
        .column("room", "Room", rows.iter().map(|one| room_label(one)))
        .column(
            "unique_fraction",
            "$f$",
            rows.iter().map(|one| Entry::Number(unique_fraction(one))),
        )
        .column("agent", "Agent", rows.iter().map(|one| agent_label(one)))
}

fn steps_table(rows: &[&Exploration]) -> Table {
    let caption = "Mean steps until every state–action pair is tried, ± standard error, at unique \
                   fraction $f$, the best agent first. No agent can take fewer steps \
                   than there are pairs. A mean with a run out of budget is a lower bound. Values from \
                   Table 1 of the eFeX paper are no rival's: its sparse maze is another, and in the other \
                   aliased rooms our efex needs fewer steps than the paper's, for a reason that we do not know.";
    let paper =
        |one: &&Exploration| published::steps_to_cover(one).map_or(Entry::Missing, Entry::Count);
    let table = table_of("steps-to-cover", caption, rows)
        .column("pairs", "Pairs", rows.iter().map(|one| Entry::Count(one.room.transitions)))
        .column("steps", "Steps", rows.iter().map(|one| steps_entry(one)))
        .column("worst_over_median", "Worst / median", rows.iter().map(|one| tail_entry(one)))
        .column("published_steps", "Paper", rows.iter().map(paper));
    with_run_counts(table, rows)
}

fn likelihood_table(rows: &[&Exploration]) -> Table {
    let caption = "Held-out negative log-likelihood in bits per symbol, ± standard error. An agent's \
                   own learner is EM as in the paper, except for adaptive. The common learner is \
                   adaptive's, given each agent's walk, so that column compares the walks alone.";
    let common = |one: &&Exploration| {
        let bits: Option<Sample> = one.runs.iter().map(|run| run.common_nll_bits).collect();
        bits.map_or(Entry::Missing, |bits| bits.estimate())
    };
    let step = |one: &&Exploration| one.settings.score_at.map_or("covered".into(), Entry::Count);
    let bits = |one: &&Exploration| {
        one.runs.iter().map(|run| run.score.nll_bits).collect::<Sample>().estimate()
    };
    table_of("held-out-bits", caption, rows)
        .column("scored_at", "At step", rows.iter().map(step))
        .column("nll_bits", "Own learner", rows.iter().map(bits))
        .column("common_nll_bits", "Common learner", rows.iter().map(common))
        .column("true_nll_bits", "True graph", rows.iter().map(|one| true_bits(one).estimate()))
}
