//! The record of the commit in progress, and recovery from one that was interrupted.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::step::{Step, changed_folders};
use crate::error::{Error, Result};
use crate::warehouse::FileSystem;
use crate::warehouse::home::Home;

/// The journal file, locked. Only its holder moves files or changes the catalog.
pub struct Journal<'a> {
    file: File,
    home: &'a Home,
    files: &'a dyn FileSystem,
}

#[derive(Serialize, Deserialize)]
struct Record {
    commit: i64,
    steps: Vec<Step>,
}

impl<'a> Journal<'a> {
    /// Waits for any commit in progress.
    pub fn lock(home: &'a Home, files: &'a dyn FileSystem) -> Result<Self> {
        let open = || {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&home.journal)?;
            file.lock().map(|()| file)
        };
        let file = open().map_err(|error| Error::ddl(error).context(home.journal.display()))?;
        Ok(Self { file, home, files })
    }

    /// Whether no commit is in progress or was interrupted.
    pub fn is_empty(home: &Home) -> bool {
        home.journal.metadata().map_or(true, |metadata| metadata.len() == 0)
    }

    /// Records the steps of the statement numbered `commit`, before any is taken.
    pub fn write(&self, commit: i64, steps: &[Step]) -> io::Result<()> {
        let record = Record {
            commit,
            steps: steps.iter().map(|step| step.map_paths(|path| self.home.relative(path))).collect(),
        };
        self.files.checkpoint()?;
        self.file.write_all_at(&serde_json::to_vec(&record)?, 0)?;
        self.files.checkpoint()?;
        // Losing power before this record is on disk could leave only empty folders, which is not worth a sync.
        if steps.iter().all(|step| step.created_folder().is_some()) { Ok(()) } else { self.file.sync_data() }
    }

    /// Needs no sync: a record that comes back is either committed or reversed already.
    pub fn clear(&self) -> io::Result<()> {
        self.files.checkpoint()?;
        self.file.set_len(0)
    }

    /// Reverses the recorded steps unless their statement committed, and empties the journal. Says whether it reversed any.
    pub fn recover(&self, last_commit: i64) -> Result<bool> {
        let mut bytes = Vec::new();
        (&self.file).rewind().and_then(|()| (&self.file).read_to_end(&mut bytes))?;
        if bytes.is_empty() {
            return Ok(false);
        }
        // A record that does not parse was cut short, so none of its steps was taken.
        let interrupted = serde_json::from_slice::<Record>(&bytes).ok().filter(|record| record.commit > last_commit);
        if let Some(record) = &interrupted {
            let steps: Vec<_> =
                record.steps.iter().map(|step| step.map_paths(|path| self.home.root.join(path))).collect();
            reverse(&steps, self.home, self.files)?;
        }
        self.clear()?;
        Ok(interrupted.is_some())
    }
}

pub fn reverse(steps: &[Step], home: &Home, files: &dyn FileSystem) -> Result<()> {
    for step in steps.iter().rev() {
        step.reverse(files).map_err(|error| {
            Error::ddl(format!("Cannot reverse an interrupted statement's attempt to {}: {error}", step.describe()))
                .hint("No data is lost. Remove the cause, and the next statement will finish the recovery.")
        })?;
    }
    Ok(files.sync(&changed_folders(steps, &home.staging))?)
}
