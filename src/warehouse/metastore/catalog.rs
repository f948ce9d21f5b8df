//! The catalog as one session sees it: its temporary tables, over the shared store, beside `sys`.

use arrow::array::RecordBatch;
use parking_lot::{Mutex, MutexGuard};

use super::{Change, Metastore, PartitionFilter, Store, system};
use crate::error::{Error, Result};
use crate::warehouse::{Database, Function, Location, Partition, SYSTEM_DATABASE, Table, TableKind};

pub struct Catalog(Mutex<Stores>);

pub struct Stores {
    pub shared: Store,
    /// In memory, and made with the first temporary table.
    temporary: Option<Store>,
}

impl Catalog {
    pub fn new(shared: Store) -> Self {
        Self(Mutex::new(Stores { shared, temporary: None }))
    }

    pub fn stores(&self) -> MutexGuard<'_, Stores> {
        self.0.lock()
    }

    pub fn system_rows(&self, table: &Table) -> Result<RecordBatch> {
        system::rows(&self.stores().shared, table)
    }
}

impl Stores {
    /// The store that holds a table.
    pub fn of(&self, table: &Table) -> &Store {
        self.temporary.as_ref().filter(|_| table.temporary).unwrap_or(&self.shared)
    }

    fn each(&self) -> impl Iterator<Item = &Store> {
        std::iter::once(&self.shared).chain(&self.temporary)
    }

    /// Opens a transaction and makes the changes in it. The caller ends it with `commit` or `roll_back`.
    pub fn begin(&mut self, changes: &[Change], commit: i64) -> Result<()> {
        if self.temporary.is_none() && changes.iter().any(Change::is_temporary) {
            self.temporary = Some(Store::in_memory()?);
        }
        self.each().try_for_each(Store::begin)?;
        for change in changes {
            if change.databases().contains(&SYSTEM_DATABASE) {
                return Err(Error::ddl("The database sys shows the metastore, and cannot be changed"));
            }
            let store = self.temporary.as_ref().filter(|_| change.is_temporary()).unwrap_or(&self.shared);
            store.apply(change, commit)?;
        }
        Ok(())
    }

    pub fn commit(&self) -> Result<()> {
        self.each().try_for_each(Store::commit)
    }

    pub fn roll_back(&self) {
        self.each().for_each(Store::roll_back);
    }

    /// The locations in use that are `folder` or lie below it.
    pub fn locations_within(&self, folder: &Location) -> Result<Vec<Location>> {
        Ok(self.each().map(|store| store.locations_within(folder)).collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Metastore for Catalog {
    /// Leaves out `sys`, which a new Hive does not have either.
    fn database_names(&self) -> Result<Vec<String>> {
        self.stores().shared.database_names()
    }

    fn database(&self, name: &str) -> Result<Option<Database>> {
        match name.to_lowercase().as_str() {
            SYSTEM_DATABASE => system::database().map(Some),
            name => self.stores().shared.database(name),
        }
    }

    fn table_names(&self, database: &str) -> Result<Vec<(String, TableKind)>> {
        let database = database.to_lowercase();
        if database == SYSTEM_DATABASE {
            return Ok(system::table_names());
        }
        let mut names = std::collections::BTreeMap::new();
        for store in self.stores().each() {
            names.extend(store.table_names(&database)?);
        }
        Ok(names.into_iter().collect())
    }

    fn table(&self, database: &str, name: &str) -> Result<Option<Table>> {
        if let Some(store) = &self.stores().temporary
            && let Some(table) = store.table(&database.to_lowercase(), &name.to_lowercase())?
        {
            return Ok(Some(Table { temporary: true, ..table }));
        }
        self.permanent_table(database, name)
    }

    fn permanent_table(&self, database: &str, name: &str) -> Result<Option<Table>> {
        match database.to_lowercase().as_str() {
            SYSTEM_DATABASE => system::table(&name.to_lowercase()),
            database => self.stores().shared.table(database, &name.to_lowercase()),
        }
    }

    fn partition_names(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<String>> {
        self.stores().of(table).partition_names(table, filter)
    }

    fn partition_values(
        &self,
        table: &Table,
        filter: &PartitionFilter,
        level: usize,
        start: &str,
    ) -> Result<Vec<String>> {
        self.stores().of(table).partition_values(table, filter, level, start)
    }

    fn partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        self.stores().of(table).partitions(table, filter)
    }

    fn partitions_by_names(&self, table: &Table, names: &[String]) -> Result<Vec<Partition>> {
        self.stores().of(table).partitions_by_names(table, names)
    }

    fn functions(&self, database: &str) -> Result<Vec<Function>> {
        self.stores().shared.functions(&database.to_lowercase())
    }
}
