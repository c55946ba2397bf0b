//! The library's public error.

use std::{fmt, io};

use plumetrace_base::{monitor::Cancelled, settings::Spelling, usage::UsageError};

/// What the caller's own policy, array or iterator fails with.
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed. Its message names the file, the place and the cause.
///
/// ```
/// use plumetrace::{ErrorKind, Tables};
///
/// let error = Tables::load("absent.h5").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
/// ```
pub struct Error(anyhow::Error);

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Settings that cannot work, whatever the data hold.
    Settings,
    /// Data that are damaged, or that do not suit the settings or each other.
    Data,
    /// The system could not read or write a file.
    Io(io::ErrorKind),
    /// The work was cancelled through its [`Monitor`](crate::Monitor).
    Cancelled,
    /// The caller's own code failed. Its error is this one's `source`.
    Callback,
}

impl Error {
    pub(crate) fn new(cause: anyhow::Error) -> Self {
        Self(cause)
    }

    /// Which kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        // A decoder's complaint about what it read has no code from the system.
        let from_system = self.cause::<io::Error>().filter(|cause| {
            cause.raw_os_error().is_some() || cause.kind() == io::ErrorKind::NotFound
        });
        if self.cause::<FromCallback>().is_some() {
            ErrorKind::Callback
        } else if self.cause::<Cancelled>().is_some() {
            ErrorKind::Cancelled
        } else if self.cause::<UsageError>().is_some() {
            ErrorKind::Settings
        } else {
            from_system.map_or(ErrorKind::Data, |cause| ErrorKind::Io(cause.kind()))
        }
    }

    fn cause<T: std::error::Error + Send + Sync + 'static>(&self) -> Option<&T> {
        self.0.downcast_ref().or_else(|| self.0.chain().find_map(|cause| cause.downcast_ref()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Spelling::Keys.of(&self.0))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&self.to_string()).finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause::<FromCallback>().map(|cause| &*cause.0 as _)
    }
}

/// Carries the caller's error through a stage.
#[derive(Debug)]
pub(crate) struct FromCallback(pub CallbackError);

impl fmt::Display for FromCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for FromCallback {}
