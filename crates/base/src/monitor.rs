//! Progress, notes, warnings and cancellation, between the work and whoever waits for it.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use crate::settings::Spelling;

/// Hears how the work goes. It is called from any worker thread.
pub trait Observer: Send + Sync {
    /// Something worth knowing, such as which job has begun.
    fn note(&self, _text: &str) {}

    /// Something that may make a result wrong.
    fn warning(&self, _text: &str) {}

    /// A task of `total` units has begun. The function is told each amount done, and is dropped
    /// when the task ends.
    fn task(&self, _name: &str, _total: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        Box::new(|_| {})
    }

    /// Work has begun that would use a request to stop to save what it has.
    fn stoppable_work_began(&self) {}
}

/// Carries progress and warnings out of a stage, and cancellation into it. Clones share one state.
///
/// ```
/// let monitor = plumetrace_base::monitor::Monitor::silent();
/// let handle = monitor.clone();
/// std::thread::spawn(move || handle.cancel()).join().unwrap();
/// assert!(monitor.is_cancelled());
/// ```
#[derive(Clone)]
pub struct Monitor {
    shared: Arc<Shared>,
    relay: Option<Arc<Relay>>,
    spelling: Spelling,
    /// Whether a mere request to stop fails the next check.
    is_optional: bool,
    /// When optional work fails its checks in any case.
    deadline: Option<Instant>,
}

type Relay = dyn Fn(&str) -> Option<String> + Send + Sync;

struct Shared {
    observer: Box<dyn Observer>,
    cancelled: AtomicBool,
    stop_requested: AtomicBool,
    stoppable_works: AtomicUsize,
}

impl Monitor {
    /// A monitor that tells `observer`.
    pub fn new(observer: impl Observer + 'static) -> Self {
        let shared = Shared {
            observer: Box::new(observer),
            cancelled: AtomicBool::new(false),
            stop_requested: AtomicBool::new(false),
            stoppable_works: AtomicUsize::new(0),
        };
        Self {
            shared: Arc::new(shared),
            relay: None,
            spelling: Spelling::Keys,
            is_optional: false,
            deadline: None,
        }
    }

    /// The same monitor for the command line, where a setting is a flag.
    #[doc(hidden)]
    pub fn with_flags(self) -> Self {
        Self { spelling: Spelling::Flags, ..self }
    }

    /// A monitor that tells nobody.
    pub fn silent() -> Self {
        struct NoObserver;
        impl Observer for NoObserver {}
        Self::new(NoObserver)
    }

    /// Makes the work fail at its next check.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    /// What Ctrl-C does. The first asks a solver to return what it has. Any other
    /// cancels.
    pub fn interrupt(&self) {
        if self.shared.stoppable_works.load(Relaxed) == 0
            || self.shared.stop_requested.swap(true, Relaxed)
        {
            self.cancel();
        }
    }

    /// Whether the work has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.shared.cancelled.load(Relaxed)
    }

    /// Whether work has been cut short, or is about to be.
    #[doc(hidden)]
    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.shared.stop_requested.load(Relaxed) || self.is_cancelled()
    }

    #[doc(hidden)]
    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        let ends = if self.is_optional { self.is_stopping() } else { self.is_cancelled() };
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if ends || is_late { Err(Cancelled) } else { Ok(()) }
    }

    /// Runs work that a result can do without. A request to stop, or the `deadline`, ends it at
    /// once with `None`.
    #[doc(hidden)]
    pub fn optional<T>(
        &self,
        deadline: Option<Instant>,
        work: impl FnOnce(&Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<Option<T>> {
        match work(&Self { is_optional: true, deadline, ..self.clone() }) {
            Err(error) if error.is::<Cancelled>() && !self.is_cancelled() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    #[doc(hidden)]
    pub fn note(&self, text: impl fmt::Display) {
        self.shared.observer.note(&self.spelling.of(text));
    }

    /// The front adds the word "warning".
    #[doc(hidden)]
    pub fn warn(&self, text: impl fmt::Display) {
        let text = text.to_string();
        if let Some(text) = self.relay.as_ref().map_or(Some(text.clone()), |relay| relay(&text)) {
            self.shared.observer.warning(&self.spelling.of(text));
        }
    }

    /// The same monitor, but for its warnings, which `relay` may reword or hold back.
    #[doc(hidden)]
    pub fn relaying(&self, relay: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { relay: Some(Arc::new(relay)), ..self.clone() }
    }

    #[doc(hidden)]
    pub fn task(&self, name: &str, total: u64) -> Progress {
        Progress { monitor: self.clone(), advance: self.shared.observer.task(name, total) }
    }

    /// While the result lives, the first interrupt is only a request to stop.
    #[doc(hidden)]
    pub fn stoppable(&self) -> Stoppable {
        self.shared.stoppable_works.fetch_add(1, Relaxed);
        self.shared.observer.stoppable_work_began();
        Stoppable(self.clone())
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("cancelled", &self.is_cancelled()).finish_non_exhaustive()
    }
}

/// A task under way.
pub struct Progress {
    monitor: Monitor,
    advance: Box<dyn Fn(u64) + Send + Sync>,
}

impl Progress {
    /// Also checks for cancellation, so a loop that shows progress can be stopped.
    pub fn advance(&self, amount: u64) -> Result<(), Cancelled> {
        (self.advance)(amount);
        self.monitor.check()
    }
}

/// Held by work that has something to save.
pub struct Stoppable(Monitor);

impl Stoppable {
    #[inline]
    pub fn should_stop(&self) -> bool {
        self.0.is_stopping()
    }
}

impl Drop for Stoppable {
    fn drop(&mut self) {
        self.0.shared.stoppable_works.fetch_sub(1, Relaxed);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Cancelled {}

/// The notes and warnings that a monitor was given, for tests.
#[derive(Clone, Default)]
pub struct Recording(Arc<std::sync::Mutex<[Vec<String>; 2]>>);

impl Recording {
    pub fn notes(&self) -> Vec<String> {
        self.0.lock().unwrap()[0].clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.0.lock().unwrap()[1].clone()
    }
}

impl Observer for Recording {
    fn note(&self, text: &str) {
        self.0.lock().unwrap()[0].push(text.into());
    }

    fn warning(&self, text: &str) {
        self.0.lock().unwrap()[1].push(text.into());
    }
}

impl Monitor {
    #[doc(hidden)]
    pub fn recording() -> (Self, Recording) {
        let recording = Recording::default();
        (Self::new(recording.clone()), recording)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_interrupt_of_stoppable_work_is_a_request() {
        let monitor = Monitor::silent();
        let work = monitor.stoppable();
        assert!(!work.should_stop());
        monitor.interrupt();
        assert!(work.should_stop() && monitor.check().is_ok());
        monitor.interrupt();
        assert_eq!(monitor.check(), Err(Cancelled));
    }

    #[test]
    fn an_interrupt_of_other_work_fails_its_next_advance() {
        let monitor = Monitor::silent();
        drop(monitor.stoppable());
        let progress = monitor.task("counting", 2);
        assert_eq!(progress.advance(1), Ok(()));
        monitor.interrupt();
        assert_eq!(progress.advance(1), Err(Cancelled));
    }

    #[test]
    fn a_request_to_stop_or_a_deadline_ends_only_optional_work() {
        let monitor = Monitor::silent();
        let (_work, check) = (monitor.stoppable(), |monitor: &Monitor| Ok(monitor.check()?));
        assert_eq!(monitor.optional(None, check).unwrap(), Some(()));
        assert_eq!(monitor.optional(Some(Instant::now()), check).unwrap(), None);
        monitor.interrupt();
        assert!(monitor.optional(None, check).unwrap().is_none() && monitor.check().is_ok());
        monitor.interrupt();
        assert!(monitor.optional(None, check).is_err());
    }

    #[test]
    fn notes_and_warnings_reach_the_observer_apart() {
        let (monitor, heard) = Monitor::recording();
        monitor.note("begun");
        monitor.warn("few frames");
        assert_eq!([heard.notes(), heard.warnings()], [["begun"], ["few frames"]]);
    }
}
