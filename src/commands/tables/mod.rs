//! Creating, dropping and truncating tables and views, and the rules that every definition must meet.

pub(super) mod constraints;
mod create;
mod drop;
pub(super) mod views;

use itertools::Itertools;

pub(super) use create::create;
pub(super) use drop::{drop, drop_all, owns_files, remove_if_reachable, truncate};

use super::Context;
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::registry::{ORC, STORAGE_HANDLER};
use crate::syntax::ast;
use crate::types::Column;
use crate::warehouse::{
    self, Claims, Database, Location, Owner, Properties, SYSTEM_DATABASE, Table, TableKind, Transaction,
};

pub(super) const COMMENT: &str = "comment";
pub(super) const EXTERNAL: &str = "EXTERNAL";
pub(super) const TRANSACTIONAL: &str = "transactional";
pub(super) const TRANSACTIONAL_PROPERTIES: &str = "transactional_properties";
pub(super) const BUCKETING_VERSION: &str = "bucketing_version";
pub(super) const LAST_MODIFIED_TIME: &str = "last_modified_time";
const LAST_DDL_TIME: &str = "transient_lastDdlTime";

/// Names that Hive keeps for the columns that every table has.
const VIRTUAL_COLUMNS: [&str; 6] = [
    "input__file__name",
    "block__offset__inside__file",
    "row__offset__inside__block",
    "raw__data__size",
    "row__id",
    "grouping__id",
];

impl Context {
    /// A managed table with no columns or location yet, and the database that it goes in.
    pub(super) fn new_table(&self, name: &ast::TableName) -> Result<(Table, Database)> {
        let database = self.database(name.database.as_ref())?;
        if database.name == SYSTEM_DATABASE {
            return Err(Error::semantic("The database sys cannot be changed").at(name.span()));
        }
        check_name(&name.name, "table")?;
        let mut table = Table {
            database: database.name.clone(),
            name: name.name.name.clone(),
            owner: Owner::user(warehouse::user_name()),
            create_time: warehouse::now(),
            properties: Properties::from([(BUCKETING_VERSION.to_owned(), "2".to_owned())]),
            ..Table::default()
        };
        touch(&mut table.properties);
        Ok((table, database))
    }

    /// Claims a name that is to be created, and returns what has it already. A temporary table may hide another.
    pub(super) fn claim_name(
        &self,
        name: &ast::TableName,
        temporary: bool,
        claims: &mut Claims,
    ) -> Result<Option<Table>> {
        let database = name.database_or(&self.database).to_owned();
        claims.write_table(&Table { database, name: name.name.name.clone(), temporary, ..Table::default() });
        if temporary {
            return Ok(self.find_table(name)?.filter(|table| table.temporary));
        }
        self.metastore()?.permanent_table(name.database_or(&self.database), &name.name.name)
    }

    /// Every table and view of a database, even one that a temporary table hides.
    pub(super) fn tables_in(&self, database: &str) -> Result<Vec<Table>> {
        let metastore = self.metastore()?;

        let mut tables = Vec::new();
        for (name, _) in metastore.table_names(database)? {
            let visible = metastore.table(database, &name)?;
            let is_hiding = visible.as_ref().is_some_and(|table| table.temporary);
            tables.extend(visible);
            tables.extend(if is_hiding { metastore.permanent_table(database, &name)? } else { None });
        }
        Ok(tables)
    }

    /// Plans a new table's or partition's folder. One that is out of reach is recorded all the same, so that a
    /// cluster's DDL runs unedited, and is named when its rows are wanted.
    pub(super) fn create_folder(&self, transaction: &mut Transaction, folder: &Location) -> Result<()> {
        match transaction.namespace().path(folder) {
            Ok(path) if warehouse::status(&path)?.is_some_and(|found| !found.is_folder) => {
                Err(Error::ddl(format!("{folder} is not a directory or unable to create one"))
                    .hint("A LOCATION is the folder that holds the files."))
            }
            Ok(_) => transaction.create_folder(folder),
            Err(error) => {
                self.warn(&error);
                Ok(())
            }
        }
    }

    fn warn(&self, error: &Error) {
        self.monitor
            .notice(format!("Warning: {error}. {}", error.fix().unwrap_or("Its rows cannot be read or written.")));
    }

    /// Lets the SerDe check its properties and impose its columns, then checks the whole definition.
    pub(super) fn complete(&self, table: &mut Table) -> Result<()> {
        if table.kind != TableKind::View {
            self.apply_serde(table)?;
            apply_flags(table)?;
        }
        check_columns(table)
    }

    fn apply_serde(&self, table: &mut Table) -> Result<()> {
        let layout = Layout::of(table, None, &self.settings, &self.namespace()?);
        let format = match layout.format().and_then(|format| layout.serde().map(|_| format)) {
            Ok(format) => format,
            // A near miss is a typing slip. Any other class may be a cluster's, whose table can still be described.
            Err(error) if error.fix().is_some() && !table.properties.contains_key(STORAGE_HANDLER) => {
                return Err(error);
            }
            Err(error) => {
                self.warn(&error);
                return Ok(());
            }
        };
        if let Some(columns) = format.own_columns(&layout)? {
            std::sync::Arc::make_mut(&mut table.storage).columns = columns;
        }
        Ok(())
    }
}

/// Makes the table's kind agree with its property `EXTERNAL`, and checks the property `transactional`.
fn apply_flags(table: &mut Table) -> Result<()> {
    if table.kind != TableKind::MaterializedView {
        table.kind = if table.has_flag(EXTERNAL) { TableKind::External } else { TableKind::Managed };
    }
    if let Some(key) = table.properties.keys().find(|key| key.eq_ignore_ascii_case(TRANSACTIONAL)).cloned() {
        let value = table.properties.remove(&key).unwrap_or_default();
        table.properties.insert(TRANSACTIONAL.to_owned(), value.to_lowercase());
    }
    if !table.has_flag(TRANSACTIONAL) {
        return Ok(());
    }
    let name = table.full_name();
    if table.kind == TableKind::External {
        return Err(Error::ddl(format!("{name} cannot be declared transactional because it's an external table")));
    }
    let kind = table.properties.entry(TRANSACTIONAL_PROPERTIES.to_owned()).or_insert_with(|| "default".to_owned());
    match kind.to_lowercase().as_str() {
        "insert_only" => Ok(()),
        "default" if table.storage.input_format == ORC.input_format => Ok(()),
        "default" => {
            Err(Error::ddl(format!("The table must be stored using an ACID compliant format (such as ORC): {name}"))
                .hint("Write STORED AS ORC."))
        }
        _ => Err(Error::ddl(format!("Invalid transactional properties specified for {name}: {kind}"))),
    }
}

pub(super) fn check_columns(table: &Table) -> Result<()> {
    let stored = || table.storage.columns.iter().map(|column| &column.name);
    let keys = || table.partition_keys.iter().map(|column| &column.name);
    if table.storage.columns.is_empty() && !table.properties.contains_key(STORAGE_HANDLER) {
        return Err(Error::numbered(10043, "Either list of columns or a custom serializer should be specified"));
    }
    if let Some(name) = stored().duplicates().chain(keys().duplicates()).next() {
        return Err(Error::numbered(10036, format!("Duplicate column name: {name}")));
    }
    if let Some(name) = keys().find(|name| stored().contains(name)) {
        return Err(Error::numbered(10035, "Column repeated in partitioning columns")
            .hint(format!("Declare {name} only in PARTITIONED BY: its values come from the folders' names.")));
    }
    if let Some(Column { name, data_type, .. }) = table.partition_keys.iter().find(|key| !key.data_type.is_primitive())
    {
        let message = format!("Partition column must be of primitive type. Found {name} of type: {data_type}");
        return Err(Error::numbered(10126, message));
    }
    match stored().chain(keys()).find(|name| name.is_empty() || VIRTUAL_COLUMNS.contains(&name.as_str())) {
        Some(name) => Err(Error::numbered(10328, format!("Invalid column name {name}"))),
        None => Ok(()),
    }
}

/// Hive's rule (`MetaStoreUtils.validateName`), widened to the letters and digits of every language.
pub(super) fn check_name(name: &ast::Ident, what: &str) -> Result<()> {
    if !name.name.is_empty() && name.name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '/')) {
        return Ok(());
    }
    let error = Error::ddl(format!("[{}]: is not a valid {what} name", name.written));
    Err(error.at(name.span).hint("A name has only letters, digits and underscores."))
}

pub(super) fn already_exists(table: &Table, name: &ast::TableName) -> Error {
    Error::ddl(format!("AlreadyExistsException(message:Table {} already exists)", table.full_name())).at(name.span())
}

pub(super) fn find_column<'a>(table: &'a Table, name: &ast::Ident) -> Result<&'a Column> {
    table.all_columns().find(|column| column.name == name.name).ok_or_else(|| {
        Error::numbered(10002, format!("Invalid column reference {name}"))
            .at(name.span)
            .suggest(&name.name, table.all_columns().map(|column| &column.name))
    })
}

pub(super) fn column(definition: &ast::ColumnDefinition) -> Column {
    Column {
        name: definition.name.name.clone(),
        data_type: definition.data_type.clone(),
        comment: definition.comment.clone(),
    }
}

/// Records that a definition was changed just now.
pub(super) fn touch(properties: &mut Properties) {
    properties.insert(LAST_DDL_TIME.to_owned(), warehouse::now().to_string());
}
