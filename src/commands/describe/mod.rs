//! `DESCRIBE` of tables, columns and databases, in the layout of Hive's `TextMetaDataFormatter`.

mod extended;
mod formatted;
mod report;

use std::sync::Arc;

use itertools::Itertools;

use report::Report;
pub(super) use report::padded;

use super::part::Part;
use super::{Context, Rows, functions, infer, json_output, statistics};
use crate::error::{Error, Result};
use crate::formats::avro;
use crate::formats::registry::Serde;
use crate::settings::keys;
use crate::syntax::ast::{self, Describe, Detail};
use crate::types::{Column, HiveType};
use crate::warehouse::{Properties, Storage};

const HEADINGS: [&str; 3] = ["col_name", "data_type", "comment"];
const FROM_DESERIALIZER: &str = "from deserializer";

pub(super) fn run(context: &Context, statement: &Describe) -> Result<Rows> {
    match statement {
        Describe::Database { name, extended } => database(context, name, *extended),
        Describe::Function { name, extended } => functions::describe(context, name, *extended),
        Describe::Table { target, column, detail } => table(context, target, column, *detail),
        Describe::Path { path, local } => infer::describe(context, path, *local),
    }
}

fn database(context: &Context, name: &ast::Ident, extended: bool) -> Result<Rows> {
    let database = context.database(Some(name))?;
    if context.wants_json() {
        return Ok(json_output::database(&database, extended));
    }
    let shows_properties = extended && !database.properties.is_empty();
    let row = [
        database.name,
        report::escape(&database.comment.unwrap_or_default()),
        database.location.to_string(),
        database.owner.name,
        database.owner.kind.name().to_owned(),
        if shows_properties { java_map(&database.properties) } else { String::new() },
    ];
    Ok(Rows::text(["db_name", "comment", "location", "owner_name", "owner_type", "parameters"], [row]))
}

fn table(context: &Context, target: &ast::TableOrPartition, path: &[ast::Ident], detail: Detail) -> Result<Rows> {
    let table = context.table(&target.table)?;
    let mut part = context.part(&table, target.partition.as_ref())?;
    if let Some(partition) = part.partition.as_mut().filter(|_| avro::schema_property(&table).is_some()) {
        Arc::make_mut(&mut partition.storage).columns.clone_from(&table.storage.columns);
    }
    if !path.is_empty() {
        return column(context, &part, path, detail);
    }
    if context.wants_json() && detail == Detail::Plain {
        return Ok(json_output::columns(described_columns(part.storage()).iter().chain(&table.partition_keys)));
    }
    let mut report = Report::new(HEADINGS);
    if detail == Detail::Formatted {
        report.headings();
    }
    report.columns(&described_columns(part.storage()));
    let separate_keys = context.settings.get(&keys::DISPLAY_PARTITION_COLUMNS_SEPARATELY);
    if detail != Detail::Formatted {
        report.columns(&table.partition_keys);
    }
    if table.is_partitioned() && separate_keys {
        report.section("Partition Information");
        report.headings();
        report.columns(&table.partition_keys);
    }
    match detail {
        Detail::Plain => {}
        Detail::Extended => extended::describe(&mut report, &part, &statistics::described_properties(context, &part)?),
        Detail::Formatted => formatted::describe(context, &mut report, &part)?,
    }
    Ok(report.into_rows())
}

/// Hive asks some SerDes for their columns, and these know no comments.
fn described_columns(storage: &Storage) -> Vec<Column> {
    let mut columns = storage.columns.clone();
    if matches!(
        Serde::from_class(&storage.serde),
        Ok(Serde::OpenCsv | Serde::Json | Serde::OpenXJson | Serde::MultiDelimit)
    ) {
        columns.iter_mut().for_each(|column| column.comment = Some(FROM_DESERIALIZER.to_owned()));
    }
    columns
}

fn column(context: &Context, part: &Part, path: &[ast::Ident], detail: Detail) -> Result<Rows> {
    let all = HiveType::Struct(part.storage().columns.iter().chain(&part.table.partition_keys).cloned().collect());
    let column = path.iter().try_fold(Column::new("", all), |parent, name| member(&parent.data_type, name))?;
    let mut columns = match column.data_type {
        HiveType::Struct(fields) if detail != Detail::Formatted => fields,
        _ => vec![column],
    };
    columns.iter_mut().for_each(|column| column.comment = Some(FROM_DESERIALIZER.to_owned()));
    if detail == Detail::Formatted {
        return formatted::column(context, part, &columns[0]);
    }
    let mut report = Report::new(HEADINGS);
    report.columns(&columns);
    report.accuracy(&statistics::shown_properties(context, part)?);
    Ok(report.into_rows())
}

fn member(parent: &HiveType, name: &ast::Ident) -> Result<Column> {
    let fields = match parent {
        HiveType::Struct(fields) => fields.clone(),
        HiveType::Array(element) => vec![Column::new("$elem$", (**element).clone())],
        HiveType::Map(key, value) => {
            vec![Column::new("$key$", (**key).clone()), Column::new("$value$", (**value).clone())]
        }
        _ => Vec::new(),
    };
    fields.iter().find(|field| field.name.eq_ignore_ascii_case(&name.name)).cloned().ok_or_else(|| {
        Error::ddl(format!("cannot find field {name}"))
            .at(name.span)
            .suggest(&name.name, fields.iter().map(|field| &field.name))
    })
}

/// As Java prints a map: `{a=1, b=2}`.
fn java_map(properties: &Properties) -> String {
    format!("{{{}}}", properties.iter().map(|(key, value)| format!("{key}={value}")).format(", "))
}

/// As Java prints a list: `[a, b]`.
fn java_list(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!("[{}]", items.into_iter().format(", "))
}

/// The bucket count, bucket columns and sort columns, as Hive's descriptor prints them.
fn bucket_fields(storage: &Storage) -> [String; 3] {
    let buckets = storage.buckets.as_ref();
    let sorted_by = buckets.iter().flat_map(|buckets| &buckets.sorted_by);
    [
        buckets.map_or(-1, |buckets| i64::from(buckets.count)).to_string(),
        java_list(buckets.iter().flat_map(|buckets| &buckets.columns)),
        java_list(sorted_by.map(|column| format!("Order(col:{}, order:{})", column.name, u8::from(column.ascending)))),
    ]
}

/// Java's text for a class name that may be absent.
fn or_null(text: &str) -> &str {
    if text.is_empty() { "null" } else { text }
}
