//! The columns of files that hold one JSON object on each line.

use serde_json::Value;

use super::Guess;
use super::values::{storable, widen};
use crate::error::{Error, Result};
use crate::types::{Column, HiveType};

pub(super) fn guess(files: &[Vec<Vec<u8>>]) -> Result<Guess> {
    let objects =
        files.iter().flatten().filter_map(|line| serde_json::from_slice::<Value>(line).ok()).filter(Value::is_object);
    match storable(objects.map(|object| type_of(&object)).fold(HiveType::Void, widen)) {
        HiveType::Struct(columns) => {
            Ok(Guess { columns, storage: "STORED AS JSONFILE".to_owned(), ..Guess::default() })
        }
        _ => Err(Error::semantic("A JSON table needs one whole object on each line")
            .hint("Rewrite the file so, for example with: jq -c '.[]'")),
    }
}

fn type_of(value: &Value) -> HiveType {
    match value {
        Value::Null => HiveType::Void,
        Value::Bool(_) => HiveType::Boolean,
        Value::Number(number) if number.is_i64() => HiveType::BigInt,
        Value::Number(_) => HiveType::Double,
        Value::String(_) => HiveType::String,
        Value::Array(items) => HiveType::array(items.iter().map(type_of).fold(HiveType::Void, widen)),
        Value::Object(members) => {
            let fields = members.iter().map(|(name, member)| Column::new(name.to_lowercase(), type_of(member)));
            widen(HiveType::Struct(Vec::new()), HiveType::Struct(fields.collect()))
        }
    }
}
