//! The monitor on stderr: a bar with a time estimate on a terminal, an occasional line in a log.

use std::{
    io::{IsTerminal, Write},
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use plumetrace_base::monitor::{Monitor, Observer};

use super::signals;

const SECONDS_BETWEEN_LOG_LINES: u64 = 30;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
pub(super) static MONITOR: LazyLock<Monitor> =
    LazyLock::new(|| Monitor::new(Terminal).with_flags());

/// Prints a line on stderr without tearing any bar.
pub(super) fn print(line: impl std::fmt::Display) {
    // A closed stderr is no reason to stop the work.
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{line}"));
}

struct Terminal;

impl Observer for Terminal {
    fn note(&self, text: &str) {
        print(text);
    }

    fn warning(&self, text: &str) {
        print(format_args!("warning: {text}"));
    }

    fn task(&self, name: &str, total: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
            .expect("the template is valid");
        let bar = BARS.add(
            ProgressBar::new(total)
                .with_style(style)
                .with_message(name.to_owned())
                .with_finish(ProgressFinish::AndClear),
        );
        let lines_logged = AtomicU64::new(0);
        Box::new(move |amount| {
            bar.inc(amount);
            let due = bar.elapsed().as_secs() / SECONDS_BETWEEN_LOG_LINES;
            if lines_logged.fetch_max(due, Ordering::Relaxed) < due
                && !std::io::stderr().is_terminal()
            {
                let percent = 100 * bar.position() / total.max(1);
                let left = HumanDuration(bar.eta());
                print(format_args!("{}: {percent}%, {left} left", bar.message()));
            }
        })
    }

    /// Until something can be saved, a signal keeps its usual effect.
    fn stoppable_work_began(&self) {
        signals::pass_to(&MONITOR);
    }
}
