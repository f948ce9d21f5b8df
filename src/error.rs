//! The one error type that users see: Hive's kind and number, the place in the statement, and the fix.

use std::fmt;
use std::io;

use arrow::error::ArrowError;
use datafusion_common::error::DataFusionError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in a statement's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}

/// Decides the `FAILED:` line and the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Parse,
    /// With Hive's number from `ErrorMsg`, where it has one.
    Semantic(Option<u32>),
    /// A change to the metastore or its folders failed.
    Ddl,
    /// Reading, computing or writing rows failed; with Hive's number, such as 20004, where it has one.
    Execution(Option<u32>),
    /// `set`, `add`, `source` or `dfs` failed with this status.
    Command(i32),
    /// The child of `!` ended with this status.
    Shell(i32),
    Cancelled,
    /// A fault of ours.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    hint: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), span: None, hint: None }))
    }

    pub fn parse(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Parse, message)
    }

    pub fn semantic(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Semantic(None), message)
    }

    /// An error that Hive numbers: 1xxxx while compiling, higher while running.
    pub fn numbered(number: u32, message: impl fmt::Display) -> Self {
        let kind = if number < 20000 { ErrorKind::Semantic(Some(number)) } else { ErrorKind::Execution(Some(number)) };
        Self::new(kind, message)
    }

    pub fn ddl(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Ddl, message)
    }

    pub fn execution(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Execution(None), message)
    }

    pub fn command(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Command(1), message)
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::semantic(format!("{what} is not supported"))
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "Interrupted")
    }

    /// Points at the cause, unless the error already points somewhere more exact.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Points at `span` instead, for an error that arose in other text, such as a view's.
    pub fn relocated(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Says how to put it right.
    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.hint = Some(hint.to_string());
        self
    }

    /// Hints at the candidate that `name` most likely misspells, if any.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match nearest(name, candidates) {
            Some(candidate) => self.hint(format!("Did you mean '{}'?", candidate.as_ref())),
            None => self,
        }
    }

    /// Says what was being done, or to which file.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn fix(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Hive's response code, of which the process status is the low byte.
    pub fn code(&self) -> i32 {
        match self.kind() {
            ErrorKind::Parse | ErrorKind::Semantic(None) => 40000,
            ErrorKind::Semantic(Some(number)) | ErrorKind::Execution(Some(number)) => number as i32,
            ErrorKind::Ddl => 1,
            ErrorKind::Execution(None) => 2,
            ErrorKind::Command(status) | ErrorKind::Shell(status) => status,
            ErrorKind::Cancelled => 130,
            ErrorKind::Internal => 12,
        }
    }

    /// Recovers an error of ours that travelled inside a library's.
    fn unwrapped(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        std::iter::successors(Some(error), |error| match error.downcast_ref::<io::Error>() {
            // `io::Error::source` skips the error that it wraps.
            Some(io) => io.get_ref().map(|inner| inner as _),
            None => error.source(),
        })
        .find_map(|error| error.downcast_ref::<Self>().cloned())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::unwrapped(&error).unwrap_or_else(|| Self::execution(error))
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::unwrapped(&error).unwrap_or_else(|| Self::execution(error))
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self::unwrapped(&error).unwrap_or_else(|| Self::execution(error.find_root().message()))
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// The candidate within a typing slip of `name`, ignoring case.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    let slips = (length / 3).clamp(1, 3).min(length.saturating_sub(1));
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= slips * 4)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
