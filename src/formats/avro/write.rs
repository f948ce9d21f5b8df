//! Writes batches as a container file.

use std::io::Write;
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::container::{Compression, Framer, Metadata, SCHEMA_KEY};
use super::encode::record_encoder;
use super::schema::Field;
use super::{TableSchema, WRITER_ZONE, stale_columns};
use crate::error::Result;
use crate::formats::Layout;
use crate::formats::writer::{FileWriter, Output, Sink};
use crate::settings::keys::{AVRO_CODEC, COMPRESS_OUTPUT};
use crate::types::{self, HiveType, Zone};

/// Avro's own default, before compression.
const BLOCK_SIZE: usize = 64_000;

pub struct AvroOutput(Arc<Options>);

struct Options {
    fields: Vec<Field>,
    /// Each column's type, and its field's: Avro has no `tinyint` or `smallint`.
    conversions: Vec<(HiveType, HiveType)>,
    metadata: Metadata,
    compression: Compression,
    zone: Zone,
}

impl AvroOutput {
    pub fn new(layout: &Layout) -> Result<Self> {
        let TableSchema { json, fields } = TableSchema::of(layout)?;
        let is_current = fields.len() == layout.columns.len()
            && fields.iter().map(Field::column).zip(&layout.columns).all(|(field, column)| {
                field.name == column.name && types::can_cast(&column.data_type, &field.data_type)
            });
        if !is_current {
            return Err(stale_columns(layout));
        }
        let settings = &layout.settings;
        let codec = if settings.get(&COMPRESS_OUTPUT) { settings.get(&AVRO_CODEC) } else { "null".to_owned() };
        let zone = settings.zone();
        Ok(Self(Arc::new(Options {
            conversions: std::iter::zip(&layout.columns, &fields)
                .map(|(column, field)| (column.data_type.clone(), field.schema.hive_type()))
                .collect(),
            fields,
            metadata: [(SCHEMA_KEY.to_owned(), json), (WRITER_ZONE.to_owned(), zone.to_string())].into(),
            compression: Compression::named(&codec)?,
            zone,
        })))
    }
}

impl Output for AvroOutput {
    fn create(&self, mut sink: Sink) -> Result<Box<dyn FileWriter>> {
        let framer = Framer::new(self.0.compression);
        sink.write_all(&framer.header(&self.0.metadata))?;
        Ok(Box::new(AvroWriter { options: Arc::clone(&self.0), framer, sink, block: Vec::new(), rows: 0 }))
    }
}

struct AvroWriter {
    options: Arc<Options>,
    framer: Framer,
    sink: Sink,
    block: Vec<u8>,
    rows: usize,
}

impl FileWriter for AvroWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let options = Arc::clone(&self.options);
        let arrays = std::iter::zip(batch.columns(), &options.conversions)
            .map(|(array, (from, to))| types::cast(array, from, to, options.zone))
            .collect::<Result<Vec<_>>>()?;
        let encode = record_encoder(&options.fields, &arrays, options.zone);
        for row in 0..batch.num_rows() {
            encode(row, &mut self.block)?;
            self.rows += 1;
            if self.block.len().max(self.rows) >= BLOCK_SIZE {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        self.block.capacity()
    }

    fn flush(&mut self) -> Result<()> {
        match (std::mem::take(&mut self.rows), std::mem::take(&mut self.block)) {
            (0, _) => Ok(()),
            (rows, block) => Ok(self.framer.write_block(rows, block, &mut self.sink)?),
        }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        Ok(self.sink.flush()?)
    }
}
