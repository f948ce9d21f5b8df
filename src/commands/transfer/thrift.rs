//! Thrift's JSON protocol, in which a struct maps each field's number to its type's tag and its value.

use serde_json::{Value, json};

use crate::warehouse::Properties;

pub(super) const STRING: &str = "str";
pub(super) const STRUCT: &str = "rec";
pub(super) const LIST: &str = "lst";

pub(super) fn record(fields: impl IntoIterator<Item = (u8, Value)>) -> Value {
    fields.into_iter().map(|(number, value)| (number.to_string(), value)).collect()
}

pub(super) fn string(text: &str) -> Value {
    json!({ STRING: text })
}

pub(super) fn integer(value: i64) -> Value {
    json!({ "i32": value })
}

pub(super) fn boolean(value: bool) -> Value {
    json!({ "tf": u8::from(value) })
}

pub(super) fn nested(fields: impl IntoIterator<Item = (u8, Value)>) -> Value {
    json!({ STRUCT: record(fields) })
}

/// The items, after their tag and their number. A list inside a list has just this form.
pub(super) fn sequence(tag: &str, items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    [json!(tag), json!(items.len())].into_iter().chain(items).collect()
}

pub(super) fn list(tag: &str, items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    json!({ LIST: sequence(tag, items) })
}

pub(super) fn map(key_tag: &str, properties: &Properties) -> Value {
    json!({ "map": [key_tag, STRING, properties.len(), properties] })
}

/// A value being read. Whatever is absent or of another type reads as empty.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a Value);

impl<'a> Reader<'a> {
    pub fn field(self, number: u8) -> Self {
        let tagged = self.0[number.to_string()].as_object();
        Self(tagged.and_then(|tagged| tagged.values().next()).unwrap_or(&Value::Null))
    }

    pub fn optional_string(self) -> Option<String> {
        self.0.as_str().map(str::to_owned)
    }

    pub fn string(self) -> String {
        self.optional_string().unwrap_or_default()
    }

    pub fn integer(self) -> i64 {
        self.0.as_i64().unwrap_or_default()
    }

    pub fn items(self) -> impl Iterator<Item = Reader<'a>> {
        self.0.as_array().into_iter().flatten().skip(2).map(Self)
    }

    pub fn strings(self) -> Vec<String> {
        self.items().map(Self::string).collect()
    }

    pub fn map(self) -> Properties {
        self.0[3].as_object().into_iter().flatten().map(|(key, value)| (key.clone(), Self(value).string())).collect()
    }
}
