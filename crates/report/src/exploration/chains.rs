//! The episodic chain: the paper's Figures 1 and 6.

use plumetrace_explore::{AgentKind, Run};
use plumetrace_io::formats::exploration::Exploration;

use super::{
    common::{agent_label, colour, grouped, marker, steps_entry, with_run_counts},
    published,
    sample::Sample,
};
use crate::{
    plot::{Axis, Dash, Figure, INK, Marker, PALETTE, Panel, Series},
    section::Section,
    table::{Entry, Table},
};

const EPISODES_SHOWN: usize = 20;

pub(super) fn section(chains: &[&Exploration]) -> Section {
    let mut section = Section::new("Chains");
    section.paragraph(format!(
        "An episode on a chain of $n$ states lasts $n$ + 9 steps and starts from the second state. \
         In the trap, both actions of the first state have random outcomes. For {} states the \
         eFeX paper reports {} episodes, and quotes {} for MAX.",
        published::CHAIN_LENGTH,
        published::EFEX_EPISODES,
        published::MAX_EPISODES
    ));
    let distance = |one: &&&Exploration| one.room.states.abs_diff(published::CHAIN_LENGTH);
    let states = chains.iter().min_by_key(distance).map_or(0, |one| one.room.states);
    let featured: Vec<_> = chains.iter().copied().filter(|one| one.room.states == states).collect();
    if let Some(max) = featured.iter().find(|one| one.settings.agent == AgentKind::Max) {
        section.paragraph(format!(
            "Our max takes a median of {} episodes on {states} states, of which three are random \
             warm-up as in its paper. Its ensemble holds tables that learn a transition from one \
             try, where the paper's holds neural networks, and it plans exactly.",
            episodes(max).quantile(0.5)
        ));
    }
    section.figure(Figure::new(
        "chain",
        "(a) The state–action pairs tried by the end of each episode. (b) Episodes until all are \
         tried, where the median run finished. Lines are medians, and bands and bars span the \
         quartiles. Curves with and without the trap overlap, as do those of efex and adaptive (the \
         paper's Figure 1).",
        [coverage(&featured), scaling(chains)],
    ));
    let traced = featured.iter().filter(|one| one.settings.agent == AgentKind::Efex);
    section.figure(Figure::new(
        "chain-traces",
        "One run of efex on each chain. After a reset it heads straight back to the frontier (the \
         paper's Figure 6).",
        traced.filter_map(|one| trace(one)),
    ));
    section.table(table(chains));
    section
}

fn has_trap(one: &Exploration) -> bool {
    one.settings.room.room.to_string().ends_with("trap")
}

fn label(one: &Exploration) -> String {
    agent_label(one) + if has_trap(one) { ", trap" } else { "" }
}

fn dash(one: &Exploration) -> Dash {
    if has_trap(one) { Dash::Dashed } else { Dash::Solid }
}

fn episode_length(one: &Exploration) -> usize {
    one.room.episode_length.unwrap_or(1)
}

/// A run that never finished counts as endless, which leaves a median right if most did.
fn episodes(one: &Exploration) -> Sample {
    let episodes = |steps: usize| steps.div_ceil(episode_length(one)) as f64;
    one.runs.iter().map(|run| run.steps_to_cover.map_or(f64::INFINITY, episodes)).collect()
}

fn coverage(chains: &[&Exploration]) -> Panel {
    let curve = |one: &&Exploration| {
        let points = (0..=EPISODES_SHOWN).map(|episode| {
            let step = (episode * episode_length(one)) as f64;
            let share = |run: &Run| run.coverage_at(step, one.room.transitions);
            one.runs.iter().map(share).collect::<Sample>().median_at(episode as f64)
        });
        Series::line(label(one), colour(one.settings.agent), points).dash(dash(one))
    };
    let states = chains[0].room.states;
    let max = (states == published::CHAIN_LENGTH)
        .then(|| published_max([published::MAX_EPISODES as f64, 1.0]));
    Panel::new(Axis::linear("Episodes"), Axis::linear("Share of pairs tried"))
        .title(format!("{states} states"))
        .with_all(chains.iter().map(curve))
        .with_all(max)
}

fn scaling(chains: &[&Exploration]) -> Panel {
    let curves = grouped(chains, label).into_iter().map(|mut lengths| {
        lengths.sort_by_key(|one| one.room.states);
        let points = lengths.iter().map(|one| episodes(one).median_at(one.room.states as f64));
        let (first, agent) = (lengths[0], lengths[0].settings.agent);
        let series = Series::line(label(first), colour(agent), points).dash(dash(first));
        series.marked(marker(agent)).hollow(has_trap(first)).unlisted()
    });
    Panel::new(Axis::linear("States"), Axis::log("Episodes to cover"))
        .with_all(curves)
        .with(published_max([published::CHAIN_LENGTH as f64, published::MAX_EPISODES as f64]))
}

fn published_max(place: [f64; 2]) -> Series {
    Series::line("MAX, published", INK, [place]).scattered(Marker::Star)
}

fn trace(one: &Exploration) -> Option<Panel> {
    let trace = &one.drawing_data()?.trace;
    let share = |part: usize, whole: usize| part as f64 / whole as f64;
    let position = trace.iter().map(|at| [at.step as f64, share(at.state, one.room.states - 1)]);
    let tried =
        trace.iter().map(|at| [at.step as f64, share(at.pairs_tried, one.room.transitions)]);
    let panel = Panel::new(Axis::linear("Steps"), Axis::linear("Share"))
        .title(if has_trap(one) { "With the trap" } else { "Without the trap" })
        .with(Series::line("position along the chain", PALETTE[0], position).thin())
        .with(Series::line("pairs tried", INK, tried));
    Some(panel)
}

fn table(chains: &[&Exploration]) -> Table {
    let mut rows = chains.to_vec();
    rows.sort_by_key(|one| one.room.states);
    let median = |one: &&Exploration| Entry::Number(episodes(one).quantile(0.5));
    let caption = "Covering the chain: median episodes, and mean steps with their standard error.";
    let table = Table::new("chain-episodes", caption)
        .column("states", "States", rows.iter().map(|one| Entry::Count(one.room.states)))
        .column("agent", "Agent", rows.iter().map(|one| label(one)))
        .column("median_episodes", "Episodes", rows.iter().map(median))
        .column("steps", "Steps", rows.iter().map(|one| steps_entry(one)));
    with_run_counts(table, &rows)
}
