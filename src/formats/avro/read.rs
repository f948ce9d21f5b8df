//! Reads a split's blocks into batches.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::binary::{Cursor, damaged};
use super::builder::{Builder, finish_all};
use super::container::{Blocks, SCHEMA_KEY};
use super::decode::{FieldStep, Resolver, decode_record};
use super::schema::{Field, Schema};
use super::{TableSchema, WRITER_ZONE, stale_columns};
use crate::error::{Error, Result};
use crate::formats::columnar::{BATCH_ROWS, Evolution, Matching};
use crate::formats::{Batches, ReadRequest, Reader, Split, batch};
use crate::settings::keys::AVRO_SKIP_CONVERSION;
use crate::types::{Column, Zone};

/// Bounds a batch of wide rows.
const BATCH_BYTES: usize = 4 << 20;

pub struct AvroReader {
    /// The table schema's field for each column that is read.
    fields: Vec<Field>,
    /// The types of `fields`, which are those of `columns` unless the schema has changed since the table did.
    decoded: Vec<Column>,
    columns: Vec<Column>,
    schema: SchemaRef,
    /// For files that do not name their writer's zone.
    default_zone: Zone,
}

impl AvroReader {
    pub fn new(request: &ReadRequest) -> Result<Self> {
        let table = TableSchema::of(&request.layout)?;
        let field_of = |column: &Column| {
            let field = table.fields.iter().find(|field| field.name.to_lowercase() == column.name);
            field.cloned().ok_or_else(|| stale_columns(&request.layout))
        };
        let fields: Vec<_> = request.columns().map(field_of).collect::<Result<_>>()?;
        let settings = &request.layout.settings;
        Ok(Self {
            decoded: fields.iter().map(Field::column).collect(),
            fields,
            columns: request.columns().cloned().collect(),
            schema: request.schema(),
            default_zone: if settings.get(&AVRO_SKIP_CONVERSION) { Zone::UTC } else { settings.zone() },
        })
    }

    fn steps(&self, blocks: &Blocks) -> Result<Vec<FieldStep>> {
        let zone = match blocks.metadata.get(WRITER_ZONE) {
            Some(name) => {
                Zone::named(name).ok_or_else(|| Error::execution(format!("unknown writer time zone '{name}'")))?
            }
            None => self.default_zone,
        };
        Resolver { zone }.fields(&fields_of(blocks)?, &self.fields)
    }

    fn next_batch(&self, blocks: &mut Blocks, steps: &[FieldStep]) -> Result<Option<RecordBatch>> {
        let mut builders: Vec<_> = self.decoded.iter().map(|column| Builder::new(&column.data_type)).collect();
        let (mut rows, mut bytes) = (0_usize, 0);
        while rows < BATCH_ROWS
            && bytes < BATCH_BYTES
            && let Some(block) = blocks.next_block(!builders.is_empty())?
        {
            let mut input = Cursor(&block.data);
            if !builders.is_empty() {
                input.repeat(block.rows, |input| decode_record(steps, input, &mut builders))?;
            }
            if !input.0.is_empty() {
                return Err(damaged("a block holds more than its rows"));
            }
            (rows, bytes) = (rows + block.rows, bytes + block.data.len());
        }
        if rows == 0 {
            return Ok(None);
        }
        let evolution = Evolution::new(Matching::Name, self.default_zone);
        let arrays = finish_all(builders, &self.decoded)?;
        let columns = itertools::izip!(&arrays, &self.decoded, &self.columns)
            .map(|(array, decoded, column)| evolution.column(Some((array, &decoded.data_type)), column, rows));
        batch(&self.schema, columns.collect::<Result<_>>()?, rows).map(Some)
    }
}

impl Reader for AvroReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let mut blocks = Blocks::open(split)?;
        let steps = self.steps(&blocks)?;
        Ok(Box::new(std::iter::from_fn(move || self.next_batch(&mut blocks, &steps).transpose())))
    }

    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(true)
    }
}

/// The fields of the schema that a file was written with.
pub fn fields_of(blocks: &Blocks) -> Result<Vec<Field>> {
    match Schema::parse(blocks.metadata.get(SCHEMA_KEY).ok_or_else(|| damaged("the header has no schema"))?)? {
        Schema::Record { fields, .. } => Ok(fields),
        other => Err(Error::execution(format!("the file holds values of type {}, not records", other.hive_type()))),
    }
}
