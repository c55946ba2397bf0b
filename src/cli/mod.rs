//! Arguments and printing. Each command has a file, with its arguments and a call into a stage.

mod animate;
mod explore;
mod export;
mod flags;
mod grid;
mod init;
mod inspect;
mod learn;
mod likelihood;
mod merge;
mod report;
mod run;
mod search;
mod signals;
mod simulate;
mod solve;
mod statistics;
mod taylor_green;
mod terminal;

use std::{ffi::OsString, io::Write, num::NonZeroUsize, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use plumetrace_base::{monitor::Monitor, settings::Spelling, usage::quoted};
use plumetrace_plume::movie::WhichChannel;
use serde_json::Value;

use crate::error::{Error, ErrorKind};

/// From turbulent particle dumps to solved search policies and publication figures.
#[derive(Parser)]
#[command(name = "plumetrace", version)]
#[command(after_help = "Example:\n  plumetrace init && plumetrace run quickstart.toml")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    json: bool,
    /// Worker threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Run(run::Arguments),
    Init(init::Arguments),
    Simulate(simulate::Arguments),
    Inspect(inspect::Arguments),
    Grid(Box<grid::Arguments>),
    Explore(explore::Arguments),
    Learn(learn::Arguments),
    Solve(solve::Arguments),
    Search(Box<search::Arguments>),
    Export(export::Arguments),
    Report(report::Arguments),
    Animate(animate::Arguments),
    Likelihood(likelihood::Arguments),
    Statistics(statistics::Arguments),
    Merge(merge::Arguments),
    TaylorGreen(taylor_green::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(plumetrace completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Does the work and returns the summary to print.
    fn run(self, monitor: &Monitor) -> Result<Value> {
        match self {
            Self::Run(arguments) => arguments.run(monitor),
            Self::Init(arguments) => arguments.run(monitor),
            Self::Simulate(arguments) => arguments.run(monitor),
            Self::Inspect(arguments) => arguments.run(monitor),
            Self::Grid(arguments) => arguments.run(monitor),
            Self::Explore(arguments) => arguments.run(monitor),
            Self::Learn(arguments) => arguments.run(monitor),
            Self::Solve(arguments) => arguments.run(monitor),
            Self::Search(arguments) => arguments.run(monitor),
            Self::Export(arguments) => arguments.run(monitor),
            Self::Report(arguments) => arguments.run(monitor),
            Self::Animate(arguments) => arguments.run(monitor),
            Self::Likelihood(arguments) => arguments.run(monitor),
            Self::Statistics(arguments) => arguments.run(monitor),
            Self::TaylorGreen(arguments) => arguments.run(monitor),
            Self::Merge(arguments) => arguments.run(monitor),
            Self::Completions { shell } => Ok(completions(shell)),
        }
    }
}

/// The whole of the `plumetrace` binary.
pub fn run_command_line() -> ExitCode {
    run_command(std::env::args_os().collect()).into()
}

/// The same for the command in the Python package. Returns the exit code.
pub fn run_command(words: Vec<OsString>) -> u8 {
    let Err(error) = execute(Arguments::parse_from(&words)) else { return 0 };
    let example = with_a_channel(&error, &words).map(|command| format!(", as in:\n  {command}"));
    terminal::print(format!(
        "error: {}{}",
        Spelling::Flags.of(&error),
        example.unwrap_or_default()
    ));
    match Error::new(error).kind() {
        ErrorKind::Settings => 2,
        ErrorKind::Cancelled => signals::exit_code(),
        _ => 1,
    }
}

/// The same command with the first channel, if the error asks for one and the command takes it.
fn with_a_channel(error: &anyhow::Error, words: &[OsString]) -> Option<String> {
    let channel = error.downcast_ref::<WhichChannel>()?.channels.first()?;
    let words = [words, &["--channel".into(), channel.to_string().into()]].concat();
    Arguments::try_parse_from(&words).ok()?;
    let typed = words[1..].iter().map(|word| quoted(&word.to_string_lossy()));
    Some(format!("plumetrace {}", Vec::from_iter(typed).join(" ")))
}

fn execute(arguments: Arguments) -> Result<()> {
    crate::commit::announce();
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }
    let summary = arguments.command.run(&terminal::MONITOR)?;
    let text = if arguments.json { format!("{summary}\n") } else { summary_text(&summary) };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// A summary's own `text`, if it has one, or else a line for each key.
fn summary_text(summary: &Value) -> String {
    if let Some(text) = summary["text"].as_str() {
        return format!("{}\n", text.trim_end());
    }
    let entries = summary.as_object().into_iter().flatten();
    let line = |(key, value): (&String, &Value)| match value {
        Value::String(text) => format!("{key}: {text}\n"),
        Value::Number(number) if number.is_f64() => {
            format!("{key}: {:?}\n", number.as_f64().unwrap_or_default() as f32)
        }
        other => format!("{key}: {other}\n"),
    };
    entries.filter(|(_, value)| !value.is_null()).map(line).collect()
}

fn completions(shell: clap_complete::Shell) -> Value {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "plumetrace", &mut script);
    serde_json::json!({ "text": String::from_utf8_lossy(&script) })
}
