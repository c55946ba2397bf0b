//! The sections of a search study. Each figure appears if the study holds what it needs.

mod alpha;
mod arrival;
mod behaviour;
mod bounds;
mod cap;
mod columns;
mod comparison;
mod concentration;
mod convergence;
mod correlation;
mod curves;
mod distributions;
mod effects;
mod findings;
mod history;
mod likelihood;
mod margins;
mod method;
mod paths;
mod profiles;
mod scale;
mod standings;
mod starts;
mod sweeps;
#[cfg(test)]
mod tests;
mod tidy;
mod transfer;

use anyhow::Result;

use super::{
    plume,
    results::{Ranking, Study},
    section::Section,
};
pub(super) use arrival::arrival_times;
pub(super) use curves::on_curves;
pub(super) use distributions::times;
pub(super) use likelihood::empirical;
pub(super) use margins::margins;

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    Ok(vec![
        arrival_section(study),
        transfer::section(study),
        plume_section(study),
        paths::section(study)?,
        correlation::section(study),
        bounds::section(study)?,
        method::section(study),
        tidy::section(study),
    ])
}

fn arrival_section(study: &Study) -> Section {
    let (mut section, case) = (Section::new("Arrival times"), study.main());
    let Some(ranking) = Ranking::of(case) else { return section };
    section.finding = findings::of(study, &ranking);
    section.table(standings::table(case, &ranking));
    section.figure(standings::figure(case, &ranking));
    section.table(arrival_times(study, case));
    section.table(margins(study, case));
    section.table(margins::without_guard(study, case));
    section.figure(times(case));
    section.figure(cap::margin_against_cap(case, &ranking));
    section.figure(starts::excess_by_start(case));
    section.figure(starts::excess_by_distance(case));
    section.figure(starts::margin_by_distance(case, &ranking));
    comparison::add_problems(&mut section, study);
    section.figure(comparison::against_emission(study));
    section.figure(comparison::against_threshold(study));
    curves::figures(study).into_iter().for_each(|figure| section.figure(figure));
    section.table(effects::of_models(case));
    comparison::add_conditions(&mut section, study);
    section
}

fn plume_section(study: &Study) -> Section {
    let mut section = Section::new(plume::TITLE);
    section.figure(concentration::snapshots(study));
    section.figure(concentration::histograms(study));
    let measured =
        [study.main()].into_iter().chain(&study.cases).find(|case| case.statistics.is_some());
    if let Some((case, statistics)) =
        measured.and_then(|case| Some((case, case.statistics.as_deref()?)))
    {
        plume::add_figures(&mut section, statistics, &case.title_in_brackets());
    }
    let all = study
        .cases
        .iter()
        .filter_map(|case| Some((case.title_entry(), case.statistics.as_deref()?)));
    section.table(plume::at_probes(&Vec::from_iter(all)));
    likelihood::add(&mut section, study);
    section
}
