//! The settings of each stage, for the Python package's docstrings.

use plumetrace_base::settings::Settings;
use plumetrace_explore::ExploreSettings;
use plumetrace_flow::SimulateSettings;
use plumetrace_io::formats::{map::MapLayout, movie::MovieLayout};
use plumetrace_plume::{likelihood::Params, statistics::StatisticsSettings};
use plumetrace_report::AnimationSettings;
use plumetrace_stages::{
    grid::GridSettings, learn::LearnSettings, search::SearchSettings, solve::SolveSettings,
};

use crate::pipeline;

/// The name and the help of each setting of a stage, other than its positional inputs.
#[doc(hidden)]
pub fn settings_help(stage: &str) -> Vec<(&'static str, String)> {
    let flags = match stage {
        "simulate" => SimulateSettings::flags(),
        "grid" => GridSettings::flags(),
        "movie" => MovieLayout::flags(),
        "likelihood" => Params::flags(),
        "statistics" => StatisticsSettings::flags(),
        "solve" => [SolveSettings::flags(), MapLayout::flags()].concat(),
        "search" => SearchSettings::flags(),
        "animate" => AnimationSettings::flags(),
        "explore" => ExploreSettings::flags(),
        "learn" => LearnSettings::flags(),
        "run" => pipeline::Settings::flags(),
        _ => Vec::new(),
    };
    let named = flags.into_iter().filter(|flag| !flag.positional).map(|flag| {
        let mut help = with_keys(flag.doc.trim());
        if !flag.choices.is_empty() {
            let names: Vec<_> = flag.choices.iter().map(|choice| choice.name).collect();
            help += &format!(" [one of: {}]", names.join(", "));
        }
        help.extend(flag.default.map(|default| format!(" [default: {default}]")));
        (flag.name, help)
    });
    named.collect()
}

/// The help is written for the command line, and may speak of other flags.
fn with_keys(help: &str) -> String {
    let key =
        |word: &str| word.strip_prefix("--").map_or(word.to_owned(), |flag| flag.replace('-', "_"));
    help.split_inclusive(' ').map(key).collect()
}

#[cfg(test)]
mod tests {
    use plumetrace_base::settings::names;
    use plumetrace_stages::{export::ExportSettings, learn::LearnOutputs};

    use super::*;

    #[test]
    fn every_setting_that_a_message_names_is_declared() {
        let stages = [
            "simulate",
            "grid",
            "likelihood",
            "statistics",
            "solve",
            "search",
            "animate",
            "explore",
            "learn",
        ];
        let mut declared: Vec<_> =
            stages.into_iter().flat_map(settings_help).map(|(name, _)| name).collect();
        declared.extend(
            [ExportSettings::flags(), LearnOutputs::flags()].concat().iter().map(|flag| flag.name),
        );
        for setting in names::ALL {
            assert!(declared.contains(&&*setting.0.to_lowercase()), "{setting:?}");
        }
    }
}
