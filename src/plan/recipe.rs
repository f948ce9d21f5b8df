//! All that went into a query, so that another process can plan the same one with no catalog and no listing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Edit, Files, Planner, Query};
use crate::error::{Error, Result};
use crate::exec::scan::{Listing, TableScan};
use crate::functions::Environment;
use crate::monitor::Monitor;
use crate::settings::{Settings, keys};
use crate::syntax::ast;
use crate::types::HiveType;
use crate::warehouse::{Partition, Table, Warehouse};

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    query: ast::Query,
    /// As in [`Planner::query_for`].
    targets: Vec<HiveType>,
    pub(super) edits: Vec<Edit>,
    /// In the order of the tree before its joins were ordered.
    pub(super) scans: Vec<OpenedScan>,
    answers: Answers,
    macros: BTreeMap<String, ast::CreateMacro>,
    java_functions: BTreeMap<String, String>,
    settings: Settings,
    now: i128,
    database: String,
    user: String,
    /// A path with no scheme is in here.
    home: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenedScan {
    pub partitions: Vec<Partition>,
    pub files: Listing,
    pub rows: u64,
}

/// What the catalog has told a planner.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answers {
    /// By database and name.
    pub(super) tables: BTreeMap<(String, String), Table>,
    /// The class of each function, by the name that called it.
    pub(super) classes: BTreeMap<String, String>,
}

/// Where a planner looks names up.
pub enum Catalog {
    /// The warehouse's, whose answers are noted here.
    Live(Mutex<Answers>),
    Recorded(Answers),
}

impl Default for Catalog {
    fn default() -> Self {
        Self::Live(Mutex::default())
    }
}

impl Recipe {
    /// For a query that `planner` has just resolved. `None` unless the session is pointed at a cluster.
    pub(super) fn of(query: &ast::Query, targets: &[HiveType], planner: &Planner<'_>) -> Result<Option<Self>> {
        let Environment { settings, zone, now, database, user } = &planner.environment;
        let Catalog::Live(answers) = &planner.catalog else { return Ok(None) };
        if settings.get(&keys::SCHEDULER).is_empty() {
            return Ok(None);
        }
        let mut settings = settings.clone();
        settings.set(keys::TIME_ZONE.name(), &zone.to_string())?;
        Ok(Some(Self {
            query: query.clone(),
            targets: targets.to_vec(),
            edits: Vec::new(),
            scans: Vec::new(),
            answers: answers.lock().clone(),
            macros: planner.macros.clone(),
            java_functions: planner.java_functions.clone(),
            settings,
            now: *now,
            database: database.clone(),
            user: user.clone(),
            home: planner.warehouse.home().to_owned(),
        }))
    }

    /// Plans the query again, and passes it, open, to `run`.
    pub fn follow<T>(
        self,
        added_files: &[PathBuf],
        monitor: &Monitor,
        run: impl FnOnce(&Query, &Planner<'_>) -> Result<T>,
    ) -> Result<T> {
        let planner = Planner {
            warehouse: &Warehouse::open(&self.home, monitor.clone())?,
            catalog: Catalog::Recorded(self.answers),
            environment: Environment { now: self.now, ..Environment::new(self.settings, self.database, self.user) },
            macros: &self.macros,
            java_functions: &self.java_functions,
            added_files,
            monitor,
            stand_ins: Vec::new(),
        };
        let query = planner.query_for(&self.query, &self.targets)?;
        let mut query = self.edits.into_iter().try_fold(query, |query, edit| query.edited(edit, &planner))?;
        let mut scans = self.scans.into_iter();
        query.open_scans(|scan| {
            let OpenedScan { partitions, files, rows } = scans.next().ok_or_else(incomplete)?;
            let files =
                TableScan::new(planner.warehouse, &scan.table, &partitions, Some(files), planner.settings(), monitor)?;
            scan.partitions = partitions;
            scan.files = Some(Files::with_rows(files, rows).into());
            Ok(())
        })?;
        run(&query, &planner)
    }
}

pub(super) fn incomplete() -> Error {
    Error::internal("An executor needs more of the catalog than the client did")
}
