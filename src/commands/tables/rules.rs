//! The rules that every table's definition must meet, whichever statement made or changed it.

use std::sync::Arc;

use itertools::Itertools;

use super::{EXTERNAL, TRANSACTIONAL};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::registry::{ORC, STORAGE_HANDLER};
use crate::syntax::ast;
use crate::types::Column;
use crate::warehouse::{Table, TableKind};

const TRANSACTIONAL_PROPERTIES: &str = "transactional_properties";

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
    /// Says that a table is defined, but cannot be used as things stand.
    pub(super) fn warn(&self, error: &Error) {
        self.monitor
            .notice(format!("Warning: {error}. {}", error.fix().unwrap_or("Its rows cannot be read or written.")));
    }

    /// Lets the SerDe check its properties and impose its columns, then checks the whole definition.
    pub(in crate::commands) fn complete(&self, table: &mut Table) -> Result<()> {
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
            Arc::make_mut(&mut table.storage).columns = columns;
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

pub fn check_columns(table: &Table) -> Result<()> {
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
pub fn check_name(name: &ast::Ident, what: &str) -> Result<()> {
    if !name.name.is_empty() && name.name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '/')) {
        return Ok(());
    }
    let error = Error::ddl(format!("[{}]: is not a valid {what} name", name.written));
    Err(error.at(name.span).hint("A name has only letters, digits and underscores."))
}
