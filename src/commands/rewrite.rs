//! The statements that store rows without being an `INSERT`: they fill a new table, or write a table's files afresh.

use itertools::Itertools;

use super::insert::{Insertion, Loader, Mode, Target};
use super::part::Part;
use super::{Context, tables};
use crate::error::{Error, Result};
use crate::formats::registry::{SEQUENCEFILE, TEXTFILE};
use crate::plan::Query;
use crate::syntax::ast;
use crate::syntax::lexer::backquoted;
use crate::types::Column;
use crate::warehouse::{FileStatus, PartitionFilter, Storage, Table, TableKind, Transaction};

fn insert(context: &Context, transaction: &mut Transaction, target: Target, query: Query) -> Result<()> {
    Insertion::new(context, target, query)?.run(&mut Loader::new(context, transaction))
}

/// Stores a query's rows in a table. Its last columns are the partition keys.
pub(super) fn fill(
    context: &Context,
    transaction: &mut Transaction,
    table: &Table,
    query: Query,
    mode: Mode,
) -> Result<()> {
    insert(context, transaction, Target { table: table.clone(), values: Vec::new(), mode }, query)
}

/// Inserts the rows of files that are laid out as `source` says.
pub(super) fn insert_files(
    context: &Context,
    transaction: &mut Transaction,
    table: &Table,
    PartitionFilter(values): &PartitionFilter,
    source: &Table,
    files: &[FileStatus],
    overwrite: bool,
) -> Result<()> {
    let mode = if overwrite { Mode::Overwrite } else { Mode::Append };
    let target = Target { table: table.clone(), values: values.iter().flatten().cloned().collect(), mode };
    insert(context, transaction, target, context.planner().scan(source.clone())?.of_files(files)?)
}

/// Writes the parts' rows afresh, with NULL in the `cleared` columns.
pub(super) fn rewrite(
    context: &Context,
    transaction: &mut Transaction,
    table: &Table,
    parts: &[Part],
    cleared: &[ast::Ident],
) -> Result<()> {
    cleared.iter().try_for_each(|name| check_clearable(table, name))?;
    let item = |column: &Column| {
        if cleared.iter().any(|name| name.name == column.name) { "NULL".to_owned() } else { backquoted(&column.name) }
    };
    let query = context.select_from(table, &table.storage.columns.iter().map(item).join(", "))?;
    for part in parts {
        // The fields that do not parse, or that have no column, would be lost.
        if is_text(part.storage()) && !table.has_flag(tables::TRANSACTIONAL) {
            return Err(Error::semantic(format!(
                "The files of {} are text, which is not rewritten in place",
                table.name
            ))
            .hint("To keep only what its columns read, use INSERT OVERWRITE."));
        }
        let storage = Storage { columns: table.storage.columns.clone(), ..part.storage().clone() };
        let table = Table { storage: storage.into(), ..table.clone() };
        let values = part.spec().into_iter().map(|(_, value)| value).collect();
        insert(context, transaction, Target { table, values, mode: Mode::Overwrite }, part.narrow(&query))?;
    }
    Ok(())
}

fn is_text(storage: &Storage) -> bool {
    [TEXTFILE, SEQUENCEFILE].iter().any(|format| format.input_format == storage.input_format)
}

fn check_clearable(table: &Table, name: &ast::Ident) -> Result<()> {
    let column = tables::find_column(table, name)?;
    let is_bucketed = table.storage.buckets.as_ref().is_some_and(|buckets| buckets.columns.contains(&name.name));
    if is_bucketed || table.partition_keys.contains(column) {
        let message = "A column on which a partition/table is bucketed cannot be truncated.";
        return Err(Error::numbered(10239, message).at(name.span));
    }
    Ok(())
}

/// Merges the files of a table or partition.
pub(super) fn concatenate(context: &Context, statement: &ast::AlterTable) -> Result<()> {
    let (table, mut transaction) = context.write_table(&statement.table)?;
    let refusal = |message: &str| Err(Error::semantic(message).at(statement.table.span()));
    if table.kind == TableKind::External {
        return refusal("Concatenate/Merge can only be performed on managed tables");
    }
    if table.is_partitioned() && statement.partition.is_none() {
        return refusal(&format!("source table {} is partitioned but no partition desc found.", statement.table));
    }
    rewrite(context, &mut transaction, &table, &context.parts(&table, statement.partition.as_ref())?, &[])?;
    transaction.commit()
}

/// Either kind of compaction happens at once, and leaves plain files.
pub(super) fn compact(context: &Context, statement: &ast::AlterTable, kind: &ast::Text) -> Result<()> {
    if !["major", "minor"].contains(&kind.value.to_lowercase().as_str()) {
        let message = "Invalid compaction type, supported values are 'major' and 'minor'";
        return Err(Error::numbered(10282, message).at(kind.span));
    }
    let table = context.table(&statement.table)?;
    if !table.has_flag(tables::TRANSACTIONAL) {
        return Err(Error::ddl(format!("Compaction is not allowed on non-ACID table {}", table.full_name()))
            .hint("CONCATENATE merges the files of other managed tables."));
    }
    concatenate(context, statement)
}
