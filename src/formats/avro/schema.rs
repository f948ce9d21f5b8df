//! Avro schemas, and the Hive type of each (`SchemaToTypeInfo`).

use std::collections::HashMap;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::types::{Column, HiveType};

/// Named types are expanded where they are used, so a short text can stand for a huge tree.
const MOST_NODES: usize = 1 << 20;
const MOST_DEPTH: usize = 100;

pub const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Schema {
    Null,
    Boolean,
    Int,
    Date,
    Long,
    /// A `long`. A `local` one is in no time zone.
    Timestamp {
        nanos_per_unit: i128,
        local: bool,
    },
    Float,
    Double,
    /// `string`, `varchar` or `char`.
    Text(HiveType),
    Enum(Vec<String>),
    /// With a size, it is `fixed`.
    Bytes(Option<usize>),
    Decimal {
        precision: u8,
        scale: u8,
        size: Option<usize>,
    },
    Array(Box<Schema>),
    Map(Box<Schema>),
    Record {
        name: String,
        fields: Vec<Field>,
    },
    Union(Vec<Schema>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub schema: Schema,
    pub default: Option<Value>,
    pub doc: Option<String>,
}

impl Field {
    pub fn column(&self) -> Column {
        Column { comment: self.doc.clone(), ..Column::new(self.name.to_lowercase(), self.schema.hive_type()) }
    }
}

impl Schema {
    pub fn parse(json: &str) -> Result<Self> {
        // Java's parser stops after the first value.
        let value = serde_json::Deserializer::from_str(json).into_iter().next().unwrap_or(Ok(Value::Null));
        Self::from_json(&value.map_err(Error::execution)?)
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        Parser::default().schema(json, "")
    }

    /// A union's branches but for `null`. Any other schema is its own only alternative.
    pub fn alternatives(&self) -> Vec<&Self> {
        match self {
            Self::Union(branches) if branches.len() > 1 => {
                branches.iter().filter(|branch| **branch != Self::Null).collect()
            }
            Self::Union(branches) => branches.iter().collect(),
            other => vec![other],
        }
    }

    /// Whether Hive sees a `uniontype`, and not merely a value that may be NULL.
    pub fn is_tagged(&self) -> bool {
        matches!(self, Self::Union(branches) if branches.len() == 1 || self.alternatives().len() > 1)
    }

    /// Hive 3.1 knows no timestamp but `timestamp-millis`, and no decimal that is `fixed`.
    pub fn hive_type(&self) -> HiveType {
        match self {
            Self::Null => HiveType::Void,
            Self::Boolean => HiveType::Boolean,
            Self::Int => HiveType::Int,
            Self::Date => HiveType::Date,
            Self::Timestamp { nanos_per_unit: NANOS_PER_MILLI, local: false } => HiveType::Timestamp,
            Self::Long | Self::Timestamp { .. } => HiveType::BigInt,
            Self::Float => HiveType::Float,
            Self::Double => HiveType::Double,
            Self::Text(data_type) => data_type.clone(),
            Self::Enum(_) => HiveType::String,
            Self::Decimal { precision, scale, size: None } => HiveType::Decimal(*precision, *scale),
            Self::Bytes(_) | Self::Decimal { .. } => HiveType::Binary,
            Self::Array(items) => HiveType::array(items.hive_type()),
            Self::Map(values) => HiveType::map(HiveType::String, values.hive_type()),
            Self::Record { fields, .. } => {
                HiveType::Struct(fields.iter().map(|field| Column { comment: None, ..field.column() }).collect())
            }
            Self::Union(_) if self.is_tagged() => {
                HiveType::Union(self.alternatives().into_iter().map(Self::hive_type).collect())
            }
            Self::Union(_) => self.alternatives().first().map_or(HiveType::Void, |only| only.hive_type()),
        }
    }
}

#[derive(Default)]
struct Parser<'a> {
    /// By full name, with the namespace around each.
    definitions: HashMap<String, (&'a Value, String)>,
    open_records: Vec<String>,
    nodes: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn schema(&mut self, json: &'a Value, namespace: &str) -> Result<Schema> {
        self.nodes += 1;
        self.depth += 1;
        if self.nodes > MOST_NODES || self.depth > MOST_DEPTH {
            return Err(Error::execution("the schema is too large or too deep"));
        }
        let schema = match (json, &json["type"]) {
            (Value::Array(branches), _) => self.union(branches, namespace),
            (Value::String(name), _) | (_, Value::String(name)) => self.named(name, json, namespace),
            _ => Err(Error::execution(format!("No type: {json}"))),
        };
        self.depth -= 1;
        schema
    }

    fn union(&mut self, branches: &'a [Value], namespace: &str) -> Result<Schema> {
        if branches.iter().any(Value::is_array) || branches.len() > i8::MAX as usize {
            return Err(Error::execution("a union holds another union, or too many types"));
        }
        branches.iter().map(|branch| self.schema(branch, namespace)).collect::<Result<_>>().map(Schema::Union)
    }

    fn named(&mut self, type_name: &str, json: &'a Value, namespace: &str) -> Result<Schema> {
        let logical = json["logicalType"].as_str().unwrap_or_default().to_ascii_lowercase();
        let timestamp = |nanos_per_unit| Schema::Timestamp { nanos_per_unit, local: logical.starts_with("local-") };
        Ok(match (type_name, logical.trim_start_matches("local-")) {
            ("null", _) => Schema::Null,
            ("boolean", _) => Schema::Boolean,
            ("int", "date") => Schema::Date,
            ("int", _) => Schema::Int,
            ("long", "timestamp-millis") => timestamp(NANOS_PER_MILLI),
            ("long", "timestamp-micros") => timestamp(1000),
            ("long", "timestamp-nanos") => timestamp(1),
            ("long", _) => Schema::Long,
            ("float", _) => Schema::Float,
            ("double", _) => Schema::Double,
            ("string", "char") => Schema::Text(HiveType::char(number(json, "maxLength")?)?),
            ("string", "varchar") => Schema::Text(HiveType::varchar(number(json, "maxLength")?)?),
            ("string", _) => Schema::Text(HiveType::String),
            ("bytes", "decimal") => decimal(json, None)?,
            ("bytes", _) => Schema::Bytes(None),
            ("array", _) => Schema::Array(Box::new(self.schema(&json["items"], namespace)?)),
            ("map", _) => Schema::Map(Box::new(self.schema(&json["values"], namespace)?)),
            ("record" | "error" | "enum" | "fixed", _) if json.is_object() => {
                self.definition(type_name, json, namespace)?
            }
            _ => self.reference(type_name, namespace)?,
        })
    }

    fn definition(&mut self, type_name: &str, json: &'a Value, outer: &str) -> Result<Schema> {
        let name = full_name(text(json, "name")?, json["namespace"].as_str().unwrap_or(outer));
        self.definitions.insert(name.clone(), (json, outer.to_owned()));
        match type_name {
            "enum" => Ok(Schema::Enum(strings(&json["symbols"]))),
            "fixed" if json["logicalType"] == "decimal" => decimal(json, Some(number(json, "size")? as usize)),
            "fixed" => Ok(Schema::Bytes(Some(number(json, "size")? as usize))),
            _ => self.record(name, json),
        }
    }

    fn record(&mut self, name: String, json: &'a Value) -> Result<Schema> {
        if self.open_records.contains(&name) {
            return Err(Error::execution(format!("Recursive schemas are not supported. Recursive schema was {name}")));
        }
        self.open_records.push(name.clone());
        let (namespace, short_name) = name.rsplit_once('.').unwrap_or(("", &name));
        let fields =
            json["fields"].as_array().ok_or_else(|| Error::execution(format!("Record has no fields: {name}")))?;
        let fields = fields.iter().map(|field| self.field(field, namespace)).collect::<Result<_>>()?;
        self.open_records.pop();
        Ok(Schema::Record { name: short_name.to_owned(), fields })
    }

    fn field(&mut self, json: &'a Value, namespace: &str) -> Result<Field> {
        Ok(Field {
            name: text(json, "name")?.to_owned(),
            aliases: strings(&json["aliases"]),
            schema: self.schema(&json["type"], namespace)?,
            default: json.get("default").cloned(),
            doc: json["doc"].as_str().map(str::to_owned),
        })
    }

    fn reference(&mut self, name: &str, namespace: &str) -> Result<Schema> {
        let found = self.definitions.get(&full_name(name, namespace)).or_else(|| self.definitions.get(name));
        let (json, outer) = found.cloned().ok_or_else(|| Error::execution(format!("Undefined name: \"{name}\"")))?;
        self.schema(json, &outer)
    }
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }
}

fn decimal(json: &Value, size: Option<usize>) -> Result<Schema> {
    let (precision, scale) = (number(json, "precision")?, number(json, "scale").unwrap_or(0));
    HiveType::decimal(precision, scale)?;
    Ok(Schema::Decimal { precision: precision as u8, scale: scale as u8, size })
}

fn text<'a>(json: &'a Value, key: &str) -> Result<&'a str> {
    json[key].as_str().ok_or_else(|| Error::execution(format!("No {key}: {json}")))
}

/// Older versions of Hive wrote these in quotes.
fn number(json: &Value, key: &str) -> Result<u64> {
    let number = json[key].as_u64().or_else(|| json[key].as_str()?.parse().ok());
    number.ok_or_else(|| Error::execution(format!("No {key}: {json}")))
}

fn strings(json: &Value) -> Vec<String> {
    json.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}
