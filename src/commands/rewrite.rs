//! The statements that store rows without being an `INSERT`: they fill a new table, or write a table's files afresh.

use std::os::unix::fs::symlink;

use itertools::Itertools;

use super::insert::{Insertion, Loader, Mode, Target};
use super::part::Part;
use super::quoting::backquoted;
use super::{Context, tables};
use crate::error::{Error, Result};
use crate::plan::Query;
use crate::syntax::ast;
use crate::warehouse::{FileStatus, Location, PartitionFilter, Table, TableKind, Transaction};

fn insert(context: &Context, transaction: &mut Transaction, target: Target, query: Query) -> Result<()> {
    Insertion::new(context, target, query)?.run(&mut Loader::new(context, transaction))
}

/// Stores a query's rows in a table that is new, or whose rows they `replace`.
pub(super) fn fill(
    context: &Context,
    transaction: &mut Transaction,
    table: &Table,
    query: Query,
    replace: bool,
) -> Result<()> {
    let mode = if replace { Mode::Overwrite } else { Mode::Create };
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
    let mut source = source.clone();
    if !files.is_empty() {
        source.location = Some(Location::local(&gather(transaction, table, files)?));
    }
    let mode = if overwrite { Mode::Overwrite } else { Mode::Append };
    let target = Target { table: table.clone(), values: values.iter().flatten().cloned().collect(), mode };
    insert(context, transaction, target, context.planner().scan(source)?)
}

/// A folder of links to the files, which a scan reads in their order.
fn gather(transaction: &mut Transaction, table: &Table, files: &[FileStatus]) -> Result<std::path::PathBuf> {
    let folder = transaction.staging(table.folder()?)?;
    for (number, file) in files.iter().enumerate() {
        symlink(&file.path, folder.join(format!("{number:06}-{}", file.name())))?;
    }
    Ok(folder)
}

/// Replaces a part's files with the result of a select list over its rows.
fn rewrite(context: &Context, transaction: &mut Transaction, part: &Part, select_list: &str) -> Result<()> {
    let table = Table { storage: part.storage().clone().into(), ..part.table.clone() };
    let table = if table.storage.columns == part.table.storage.columns { table } else { part.table.clone() };
    let values = part.spec().into_iter().map(|(_, value)| value).collect();
    let query = part.narrow(&context.select_from(part.table, select_list)?);
    insert(context, transaction, Target { table, values, mode: Mode::Overwrite }, query)
}

/// `TRUNCATE TABLE … COLUMNS (…)`.
pub(super) fn clear_columns(
    context: &Context,
    transaction: &mut Transaction,
    part: &Part,
    cleared: &[ast::Ident],
) -> Result<()> {
    for name in cleared {
        tables::find_column(part.table, name)?;
        if part.storage().buckets.as_ref().is_some_and(|buckets| buckets.columns.contains(&name.name)) {
            return Err(Error::numbered(10239, "A column on which a partition/table is bucketed cannot be truncated.")
                .at(name.span));
        }
    }
    rewrite(context, transaction, part, &select_list(part.table, cleared))
}

/// The stored columns, with NULL in place of those cleared.
fn select_list(table: &Table, cleared: &[ast::Ident]) -> String {
    let item = |name: &String| {
        if cleared.iter().any(|cleared| cleared.name == *name) { "NULL".to_owned() } else { backquoted(name) }
    };
    table.storage.columns.iter().map(|column| item(&column.name)).join(", ")
}

/// Merges the files of a table or partition.
pub(super) fn concatenate(context: &Context, statement: &ast::AlterTable) -> Result<()> {
    let (table, mut transaction) = context.write_table(&statement.table)?;
    if table.kind == TableKind::External {
        return Err(
            Error::semantic("Concatenate/Merge can only be performed on managed tables").at(statement.table.span())
        );
    }
    if table.is_partitioned() && statement.partition.is_none() {
        return Err(Error::semantic(format!(
            "source table {} is partitioned but no partition desc found.",
            statement.table
        )));
    }
    for part in context.parts(&table, statement.partition.as_ref())? {
        rewrite(context, &mut transaction, &part, &select_list(&table, &[]))?;
    }
    transaction.commit()
}

/// Either kind of compaction happens at once, and leaves plain files.
pub(super) fn compact(context: &Context, statement: &ast::AlterTable, kind: &ast::Text) -> Result<()> {
    if !["major", "minor"].contains(&kind.value.to_lowercase().as_str()) {
        return Err(
            Error::numbered(10282, "Invalid compaction type, supported values are 'major' and 'minor'").at(kind.span)
        );
    }
    let table = context.table(&statement.table)?;
    if !table.has_flag(tables::TRANSACTIONAL) {
        return Err(Error::ddl(format!("Compaction is not allowed on non-ACID table {}", table.full_name()))
            .hint("CONCATENATE merges the files of any managed table."));
    }
    concatenate(context, statement)
}
