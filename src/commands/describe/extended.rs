//! What `DESCRIBE EXTENDED` adds: the definition on one line, as Hive's Thrift objects print themselves.

use itertools::Itertools;

use super::report::escape;
use super::{Report, bucket_fields, java_list, java_map, or_null};
use crate::commands::part::Part;
use crate::commands::show::constraint_clause;
use crate::types::Column;
use crate::warehouse::{Properties, Table};

pub(super) fn describe(report: &mut Report<3>, part: &Part, properties: &Properties) {
    let table = part.table;
    let (title, details) = match &part.partition {
        None => ("Detailed Table Information", table_details(part, properties)),
        Some(partition) => {
            let fields = [
                ("values", java_list(&partition.values)),
                ("dbName", table.database.clone()),
                ("tableName", table.name.clone()),
                ("createTime", partition.create_time.to_string()),
                ("lastAccessTime", "0".to_owned()),
                ("sd", storage(part)),
                ("parameters", java_map(properties)),
                ("catName", "hive".to_owned()),
            ];
            ("Detailed Partition Information", object("Partition", &fields))
        }
    };
    report.blank();
    report.plain([title, &escape(&details), ""]);
    for constraint in &table.constraints {
        report.plain(["Constraints", &escape(&constraint_clause(constraint))]);
    }
}

fn table_details(part: &Part, properties: &Properties) -> String {
    let Table { name, database, owner, view, .. } = part.table;
    let fields = [
        ("tableName", name.clone()),
        ("dbName", database.clone()),
        ("owner", owner.name.clone()),
        ("createTime", part.table.create_time.to_string()),
        ("lastAccessTime", "0".to_owned()),
        ("retention", "0".to_owned()),
        ("sd", storage(part)),
        ("partitionKeys", columns(&part.table.partition_keys)),
        ("parameters", java_map(properties)),
        ("viewOriginalText", view.as_ref().map_or("null", |view| &view.original_text).to_owned()),
        ("viewExpandedText", view.as_ref().map_or("null", |view| &view.expanded_text).to_owned()),
        ("tableType", part.table.kind.name().to_owned()),
        ("rewriteEnabled", view.as_ref().is_some_and(|view| view.rewrite_enabled).to_string()),
        ("catName", "hive".to_owned()),
        ("ownerType", owner.kind.name().to_owned()),
    ];
    object("Table", &fields)
}

fn storage(part: &Part) -> String {
    let storage = part.storage();
    let [count, bucket_columns, sorted_by] = bucket_fields(storage);
    let serde = [
        ("name", "null".to_owned()),
        ("serializationLib", or_null(&storage.serde).to_owned()),
        ("parameters", java_map(&storage.serde_properties)),
    ];
    let skew = storage.skew.clone().unwrap_or_default();
    let locations = skew.locations.iter().map(|(values, folder)| (java_list(values), folder.to_string()));
    let skewed = [
        ("skewedColNames", java_list(&skew.columns)),
        ("skewedColValues", java_list(skew.values.iter().map(java_list))),
        ("skewedColValueLocationMaps", java_map(&locations.collect())),
    ];
    let fields = [
        ("cols", columns(&storage.columns)),
        ("location", part.folder().map_or("null", |folder| folder.as_str()).to_owned()),
        ("inputFormat", or_null(&storage.input_format).to_owned()),
        ("outputFormat", or_null(&storage.output_format).to_owned()),
        ("compressed", "false".to_owned()),
        ("numBuckets", count),
        ("serdeInfo", object("SerDeInfo", &serde)),
        ("bucketCols", bucket_columns),
        ("sortCols", sorted_by),
        ("parameters", "{}".to_owned()),
        ("skewedInfo", object("SkewedInfo", &skewed)),
        ("storedAsSubDirectories", skew.stored_as_directories.to_string()),
    ];
    object("StorageDescriptor", &fields)
}

fn columns(columns: &[Column]) -> String {
    java_list(columns.iter().map(|Column { name, data_type, comment }| {
        format!("FieldSchema(name:{name}, type:{data_type}, comment:{})", comment.as_deref().unwrap_or("null"))
    }))
}

fn object(class: &str, fields: &[(&str, String)]) -> String {
    format!("{class}({})", fields.iter().map(|(name, value)| format!("{name}:{value}")).format(", "))
}
