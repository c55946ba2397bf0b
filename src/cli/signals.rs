//! Ctrl-C and SIGTERM, which ask a solver to write what it has.

use std::sync::{
    OnceLock,
    atomic::{AtomicI32, Ordering::Relaxed},
};

use plumetrace_base::monitor::Monitor;

static LISTENER: OnceLock<Monitor> = OnceLock::new();
static RECEIVED: AtomicI32 = AtomicI32::new(libc::SIGINT);

/// SIGHUP is left alone, since `nohup` relies on its staying ignored.
pub(super) fn pass_to(monitor: &Monitor) {
    if LISTENER.set(monitor.clone()).is_ok() {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler touches only atomics, and calls nothing but `_exit`.
            unsafe { libc::signal(signal, handle as extern "C" fn(_) as libc::sighandler_t) };
        }
    }
}

/// That of a process which the signal ended.
pub(super) fn exit_code() -> u8 {
    128 + RECEIVED.load(Relaxed) as u8
}

extern "C" fn handle(signal: libc::c_int) {
    let Some(monitor) = LISTENER.get() else { return };
    // `timeout` and workflow engines send SIGTERM twice, to the process and to its group.
    if signal == libc::SIGTERM && monitor.is_stopping() {
        return;
    }
    RECEIVED.store(signal, Relaxed);
    monitor.interrupt();
    if monitor.is_cancelled() {
        // SAFETY: `_exit` takes no pointers. Unlike `exit`, it runs no libhdf5 clean-up under the
        // feet of the working threads.
        unsafe { libc::_exit(exit_code().into()) }
    }
}
