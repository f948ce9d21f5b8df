//! Thrift's values as a tree, which keeps the fields that we do not know, and the structs of `hive_metastore.thrift`.

mod binary;
pub mod fields;
mod json;
pub mod objects;

use std::collections::BTreeMap;

pub use thrift::protocol::TType as Type;

use super::Properties;

/// A struct: its fields, by number. Whatever is absent or of another type reads as empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(pub BTreeMap<i16, Value>);

/// A collection states the types of its items, since it may have none.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    Double(f64),
    /// Text too.
    Bytes(Vec<u8>),
    Struct(Record),
    List(Type, Vec<Value>),
    Set(Type, Vec<Value>),
    /// In the order of its keys, if they are text.
    Map(Type, Type, Vec<(Value, Value)>),
}

static EMPTY: Record = Record(BTreeMap::new());

impl Record {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, field: i16, value: impl Into<Value>) -> Self {
        self.0.insert(field, value.into());
        self
    }

    /// Sets the field, or for `None` removes it.
    pub fn with_optional(mut self, field: i16, value: Option<impl Into<Value>>) -> Self {
        self.0.remove(&field);
        self.0.extend(value.map(|value| (field, value.into())));
        self
    }

    pub fn without(mut self, fields: &[i16]) -> Self {
        self.0.retain(|field, _| !fields.contains(field));
        self
    }

    pub fn get(&self, field: i16) -> Option<&Value> {
        self.0.get(&field)
    }

    pub fn optional_text(&self, field: i16) -> Option<String> {
        self.get(field).map(Value::text)
    }

    pub fn text(&self, field: i16) -> String {
        self.optional_text(field).unwrap_or_default()
    }

    pub fn integer(&self, field: i16) -> Option<i64> {
        self.get(field)?.integer()
    }

    pub fn flag(&self, field: i16) -> bool {
        self.get(field) == Some(&Value::Bool(true))
    }

    pub fn record(&self, field: i16) -> &Self {
        self.get(field).map_or(&EMPTY, Value::record)
    }

    pub fn items(&self, field: i16) -> &[Value] {
        self.get(field).map_or(&[], Value::items)
    }

    pub fn records(&self, field: i16) -> impl Iterator<Item = &Self> {
        self.items(field).iter().map(Value::record)
    }

    pub fn texts(&self, field: i16) -> Vec<String> {
        self.get(field).map(Value::texts).unwrap_or_default()
    }

    pub fn entries(&self, field: i16) -> &[(Value, Value)] {
        if let Some(Value::Map(_, _, entries)) = self.get(field) { entries } else { &[] }
    }

    pub fn properties(&self, field: i16) -> Properties {
        self.entries(field).iter().map(|(key, value)| (key.text(), value.text())).collect()
    }
}

impl Value {
    pub fn of_texts(texts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::List(Type::String, texts.into_iter().map(|text| text.as_ref().into()).collect())
    }

    pub fn of_records(records: impl IntoIterator<Item = Record>) -> Self {
        Self::List(Type::Struct, records.into_iter().map(Self::Struct).collect())
    }

    pub fn kind(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::I8(_) => Type::I08,
            Self::I16(_) => Type::I16,
            Self::I32(_) => Type::I32,
            Self::I64(_) => Type::I64,
            Self::Double(_) => Type::Double,
            Self::Bytes(_) => Type::String,
            Self::Struct(_) => Type::Struct,
            Self::List(..) => Type::List,
            Self::Set(..) => Type::Set,
            Self::Map(..) => Type::Map,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    pub fn texts(&self) -> Vec<String> {
        self.items().iter().map(Self::text).collect()
    }

    pub fn integer(&self) -> Option<i64> {
        match *self {
            Self::I8(number) => Some(number.into()),
            Self::I16(number) => Some(number.into()),
            Self::I32(number) => Some(number.into()),
            Self::I64(number) => Some(number),
            _ => None,
        }
    }

    pub fn record(&self) -> &Record {
        if let Self::Struct(record) = self { record } else { &EMPTY }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(_, items) | Self::Set(_, items) = self { items } else { &[] }
    }
}

macro_rules! values_from {
    ($($type:ty => $variant:ident),*) => {
        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        })*
    };
}

values_from!(bool => Bool, i16 => I16, i32 => I32, i64 => I64, f64 => Double);
values_from!(&str => Bytes, String => Bytes, Record => Struct);

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Properties> for Value {
    fn from(properties: &Properties) -> Self {
        let entries = properties.iter().map(|(key, value)| (key.into(), value.into()));
        Self::Map(Type::String, Type::String, entries.collect())
    }
}
