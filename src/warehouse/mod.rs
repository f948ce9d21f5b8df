//! The metastore and the folders that hold the tables, and the one path by which they change.
//!
//! A statement resolves its names inside [`Warehouse::read`] or [`Warehouse::write`], which lock what it claims. It then
//! lists and reads files, and makes any change through the [`Transaction`].

mod commit;
mod files;
mod locks;
mod metastore;
mod model;
pub mod partition_name;

use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;

pub use commit::Transaction;
pub use files::{FileStatus, FileSystem, Location, Namespace, data_files, glob, is_glob, is_hidden, list, status};
pub use locks::{Claims, Locks};
pub use metastore::{Metastore, PartitionFilter};
pub use model::*;
pub use partition_name::DEFAULT_PARTITION;

use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::Settings;

/// One session's handle on a warehouse. Clones share it, and its temporary tables go when the last is dropped.
#[derive(Clone, Debug)]
pub struct Warehouse {
    home: PathBuf,
    monitor: Monitor,
}

impl Warehouse {
    /// `$HIVESH_HOME`, or else `hivesh` in the platform's data folder.
    pub fn default_home() -> Result<PathBuf> {
        let chosen = std::env::var_os("HIVESH_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_dir()?.join("hivesh")));
        home.ok_or_else(|| Error::command("There is no folder for the warehouse").hint("Set HIVESH_HOME."))
    }

    /// Touches nothing until a statement needs the metastore, which is then created if need be.
    pub fn open(home: &Path, monitor: Monitor) -> Result<Self> {
        Ok(Self { home: std::path::absolute(home)?, monitor })
    }

    /// For `--check`: commits change only a copy of the catalog in memory, and no file is changed or locked.
    pub fn open_scratch(home: &Path, monitor: Monitor) -> Result<Self> {
        Self::open(home, monitor)
    }

    /// The catalog, with this session's temporary tables and the database `sys`.
    pub fn metastore(&self) -> Result<&dyn Metastore> {
        todo!()
    }

    pub fn namespace(&self, settings: &Settings) -> Result<Namespace> {
        Namespace::new(self.home.join("fs"), settings)
    }

    /// A new location for a temporary table, removed with the session.
    pub fn temporary_location(&self) -> Result<Location> {
        todo!()
    }

    /// All the rows of a table of `sys`.
    pub fn system_rows(&self, table: &Table) -> Result<RecordBatch> {
        todo!("{table:?}")
    }

    /// Locks what a query reads. Keep the [`Locks`] until its last row.
    ///
    /// `resolve` reads the catalog and states its claims. It runs again if another process changed the catalog before
    /// the locks were taken, so it must change nothing, and must leave listing files until afterwards.
    pub fn read<T>(
        &self,
        settings: &Settings,
        statement: &str,
        mut resolve: impl FnMut(&mut Claims) -> Result<T>,
    ) -> Result<(T, Locks)> {
        let _ = (settings, statement);
        Ok((resolve(&mut Claims::default())?, Locks::default()))
    }

    /// As [`Self::read`], for a statement that changes something. Nobody else changes what it claims until it ends.
    pub fn write<T>(
        &self,
        settings: &Settings,
        statement: &str,
        mut resolve: impl FnMut(&mut Claims) -> Result<T>,
    ) -> Result<(T, Transaction)> {
        resolve(&mut Claims::default())?;
        todo!("{settings:?} {statement}")
    }
}

/// The name by which Hadoop would know this user.
pub fn user_name() -> String {
    let from_environment = |name| std::env::var(name).ok().filter(|user| !user.is_empty());
    let named = ["HADOOP_USER_NAME", "USER", "LOGNAME"].into_iter().find_map(from_environment);
    named.unwrap_or_else(|| if rustix::process::geteuid().is_root() { "root" } else { "hive" }.to_owned())
}
