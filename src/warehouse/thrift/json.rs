//! Thrift's JSON protocol, in which a struct maps each field's number to its type's tag and its value.

use serde_json::{Value as Json, json};

use super::{Record, Type, Value};

const TAGS: [(Type, &str); 11] = [
    (Type::Bool, "tf"),
    (Type::I08, "i8"),
    (Type::I16, "i16"),
    (Type::I32, "i32"),
    (Type::I64, "i64"),
    (Type::Double, "dbl"),
    (Type::String, "str"),
    (Type::Struct, "rec"),
    (Type::List, "lst"),
    (Type::Set, "set"),
    (Type::Map, "map"),
];

impl Record {
    pub fn to_json(&self) -> Json {
        self.0.iter().map(|(field, value)| (field.to_string(), json!({ tag(value.kind()): write(value) }))).collect()
    }

    /// Leaves out any field that is malformed.
    pub fn from_json(json: &Json) -> Self {
        let field = |(number, tagged): (&String, &Json)| {
            let (tag, value) = tagged.as_object()?.iter().next()?;
            Some((number.parse().ok()?, read(kind(tag)?, value)?))
        };
        Self(json.as_object().into_iter().flatten().filter_map(field).collect())
    }
}

fn tag(kind: Type) -> &'static str {
    TAGS.into_iter().find(|(known, _)| *known == kind).map_or("", |(_, tag)| tag)
}

fn kind(tag: &str) -> Option<Type> {
    TAGS.into_iter().find(|(_, known)| *known == tag).map(|(kind, _)| kind)
}

fn write(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => u8::from(*flag).into(),
        Value::I8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_) => value.integer().into(),
        Value::Double(number) => (*number).into(),
        Value::Bytes(_) => value.text().into(),
        Value::Struct(record) => record.to_json(),
        Value::List(kind, items) | Value::Set(kind, items) => {
            [json!(tag(*kind)), json!(items.len())].into_iter().chain(items.iter().map(write)).collect()
        }
        Value::Map(keys, values, entries) => {
            // JSON has no other keys than text.
            let entries = entries.iter().filter(|_| *keys == Type::String);
            let entries: serde_json::Map<_, _> = entries.map(|(key, value)| (key.text(), write(value))).collect();
            json!([tag(*keys), tag(*values), entries.len(), entries])
        }
    }
}

fn read(of: Type, json: &Json) -> Option<Value> {
    let kind_at = |index: usize| kind(json[index].as_str()?);
    let items = |kind: Type| json.as_array()?.iter().skip(2).map(|item| read(kind, item)).collect::<Option<_>>();
    Some(match of {
        Type::Bool => Value::Bool(json.as_i64()? == 1),
        Type::I08 => Value::I8(json.as_i64()?.try_into().ok()?),
        Type::I16 => Value::I16(json.as_i64()?.try_into().ok()?),
        Type::I32 => Value::I32(json.as_i64()?.try_into().ok()?),
        Type::I64 => Value::I64(json.as_i64()?),
        Type::Double => Value::Double(json.as_f64()?),
        Type::String => json.as_str()?.into(),
        Type::Struct => Record::from_json(json).into(),
        Type::List => Value::List(kind_at(0)?, items(kind_at(0)?)?),
        Type::Set => Value::Set(kind_at(0)?, items(kind_at(0)?)?),
        _ => {
            let entry = |(key, value): (&String, &Json)| Some((key.into(), read(kind_at(1)?, value)?));
            Value::Map(kind_at(0)?, kind_at(1)?, json[3].as_object()?.iter().map(entry).collect::<Option<_>>()?)
        }
    })
}
