//! What one statement means to change. Nothing changes until it commits.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::ownership::{Usage, check_export_folder};
use super::staging::Staging;
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};
use crate::warehouse::files::{mount_of, start_write_back};
use crate::warehouse::locks::{Locks, Resources};
use crate::warehouse::metastore::{Change, Retention};
use crate::warehouse::{Database, Function, Location, Namespace, Outcome, Partition, Shared, Table};

/// A copy reports progress, and can be cancelled, after each piece of this size.
const COPY_PIECE: u64 = 16 << 20;

/// Collects a statement's changes, and makes them all or none. Dropping it uncommitted discards them and its staging.
///
/// The catalog and the files are separate: `create_table` makes no folder, and `drop_table` removes none. Changes of
/// each sort take effect in the order of the calls, and are not visible before the commit, even to this statement.
pub struct Transaction {
    pub(super) shared: Arc<Shared>,
    pub(super) namespace: Namespace,
    pub(super) statement: String,
    pub(super) claimed: Resources,
    pub(super) lock_timeout: Duration,
    pub(super) retention: Retention,
    pub(super) changes: Vec<Change>,
    pub(super) operations: Vec<Operation>,
    pub(super) staging: Staging,
    /// Its steps could not be reversed, so its staging is left for the sweep that follows their recovery.
    pub(super) awaits_recovery: bool,
    purge: bool,
    _locks: Locks,
}

/// A change to files, as a statement asks for it.
#[derive(Debug)]
pub(super) enum Operation {
    CreateFolder(PathBuf),
    AddStaged { staged: PathBuf, folder: PathBuf, name: String },
    AddExisting { source: PathBuf, folder: PathBuf },
    Clear(PathBuf),
    ClearExport(PathBuf),
    Release(PathBuf),
    RemoveEmptyParents { of: PathBuf, below: PathBuf },
    Delete(PathBuf),
    Rename { from: PathBuf, to: PathBuf },
    Relocate { from: PathBuf, to: PathBuf },
}

impl Operation {
    /// Where it may change what a query would read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let paths = match self {
            Self::CreateFolder(_) | Self::RemoveEmptyParents { .. } => [None, None],
            Self::AddStaged { folder: path, .. }
            | Self::Clear(path)
            | Self::ClearExport(path)
            | Self::Release(path)
            | Self::Delete(path) => [Some(path), None],
            Self::AddExisting { source: from, folder: to }
            | Self::Rename { from, to }
            | Self::Relocate { from, to } => [Some(from), Some(to)],
        };
        paths.into_iter().flatten().map(PathBuf::as_path)
    }
}

impl Transaction {
    pub(in crate::warehouse) fn new(
        shared: Arc<Shared>,
        settings: &Settings,
        statement: String,
        claimed: Resources,
        locks: Locks,
    ) -> Result<Self> {
        Ok(Self {
            namespace: shared.namespace(settings)?,
            statement,
            claimed,
            lock_timeout: settings.get(&keys::LOCK_TIMEOUT),
            retention: Retention::of(settings),
            changes: Vec::new(),
            operations: Vec::new(),
            staging: Staging::new(&shared.home, locks.id()),
            awaits_recovery: false,
            purge: false,
            _locks: locks,
            shared,
        })
    }

    /// `PURGE`: what this statement removes skips the trash, so it cannot be undone.
    pub fn purge(&mut self) {
        self.purge = true;
    }

    /// Makes every change, and returns when they are on disk.
    pub fn commit(self) -> Result<()> {
        let outcome = if self.purge { Outcome::Purged } else { Outcome::Done };
        self.run(outcome, &mut |planner, _, operations| planner.plan(operations))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if !self.awaits_recovery {
            self.staging.remove(self.shared.files.as_ref());
        }
    }
}

/// Changes to the catalog.
impl Transaction {
    pub fn create_database(&mut self, database: Database) {
        self.changes.push(Change::CreateDatabase(database));
    }

    pub fn alter_database(&mut self, database: Database) {
        self.changes.push(Change::AlterDatabase(database));
    }

    /// Its tables must have been dropped. Its functions go with it.
    pub fn drop_database(&mut self, name: &str) {
        self.changes.push(Change::DropDatabase(name.to_owned()));
    }

    pub fn create_table(&mut self, table: Table) {
        self.changes.push(Change::CreateTable(Box::new(table)));
    }

    /// `new` may have another name or database. The partitions stay with it, unchanged.
    pub fn alter_table(&mut self, old: &Table, new: Table) {
        self.changes.push(Change::AlterTable(old.into(), Box::new(new)));
    }

    /// Its partitions go with it.
    pub fn drop_table(&mut self, table: &Table) {
        self.changes.push(Change::DropTable(table.into()));
    }

    /// Adds partitions, or replaces those of the same names.
    pub fn put_partitions(&mut self, table: &Table, partitions: Vec<Partition>) {
        self.changes.push(Change::PutPartitions(table.into(), partitions));
    }

    pub fn drop_partitions(&mut self, table: &Table, names: Vec<String>) {
        self.changes.push(Change::DropPartitions(table.into(), names));
    }

    pub fn create_function(&mut self, function: Function) {
        self.changes.push(Change::CreateFunction(function));
    }

    pub fn drop_function(&mut self, database: &str, name: &str) {
        self.changes.push(Change::DropFunction { database: database.to_owned(), name: name.to_owned() });
    }
}

/// Changes to files. Whatever they remove goes to the trash.
impl Transaction {
    pub fn namespace(&self) -> &Namespace {
        &self.namespace
    }

    /// A new, empty folder on disk, from which files can be renamed into `target`. What is left in it is discarded.
    pub fn staging(&mut self, target: &Location) -> Result<PathBuf> {
        if self.shared.is_scratch {
            return Err(Error::internal("A statement that is only checked cannot write files"));
        }
        self.staging.folder_near(&self.namespace.path(target)?)
    }

    /// Copies a file into staging, and adds the copy as `add_file` does.
    pub fn copy_file(&mut self, source: &Path, folder: &Location, name: &str) -> Result<()> {
        if self.shared.is_scratch {
            return Ok(());
        }
        let staged = self.staging(folder)?.join("copy");
        self.copy(source, &staged)
            .map_err(|error| Error::from(error).context(format!("Cannot copy {}", source.display())))?;
        self.add_file(staged, folder, name)
    }

    fn copy(&self, source: &Path, target: &Path) -> io::Result<()> {
        let (source, mut target) = (File::open(source)?, File::create_new(target)?);
        let monitor = &self.shared.monitor;
        monitor.expect_bytes(source.metadata()?.len());
        let mut done = 0;
        loop {
            monitor.check_cancelled()?;
            let copied = io::copy(&mut (&source).take(COPY_PIECE), &mut target)?;
            monitor.advance(copied);
            if copied < COPY_PIECE {
                return Ok(());
            }
            start_write_back(&target, done..done + copied);
            done += copied;
        }
    }

    /// Makes a folder and its parents, unless it exists.
    pub fn create_folder(&mut self, folder: &Location) -> Result<()> {
        self.operations.push(Operation::CreateFolder(self.namespace.path(folder)?));
        Ok(())
    }

    /// Puts a staged file into a folder, which is made if need be. If `name` is taken, it gets Hive's `_copy_N`.
    ///
    /// The file must be complete by the time of the commit, which syncs it.
    pub fn add_file(&mut self, staged: PathBuf, folder: &Location, name: &str) -> Result<()> {
        self.operations.push(Operation::AddStaged { staged, folder: self.namespace.path(folder)?, name: name.into() });
        Ok(())
    }

    /// Moves a user's file into a folder, as `LOAD` does. It survives a `clear_folder` of the folder that it is in.
    pub fn move_file(&mut self, source: PathBuf, folder: &Location) -> Result<()> {
        let target = self.namespace.path(folder)?;
        if mount_of(source.parent().unwrap_or(&source))? == mount_of(&target)? {
            self.operations.push(Operation::AddExisting { source, folder: target });
        } else {
            self.copy_file(&source, folder, &source.file_name().unwrap_or_default().to_string_lossy())?;
            self.delete(source);
        }
        Ok(())
    }

    /// Leaves a folder empty, for an overwrite or a truncation, but for locations below it that the catalog uses.
    pub fn clear_folder(&mut self, folder: &Location) -> Result<()> {
        self.operations.push(Operation::Clear(self.namespace.path(folder)?));
        Ok(())
    }

    /// Leaves a folder empty for an export. Fails at once if it holds anything that no export wrote.
    pub fn clear_export_folder(&mut self, folder: &Location) -> Result<()> {
        let folder = self.namespace.path(folder)?;
        check_export_folder(&folder, &self.namespace)?;
        self.operations.push(Operation::ClearExport(folder));
        Ok(())
    }

    /// Removes the folder of something dropped, but for every location that the catalog still uses after this statement.
    pub fn remove_folder(&mut self, folder: &Location) -> Result<()> {
        self.operations.push(Operation::Release(self.namespace.path(folder)?));
        Ok(())
    }

    /// Removes the parents of a dropped or moved partition's folder that are left empty, up to but not including `root`.
    pub fn remove_empty_parents(&mut self, folder: &Location, root: &Location) -> Result<()> {
        let (of, below) = (self.namespace.path(folder)?, self.namespace.path(root)?);
        self.operations.push(Operation::RemoveEmptyParents { of, below });
        Ok(())
    }

    /// Removes exactly this file or folder, sparing nothing.
    pub fn delete(&mut self, path: PathBuf) {
        self.operations.push(Operation::Delete(path));
    }

    /// Moves exactly this file or folder, making the parents of `to`.
    ///
    /// The commit fails if `to` exists, unless it is an empty folder.
    pub fn rename(&mut self, from: PathBuf, to: PathBuf) {
        self.operations.push(Operation::Rename { from, to });
    }

    /// Whether the folder of a table or partition, or one of its own `inner` ones, is something else's location too.
    pub fn is_shared<'a>(&self, folder: &Location, inner: impl Iterator<Item = &'a Location>) -> Result<bool> {
        let own = inner.filter_map(|inner| inner.relative_to(folder)).chain([""]).map(PathBuf::from).counts();
        let stores = self.shared.catalog()?.stores();
        let all = Usage::new(&self.namespace, &stores).uses(&self.namespace.path(folder)?)?.into_iter().counts();
        Ok(own.iter().any(|(path, own)| all.get(path).is_some_and(|all| all > own)))
    }

    /// As `rename`, for the folder of a table or partition. Other tables' folders that lie in it stay where they are,
    /// and a missing `from` leaves an empty folder at `to`.
    pub fn move_folder(&mut self, from: &Location, to: &Location) -> Result<()> {
        self.operations.push(Operation::Relocate { from: self.namespace.path(from)?, to: self.namespace.path(to)? });
        Ok(())
    }
}
