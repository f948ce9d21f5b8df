//! The schema that Hive makes from a table's columns (`TypeInfoToSchema`).

use itertools::Itertools;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::types::{Column, HiveType};

pub fn table_schema(layout: &Layout) -> Result<Value> {
    let name = layout.property("avro.schema.name").or(layout.property("name")).unwrap_or("baseRecord");
    // A table's name may be one that Avro does not allow, and no reader matches on it.
    let name = if name.split('.').all(is_valid_name) { name } else { "baseRecord" };
    let mut schema = json!({ "type": "record", "name": name, "fields": Generator::default().fields(&layout.columns)? });
    let doc = layout.property("avro.schema.doc").or(layout.property("comment"));
    for (key, value) in [("namespace", layout.property("avro.schema.namespace")), ("doc", doc)] {
        if let Some(value) = value {
            schema[key] = value.into();
        }
    }
    Ok(schema)
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

#[derive(Default)]
struct Generator {
    records: usize,
}

impl Generator {
    fn fields(&mut self, columns: &[Column]) -> Result<Vec<Value>> {
        columns.iter().map(|column| self.field(column)).collect()
    }

    fn field(&mut self, column: &Column) -> Result<Value> {
        if !is_valid_name(&column.name) {
            return Err(Error::semantic(format!("Avro does not allow the name '{}'", column.name))
                .hint("Use only letters, digits and underscores, and do not begin with a digit."));
        }
        let mut field = json!({ "name": column.name, "type": self.nullable(&column.data_type)?, "default": null });
        if let Some(comment) = &column.comment {
            field["doc"] = comment.as_str().into();
        }
        Ok(field)
    }

    fn nullable(&mut self, data_type: &HiveType) -> Result<Value> {
        let alternatives = match data_type {
            HiveType::Void => return Ok("null".into()),
            HiveType::Union(alternatives) => alternatives,
            other => std::slice::from_ref(other),
        };
        let mut branches = vec!["null".into()];
        for alternative in alternatives {
            branches.push(self.plain(alternative)?);
        }
        if !branches.iter().map(kind).all_unique() {
            return Err(Error::semantic(format!("Avro cannot tell the alternatives of {data_type} apart")));
        }
        Ok(branches.into())
    }

    fn plain(&mut self, data_type: &HiveType) -> Result<Value> {
        Ok(match data_type {
            HiveType::Boolean => "boolean".into(),
            HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => "int".into(),
            HiveType::BigInt => "long".into(),
            HiveType::Float => "float".into(),
            HiveType::Double => "double".into(),
            HiveType::String => "string".into(),
            HiveType::Binary => "bytes".into(),
            HiveType::Char(length) => json!({ "type": "string", "logicalType": "char", "maxLength": length }),
            HiveType::Varchar(length) => json!({ "type": "string", "logicalType": "varchar", "maxLength": length }),
            HiveType::Decimal(precision, scale) => {
                json!({ "type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale })
            }
            HiveType::Date => json!({ "type": "int", "logicalType": "date" }),
            HiveType::Timestamp => json!({ "type": "long", "logicalType": "timestamp-millis" }),
            HiveType::Array(element) => json!({ "type": "array", "items": self.nullable(element)? }),
            HiveType::Map(key, value) if **key == HiveType::String => {
                json!({ "type": "map", "values": self.nullable(value)? })
            }
            HiveType::Map(..) => return Err(Error::semantic("Key of Map can only be a String")),
            HiveType::Struct(columns) => {
                let fields = self.fields(columns)?;
                self.records += 1;
                json!({ "type": "record", "name": format!("record_{}", self.records - 1), "fields": fields })
            }
            other => return Err(Error::unsupported(format!("In Avro, {other}"))),
        })
    }
}

/// A union may hold only one schema of each kind.
fn kind(schema: &Value) -> Option<&str> {
    schema.as_str().or(schema["name"].as_str()).or(schema["type"].as_str())
}
