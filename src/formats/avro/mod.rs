//! Avro container files, as Hive's `AvroSerDe` maps them to columns.
//!
//! `arrow-avro` is not used: it knows neither Hive's logical types and time zones, nor how to read a byte range.

mod binary;
mod builder;
mod container;
mod decode;
mod defaults;
mod encode;
mod generate;
mod read;
mod schema;
mod skip;
mod write;

use std::sync::Arc;

use self::schema::{Field, Schema};
use super::registry::Serde;
use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader, Split};
use crate::error::{Error, Result};
use crate::types::Column;
use crate::warehouse::Table;

const SCHEMA_LITERAL: &str = "avro.schema.literal";
const SCHEMA_URL: &str = "avro.schema.url";
/// Either property may be given this value to unset it.
const NO_SCHEMA: &str = "none";
/// The key in a file's header for the zone from which its timestamps were converted to UTC.
const WRITER_ZONE: &str = "writer.time.zone";

pub struct Avro;

impl Format for Avro {
    fn file_columns(&self, file: &Split) -> Result<Vec<Column>> {
        Ok(read::fields_of(&container::Blocks::open(file)?)?.iter().map(Field::column).collect())
    }

    fn own_columns(&self, layout: &Layout) -> Result<Option<Vec<Column>>> {
        Ok(Some(TableSchema::of(layout)?.fields.iter().map(Field::column).collect()))
    }

    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(read::AvroReader::new(&request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::AvroOutput::new(layout)?))
    }
}

/// The property from which an Avro table takes its columns, if they are not simply those declared.
pub fn schema_property(table: &Table) -> Option<&'static str> {
    let value = |name: &str| table.properties.get(name).or_else(|| table.storage.serde_properties.get(name));
    let is_set = |name: &&str| value(name).is_some_and(|value| value != NO_SCHEMA);
    [SCHEMA_LITERAL, SCHEMA_URL].into_iter().find(is_set).filter(|_| table.storage.serde == Serde::Avro.class())
}

/// The schema in a table's properties, or else one made from its columns.
struct TableSchema {
    json: String,
    fields: Vec<Field>,
}

impl TableSchema {
    fn of(layout: &Layout) -> Result<Self> {
        let given = |name| layout.property(name).filter(|value| *value != NO_SCHEMA);
        let json = match (given(SCHEMA_LITERAL), given(SCHEMA_URL)) {
            (Some(literal), _) => literal.to_owned(),
            (None, Some(url)) => read_schema_file(layout, url)?,
            (None, None) if layout.columns.is_empty() => {
                let message =
                    format!("Neither {SCHEMA_LITERAL} nor {SCHEMA_URL} specified, can't determine table schema");
                return Err(Error::semantic(message));
            }
            (None, None) => generate::table_schema(layout)?.to_string(),
        };
        let invalid = |error: Error| Error::semantic(format!("Invalid Avro schema: {error}"));
        match Schema::parse(&json).map_err(invalid)? {
            Schema::Record { fields, .. } => Ok(Self { json, fields }),
            _ => Err(Error::semantic("Schema for table must be of type RECORD")),
        }
    }
}

fn read_schema_file(layout: &Layout, url: &str) -> Result<String> {
    let text = layout.path(url).and_then(|path| String::from_utf8(path.read()?).map_err(Error::execution));
    text.map_err(|error| Error::semantic(format!("Unable to read schema from given path: {url}: {error}")))
}

/// The file at `avro.schema.url` has changed since the statement began, or a partition has a schema of its own.
fn stale_columns(layout: &Layout) -> Error {
    Error::semantic(format!("The columns of {} are not those of its Avro schema", layout.table_name()))
}
