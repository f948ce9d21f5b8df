//! The net effect of changes that the Hive Metastore has not been sent: a statement's, or all those under `--check`.

use std::collections::BTreeMap;

use super::fetching::TableName;
use crate::error::{Error, Result};
use crate::warehouse::metastore::{Change, TableKey};
use crate::warehouse::{Database, Function, Partition, Table, TableKind};

/// Wherever an object is optional here, `None` means that it is dropped.
#[derive(Default)]
pub struct Draft {
    pub databases: BTreeMap<String, Option<Database>>,
    pub new_databases: Vec<String>,
    pub tables: Vec<DraftTable>,
    pub functions: BTreeMap<(String, String), Option<Function>>,
}

pub struct DraftTable {
    /// Its name on the server; `None` for a new table.
    pub origin: Option<TableName>,
    pub name: TableName,
    pub fate: Fate,
    pub partitions: BTreeMap<String, Option<Partition>>,
}

pub enum Fate {
    /// Only its partitions change.
    Kept,
    Defined(Box<Table>),
    Dropped,
}

impl Table {
    pub(super) fn key(&self) -> TableName {
        (self.database.clone(), self.name.clone())
    }
}

impl Draft {
    pub fn add(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::CreateDatabase(database) | Change::AlterDatabase(database) => {
                self.new_databases.extend(matches!(change, Change::CreateDatabase(_)).then(|| database.name.clone()));
                self.databases.insert(database.name.clone(), Some(database.clone()));
            }
            Change::DropDatabase(name) => drop(self.databases.insert(name.clone(), None)),
            Change::CreateTable(table) => {
                check_writable(table)?;
                let (name, fate) = (table.key(), Fate::Defined(table.clone()));
                self.tables.push(DraftTable { origin: None, name, fate, partitions: BTreeMap::new() });
            }
            Change::AlterTable(key, table) => {
                check_writable(table)?;
                let draft = self.entry(key);
                (draft.name, draft.fate) = (table.key(), Fate::Defined(table.clone()));
            }
            Change::DropTable(key) => self.entry(key).fate = Fate::Dropped,
            Change::PutPartitions(key, partitions) => {
                let named = partitions.iter().map(|partition| (partition.name.clone(), Some(partition.clone())));
                self.entry(key).partitions.extend(named);
            }
            Change::DropPartitions(key, names) => {
                self.entry(key).partitions.extend(names.iter().map(|name| (name.clone(), None)));
            }
            Change::CreateFunction(function) => {
                self.functions.insert((function.database.clone(), function.name.clone()), Some(function.clone()));
            }
            Change::DropFunction { database, name } => {
                drop(self.functions.insert((database.clone(), name.clone()), None))
            }
        }
        Ok(())
    }

    /// The changed table that now has this name.
    pub fn table(&self, name: &TableName) -> Option<&DraftTable> {
        self.tables.iter().find(|table| table.has_name(name))
    }

    /// The changes to the table that has this name on the server.
    pub fn changes_to(&self, origin: &TableName) -> Option<&DraftTable> {
        self.tables.iter().find(|table| table.origin.as_ref() == Some(origin))
    }

    /// The name on the server of the table that now has this name, if the server has it at all.
    pub fn origin(&self, name: &TableName) -> Option<TableName> {
        match self.table(name) {
            Some(table) => table.origin.clone(),
            None => self.changes_to(name).is_none().then(|| name.clone()),
        }
    }

    fn entry(&mut self, key: &TableKey) -> &mut DraftTable {
        let name = (key.database.clone(), key.name.clone());
        let position = self.tables.iter().position(|table| table.has_name(&name)).unwrap_or_else(|| {
            self.tables.push(DraftTable {
                origin: Some(name.clone()),
                name,
                fate: Fate::Kept,
                partitions: BTreeMap::new(),
            });
            self.tables.len() - 1
        });
        &mut self.tables[position]
    }
}

impl DraftTable {
    fn has_name(&self, name: &TableName) -> bool {
        self.name == *name && !matches!(self.fate, Fate::Dropped)
    }
}

/// Refuses the tables that Hive changes only inside its own transactions.
pub fn check_writable(table: &Table) -> Result<()> {
    let (what, fix) = if table.kind == TableKind::MaterializedView {
        ("a materialized view", "Use Hive for it, or a view, or CREATE TABLE AS SELECT.")
    } else if table.is_transactional() {
        ("a transactional table", "Use Hive for it, or a table with 'transactional'='false'.")
    } else {
        return Ok(());
    };
    let name = table.full_name();
    Err(Error::semantic(format!("Cannot write {name}: on a Hive Metastore, {what} needs Hive's own transactions"))
        .hint(fix))
}
