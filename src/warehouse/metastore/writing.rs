//! Applies changes to one store's catalog, keeping the rows that they replace so that they can be undone.

use std::sync::Arc;

use rusqlite::{Params, params};

use super::encoding::{Descriptor, store_columns, to_json};
use super::{Change, Metastore, Store, TableKey};
use crate::error::{Error, Result};
use crate::warehouse::{Database, Function, Location, Partition, Storage, Table};

/// The tables whose rows carry a `COMMIT_ID` and have an `OLD_` twin.
pub(super) const VERSIONED_TABLES: [&str; 4] = ["DBS", "TBLS", "PARTITIONS", "FUNCS"];

impl Store {
    /// Makes a change as part of the statement numbered `commit`, inside an open transaction.
    pub fn apply(&self, change: &Change, commit: i64) -> Result<()> {
        let writer = Writer { store: self, commit };
        match change {
            Change::CreateDatabase(database) => writer.create_database(database),
            Change::AlterDatabase(database) => {
                writer.put_database(Some(writer.remove_database(&database.name)?), database)
            }
            Change::DropDatabase(name) => writer.drop_database(name),
            Change::CreateTable(table) => writer.put_table(None, table),
            Change::AlterTable(key, table) => writer.put_table(Some(writer.remove_table(key)?), table),
            Change::DropTable(key) => writer.remove("PARTITIONS", "TBL_ID = ?", [writer.remove_table(key)?]).map(drop),
            Change::PutPartitions(key, partitions) => writer.put_partitions(writer.table_id(key)?, partitions),
            Change::DropPartitions(key, names) => writer.drop_partitions(writer.table_id(key)?, names),
            Change::CreateFunction(function) => writer.create_function(function),
            Change::DropFunction { database, name } => {
                writer.remove("FUNCS", "DB_NAME = ? AND FUNC_NAME = ?", [database, name]).map(drop)
            }
        }
    }

    /// Puts the catalog back as it was before a statement, which must be the latest one not yet reversed.
    pub fn reverse(&self, commit: i64) -> Result<()> {
        for table in VERSIONED_TABLES {
            let columns =
                self.all("SELECT name FROM pragma_table_info(?)", [table], |row| Ok(row.get::<_, String>(0)?))?;
            let columns = columns.join(", ");
            self.execute(&format!("DELETE FROM {table} WHERE COMMIT_ID = ?"), [commit])?;
            self.execute(
                &format!("INSERT INTO {table} SELECT {columns} FROM OLD_{table} WHERE REMOVED_BY = ?"),
                [commit],
            )?;
        }
        Ok(())
    }
}

struct Writer<'a> {
    store: &'a Store,
    commit: i64,
}

impl Writer<'_> {
    /// Moves the rows that meet a condition to the table's `OLD_` twin, and returns their ids.
    fn remove(&self, table: &str, condition: &str, params: impl Params + Copy) -> Result<Vec<i64>> {
        let commit = self.commit;
        let keep = format!(
            "INSERT INTO OLD_{table} SELECT *, {commit} FROM {table} WHERE {condition} AND COMMIT_ID <> {commit}"
        );
        self.store.execute(&keep, params)?;
        self.store.all(&format!("DELETE FROM {table} WHERE {condition} RETURNING rowid"), params, |row| Ok(row.get(0)?))
    }

    fn create_database(&self, database: &Database) -> Result<()> {
        if self.store.database(&database.name)?.is_some() {
            return Err(Error::ddl(format!("Database {} already exists", database.name)));
        }
        self.put_database(None, database)
    }

    fn put_database(&self, id: Option<i64>, database: &Database) -> Result<()> {
        let Database { name, comment, location, owner, properties } = database;
        let row = params![
            id,
            name,
            comment,
            location.as_str(),
            owner.name,
            owner.kind.name(),
            to_json(properties)?,
            self.commit
        ];
        self.store.execute("INSERT INTO DBS VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    fn remove_database(&self, name: &str) -> Result<i64> {
        self.remove("DBS", "NAME = ?", [name])?.pop().ok_or_else(|| missing_database(name))
    }

    fn drop_database(&self, name: &str) -> Result<()> {
        if !self.store.table_names(name)?.is_empty() {
            return Err(Error::ddl(format!("Database {name} is not empty. One or more tables exist.")));
        }
        self.remove("FUNCS", "DB_NAME = ?", [name])?;
        self.remove_database(name).map(drop)
    }

    fn put_table(&self, id: Option<i64>, table: &Table) -> Result<()> {
        if !table.temporary && self.store.database(&table.database)?.is_none() {
            return Err(missing_database(&table.database));
        }
        if self.store.table_id(&table.database, &table.name)?.is_some() {
            return Err(Error::ddl(format!("Table {} already exists", table.full_name())));
        }
        let row = params![
            id,
            table.database,
            table.name,
            table.kind.name(),
            table.owner.name,
            table.owner.kind.name(),
            table.create_time,
            table.location.as_ref().map(Location::as_str),
            self.storage_id(&table.storage)?,
            to_json(&store_columns(&table.partition_keys)?)?,
            to_json(&table.properties)?,
            to_json(&table.view)?,
            to_json(&table.constraints)?,
            to_json(&table.statistics)?,
            self.commit,
        ];
        self.store.execute("INSERT INTO TBLS VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    fn table_id(&self, key: &TableKey) -> Result<i64> {
        let missing = || Error::ddl(format!("Table not found {}.{}", key.database, key.name));
        self.store.table_id(&key.database, &key.name)?.ok_or_else(missing)
    }

    fn remove_table(&self, key: &TableKey) -> Result<i64> {
        let id = self.table_id(key)?;
        self.remove("TBLS", "TBL_ID = ?", [id])?;
        Ok(id)
    }

    fn storage_id(&self, storage: &Storage) -> Result<i64> {
        let descriptor = to_json(&Descriptor::of(storage)?)?;
        self.store.execute("INSERT OR IGNORE INTO SDS (DESCRIPTOR) VALUES (?)", [&descriptor])?;
        let mut statement = self.store.connection.prepare_cached("SELECT SD_ID FROM SDS WHERE DESCRIPTOR = ?")?;
        Ok(statement.query_row([&descriptor], |row| row.get(0))?)
    }

    fn put_partitions(&self, table_id: i64, partitions: &[Partition]) -> Result<()> {
        let connection = &self.store.connection;
        let mut keep = connection.prepare_cached(
            "INSERT INTO OLD_PARTITIONS SELECT *, ?3 FROM PARTITIONS WHERE TBL_ID = ?1 AND PART_NAME = ?2 AND COMMIT_ID <> ?3",
        )?;
        let mut put = connection.prepare_cached(
            "INSERT INTO PARTITIONS VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE \
             SET CREATE_TIME = ?3, LOCATION = ?4, SD_ID = ?5, PARAMS = ?6, COL_STATS = ?7, COMMIT_ID = ?8",
        )?;
        for run in partitions.chunk_by(|a, b| Arc::ptr_eq(&a.storage, &b.storage) || a.storage == b.storage) {
            let storage_id = self.storage_id(&run[0].storage)?;
            for Partition { name, create_time, location, properties, statistics, .. } in run {
                let location = location.as_ref().map(Location::as_str);
                let (properties, statistics) = (to_json(properties)?, to_json(statistics)?);
                keep.execute(params![table_id, name, self.commit])?;
                put.execute(params![
                    table_id,
                    name,
                    create_time,
                    location,
                    storage_id,
                    properties,
                    statistics,
                    self.commit
                ])?;
            }
        }
        Ok(())
    }

    fn drop_partitions(&self, table_id: i64, names: &[String]) -> Result<()> {
        let condition = "TBL_ID = ? AND PART_NAME IN (SELECT value FROM json_each(?))";
        self.remove("PARTITIONS", condition, params![table_id, to_json(&names)?]).map(drop)
    }

    fn create_function(&self, function: &Function) -> Result<()> {
        let Function { database, name, class_name, owner, create_time, resources } = function;
        if self.store.database(database)?.is_none() {
            return Err(missing_database(database));
        }
        let row = params![
            database,
            name,
            class_name,
            owner.name,
            owner.kind.name(),
            create_time,
            to_json(resources)?,
            self.commit
        ];
        match self.store.execute("INSERT OR IGNORE INTO FUNCS VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)? {
            0 => Err(Error::ddl(format!("Function {name} already exists"))),
            _ => Ok(()),
        }
    }
}

fn missing_database(name: &str) -> Error {
    Error::ddl(format!("Database does not exist: {name}"))
}
