//! `CREATE TABLE`, with columns, `LIKE` another or `AS` a query.

use std::sync::Arc;

use itertools::Itertools;

use super::{BUCKETING_VERSION, COMMENT, EXTERNAL, TRANSACTIONAL, already_exists, column, constraints};
use crate::commands::insert::Mode;
use crate::commands::{Context, rewrite, storage};
use crate::error::{Error, Result};
use crate::formats::registry::{ORC, STORAGE_HANDLER};
use crate::formats::{is_text_serde_option, set_row_format};
use crate::plan::{Edit, Item, Query};
use crate::settings::keys;
use crate::syntax::ast::{self, FileFormat};
use crate::types::{Column, HiveType};
use crate::warehouse::{self, Claims, Location, Table, TableKind, Transaction};

pub fn create(context: &Context, statement: &ast::CreateTable) -> Result<()> {
    check_clauses(statement)?;
    let (defined, transaction) =
        context.write(|claims| match context.claim_name(&statement.name, statement.temporary, claims)? {
            Some(_) if statement.if_not_exists => Ok(None),
            Some(existing) if statement.query.is_some() => {
                let message = format!("Table already exists: {}", existing.full_name());
                Err(Error::semantic(message).at(statement.name.span()))
            }
            Some(existing) => Err(already_exists(&existing, &statement.name)),
            None => define(context, statement, claims).map(Some),
        })?;
    let Some((mut table, query)) = defined else { return Ok(()) };
    let names = statement.columns.iter().chain(&statement.partition_columns).map(|column| &column.name);
    let repeated = names.duplicates_by(|name| &name.name).next();
    context.complete(&mut table).map_err(|error| repeated.iter().fold(error, |error, name| error.at(name.span)))?;
    statement.constraints.iter().try_for_each(|constraint| constraints::add(context, &mut table, constraint))?;
    let repair = repair_hint(context, &table).filter(|_| query.is_none());
    commit_new(context, transaction, table, query)?;
    repair.iter().for_each(|hint| context.monitor.info(hint));
    Ok(())
}

/// A table over existing `key=value` folders reads as empty until it is told of them.
fn repair_hint(context: &Context, table: &Table) -> Option<String> {
    let prefix = format!("{}=", table.partition_keys.first()?.name);
    let entries = warehouse::list(&context.namespace().ok()?.path(table.location.as_ref()?).ok()?).ok()?;
    let has_folders = entries.iter().any(|entry| entry.is_folder && entry.name().to_lowercase().starts_with(&prefix));
    has_folders
        .then(|| format!("Its folder already holds partitions. To add them: MSCK REPAIR TABLE {};", table.full_name()))
}

/// Creates a table and its folder, and fills it with a query's rows.
pub(super) fn commit_new(
    context: &Context,
    mut transaction: Transaction,
    table: Table,
    query: Option<Query>,
) -> Result<()> {
    context.create_folders(&mut transaction, &[table.folder()?])?;
    transaction.create_table(table.clone());
    if let Some(query) = query {
        check_no_files(context, table.folder()?)?;
        rewrite::fill(context, &mut transaction, &table, query, Mode::Create)?;
    }
    transaction.commit()
}

/// Hive checks only a folder that was named with `LOCATION`. In any other it deletes what it finds, which may be the
/// rows of an external table that was dropped or renamed.
fn check_no_files(context: &Context, folder: &Location) -> Result<()> {
    if context.check_only || warehouse::data_files(&context.namespace()?.path(folder)?)?.is_empty() {
        return Ok(());
    }
    let message = "CREATE-TABLE-AS-SELECT cannot create table with location to a non-empty directory.";
    let fix = format!("Give another LOCATION, or if nothing needs those files: dfs -rm -r {folder};");
    Err(Error::numbered(10304, message).hint(fix))
}

fn check_clauses(statement: &ast::CreateTable) -> Result<()> {
    if statement.query.is_none() {
        let untyped = statement.partition_names.first();
        return untyped.map_or(Ok(()), |key| Err(Error::semantic("Partition columns need types").at(key.span)));
    }
    if let Some(column) = statement.columns.first() {
        let message = "CREATE TABLE AS SELECT command cannot specify the list of columns for the target table";
        return Err(Error::numbered(10065, message).at(column.name.span).hint("Name them in the query, with AS."));
    }
    if let Some(key) = statement.partition_columns.first() {
        let message = "CREATE-TABLE-AS-SELECT does not support partitioning in the target table";
        let fix = "Name columns of the query, without types: PARTITIONED BY (a, b).";
        return Err(Error::numbered(10068, message).at(key.name.span).hint(fix));
    }
    Ok(())
}

fn define(context: &Context, statement: &ast::CreateTable, claims: &mut Claims) -> Result<(Table, Option<Query>)> {
    let (mut table, database) = context.new_table(&statement.name)?;
    let mut query = statement.query.as_ref().map(|query| context.plan(query, claims)).transpose()?;
    let mut columns = statement.columns.iter().map(column).collect_vec();
    table.partition_keys = statement.partition_columns.iter().map(column).collect();
    if let Some(selected) = query.take() {
        let selected = with_keys_last(context, selected, &statement.partition_names)?;
        columns = stored_columns(&selected)?;
        table.partition_keys = columns.split_off(columns.len() - statement.partition_names.len());
        query = Some(selected);
    }
    match &statement.like {
        Some(model) => copy_definition(context, &mut table, &context.table(model)?, statement)?,
        None => set_storage(context, &mut table, columns, statement)?,
    }
    set_properties(context, &mut table, statement);
    table.temporary = statement.temporary;
    table.location = Some(match &statement.location {
        Some(path) => context.location(path, false)?,
        None if statement.temporary => context.warehouse.temporary_location()?,
        None => context.placement()?.table_location(&database, &table.name)?,
    });
    claims.write_table(&table);
    Ok((table, query))
}

/// Moves the columns that are to be partition keys to the end, where an insert expects them.
pub(super) fn with_keys_last(context: &Context, query: Query, keys: &[ast::Ident]) -> Result<Query> {
    if keys.is_empty() {
        return Ok(query);
    }
    let columns = query.columns().into_iter().enumerate();
    let mut items = columns.map(|(position, column)| Item::column(column.name, position)).collect_vec();
    for key in keys {
        let position = items.iter().position(|item| item.name == key.name).ok_or_else(|| {
            Error::semantic(format!(
                "Table declaration contains partition columns that are not present in query result schema: {key}"
            ))
            .at(key.span)
        })?;
        items[position..].rotate_left(1);
    }
    query.edited(Edit::Select(items), &context.planner())
}

/// A query's columns, as those of a view.
pub(super) fn result_columns(query: &Query) -> Vec<Column> {
    query.columns().into_iter().map(|column| Column::new(column.name.to_lowercase(), column.data_type)).collect()
}

/// The same for a table, whose files need a type for each.
pub(super) fn stored_columns(query: &Query) -> Result<Vec<Column>> {
    let mut columns = result_columns(query);
    // As `CalcitePlanner.fixCtasColumnName` does.
    columns.iter_mut().for_each(|column| _ = column.name.drain(..column.name.rfind('.').map_or(0, |dot| dot + 1)));
    if let Some(Column { name, .. }) = columns.iter().find(|column| column.name.contains(':')) {
        return Err(
            Error::numbered(10328, format!("Invalid column name {name}")).hint("Give it an alias with no colon.")
        );
    }
    match columns.iter().find(|column| column.data_type == HiveType::Void) {
        Some(Column { name, .. }) => {
            let problem = "CREATE-TABLE-AS-SELECT creates a VOID type, please use CAST to specify the type";
            Err(Error::numbered(10305, format!("{problem}, near field: {name}")))
        }
        None => Ok(columns),
    }
}

fn default_format(context: &Context, statement: &ast::CreateTable) -> String {
    if statement.transactional {
        return ORC.names[0].to_owned();
    }
    let managed = context.settings.get(&keys::DEFAULT_MANAGED_FILE_FORMAT);
    if statement.external || managed == "none" { context.settings.get(&keys::DEFAULT_FILE_FORMAT) } else { managed }
}

fn set_storage(context: &Context, table: &mut Table, columns: Vec<Column>, statement: &ast::CreateTable) -> Result<()> {
    let mut clauses = statement.storage.clone();
    let handler = clauses.file_format.take_if(|format| matches!(format, FileFormat::Handler { .. }));
    let mut storage = context.storage(&clauses, &default_format(context, statement), columns)?;
    if let Some(FileFormat::Handler { class, properties }) = handler {
        table.properties.insert(STORAGE_HANDLER.to_owned(), class.value);
        storage.serde_properties.extend(properties);
    }
    storage.buckets =
        statement.buckets.as_ref().map(|buckets| storage::buckets(buckets, &storage.columns)).transpose()?;
    storage.skew = statement.skew.as_ref().map(|skew| context.skew(skew, &storage.columns)).transpose()?;
    table.storage = Arc::new(storage);
    Ok(())
}

/// `LIKE` copies columns and storage, and of the properties only those without which the files cannot be read.
fn copy_definition(context: &Context, table: &mut Table, model: &Table, statement: &ast::CreateTable) -> Result<()> {
    table.partition_keys.clone_from(&model.partition_keys);
    if matches!(model.kind, TableKind::View | TableKind::MaterializedView) || model.is_system() {
        return set_storage(context, table, model.storage.columns.clone(), statement);
    }
    let mut storage = (*model.storage).clone();
    statement.storage.file_format.iter().try_for_each(|format| context.set_file_format(&mut storage, format))?;
    statement.storage.row_format.iter().try_for_each(|format| set_row_format(&mut storage, format))?;
    table.storage = Arc::new(storage);

    let listed = context.settings.get(&keys::LIKE_PROPERTIES);
    let is_copied = |key: &str| {
        [STORAGE_HANDLER, BUCKETING_VERSION, "orc.compress", "parquet.compression"].contains(&key)
            || key.starts_with("avro.schema.")
            || is_text_serde_option(key)
            || listed.split(',').any(|listed| listed.trim() == key)
    };
    table.properties.extend(model.properties.clone().into_iter().filter(|(key, _)| is_copied(key)));
    Ok(())
}

fn set_properties(context: &Context, table: &mut Table, statement: &ast::CreateTable) {
    let defaults = context.settings.get(&keys::DEFAULT_PROPERTIES);
    let defaults = defaults.split(',').filter_map(|pair| pair.split_once('='));
    table.properties.extend(defaults.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let is_orc = table.storage.input_format == ORC.input_format;
    if is_orc && !statement.external && !statement.temporary && context.settings.get(&keys::CREATE_AS_ACID) {
        table.properties.insert(TRANSACTIONAL.to_owned(), "true".to_owned());
    }
    table.properties.extend(statement.properties.iter().cloned());
    let implied = [
        (COMMENT, statement.comment.as_deref()),
        (EXTERNAL, statement.external.then_some("TRUE")),
        (TRANSACTIONAL, statement.transactional.then_some("true")),
    ];
    table.properties.extend(implied.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned()))));
}
