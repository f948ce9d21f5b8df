//! The order of a commit's writes and syncs.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::SystemTime;

use itertools::Itertools;

use super::journal::{Journal, reverse_parked};
use super::planner::{Plan, Planner};
use super::schedule::{self, failed};
use super::staging::remove_tree;
use super::step::{Step, sync_folders};
use super::transaction::{Operation, Transaction};
use crate::error::{Error, Result};
use crate::warehouse::files::{checkpoint, sync};
use crate::warehouse::locks::{Locks, Mode, Resources};
use crate::warehouse::metastore::{Store, Stores};
use crate::warehouse::{FileStatus, HistoryEntry, Outcome, Shared, StagedFile, for_each_path, status, user_name};

/// A file of this size keeps a network busy by itself, so it is not copied beside others.
const LARGE_COPY: u64 = 4 << 20;

/// Decides a commit's steps, once the catalog holds its changes.
pub type Planning<'a> = &'a mut dyn FnMut(&mut Planner, &Stores, &[Operation]) -> Result<()>;

impl Transaction {
    pub(super) fn run(mut self, outcome: Outcome, planning: Planning) -> Result<()> {
        let shared = self.shared.clone();
        if shared.is_scratch {
            let mut stores = shared.catalog()?.stores();
            return stores.begin(&self.changes, 0).and_then(|()| stores.commit()).inspect_err(|_| stores.roll_back());
        }
        self.operations.iter().flat_map(Operation::all_paths).for_each(|path| self.reach.add(path));
        self.make_copies()?;
        self.sync_staged_files()?;
        let readers_excluded = self.exclude_readers()?;
        shared.monitor.check_cancelled()?;

        let catalog = shared.catalog()?;
        let journal = Journal::lock(&shared.home, &shared.monitor)?;
        let mut stores = catalog.stores();
        let last_commit = stores.shared.last_commit()?;
        journal.recover(last_commit)?;
        reverse_parked(&shared.home, &self.reach, &shared.monitor)?;
        shared.recover_remote(&mut stores)?;
        let garbage =
            match self.attempt(&journal, &mut stores, last_commit + 1, outcome, planning, readers_excluded.id()) {
                Ok(garbage) => garbage,
                Err(error) => {
                    stores.roll_back();
                    let recovered = stores.shared.last_commit().and_then(|last| journal.recover(last));
                    if recovered.is_ok()
                        && let Err(error) = shared.recover_remote(&mut stores)
                    {
                        shared.monitor.notice(format!("{error}. {}", error.fix().unwrap_or_default()));
                    }
                    // Other commits need not wait while a service is put right.
                    drop((stores, journal));
                    self.finish_reversal(recovered);
                    return Err(error);
                }
            };

        // The statement has happened. What fails from here on is left for a later one to tidy.
        journal.clear().ok();
        drop((stores, journal, readers_excluded));
        for folder in garbage.iter().filter_map(|folder| self.reach.path(&shared.home, folder)) {
            remove_tree(&folder).ok();
        }
        Ok(())
    }

    fn finish_reversal(&mut self, recovered: Result<bool>) {
        let Shared { home, monitor, .. } = &*self.shared;
        self.awaits_recovery = recovered.and_then(|_| reverse_parked(home, &self.reach, monitor)).is_err();
        if self.awaits_recovery && !self.reach.services().is_empty() {
            monitor
                .notice("The statement is not yet wholly rolled back. The next that uses its files will finish that.");
        }
    }

    fn make_copies(&mut self) -> Result<()> {
        let monitor = &self.shared.monitor;
        monitor.expect_bytes(self.copies.iter().map(|(source, _)| source.len).sum());
        let copy = |(source, staged): &(FileStatus, StagedFile)| {
            let copied = staged.copy_from(source, monitor);
            copied.map_err(|error| Error::from(error).context(format!("Cannot copy {}", source.path.display())))
        };
        let (large, small): (Vec<_>, Vec<_>) = self.copies.drain(..).partition(|(source, _)| source.len >= LARGE_COPY);
        large.iter().try_for_each(copy)?;
        for_each_path(
            &small,
            |(source, staged)| if source.path.is_remote() { &source.path } else { staged.path() },
            copy,
        )?;
        Ok(())
    }

    fn sync_staged_files(&self) -> Result<()> {
        let staged = self.operations.iter().filter_map(|operation| match operation {
            Operation::AddStaged { staged, folder, .. } if !self.shared.home.is_staged(folder) => staged.local(),
            _ => None,
        });
        sync(&staged.collect_vec()).map_err(|error| failed("save the new files", error))
    }

    /// Waits for the queries that read what this statement claimed or touches, and keeps new ones waiting.
    fn exclude_readers(&self) -> Result<Locks> {
        let mut resources = Resources::default();
        self.claimed.of(Mode::Write).for_each(|resource| resources.add(Mode::Commit, resource));
        for path in self.operations.iter().flat_map(Operation::paths) {
            if !resources.covers(Mode::Commit, &path.stored()) {
                resources.add(Mode::Commit, &path.real().stored());
            }
        }
        self.shared.queue.acquire(resources, &self.statement, self.lock_timeout)
    }

    /// Goes as far as the commit in SQLite, and returns the trash folders that are now due for removal.
    fn attempt(
        &mut self,
        journal: &Journal,
        stores: &mut Stores,
        commit: i64,
        outcome: Outcome,
        planning: Planning,
        holder: &OsStr,
    ) -> Result<Vec<PathBuf>> {
        let Shared { home, monitor, .. } = &*self.shared;
        stores.begin(&self.changes, commit)?;
        let mut planner = Planner::new(home, &self.namespace, stores, &mut self.staging, commit);
        planner.trash.scope.extend(self.claimed.paths(Mode::Write).filter_map(|path| self.reach.path(home, path)));
        planning(&mut planner, stores, &self.operations)?;
        let plan = planner.finish()?;

        let is_lasting = |step: &Step| step.paths().any(|path| !home.is_staged(path));
        if outcome != Outcome::Undo
            && self.changes.iter().all(|change| change.is_transient())
            && !plan.steps.iter().any(is_lasting)
        {
            // Only temporary tables change, and they do not outlive a crash.
            let done = schedule::take(&plan.steps, monitor).and_then(|()| stores.commit());
            return done.map(|()| Vec::new()).inspect_err(|_| drop(schedule::reverse(&plan.steps, home)));
        }
        if !plan.steps.is_empty() {
            journal.write(commit, &plan.steps, holder).map_err(|error| failed("write the journal", error))?;
            schedule::take(&plan.steps, monitor)?;
            sync_folders(&plan.steps, home).map_err(|error| failed("sync the folders", error))?;
        }
        let is_reversible = |step: &&Step| {
            is_lasting(step) && !step.created_folder().is_some_and(|folder| plan.trash_folders.contains(folder))
        };
        let garbage = self.record(&stores.shared, commit, outcome, &plan, plan.steps.iter().filter(is_reversible))?;
        checkpoint().map_err(|error| failed("commit", error))?;
        stores.commit()?;
        Ok(garbage)
    }

    /// Adds the statement to the history, and expires what no longer fits.
    fn record<'a>(
        &self,
        store: &Store,
        commit: i64,
        outcome: Outcome,
        plan: &Plan,
        steps: impl Iterator<Item = &'a Step>,
    ) -> Result<Vec<PathBuf>> {
        let home = &self.shared.home;
        let entry = HistoryEntry {
            id: commit,
            time: SystemTime::now(),
            outcome,
            expired: false,
            trash_bytes: plan.trash_bytes,
            user: user_name(),
            statement: self.statement.clone(),
        };
        let trash_folders: Vec<_> = plan.trash_folders.iter().map(|folder| home.stored(folder)).collect();
        store.record(&entry, &trash_folders, &steps.map(|step| step.stored(home)).collect::<Vec<_>>())?;
        if outcome == Outcome::Purged {
            store.expire(commit)?;
        }
        store.expire_beyond(self.retention)?;
        let is_gone =
            |folder: &PathBuf| self.reach.path(home, folder).is_some_and(|path| matches!(status(&path), Ok(None)));
        store.garbage(|folder| !is_gone(folder))
    }
}
