//! What a running statement tells its caller, and how the caller stops it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Hive's running commentary, such as `Loading data to table …`. `-S` hides it.
    Info,
    /// Something that the user should know even under `-S`.
    Notice,
}

type Sink = dyn Fn(Level, &str) + Send + Sync;

/// Shared by all the threads of a statement. The default drops every message.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Shared>);

#[derive(Default)]
struct Shared {
    sink: Option<Box<Sink>>,
    cancelled: Arc<AtomicBool>,
    expected_bytes: AtomicU64,
    done_bytes: AtomicU64,
    /// What [`Monitor::notice_once`] has spoken of, and what it said.
    subjects: Mutex<HashMap<String, String>>,
}

impl Monitor {
    pub fn new(sink: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { sink: Some(Box::new(sink)), ..Shared::default() }))
    }

    pub fn info(&self, message: impl fmt::Display) {
        self.send(Level::Info, message);
    }

    pub fn notice(&self, message: impl fmt::Display) {
        self.send(Level::Notice, message);
    }

    /// Gives only the statement's first notice about `subject`.
    pub fn notice_once(&self, subject: &str, message: impl fmt::Display) {
        if let Entry::Vacant(entry) = self.0.subjects.lock().entry(subject.to_owned()) {
            self.notice(entry.insert(message.to_string()));
        }
    }

    /// The subject of a notice that came from [`Self::notice_once`].
    #[doc(hidden)]
    pub fn subject_of(&self, notice: &str) -> Option<String> {
        self.0.subjects.lock().iter().find(|(_, said)| *said == notice).map(|(subject, _)| subject.clone())
    }

    fn send(&self, level: Level, message: impl fmt::Display) {
        if let Some(sink) = &self.0.sink {
            sink(level, &message.to_string());
        }
    }

    /// Announces more bytes to be read or copied.
    pub fn expect_bytes(&self, bytes: u64) {
        self.0.expected_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn advance(&self, bytes: u64) {
        self.0.done_bytes.fetch_add(bytes, Relaxed);
    }

    /// Bytes done, and bytes expected.
    pub fn progress(&self) -> (u64, u64) {
        (self.0.done_bytes.load(Relaxed), self.0.expected_bytes.load(Relaxed))
    }

    /// Stops the running statement, which then changes nothing.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Setting this flag cancels the statement. A signal handler may do so.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0.cancelled)
    }

    /// Long work calls this at least every few milliseconds.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Makes ready for the next statement.
    pub fn reset(&self) {
        self.0.cancelled.store(false, Relaxed);
        self.0.expected_bytes.store(0, Relaxed);
        self.0.done_bytes.store(0, Relaxed);
        self.0.subjects.lock().clear();
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
