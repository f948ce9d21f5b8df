//! A field's default, which stands in where a file is older than the field.

use serde_json::Value;

use super::binary::{write_bytes, write_count, write_items, write_long};
use super::schema::{Field, Schema};

/// The default in Avro's binary encoding, if the field has one that fits it. A nullable field needs none.
pub fn encoded_default(field: &Field) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(field.default.as_ref().unwrap_or(&Value::Null), &field.schema, &mut bytes).map(|()| bytes)
}

fn encode(value: &Value, schema: &Schema, out: &mut Vec<u8>) -> Option<()> {
    match schema {
        Schema::Null => value.as_null()?,
        Schema::Boolean => out.push(value.as_bool()?.into()),
        Schema::Int | Schema::Date | Schema::Long | Schema::Timestamp { .. } => write_long(value.as_i64()?, out),
        Schema::Float => out.extend((real(value)? as f32).to_le_bytes()),
        Schema::Double => out.extend(real(value)?.to_le_bytes()),
        Schema::Text(_) => write_bytes(value.as_str()?.as_bytes(), out),
        Schema::Enum(symbols) => write_count(symbols.iter().position(|symbol| value == symbol)?, out),
        Schema::Bytes(size) | Schema::Decimal { size, .. } => {
            let bytes: Vec<u8> = value.as_str()?.chars().map(|latin1| latin1.try_into().ok()).collect::<Option<_>>()?;
            match size {
                Some(size) => out.extend(Some(&bytes).filter(|bytes| bytes.len() == *size)?),
                None => write_bytes(&bytes, out),
            }
        }
        Schema::Array(items) => {
            write_items(value.as_array()?.iter(), out, |item, out| encode(item, items, out).ok_or(())).ok()?;
        }
        Schema::Map(values) => {
            let entry = |(key, value): (&String, _), out: &mut _| {
                write_bytes(key.as_bytes(), out);
                encode(value, values, out).ok_or(())
            };
            write_items(value.as_object()?.iter(), out, entry).ok()?;
        }
        Schema::Record { fields, .. } => {
            let object = value.as_object()?;
            for field in fields {
                encode(object.get(&field.name).or(field.default.as_ref())?, &field.schema, out)?;
            }
        }
        // The specification wants the first branch, but many schemas in use mean another.
        Schema::Union(branches) => out.extend(branches.iter().enumerate().find_map(|(index, branch)| {
            let mut bytes = Vec::new();
            write_count(index, &mut bytes);
            encode(value, branch, &mut bytes).map(|()| bytes)
        })?),
    }
    Some(())
}

/// JSON has no NaN or infinity, so those come as strings.
fn real(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}
