//! The order of a commit's writes and syncs.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::journal::{self, Journal};
use super::planner::{Plan, Planner};
use super::step::{Step, changed_folders};
use super::transaction::{Operation, Transaction};
use crate::error::{Error, Result};
use crate::warehouse::files::real_path;
use crate::warehouse::locks::{Locks, Mode, Resources};
use crate::warehouse::metastore::{Store, Stores};
use crate::warehouse::{HistoryEntry, Outcome, Shared, user_name};

/// Decides a commit's steps, once the catalog holds its changes.
pub type Planning<'a> = &'a mut dyn FnMut(&mut Planner, &Store, &[Operation]) -> Result<()>;

impl Transaction {
    pub(super) fn run(mut self, outcome: Outcome, planning: Planning) -> Result<()> {
        let shared = self.shared.clone();
        if shared.is_scratch {
            let mut stores = shared.catalog()?.stores();
            return stores.begin(&self.changes, 0).and_then(|()| stores.commit()).inspect_err(|_| stores.roll_back());
        }
        self.sync_staged_files()?;
        let readers_excluded = self.exclude_readers()?;
        shared.monitor.check_cancelled()?;

        let catalog = shared.catalog()?;
        let journal = Journal::lock(&shared.home, shared.files.as_ref())?;
        let mut stores = catalog.stores();
        let last_commit = stores.shared.last_commit()?;
        journal.recover(last_commit)?;
        let garbage = self.attempt(&journal, &mut stores, last_commit + 1, outcome, planning).inspect_err(|_| {
            stores.roll_back();
            self.awaits_recovery = stores.shared.last_commit().and_then(|last| journal.recover(last)).is_err();
        })?;

        // The statement has happened. What fails from here on is left for a later one to tidy.
        journal.clear().ok();
        drop((stores, journal, readers_excluded));
        for folder in garbage {
            shared.files.remove_tree(&shared.home.root.join(folder)).ok();
        }
        Ok(())
    }

    fn sync_staged_files(&self) -> Result<()> {
        let staged = self.operations.iter().filter_map(|operation| match operation {
            Operation::AddStaged { staged, folder, .. } if !folder.starts_with(&self.shared.home.staging) => {
                Some(staged.clone())
            }
            _ => None,
        });
        self.shared.files.sync(&staged.collect::<Vec<_>>()).map_err(|error| failed("save the new files", error))
    }

    /// Waits for the queries that read what this statement claimed or touches, and keeps new ones waiting.
    fn exclude_readers(&self) -> Result<Locks> {
        let mut resources = Resources::default();
        self.claimed.of(Mode::Write).for_each(|resource| resources.add(Mode::Commit, resource));
        for path in self.operations.iter().flat_map(Operation::paths) {
            if !resources.covers(Mode::Commit, path) {
                resources.add(Mode::Commit, &real_path(path));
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
    ) -> Result<Vec<PathBuf>> {
        let Shared { home, files, .. } = &*self.shared;
        stores.begin(&self.changes, commit)?;
        let mut planner = Planner::new(home, &self.namespace, stores, &mut self.staging, commit);
        planner.scope.extend(self.claimed.of(Mode::Write).map(Path::to_owned));
        planning(&mut planner, &stores.shared, &self.operations)?;
        let plan = planner.finish();

        let is_lasting = |step: &Step| step.paths().any(|path| !path.starts_with(&home.staging));
        if outcome != Outcome::Undo
            && self.changes.iter().all(|change| change.is_transient())
            && !plan.steps.iter().any(is_lasting)
        {
            // Only temporary tables change, and they do not outlive a crash.
            let done = self.take_steps(&plan.steps).and_then(|()| stores.commit());
            return done
                .map(|()| Vec::new())
                .inspect_err(|_| drop(journal::reverse(&plan.steps, home, files.as_ref())));
        }
        if !plan.steps.is_empty() {
            journal.write(commit, &plan.steps).map_err(|error| failed("write the journal", error))?;
            self.take_steps(&plan.steps)?;
            files
                .sync(&changed_folders(&plan.steps, &home.staging))
                .map_err(|error| failed("sync the folders", error))?;
        }
        let is_reversible = |step: &&Step| {
            is_lasting(step) && !step.created_folder().is_some_and(|folder| plan.trash_folders.contains(folder))
        };
        let garbage = self.record(&stores.shared, commit, outcome, &plan, plan.steps.iter().filter(is_reversible))?;
        files.checkpoint().map_err(|error| failed("commit", error))?;
        stores.commit()?;
        Ok(garbage)
    }

    fn take_steps(&self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| {
            self.shared.monitor.check_cancelled()?;
            step.take(self.shared.files.as_ref()).map_err(|error| failed(&step.describe(), error))
        })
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
        let relative = |path: &Path| home.relative(path);
        let entry = HistoryEntry {
            id: commit,
            time: SystemTime::now(),
            outcome,
            expired: false,
            trash_bytes: plan.trash_bytes,
            user: user_name(),
            statement: self.statement.clone(),
        };
        let trash_folders: Vec<_> = plan.trash_folders.iter().map(|folder| relative(folder)).collect();
        store.record(&entry, &trash_folders, &steps.map(|step| step.map_paths(relative)).collect::<Vec<_>>())?;
        if outcome == Outcome::Purged {
            store.expire(commit)?;
        }
        store.expire_beyond(self.retention)?;
        store.garbage(|folder| home.root.join(folder).exists())
    }
}

fn failed(action: &str, error: std::io::Error) -> Error {
    Error::ddl(format!("Cannot {action}: {error}"))
}
