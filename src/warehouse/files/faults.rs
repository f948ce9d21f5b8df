//! A file system that fails on demand, by which tests interrupt a real process at each step of a commit.
//!
//! In a debug build, `HIVESH_FAULT=crash:N` kills the process at its Nth step, `error:N` fails that step, and
//! `errors:N` fails it and all that follow. A release build ignores the variable.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::process::{Signal, getpid, kill_process};

use super::file_system::{FileSystem, LocalFileSystem};

/// The file system that this process commits through.
pub fn file_system() -> Box<dyn FileSystem> {
    let request = if cfg!(debug_assertions) { std::env::var("HIVESH_FAULT").ok() } else { None };
    match request.as_deref().and_then(Faulty::parse) {
        Some(faulty) => Box::new(faulty),
        None => Box::new(LocalFileSystem),
    }
}

enum Fault {
    Crash,
    Error,
    LastingError,
}

struct Faulty {
    fault: Fault,
    at_step: usize,
    steps: AtomicUsize,
}

impl Faulty {
    fn parse(request: &str) -> Option<Self> {
        let (fault, at_step) = request.split_once(':')?;
        let fault = match fault {
            "crash" => Fault::Crash,
            "error" => Fault::Error,
            "errors" => Fault::LastingError,
            _ => return None,
        };
        Some(Self { fault, at_step: at_step.parse().ok()?, steps: AtomicUsize::new(0) })
    }
}

impl FileSystem for Faulty {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.checkpoint().and_then(|()| LocalFileSystem.create_folder(path))
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        self.checkpoint().and_then(|()| LocalFileSystem.remove_folder(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.checkpoint().and_then(|()| LocalFileSystem.rename(from, to))
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        self.checkpoint().and_then(|()| LocalFileSystem.remove_tree(path))
    }

    fn sync(&self, paths: &[PathBuf]) -> io::Result<()> {
        self.checkpoint().and_then(|()| LocalFileSystem.sync(paths))
    }

    fn checkpoint(&self) -> io::Result<()> {
        let step = self.steps.fetch_add(1, Relaxed) + 1;
        match self.fault {
            Fault::Crash if step == self.at_step => Ok(kill_process(getpid(), Signal::KILL)?),
            Fault::Error if step == self.at_step => Err(io::Error::other("injected fault")),
            Fault::LastingError if step >= self.at_step => Err(io::Error::other("injected fault")),
            _ => Ok(()),
        }
    }
}
