//! What was measured and how, and whose work it follows.

use plumetrace_search::policies::{Heuristic, OPENING_PREFIX, TUNED};

use crate::{
    number::count,
    results::{Run, Study},
    section::Section,
    theme::distinct,
};

const TIMES: &str = "$T$ is the number of moves from the start to the source, and the excess is $T$ less \
    the starting Manhattan distance. Unless a caption says otherwise, a search starts at a hit, \
    with a uniform prior, and ends on the source's cell. It fails at the limit $T$_{max}. Policies \
    are ranked by the capped mean, which counts a failure as $T$_{max}. The mean over successes is \
    what papers publish, but it rewards giving up. Policies are compared on the same starts, and ranked only against those on the same terms.";
const GUARD: &str = "The loop guard takes over when a policy goes round in circles, and tables give \
    its share of the moves. No margin is stated between a policy that has it and one that does not.";
const SEEDS: &str = "Where a policy was solved with several seeds, each solve ran an equal share of \
    the episodes. Errors and intervals then include the scatter between solves.";
const TEAMS: &str = "The members of a team share one belief, and $T$ is the first arrival. The excess \
    is over the first member's distance.";
const SOURCES: &str = "The experiment follows the talk “Optimal policies for Bayesian olfactory search in \
    a turbulent flow” by R. A. Heinonen, F. Bonaccorso, L. Biferale, A. Celani and M. Vergassola. \
    Beside it, cite Vergassola et al. (2007) for infotaxis; Loisy and Eloy, Proc. R. Soc. Lond. \
    (2022), for space-aware infotaxis; Heinonen, Biferale, Celani and Vergassola, Phys. Rev. E \
    (2023), for solved policies in a wind; and Loisy and Heinonen, Eur. Phys. J. E (2023), for \
    the four public problems.";

pub(super) fn section(study: &Study) -> Section {
    let mut section = Section::new("Method");
    if study.runs().next().is_none() {
        return section;
    }
    let guarded = study.runs().any(|run| run.guard_share().is_some_and(|share| share > 0.0));
    let teams = study.runs().any(|run| run.team_size() > 1);
    let paragraphs = [
        Some(TIMES.to_owned()),
        solved(study),
        tuned(study),
        study.runs().any(|run| run.search.solver_seeds.is_some()).then(|| SEEDS.to_owned()),
        guarded.then(|| GUARD.to_owned()),
        teams.then(|| TEAMS.to_owned()),
        movies(study),
        Some(SOURCES.to_owned()),
    ];
    paragraphs.into_iter().flatten().for_each(|text| section.paragraph(text));
    section
}

fn solved(study: &Study) -> Option<String> {
    let solved = study.runs().filter(|run| run.search.solution.is_some());
    let members = solved.flat_map(|run| run.search.policy.split(','));
    let bare =
        members.map(|name| name.trim_start_matches("unguarded:").trim_start_matches("guarded:"));
    let policies = distinct(bare.filter(|name| !Heuristic::is_built_in_name(name)), |name| *name);
    let label = |policy: &str| study.style().label(policy);
    let describe = |&policy: &&str| {
        if let Some(whole) = policy.strip_prefix(OPENING_PREFIX) {
            return Some(format!(
                "“{}” follows the path that “{}” planned from the start to the next hit, and then \
                 space-aware infotaxis",
                label(policy),
                label(whole)
            ));
        }
        let chosen = study.manifest.settings["solve"]["solver"].as_str();
        let solver = chosen.filter(|_| policy == "solved").unwrap_or(policy);
        let method = match solver {
            "auto" | "solved" => {
                "whichever arrived soonest in simulations of that model: the solver's alpha vectors or \
                 a heuristic, with or without a planned path from the start to the next hit"
            }
            "guided" => {
                "a planned path to the next hit, and then alpha vectors from simulated episodes"
            }
            "sarsop" => {
                "the alpha vectors of SARSOP (Kurniawati, Hsu and Lee, 2008), as implemented here"
            }
            "perseus" => {
                "the alpha vectors of Perseus (Spaan and Vlassis, 2005), as implemented here"
            }
            "network" => "a neural network that estimates the moves still needed",
            // A teammate from a file, or the user's own.
            _ => return None,
        };
        Some(format!("“{}” is {method}", label(policy)))
    };
    (!policies.is_empty()).then(|| {
        format!(
            "A solved policy is computed before the search, by treating it as a partially \
             observable Markov decision process with the searcher's likelihood. It approximates \
             the optimal policy for that model, where a heuristic follows a fixed rule. Here {}.",
            policies.iter().filter_map(describe).collect::<Vec<_>>().join("; ")
        )
    })
}

fn tuned(study: &Study) -> Option<String> {
    let chosen = study.runs().filter_map(|run| Some(run.trials.conditions.tuned?.to_string()));
    let chosen = distinct(chosen, String::clone);
    (!chosen.is_empty()).then(|| {
        format!(
            "The policy “{}” is the reference heuristic. It is space-aware infotaxis or a blend of \
             infotaxis with the distance, whichever arrived soonest in simulations of the searcher's \
             own model. Here that was {}.",
            study.style().label(TUNED),
            chosen.join(" or ")
        )
    })
}

fn movies(study: &Study) -> Option<String> {
    let runs: Vec<&Run> = study.runs().filter(|run| run.trials.conditions.in_movie).collect();
    let resampled = match runs.iter().any(|run| run.trials.conditions.is_resampled()) {
        true => {
            " The errors include the tables' own sampling, from repeating the searches with the tables of halves of the frames."
        }
        false => "",
    };
    (!runs.is_empty()).then(|| {
        format!(
            "Episodes in one movie are not independent, so their errors come from the scatter between \
             blocks of starting frames, each longer than an episode and the plume's correlation time. \
             Where too few such blocks fit, there is no error or interval.{resampled} Of all {} episodes \
             in movies, {} crossed the seam where a movie loops.",
            count(runs.iter().map(|run| run.summary.episodes).sum()),
            count(runs.iter().map(|run| run.summary.crossed_seam).sum())
        )
    })
}
