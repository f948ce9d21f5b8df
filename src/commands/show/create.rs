//! `SHOW CREATE`: a statement that makes the same object again, in Hive's layout.

use itertools::Itertools;

use crate::commands::quoting::{literal, type_text};
use crate::commands::statistics;
use crate::commands::tables::{COMMENT, EXTERNAL};
use crate::formats::SERIALIZATION_FORMAT;
use crate::formats::registry::STORAGE_HANDLER;
use crate::syntax::ast;
use crate::syntax::lexer::{backquoted, quote_name};
use crate::types::Column;
use crate::warehouse::{Buckets, Constraint, ConstraintKind, Database, Properties, Skew, Table, TableKind, View};

pub(super) fn database(database: &Database) -> String {
    let clauses = [
        Some(format!("CREATE DATABASE {}", backquoted(&database.name))),
        database.comment.as_ref().map(|comment| format!("COMMENT\n  {}", literal(comment))),
        Some(format!("LOCATION\n  {}", literal(database.location.as_str()))),
        properties("WITH DBPROPERTIES (", &database.properties, |_| true),
    ];
    clauses.into_iter().flatten().join("\n")
}

/// `name` is as the user wrote it, with or without the database.
pub(super) fn table(table: &Table, name: &ast::TableName) -> String {
    let name = name.database.iter().chain([&name.name]).map(|part| backquoted(&part.name)).join(".");
    if let Some(view) = &table.view {
        return self::view(table, view, &name);
    }
    let temporary = if table.temporary { "TEMPORARY " } else { "" };
    let external = if table.kind == TableKind::External { "EXTERNAL " } else { "" };
    let is_inline = |constraint: &&Constraint| constraint.kind.is_enforced() && !constraint.columns.is_empty();
    let columns = table.storage.columns.iter().map(|column| {
        let own =
            table.constraints.iter().filter(is_inline).filter(|constraint| constraint.columns.contains(&column.name));
        column_line(column, &own.map(|constraint| format!(" {}", constraint_clause(constraint))).join(""))
    });
    let others = table.constraints.iter().filter(|constraint| !is_inline(constraint));
    let elements = columns.chain(others.map(|constraint| format!("  {}", constraint_clause(constraint)))).join(", \n");
    let keys = table.partition_keys.iter().map(|key| column_line(key, "")).join(", \n");
    let clauses = [
        Some(format!("CREATE {temporary}{external}TABLE {name}(\n{elements})")),
        comment(table),
        table.is_partitioned().then(|| format!("PARTITIONED BY ( \n{keys})")),
        table.storage.buckets.as_ref().map(buckets),
        table.storage.skew.as_ref().map(skew),
    ];
    clauses.into_iter().chain(storage(table)).flatten().join("\n")
}

fn view(table: &Table, view: &View, name: &str) -> String {
    let is_materialized = table.kind == TableKind::MaterializedView;
    let head = if is_materialized { "CREATE MATERIALIZED VIEW" } else { "CREATE VIEW" };
    let names =
        table.all_columns().map(|column| format!("{}{}", backquoted(&column.name), column_comment(column))).join(", ");
    let keys = table.partition_keys.iter().map(|key| backquoted(&key.name)).join(", ");
    let mut clauses = vec![
        Some(format!("{head} {name}")),
        (!is_materialized && view.names_columns).then(|| format!("({names})")),
        (is_materialized && !view.rewrite_enabled).then(|| "DISABLE REWRITE".to_owned()),
        comment(table),
        table.is_partitioned().then(|| format!("PARTITIONED ON ({keys})")),
    ];
    if is_materialized {
        clauses.extend(storage(table));
    }
    clauses.push(Some(format!("AS {}", view.expanded_text)));
    clauses.into_iter().flatten().join(if is_materialized { "\n" } else { " " })
}

fn comment(table: &Table) -> Option<String> {
    table.properties.get(COMMENT).map(|comment| format!("COMMENT {}", literal(comment)))
}

fn column_line(column: &Column, constraints: &str) -> String {
    format!("  {} {}{constraints}{}", backquoted(&column.name), type_text(&column.data_type), column_comment(column))
}

fn column_comment(column: &Column) -> String {
    column.comment.as_ref().map(|comment| format!(" COMMENT {}", literal(comment))).unwrap_or_default()
}

pub fn constraint_clause(constraint: &Constraint) -> String {
    let list = |columns: &[String]| columns.iter().map(|column| backquoted(column)).join(", ");
    let columns = list(&constraint.columns);
    let rule = match &constraint.kind {
        ConstraintKind::NotNull => "NOT NULL".to_owned(),
        ConstraintKind::Default(value) => format!("DEFAULT {value}"),
        ConstraintKind::Check(condition) => format!("CHECK ({condition})"),
        ConstraintKind::PrimaryKey => format!("PRIMARY KEY ({columns})"),
        ConstraintKind::Unique => format!("UNIQUE ({columns})"),
        ConstraintKind::ForeignKey { database, table, columns: referenced } => {
            format!(
                "FOREIGN KEY ({columns}) REFERENCES {}.{} ({})",
                backquoted(database),
                backquoted(table),
                list(referenced)
            )
        }
    };
    let enable = if constraint.enable { "ENABLE" } else { "DISABLE" };
    let rely = if constraint.rely { "RELY" } else { "NORELY" };
    format!("CONSTRAINT {} {rule} {enable} NOVALIDATE {rely}", backquoted(&constraint.name))
}

fn buckets(buckets: &Buckets) -> String {
    let columns = buckets.columns.iter().map(|column| quote_name(column)).join(", \n  ");
    let order = buckets
        .sorted_by
        .iter()
        .map(|key| format!("{} {}", quote_name(&key.name), if key.ascending { "ASC" } else { "DESC" }));
    let sorted = if buckets.sorted_by.is_empty() {
        String::new()
    } else {
        format!("SORTED BY ( \n  {}) \n", order.format(", \n  "))
    };
    format!("CLUSTERED BY ( \n  {columns}) \n{sorted}INTO {} BUCKETS", buckets.count)
}

fn skew(skew: &Skew) -> String {
    let columns = skew.columns.iter().map(|column| quote_name(column)).join(",");
    let values = skew
        .values
        .iter()
        .map(|values| format!("({})", values.iter().map(|value| literal(value)).format(",")))
        .join(",");
    let directories = if skew.stored_as_directories { "\n  STORED AS DIRECTORIES" } else { "" };
    format!("SKEWED BY ({columns})\n  ON ({values}){directories}")
}

/// The clauses from `ROW FORMAT` to `TBLPROPERTIES`.
fn storage(table: &Table) -> [Option<String>; 4] {
    let storage = &table.storage;
    let is_default = |key: &str| key == SERIALIZATION_FORMAT && storage.serde_properties[key] == "1";
    let serde_properties = properties("WITH SERDEPROPERTIES ( ", &storage.serde_properties, |key| !is_default(key));
    let serde_properties = serde_properties.map(|clause| format!("{clause} \n")).unwrap_or_default();
    let format = match table.properties.get(STORAGE_HANDLER) {
        Some(handler) => format!("STORED BY \n  {} \n{}", literal(handler), serde_properties.trim_end()),
        None => format!(
            "{serde_properties}STORED AS INPUTFORMAT \n  {} \nOUTPUTFORMAT \n  {}",
            literal(&storage.input_format),
            literal(&storage.output_format)
        ),
    };
    let is_implied = |key: &str| {
        [COMMENT, STORAGE_HANDLER].contains(&key)
            || statistics::is_statistic(key)
            || (key == EXTERNAL && table.kind == TableKind::External)
    };
    [
        Some(format!("ROW FORMAT SERDE \n  {} ", literal(&storage.serde))),
        Some(format),
        table.location.as_ref().map(|location| format!("LOCATION\n  {}", literal(location.as_str()))),
        properties("TBLPROPERTIES (", &table.properties, |key| !is_implied(key)),
    ]
}

fn properties(opening: &str, properties: &Properties, is_shown: impl Fn(&str) -> bool) -> Option<String> {
    let shown = properties.iter().filter(|(key, _)| is_shown(key));
    let pairs = shown.map(|(key, value)| format!("  {}={}", literal(key), literal(value))).join(", \n");
    (!pairs.is_empty()).then(|| format!("{opening}\n{pairs})"))
}
