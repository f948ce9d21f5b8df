//! Failing on demand, by which tests interrupt a real process at each step of a commit.
//!
//! In a debug build, `HIVESH_FAULT=crash:N` kills the process at its Nth step, `error:N` fails that step, and
//! `errors:N` fails it and all that follow. A release build ignores the variable.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::process::{Signal, getpid, kill_process};

/// The kind of fault, and its step.
static REQUEST: LazyLock<Option<(String, usize)>> = LazyLock::new(|| {
    let request = std::env::var("HIVESH_FAULT").ok()?;
    let (fault, at_step) = request.split_once(':')?;
    Some((fault.to_owned(), at_step.parse().ok()?))
});
static STEPS: AtomicUsize = AtomicUsize::new(0);

/// Comes before each step of a commit or a recovery.
pub fn checkpoint() -> io::Result<()> {
    let Some((fault, at_step)) = (if cfg!(debug_assertions) { &*REQUEST } else { &None }) else { return Ok(()) };
    let step = STEPS.fetch_add(1, Relaxed) + 1;
    match fault.as_str() {
        "crash" if step == *at_step => Ok(kill_process(getpid(), Signal::KILL)?),
        "error" if step == *at_step => Err(io::Error::other("injected fault")),
        "errors" if step >= *at_step => Err(io::Error::other("injected fault")),
        _ => Ok(()),
    }
}
