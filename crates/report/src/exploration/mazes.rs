//! Mazes with jumps back to the start: the paper's Figure 2.

use plumetrace_explore::AgentKind;
use plumetrace_io::formats::exploration::Exploration;

use super::{
    common::{
        agent_label, colour, grouped, marker, out_of_budget, steps_entry, steps_to_cover,
        tail_entry, unique_fraction, with_run_counts,
    },
    pictures,
    sample::Sample,
};
use crate::{
    plot::{Axis, Dash, Figure, INK, Panel, Series},
    section::Section,
    table::{Entry, Table},
};

const SHORTEST: &str = "shortest walk";

pub(super) fn section(mazes: &[&Exploration]) -> Section {
    let mut mazes = mazes.to_vec();
    mazes.sort_by_key(|one| (one.settings.room.jumps, one.room.states));
    let families = grouped(&mazes, |one| one.settings.room.jumps);
    let mut section = Section::new("Jump mazes");
    section.paragraph(
        "Perfect mazes in which some moves into a wall jump back to the start. The eFeX paper finds \
         that its steps grow linearly with size, and a random walk's exponentially. But every jump \
         must be tried, and costs the way back. So the shortest walk that tries every pair is \
         linear in the size only if the jumps are few or the maze is shallow.",
    );
    section.figure(Figure::new(
        "maze-scaling",
        "Median steps until every state–action pair is tried, with bars between the quartiles, \
         beside the shortest such walk. An open marker is a lower bound, since many runs used up \
         their budget (the paper's Figure 2a).",
        families.iter().map(|family| scaling(family)),
    ));
    if let Some(figure) = recovered_graph(&mazes) {
        section.figure(figure);
    }
    section.table(steps_table(&mazes));
    section.table(growth_table(&families));
    section
}

fn jumps(one: &Exploration) -> String {
    one.settings.room.jumps.map_or("10% of walls".into(), |jumps| jumps.to_string())
}

fn curves<'a>(family: &[&'a Exploration]) -> Vec<Vec<&'a Exploration>> {
    grouped(family, |one| (agent_label(one), one.settings.room.unique_fraction))
}

fn shortest(one: &Exploration) -> Option<Sample> {
    one.runs.iter().map(|run| run.shortest_cover.map(|steps| steps as f64)).collect()
}

/// The shortest walks of the mazes that a family's first directed agent met.
fn shortest_walks(family: &[&Exploration]) -> Vec<(f64, Sample)> {
    let curves = curves(family).into_iter();
    let sizes = curves.min_by_key(|sizes| sizes[0].settings.agent == AgentKind::Random);
    let floor = |one: &Exploration| Some((one.room.states as f64, shortest(one)?));
    sizes.into_iter().flatten().filter_map(floor).collect()
}

fn scaling(family: &[&Exploration]) -> Panel {
    let floor =
        shortest_walks(family).into_iter().map(|(states, steps)| [states, steps.quantile(0.5)]);
    let floor: Vec<_> = floor.collect();
    Panel::new(Axis::log("States"), Axis::log("Steps to cover"))
        .title(format!("Jumps: {}", jumps(family[0])))
        .with_all(curves(family).iter().flat_map(|sizes| curve(sizes)))
        .with_all(
            (!floor.is_empty()).then(|| Series::line(SHORTEST, INK, floor).dash(Dash::Dotted)),
        )
}

fn curve(sizes: &[&Exploration]) -> [Series; 2] {
    let (label, agent) = (agent_label(sizes[0]), sizes[0].settings.agent);
    let median = |one: &&Exploration| steps_to_cover(one).median_at(one.room.states as f64);
    // The upper quartile is exact if the runs cut short all lie beyond it.
    let (finished, cut_short): (Vec<_>, Vec<_>) =
        sizes.iter().partition(|one| 4 * out_of_budget(one) < one.runs.len());
    let bounds = cut_short.iter().map(median).map(|point| [point.x, point.y]);
    [
        Series::line(&label, colour(agent), finished.iter().map(median)).marked(marker(agent)),
        Series::line(label + ", lower bound", colour(agent), bounds)
            .scattered(marker(agent))
            .hollow(true)
            .unlisted(),
    ]
}

/// The smallest maze, as learned by efex if that is right, or else by whoever erred least.
fn recovered_graph(mazes: &[&Exploration]) -> Option<Figure> {
    let drawn = mazes.iter().filter_map(|one| Some((one, one.drawing_data()?)));
    let (one, drawing) = drawn.min_by_key(|(one, drawing)| {
        (one.room.states, pictures::faults(drawing).len(), one.settings.agent != AgentKind::Efex)
    })?;
    let verdict = match &pictures::faults(drawing)[..] {
        [] => "It is the true graph".to_owned(),
        faults => format!("It has {}", faults.join(", ")),
    };
    let caption = format!(
        "(a) A maze, whose states of one colour share a symbol; grey states have their own. (b) The \
         graph that {} had learned by step {}, each node drawn where it most often stood for. \
         {verdict}. Arrows are jumps to the start (the paper's Figure 2b and c).",
        one.settings.agent, one.runs[0].score.step
    );
    Some(Figure::new("recovered-graph", caption, pictures::true_and_learned(drawing)))
}

fn steps_table(rows: &[&Exploration]) -> Table {
    let fractions = rows.iter().map(|one| Entry::Number(unique_fraction(one)));
    let floor = |one: &&Exploration| shortest(one).map_or(Entry::Missing, |steps| steps.estimate());
    let table = Table::new("maze-steps", "Mean steps to cover a jump maze, ± standard error.")
        .column("jumps", "Jumps", rows.iter().map(|one| jumps(one)))
        .column("states", "States", rows.iter().map(|one| Entry::Count(one.room.states)))
        .column("unique_fraction", "Unique fraction", fractions)
        .column("agent", "Agent", rows.iter().map(|one| agent_label(one)))
        .column("steps", "Steps", rows.iter().map(|one| steps_entry(one)))
        .column("shortest", "Shortest", rows.iter().map(floor))
        .column("worst_over_median", "Worst / median", rows.iter().map(|one| tail_entry(one)));
    with_run_counts(table, rows)
}

fn growth_table(families: &[Vec<&Exploration>]) -> Table {
    let mut rows = Vec::new();
    for family in families {
        for sizes in curves(family) {
            let finished = sizes.iter().filter(|one| out_of_budget(one) == 0);
            let points = finished.map(|one| (one.room.states as f64, steps_to_cover(one)));
            rows.push((jumps(family[0]), agent_label(sizes[0]), points.collect()));
        }
        rows.push((jumps(family[0]), SHORTEST.to_owned(), shortest_walks(family)));
    }
    let caption = "The exponent $k$ of steps ∝ states^{$k$}, by least squares on the logarithms, \
                   over the sizes at which every run finished. Linear growth has $k$ = 1.";
    Table::new("maze-growth", caption)
        .column("jumps", "Jumps", rows.iter().map(|row| row.0.clone()))
        .column("agent", "Agent", rows.iter().map(|row| row.1.clone()))
        .column("exponent", "$k$", rows.iter().map(|row| exponent(&row.2)))
}

fn exponent(sizes: &[(f64, Sample)]) -> Entry {
    let points = sizes.iter().map(|(states, steps)| [*states, steps.mean()].map(f64::ln));
    let points: Vec<[f64; 2]> = points.collect();
    let count = points.len() as f64;
    let mean = |axis: usize| points.iter().map(|point| point[axis]).sum::<f64>() / count;
    let moment = |a: usize, b: usize| -> f64 {
        points.iter().map(|point| (point[a] - mean(a)) * (point[b] - mean(b))).sum()
    };
    let slope = moment(0, 1) / moment(0, 0);
    let variance = (moment(1, 1) / moment(0, 0) - slope * slope) / (count - 2.0);
    Entry::Estimate { value: slope, stderr: variance.sqrt() }
}
