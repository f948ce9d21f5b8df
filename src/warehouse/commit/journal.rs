//! The record of the commit in progress, and recovery from one that was interrupted.
//!
//! Recovery reverses local steps at once. It parks those on a service in a file of that service's, for the next
//! statement that has it in its [`Reach`].

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use super::step::{Step, StoredStep};
use super::{Reach, schedule};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::warehouse::files::{checkpoint, file_system_of, sync};
use crate::warehouse::home::Home;
use crate::warehouse::locks::{Queue, lock_file};

/// The journal file, locked. Only its holder commits.
pub struct Journal<'a> {
    file: File,
    home: &'a Home,
}

#[derive(Serialize, Deserialize)]
struct Record {
    commit: i64,
    steps: Vec<StoredStep>,
    /// The id of the locks that keep readers away from the steps.
    #[serde(default)]
    holder: String,
    /// Of the services that the steps are on, by name.
    #[serde(default)]
    addresses: BTreeMap<String, String>,
}

impl<'a> Journal<'a> {
    /// Waits for any commit in progress.
    pub fn lock(home: &'a Home, monitor: &Monitor) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&home.journal);
        let file = file.map_err(|error| Error::ddl(error).context(home.journal.display()))?;
        lock_file(&file, "another statement's commit", monitor)?;
        Ok(Self { file, home })
    }

    /// Whether it may hold a commit that was interrupted. One that is still in progress is not waited for, since on a
    /// service it can take long, and its locks cover all that it changes.
    pub fn may_need_recovery(home: &Home, queue: &Queue) -> bool {
        if !home.journal.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return false;
        }
        let record = fs::read(&home.journal).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let is_alive = |holder: &str| !holder.is_empty() && queue.is_held(holder.as_ref()).unwrap_or(false);
        !record.is_some_and(|record| is_alive(&record.holder))
    }

    /// Records the steps of the statement numbered `commit`, before any is taken.
    pub fn write(&self, commit: i64, steps: &[Step], holder: &OsStr) -> io::Result<()> {
        let services = steps.iter().filter_map(|step| step.target().service()).dedup();
        let record = Record {
            commit,
            steps: steps.iter().map(|step| step.stored(self.home)).collect(),
            holder: holder.to_string_lossy().into_owned(),
            addresses: services.map(|service| (service.name().to_owned(), service.address().to_owned())).collect(),
        };
        checkpoint()?;
        self.file.write_all_at(&serde_json::to_vec(&record)?, 0)?;
        checkpoint()?;
        // Losing power before this record is on disk could leave only empty folders, which is not worth a sync.
        if steps.iter().all(|step| step.created_folder().is_some()) { Ok(()) } else { self.file.sync_data() }
    }

    /// Needs no sync: a record that comes back is either committed or reversed already.
    pub fn clear(&self) -> io::Result<()> {
        checkpoint()?;
        self.file.set_len(0)
    }

    /// Reverses or parks the recorded steps unless their statement committed, and empties the journal. Says whether it
    /// reversed any.
    pub fn recover(&self, last_commit: i64) -> Result<bool> {
        let mut bytes = Vec::new();
        (&self.file).rewind().and_then(|()| (&self.file).read_to_end(&mut bytes))?;
        if bytes.is_empty() {
            return Ok(false);
        }
        // A record that does not parse was cut short, so none of its steps was taken.
        let interrupted = serde_json::from_slice::<Record>(&bytes).ok().filter(|record| record.commit > last_commit);
        let mut local = Vec::new();
        if let Some(Record { steps, addresses, .. }) = &interrupted {
            local = within(steps, &Reach::default(), self.home);
            schedule::reverse(&local, self.home)?;
            for (name, address) in addresses {
                let own = steps.iter().filter(|step| file_system_of(step.target()) == Some(name)).collect_vec();
                self.park(address, &own)
                    .map_err(|error| schedule::failed("set an interrupted statement aside", error))?;
            }
        }
        self.clear()?;
        Ok(!local.is_empty())
    }

    /// No other steps are parked for the address, since a commit on a service first reverses those.
    fn park(&self, address: &str, steps: &[&StoredStep]) -> io::Result<()> {
        let (folder, draft) = (&self.home.interrupted, self.home.interrupted.join("draft"));
        fs::create_dir_all(folder)?;
        File::create(&draft)?.write_all(&serde_json::to_vec(steps)?)?;
        sync(&[&draft])?;
        fs::rename(&draft, parked(self.home, address))?;
        sync(&[folder, folder.parent().unwrap_or(folder)])
    }
}

/// Reverses the steps that are parked for these services. Says whether there were any.
pub fn reverse_parked(home: &Home, reach: &Reach, monitor: &Monitor) -> Result<bool> {
    let mut found = false;
    for service in reach.services() {
        let path = parked(home, service.address());
        let file = match File::options().read(true).write(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            file => file?,
        };
        lock_file(&file, "the recovery of an interrupted statement", monitor)?;
        // It is empty if another process has done this meanwhile.
        let text = io::read_to_string(&file)?;
        if !text.is_empty() {
            let steps: Vec<StoredStep> =
                serde_json::from_str(&text).map_err(|error| Error::ddl(error).context(path.display()))?;
            schedule::reverse(&within(&steps, reach, home), home)?;
            checkpoint().and_then(|()| file.set_len(0)).and_then(|()| file.sync_all())?;
            found = true;
        }
    }
    Ok(found)
}

fn parked(home: &Home, address: &str) -> PathBuf {
    home.interrupted.join(hex::encode(Sha1::digest(address)))
}

fn within(steps: &[StoredStep], reach: &Reach, home: &Home) -> Vec<Step> {
    steps.iter().filter_map(|step| step.map_paths(|path| reach.path(home, path).ok_or(())).ok()).collect()
}
