//! `SHOW` and `DESCRIBE` under `hive.ddl.output.format=json`, as Hive's `JsonMetaDataFormatter` writes them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Context, Rows};
use crate::settings::keys;
use crate::types::Column;
use crate::warehouse::{Database, partition_name};

impl Context {
    pub(super) fn wants_json(&self) -> bool {
        self.settings.get(&keys::DDL_OUTPUT_FORMAT) == "json"
    }
}

fn row(document: &Value) -> Rows {
    Rows::lines("json", [document.to_string()])
}

pub(super) fn names(key: &str, names: &[String]) -> Rows {
    row(&json!({ key: names }))
}

pub(super) fn database(database: &Database, extended: bool) -> Rows {
    let members = [
        ("database", json!(database.name)),
        ("comment", json!(database.comment)),
        ("location", json!(database.location)),
        ("owner", json!(database.owner.name)),
        ("ownerType", json!(database.owner.kind.name())),
        ("params", json!((extended && !database.properties.is_empty()).then_some(&database.properties))),
    ];
    row(&present(members))
}

pub(super) fn columns<'a>(columns: impl Iterator<Item = &'a Column>) -> Rows {
    let column = |Column { name, data_type, comment }: &Column| {
        present([("name", json!(name)), ("type", json!(data_type.to_string())), ("comment", json!(comment))])
    };
    row(&json!({ "columns": columns.map(column).collect_vec() }))
}

pub(super) fn partitions(names: &[String]) -> Rows {
    let partition = |name: &String| {
        let levels = name.split('/').filter_map(partition_name::split_level).collect_vec();
        let values = levels.iter().map(|(key, value)| json!({ "columnName": key, "columnValue": value })).collect_vec();
        json!({ "name": levels.iter().map(|(key, value)| format!("{key}='{value}'")).join(","), "values": values })
    };
    row(&json!({ "partitions": names.iter().map(partition).collect_vec() }))
}

fn present<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().filter(|(_, value)| !value.is_null()).collect()
}
