//! Where an insert's rows go, and Hive's guards on that.

use std::fmt;

use itertools::Itertools;

use crate::commands::Context;
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};
use crate::syntax::ast;
use crate::types::Column;
use crate::warehouse::{Claims, PartitionFilter, Table, TableKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Append,
    /// Replaces the table or static partition, or else those partitions that get rows.
    Overwrite,
    /// Fills a table that the same transaction has just created.
    Create,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub table: Table,
    /// Of the leading partition keys. The rows give the values of the others.
    pub values: Vec<String>,
    pub mode: Mode,
}

impl Target {
    pub(super) fn resolve(
        context: &Context,
        name: &ast::TableOrPartition,
        mode: Mode,
        claims: &mut Claims,
    ) -> Result<Self> {
        let table = context.claim_target(&name.table, claims)?;
        let PartitionFilter(values) = context.partition_filter(&table, name.partition.as_ref())?;
        let target = Self { table, values: values.iter().map_while(Clone::clone).collect(), mode };
        let span = name.partition.as_ref().map_or(name.table.span(), |spec| spec.span);
        if values.iter().flatten().count() > target.values.len() {
            return Err(Error::numbered(10094, "Dynamic partition cannot be the parent of a static partition").at(span));
        }
        target.check(&context.settings, name.partition.is_some()).map_err(|error| error.at(span))?;
        Ok(target)
    }

    fn check(&self, settings: &Settings, has_partition_clause: bool) -> Result<()> {
        let is_external = self.table.kind == TableKind::External;
        if is_external && self.mode == Mode::Append && !settings.get(&keys::INSERT_INTO_EXTERNAL_TABLES) {
            return Err(Error::numbered(
                10071,
                format!("Inserting into a external table is not allowed {}", self.table.name),
            ));
        }
        if self.dynamic_keys().is_empty() {
            return Ok(());
        }
        // Hive 3.1 forgets strict mode when there is no PARTITION clause, and scripts rely on that.
        if has_partition_clause && self.values.is_empty() && settings.get(&keys::DYNAMIC_PARTITION_MODE) == "strict" {
            let setting = format!("set {}=nonstrict", keys::DYNAMIC_PARTITION_MODE.name());
            let rule = "Dynamic partition strict mode requires at least one static partition column";
            return Err(
                Error::numbered(10096, format!("{rule}. To turn this off {setting}")).hint(format!("Run: {setting};"))
            );
        }
        if !settings.get(&keys::DYNAMIC_PARTITION) {
            let setting = format!("{}=true", keys::DYNAMIC_PARTITION.name());
            let message = format!(
                "Dynamic partition is disabled. Either enable it by setting {setting} or specify partition column values"
            );
            return Err(Error::numbered(10095, message).hint(format!("Run: set {setting};")));
        }
        Ok(())
    }

    pub(super) fn dynamic_keys(&self) -> &[Column] {
        &self.table.partition_keys[self.values.len()..]
    }

    /// What each row must hold: the stored columns, then the dynamic keys.
    pub(super) fn columns(&self) -> impl Iterator<Item = &Column> {
        self.table.storage.columns.iter().chain(self.dynamic_keys())
    }

    /// For `IF NOT EXISTS`, which needs a static partition.
    pub(super) fn exists(&self, context: &Context) -> Result<bool> {
        if !self.dynamic_keys().is_empty() {
            return Err(Error::numbered(10127, format!("Dynamic partitions do not support IF NOT EXISTS: {self}")));
        }
        Ok(self.table.is_partitioned() && context.find_partition(&self.table, &self.values)?.is_some())
    }
}

/// As in Hive's messages: `default.sales partition (dt=2024-03-01, city=null)`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.table.full_name())?;
        let values = self.values.iter().map(String::as_str).chain(std::iter::repeat("null"));
        let pairs = self.table.partition_keys.iter().zip(values).map(|(key, value)| format!("{}={value}", key.name));
        if self.table.is_partitioned() { write!(f, " partition ({})", pairs.format(", ")) } else { Ok(()) }
    }
}
