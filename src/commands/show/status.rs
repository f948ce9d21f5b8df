//! `SHOW TABLE EXTENDED`: a table's definition and the sizes of its files.

use std::time::{SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use crate::commands::part::Part;
use crate::commands::{Context, Rows};
use crate::error::Result;
use crate::plan;
use crate::syntax::ast;
use crate::types::{Column, HiveType};
use crate::warehouse::FileStatus;

pub(super) fn show(
    context: &Context,
    database: Option<&ast::Ident>,
    pattern: &str,
    spec: Option<&ast::PartitionSpec>,
) -> Result<Rows> {
    let database_name = context.database(database)?.name;
    let mut lines = Vec::new();
    for (name, _) in super::tables(context, database, Some(pattern))? {
        let Some(table) = context.metastore()?.table(&database_name, &name)? else { continue };
        let table = plan::with_serde_columns(table, &context.warehouse, &context.settings)?;
        lines.extend(definition(&context.part(&table, spec)?));
        let parts = context.parts(&table, spec)?;
        if table.location.is_some() && !parts.is_empty() {
            lines.extend(sizes(&context.files(&parts.iter().collect_vec())?.concat()));
        }
        lines.push(String::new());
    }
    Ok(Rows::lines("tab_name", lines))
}

fn definition(part: &Part) -> [String; 8] {
    let (table, storage) = (part.table, part.storage());
    let keys =
        if table.is_partitioned() { thrift_struct("partition_columns", &table.partition_keys) } else { String::new() };
    [
        format!("tableName:{}", table.name),
        format!("owner:{}", table.owner.name),
        format!("location:{}", part.folder().map_or("null", |folder| folder.as_str())),
        format!("inputformat:{}", storage.input_format),
        format!("outputformat:{}", storage.output_format),
        format!("columns:{}", thrift_struct("columns", &table.storage.columns)),
        format!("partitioned:{}", table.is_partitioned()),
        format!("partitionColumns:{keys}"),
    ]
}

fn sizes(files: &[FileStatus]) -> [String; 6] {
    let sizes = || files.iter().map(|file| file.len);
    let millis = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    [
        format!("totalNumberFiles:{}", files.len()),
        format!("totalFileSize:{}", sizes().sum::<u64>()),
        format!("maxFileSize:{}", sizes().max().unwrap_or(0)),
        format!("minFileSize:{}", sizes().min().unwrap_or(0)),
        "lastAccessTime:0".to_owned(),
        format!("lastUpdateTime:{}", files.iter().map(|file| millis(file.modified)).max().unwrap_or(0)),
    ]
}

fn thrift_struct(name: &str, columns: &[Column]) -> String {
    let fields = columns.iter().map(|column| format!(" {} {}", thrift_type(&column.data_type), column.name));
    format!("struct {name} {{{}}}", fields.format(","))
}

fn thrift_type(data_type: &HiveType) -> String {
    match data_type {
        HiveType::Boolean => "bool".to_owned(),
        HiveType::TinyInt => "byte".to_owned(),
        HiveType::SmallInt => "i16".to_owned(),
        HiveType::Int => "i32".to_owned(),
        HiveType::BigInt => "i64".to_owned(),
        HiveType::Array(element) => format!("list<{}>", thrift_type(element)),
        HiveType::Map(key, value) => format!("map<{},{}>", thrift_type(key), thrift_type(value)),
        HiveType::Struct(fields) => {
            let fields = fields.iter().map(|field| format!("{}:{}", field.name, thrift_type(&field.data_type)));
            format!("struct<{}>", fields.format(","))
        }
        other => other.to_string(),
    }
}
