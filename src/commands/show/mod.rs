//! `SHOW`.

mod activity;
mod create;
mod status;
mod tree;

use itertools::Itertools;
use regex::RegexSetBuilder;

pub(super) use create::constraint_clause;

use super::partition_spec::not_partitioned;
use super::{Context, Rows, describe, functions, history, json_output, statistics};
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::syntax::ast::{self, Show};
use crate::warehouse::{TableKind, partition_name};

pub(super) fn run(context: &Context, statement: &Show) -> Result<Rows> {
    match statement {
        Show::Databases { pattern } => {
            let names = matching(context.metastore()?.database_names()?, pattern.as_deref(), String::as_str)?;
            Ok(if context.wants_json() {
                json_output::names("databases", &names)
            } else {
                Rows::lines("database_name", names)
            })
        }
        Show::Tables { database, pattern, table_type, extended } => {
            let mut tables = tables(context, database.as_ref(), pattern.as_deref())?;
            tables.retain(|(_, kind)| table_type.iter().all(|wanted| kind.name().eq_ignore_ascii_case(&wanted.value)));
            Ok(if *extended { tables_with_kinds(&tables) } else { table_names(context, tables) })
        }
        Show::Views { database, pattern, materialized } => {
            views(context, database.as_ref(), pattern.as_deref(), *materialized)
        }
        Show::Columns { table, pattern } => {
            let names = context.table(table)?.all_columns().map(|column| column.name.clone()).sorted().collect();
            Ok(Rows::lines(
                "field",
                matching(names, pattern.as_deref(), String::as_str)?.iter().map(|name| describe::padded(name)),
            ))
        }
        Show::Functions { pattern, like } => functions::show(context, pattern.as_deref(), *like),
        Show::Partitions(target) => partitions(context, target),
        Show::CreateDatabase(name) => {
            Ok(Rows::lines("createdb_stmt", create::database(&context.database(Some(name))?).lines()))
        }
        Show::CreateTable(name) => {
            Ok(Rows::lines("createtab_stmt", create::table(&context.table(name)?, name).lines()))
        }
        Show::TableExtended { database, pattern, partition } => {
            status::show(context, database.as_ref(), pattern, partition.as_ref())
        }
        Show::TableProperties { table, key } => properties(context, table, key.as_deref()),
        Show::Conf(key) => setting(key),
        Show::Locks { database, target, extended } => {
            activity::locks(context, database.as_ref(), target.as_ref(), *extended)
        }
        Show::Transactions => activity::transactions(context),
        Show::Compactions => Ok(activity::compactions()),
        Show::History => history::show(context),
        Show::Warehouse { database, table } => tree::show(context, database.as_ref(), table.as_ref()),
    }
}

/// The items whose name fits a pattern, in which `*` is any text and `|` separates choices.
///
/// As in Hive's `ObjectStore`, the rest of the pattern is a regular expression.
pub(super) fn matching<T>(mut items: Vec<T>, pattern: Option<&str>, name: impl Fn(&T) -> &str) -> Result<Vec<T>> {
    let Some(pattern) = pattern else { return Ok(items) };
    let choices =
        pattern.trim().split('|').map(|choice| format!("^(?:{})$", choice.replace(".*", "*").replace('*', ".*")));
    let choices = RegexSetBuilder::new(choices).case_insensitive(true).build();
    let choices = choices.map_err(|_| {
        Error::semantic(format!("'{pattern}' is not a valid pattern")).hint("Use * for any text and | between choices.")
    })?;
    items.retain(|item| choices.is_match(name(item)));
    Ok(items)
}

fn tables(context: &Context, database: Option<&ast::Ident>, pattern: Option<&str>) -> Result<Vec<(String, TableKind)>> {
    let tables = context.metastore()?.table_names(&context.database(database)?.name)?;
    if pattern.is_some_and(|pattern| pattern.contains('%')) {
        context.monitor.notice("In Hive 3 the wildcard of SHOW is *, not %.");
    }
    matching(tables, pattern, |(name, _)| name)
}

fn table_names(context: &Context, tables: Vec<(String, TableKind)>) -> Rows {
    let names = tables.into_iter().map(|(name, _)| name).collect_vec();
    if context.wants_json() { json_output::names("tables", &names) } else { Rows::lines("tab_name", names) }
}

fn tables_with_kinds(tables: &[(String, TableKind)]) -> Rows {
    let rows = tables.iter().map(|(name, kind)| [name.as_str(), kind.name()]).collect_vec();
    headed(["tab_name", "table_type"], ["# Table Name", "Table Type"], &rows)
}

fn views(context: &Context, database: Option<&ast::Ident>, pattern: Option<&str>, materialized: bool) -> Result<Rows> {
    let wanted = if materialized { TableKind::MaterializedView } else { TableKind::View };
    let mut views = tables(context, database, pattern)?;
    views.retain(|(_, kind)| *kind == wanted);
    if !materialized {
        return Ok(table_names(context, views));
    }
    let database = context.database(database)?.name;
    let mut rows = Vec::new();
    for (name, _) in &views {
        let view = context.metastore()?.table(&database, name)?.and_then(|table| table.view).unwrap_or_default();
        rows.push([name.as_str(), if view.rewrite_enabled { "Yes" } else { "No" }, "Manual refresh"]);
    }
    Ok(headed(["mv_name", "rewrite_enabled", "mode"], ["# MV Name", "Rewriting Enabled", "Mode"], &rows))
}

/// Padded rows under a heading and above a blank row, or nothing if there are none.
fn headed<const N: usize>(names: [&str; N], heading: [&str; N], rows: &[[&str; N]]) -> Rows {
    let padded = [&heading].into_iter().chain(rows).map(|row| row.map(describe::padded));
    let blank = std::array::from_fn(|index| if index == 0 { "" } else { " " }.to_owned());
    Rows::text(names, padded.chain([blank]).filter(|_| !rows.is_empty()))
}

fn partitions(context: &Context, target: &ast::TableOrPartition) -> Result<Rows> {
    let table = context.table(&target.table)?;
    if !table.is_partitioned() {
        return Err(Error::ddl(not_partitioned(&table)).at(target.table.span()));
    }
    let filter = context.partition_filter(&table, target.partition.as_ref())?;
    let mut names = context.matching_names(&table, &filter)?;
    if context.settings.get(&keys::DECODE_PARTITION_NAMES) && !context.wants_json() {
        names = names.iter().map(|name| partition_name::unescape(name).into_owned()).collect();
    }
    Ok(if context.wants_json() { json_output::partitions(&names) } else { Rows::lines("partition", names) })
}

fn properties(context: &Context, name: &ast::TableName, key: Option<&str>) -> Result<Rows> {
    let table = context.table(name)?;
    let properties = statistics::shown_properties(context, &context.part(&table, None)?)?;
    let rows = match key {
        None => properties.into_iter().map(<[String; 2]>::from).collect(),
        Some(key) => {
            let missing = || format!("Table {} does not have property: {key}", table.full_name());
            vec![[properties.get(key).cloned().unwrap_or_else(missing), " ".to_owned()]]
        }
    };
    Ok(Rows::text(["prpt_name", "prpt_value"], rows))
}

fn setting(key: &ast::Text) -> Result<Rows> {
    let declaration = keys::find(&key.value).ok_or_else(|| {
        let error = Error::ddl(format!("invalid configuration name {}", key.value)).at(key.span);
        error.suggest(&key.value, keys::all().map(|key| key.name))
    })?;
    let kind = match declaration.default {
        default if default.parse::<bool>().is_ok() => "BOOLEAN",
        default if default.parse::<i64>().is_ok() => "INT",
        _ => "STRING",
    };
    Ok(Rows::text(["default", "type", "desc"], [[declaration.default, kind, declaration.help.trim()]]))
}
