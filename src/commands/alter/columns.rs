//! `ADD`, `REPLACE` and `CHANGE` of columns.

use std::sync::Arc;

use itertools::Itertools;

use super::{evolves, evolves_as_orc};
use crate::commands::Context;
use crate::commands::partition_spec::key_index;
use crate::commands::tables::{self, constraints};
use crate::error::{Error, Result};
use crate::formats::avro;
use crate::formats::registry::Serde;
use crate::settings::keys;
use crate::syntax::ast::{self, ColumnPosition};
use crate::types::{self, Column, HiveType};
use crate::warehouse::{DEFAULT_PARTITION, PartitionFilter, Table, TableKind, partition_name};

pub(super) fn add(table: &mut Table, columns: &[ast::ColumnDefinition]) -> Result<()> {
    check_columns_are_declared(table)?;
    let is_taken = |new: &&ast::ColumnDefinition| table.all_columns().any(|column| column.name == new.name.name);
    if let Some(repeated) = columns.iter().find(is_taken) {
        return Err(Error::ddl(format!("Duplicate column name: {}", repeated.name)).at(repeated.name.span));
    }
    Arc::make_mut(&mut table.storage).columns.extend(columns.iter().map(tables::column));
    Ok(())
}

pub(super) fn replace(
    context: &Context,
    table: &mut Table,
    columns: &[ast::ColumnDefinition],
    cascade: bool,
) -> Result<()> {
    check_columns_are_declared(table)?;
    let strands_parquet = table.storage.serde == Serde::Parquet.class() && table.is_partitioned() && !cascade;
    let keeps_every_column = evolves_as_orc(context, table) || (strands_parquet && evolves(context, table));
    if keeps_every_column && columns.len() < table.storage.columns.len() {
        let problem = format!("Replacing columns cannot drop columns for table {}", table.full_name());
        return Err(Error::ddl(format!("{problem}. SerDe may be incompatible")));
    }
    let storage = Arc::make_mut(&mut table.storage);
    storage.columns = columns.iter().map(tables::column).collect();
    let exists = |name: &String| storage.columns.iter().chain(&table.partition_keys).any(|column| column.name == *name);
    let bucket_columns = storage
        .buckets
        .iter()
        .flat_map(|buckets| buckets.columns.iter().chain(buckets.sorted_by.iter().map(|column| &column.name)));
    if let Some(lost) =
        bucket_columns.chain(storage.skew.iter().flat_map(|skew| &skew.columns)).find(|name| !exists(name))
    {
        return Err(Error::ddl(format!("The column {lost} cannot be dropped: the table's files are arranged by it")));
    }
    table.constraints.retain(|constraint| constraint.columns.iter().all(exists));
    table.statistics.clear();
    constraints::check_expressions(context, table)
}

pub(super) fn change(context: &Context, table: &mut Table, change: &ast::ChangeColumn) -> Result<()> {
    check_columns_are_declared(table)?;
    let (old_name, new_name) = (&change.old_name, &change.column.name);
    let index = position(&table.storage.columns, old_name)?;
    if new_name.name != old_name.name && table.all_columns().any(|column| column.name == new_name.name) {
        return Err(Error::ddl(format!("Duplicate column name: {new_name}")).at(new_name.span));
    }
    if change.position.is_some() && evolves_as_orc(context, table) {
        let problem = format!("Reordering columns is not supported for table {}", table.full_name());
        return Err(Error::ddl(format!("{problem}. SerDe may be incompatible")));
    }
    if table.storage.skew.as_ref().is_some_and(|skew| skew.columns.contains(&old_name.name)) {
        let rule = "It's not allowed to rename skewed column or change skewed column type.";
        return Err(Error::semantic(format!("{old_name} is a skewed column. {rule}")).at(old_name.span));
    }
    let columns = &mut Arc::make_mut(&mut table.storage).columns;
    let old = columns.remove(index);
    let index = match &change.position {
        None => index,
        Some(ColumnPosition::First) => 0,
        Some(ColumnPosition::After(name)) => position(columns, name)? + 1,
    };
    columns.insert(
        index,
        Column { comment: change.column.comment.clone().or(old.comment), ..tables::column(&change.column) },
    );
    rename_references(table, &old.name, &new_name.name);
    if let Some(figures) = table.statistics.remove(&old.name).filter(|_| old.data_type == change.column.data_type) {
        table.statistics.insert(new_name.name.clone(), figures);
    }
    constraints::check_expressions(context, table)?;
    change.constraint.iter().try_for_each(|constraint| constraints::add(context, table, constraint))
}

fn rename_references(table: &mut Table, old: &str, new: &str) {
    let in_buckets = Arc::make_mut(&mut table.storage).buckets.iter_mut().flat_map(|buckets| {
        buckets.columns.iter_mut().chain(buckets.sorted_by.iter_mut().map(|column| &mut column.name))
    });
    let in_constraints = table.constraints.iter_mut().flat_map(|constraint| &mut constraint.columns);
    in_buckets.chain(in_constraints).filter(|name| *name == old).for_each(|name| new.clone_into(name));
}

fn position(columns: &[Column], name: &ast::Ident) -> Result<usize> {
    columns.iter().position(|column| column.name == name.name).ok_or_else(|| {
        Error::ddl(format!("Invalid column reference {name}"))
            .at(name.span)
            .suggest(&name.name, columns.iter().map(|column| &column.name))
    })
}

fn check_columns_are_declared(table: &Table) -> Result<()> {
    match avro::schema_property(table) {
        Some(key) => Err(Error::ddl("Not allowed to alter schema of Avro stored table having external schema")
            .hint(format!("Change or unset the property {key}."))),
        None => Ok(()),
    }
}

pub(super) fn change_partition_key(context: &Context, table: &mut Table, column: &ast::ColumnDefinition) -> Result<()> {
    let index = key_index(table, &column.name)?;
    for name in context.metastore()?.partition_names(table, &PartitionFilter::ALL)? {
        let value = partition_name::values(&name).nth(index).unwrap_or_default();
        if value != DEFAULT_PARTITION && context.respell(&value, &column.data_type)?.is_none() {
            return Err(Error::ddl(format!(
                "The partition {name} has a value that is not of type {}",
                column.data_type
            )));
        }
    }
    table.partition_keys[index] = tables::column(column);
    Ok(())
}

/// Refuses types that the values already in each position would not convert to.
pub(super) fn check_types(context: &Context, old: &Table, new: &Table) -> Result<()> {
    let key = &keys::DISALLOW_INCOMPATIBLE_TYPE_CHANGES;
    // A change of SerDe or schema replaces the columns whatever they were.
    let is_imposed = new.storage.serde != old.storage.serde || new.storage.serde == Serde::Avro.class();
    if old.kind == TableKind::View || is_imposed || !context.settings.get(key) {
        return Ok(());
    }
    let pairs = old.storage.columns.iter().zip(&new.storage.columns);
    let misfits =
        pairs.filter(|(old, new)| !is_compatible(&old.data_type, &new.data_type)).map(|(_, new)| &new.name).join(",");
    if misfits.is_empty() {
        return Ok(());
    }
    let problem =
        "The following columns have types incompatible with the existing columns in their respective positions";
    Err(Error::ddl(format!("Unable to alter table. {problem} :\n{misfits}"))
        .hint(format!("To allow it: set {}=false;", key.name())))
}

/// Hive's `ColumnType.areColTypesCompatible`, which sees no parameters.
fn is_compatible(from: &HiveType, to: &HiveType) -> bool {
    std::mem::discriminant(from) == std::mem::discriminant(to) || types::converts_implicitly(from, to)
}
