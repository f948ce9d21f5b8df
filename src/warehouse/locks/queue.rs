//! The queue of lock holders, as files in one folder.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::resources::is_name;
use super::{Mode, Resources};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::keys;

/// A wait shorter than this is not worth a message.
const QUIET_WAIT: Duration = Duration::from_millis(300);
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct Queue {
    folder: PathBuf,
    /// A session runs one statement at a time, so it never waits for itself.
    session: String,
    monitor: Monitor,
}

/// Holds a statement's locks until it is dropped, or its process ends.
#[derive(Debug, Default)]
pub struct Locks(Option<(PathBuf, File)>);

impl Locks {
    /// Unique among all holders, past and present.
    pub(in crate::warehouse) fn id(&self) -> &OsStr {
        self.0.as_ref().and_then(|(path, _)| path.file_name()).unwrap_or_default()
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.0 {
            // If this fails, the next process finds the file unlocked and removes it.
            fs::remove_file(path).ok();
        }
    }
}

/// A statement that holds locks or waits for them.
#[derive(Debug, Serialize, Deserialize)]
pub struct LockHolder {
    pub ticket: u64,
    pub process: u32,
    pub statement: String,
    session: String,
    resources: Resources,
}

/// A holder, and the file that it keeps locked.
type Entry = (PathBuf, LockHolder);

impl LockHolder {
    /// Each database, or table as `database.table`, and whether it is written.
    pub fn names(&self) -> Vec<(String, bool)> {
        let modes = [Mode::Read, Mode::Source, Mode::Write].into_iter();
        let all = modes.flat_map(|mode| self.resources.of(mode).map(move |resource| (resource, mode == Mode::Write)));
        all.filter(|(resource, _)| is_name(resource)).map(|(name, written)| (label(name), written)).collect()
    }
}

impl Queue {
    pub fn new(folder: PathBuf, monitor: Monitor) -> Self {
        Self { folder, session: unique_id(), monitor }
    }

    /// Joins the queue, and returns once no earlier holder conflicts.
    pub fn acquire(&self, resources: Resources, statement: &str, timeout: Duration) -> Result<Locks> {
        let joined = self.join(resources, statement);
        let (locks, ours, earlier) = joined.map_err(|error| Error::ddl(error).context("Cannot take a lock"))?;
        let start = Instant::now();
        for (file, holder) in earlier.iter().filter(|(_, holder)| holder.session != self.session) {
            if let Some(resource) = ours.resources.conflict(&holder.resources) {
                let cause = format!(
                    "{}, which process {} has locked for: {}",
                    label(resource),
                    holder.process,
                    holder.statement
                );
                poll(&cause, start, timeout, &self.monitor, || Ok(open_if_held(file)?.is_none()))?;
            }
        }
        Ok(locks)
    }

    fn join(&self, resources: Resources, statement: &str) -> io::Result<(Locks, LockHolder, Vec<Entry>)> {
        let _guard = self.guard()?;
        let earlier = self.living()?;
        let ours = LockHolder {
            ticket: earlier.last().map_or(0, |(_, holder)| holder.ticket) + 1,
            process: std::process::id(),
            statement: statement.to_owned(),
            session: self.session.clone(),
            resources,
        };
        let path = self.folder.join(unique_id());
        let mut file = File::create_new(&path)?;
        file.lock()?;
        file.write_all(&serde_json::to_vec(&ours)?)?;
        Ok((Locks(Some((path, file))), ours, earlier))
    }

    /// In the order of their arrival.
    pub fn holders(&self) -> Result<Vec<LockHolder>> {
        let _guard = self.guard()?;
        Ok(self.living()?.into_iter().map(|(_, holder)| holder).collect())
    }

    /// Whether the [`Locks`] with this id are still held.
    pub fn is_held(&self, id: &OsStr) -> Result<bool> {
        Ok(open_if_held(&self.folder.join(id))?.is_some())
    }

    /// Keeps others from joining, so that every entry seen meanwhile is complete.
    fn guard(&self) -> io::Result<File> {
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        Ok(folder)
    }

    /// Reads the entries, and removes those of dead processes.
    fn living(&self) -> io::Result<Vec<Entry>> {
        let mut holders = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let Some(mut file) = open_if_held(&path)? else {
                fs::remove_file(&path).ok();
                continue;
            };
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            holders.push((path, serde_json::from_slice::<LockHolder>(&bytes)?));
        }
        holders.sort_by_key(|(_, holder)| holder.ticket);
        Ok(holders)
    }
}

/// Takes a file's lock, which stands for `cause`. Unlike a plain `flock`, the wait can be cancelled.
pub fn lock_file(file: &File, cause: &str, monitor: &Monitor) -> Result<()> {
    poll(cause, Instant::now(), Duration::MAX, monitor, || match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    })
}

fn poll(
    cause: &str,
    start: Instant,
    timeout: Duration,
    monitor: &Monitor,
    is_over: impl Fn() -> io::Result<bool>,
) -> Result<()> {
    let mut announced = false;
    while !is_over()? {
        monitor.check_cancelled()?;
        let waited = start.elapsed();
        if waited >= timeout {
            let hint = format!("Try again when it ends, or raise {}.", keys::LOCK_TIMEOUT.name());
            return Err(Error::ddl(format!("Gave up waiting for {cause}")).hint(hint));
        }
        if waited >= QUIET_WAIT && !std::mem::replace(&mut announced, true) {
            monitor.notice(format!("Waiting for {cause}"));
        }
        std::thread::sleep((waited / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
    Ok(())
}

fn open_if_held(entry: &Path) -> io::Result<Option<File>> {
    let file = match File::open(entry) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    match file.try_lock_shared() {
        Ok(()) => Ok(None),
        Err(TryLockError::WouldBlock) => Ok(Some(file)),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn unique_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

fn label(resource: &Path) -> String {
    match resource.to_string_lossy().as_ref() {
        "" => "the warehouse".to_owned(),
        path if !is_name(resource) => path.to_owned(),
        name => name.replacen('/', ".", 1),
    }
}
