//! Writes Parquet files.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, new_empty_array};
use arrow::datatypes::{Field, Schema, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Type as Physical};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;

use super::values::to_stored;
use super::{WRITER_ZONE, int96, schema};
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::columnar::size_property;
use crate::formats::writer::{FileWriter, Output, Sink};
use crate::settings::keys;
use crate::types::Column;

const DEFAULT_GROUP_BYTES: usize = 128 << 20;
/// A row group is what one thread reads, and what a filter skips.
const MAX_GROUP_ROWS: usize = 1 << 19;

pub struct ParquetOutput(Arc<Shared>);

struct Shared {
    columns: Vec<Column>,
    schema: SchemaDescriptor,
    /// Of the arrays that `to_stored` gives.
    stored: SchemaRef,
    properties: WriterPropertiesPtr,
    factory: ArrowRowGroupWriterFactory,
    group_bytes: usize,
}

impl ParquetOutput {
    pub fn new(layout: &Layout) -> Result<Self> {
        let schema = schema::of(&layout.columns)?;
        let field = |column: &Column| {
            let stored = to_stored(&new_empty_array(&column.data_type.arrow()), &column.data_type)?;
            Ok(Field::new(&column.name, stored.data_type().clone(), true))
        };
        let stored = Arc::new(Schema::new(layout.columns.iter().map(field).collect::<Result<Vec<_>>>()?));
        let properties = Arc::new(properties(layout, &schema)?);
        let disguised = int96::disguise(&schema)?.root_schema_ptr();
        let template = SerializedFileWriter::new(std::io::sink(), disguised, Arc::clone(&properties))?;
        Ok(Self(Arc::new(Shared {
            columns: layout.columns.clone(),
            factory: ArrowRowGroupWriterFactory::new(&template, Arc::clone(&stored)),
            group_bytes: size_property(layout, "parquet.block.size", DEFAULT_GROUP_BYTES)?,
            schema,
            stored,
            properties,
        })))
    }
}

fn properties(layout: &Layout, schema: &SchemaDescriptor) -> Result<WriterProperties> {
    let properties = WriterProperties::builder()
        .set_created_by(concat!("hivesh version ", env!("CARGO_PKG_VERSION"), " (build 0)").to_owned())
        .set_key_value_metadata(Some(vec![KeyValue::new(WRITER_ZONE.to_owned(), "UTC".to_owned())]))
        .set_compression(compression(layout)?)
        .set_dictionary_enabled(layout.property("parquet.enable.dictionary") != Some("false"))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    let timestamps = schema.columns().iter().filter(|column| column.physical_type() == Physical::INT96);
    Ok(timestamps
        .fold(properties, |properties, column| {
            properties.set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None)
        })
        .build())
}

fn compression(layout: &Layout) -> Result<Compression> {
    let key = &keys::PARQUET_COMPRESSION;
    let name = layout.property(key.name()).map_or_else(|| layout.settings.get(key), str::to_lowercase);
    Ok(match name.as_str() {
        "uncompressed" | "none" => Compression::UNCOMPRESSED,
        "snappy" => Compression::SNAPPY,
        "gzip" => Compression::GZIP(Default::default()),
        "brotli" => Compression::BROTLI(Default::default()),
        "lz4" => Compression::LZ4,
        "zstd" => Compression::ZSTD(Default::default()),
        _ => {
            return Err(
                Error::unsupported(format!("The Parquet codec '{name}'")).suggest(&name, key.declaration.choices)
            );
        }
    })
}

impl Output for ParquetOutput {
    fn create(&self, sink: Sink) -> Result<Box<dyn FileWriter>> {
        let file = SerializedFileWriter::new(sink, self.0.schema.root_schema_ptr(), Arc::clone(&self.0.properties))?;
        Ok(Box::new(ParquetWriter { shared: Arc::clone(&self.0), file, leaves: Vec::new(), rows: 0 }))
    }
}

struct ParquetWriter {
    shared: Arc<Shared>,
    file: SerializedFileWriter<Sink>,
    /// The row group under way, if any.
    leaves: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl FileWriter for ParquetWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.leaves.is_empty() {
            self.leaves = self.shared.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        let columns = batch.columns().iter().zip(&self.shared.columns);
        let stored =
            columns.map(|(array, column)| to_stored(array, &column.data_type)).collect::<Result<Vec<ArrayRef>>>()?;
        let mut writers = self.leaves.iter_mut();
        for (array, field) in stored.iter().zip(self.shared.stored.fields()) {
            for (leaf, writer) in compute_leaves(field, array)?.iter().zip(&mut writers) {
                writer.write(leaf)?;
            }
        }
        self.rows += batch.num_rows();
        if self.rows >= MAX_GROUP_ROWS || self.buffered_bytes() >= self.shared.group_bytes {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn buffered_bytes(&self) -> usize {
        self.leaves.iter().map(ArrowColumnWriter::memory_size).sum()
    }

    fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for (writer, column) in std::mem::take(&mut self.leaves).into_iter().zip(self.shared.schema.columns()) {
            let mut chunk = writer.close()?;
            if column.physical_type() == Physical::INT96 {
                chunk.close_mut().metadata = int96::reveal(&chunk.close().metadata, Arc::clone(column))?;
            }
            chunk.append_to_row_group(&mut group)?;
        }
        group.close()?;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.file.close()?;
        Ok(())
    }
}
