//! Writes Parquet files.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch, new_empty_array};
use arrow::datatypes::{Field, Schema, SchemaRef};
use itertools::Itertools;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;

use super::values::to_stored;
use super::{WRITER_ZONE, int96, schema};
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::columnar::{BATCH_ROWS, size_property};
use crate::formats::writer::{FileWriter, Output, Sink};
use crate::settings::keys;
use crate::types::{Column, HiveType, hash};

const DEFAULT_GROUP_BYTES: usize = 128 << 20;
/// A row group is what one thread reads, and what a filter skips.
const MAX_GROUP_ROWS: usize = 1 << 19;
/// A page is compressed only when it is full. Snappy looks no further back than this.
const PAGE_BYTES: usize = 64 << 10;
/// The fewest rows that show whether a column's values repeat.
const SAMPLE_ROWS: usize = 256;

pub struct ParquetOutput(Arc<Shared>);

struct Shared {
    columns: Vec<Column>,
    schema: SchemaDescriptor,
    /// Of the arrays that `to_stored` gives.
    stored: SchemaRef,
    properties: WriterPropertiesPtr,
    /// Uses no dictionary.
    plain: ArrowRowGroupWriterFactory,
    /// Uses one for the columns in which the first large batch had repeats.
    fitted: OnceLock<Result<ArrowRowGroupWriterFactory>>,
    allows_dictionaries: bool,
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
        Ok(Self(Arc::new(Shared {
            columns: layout.columns.clone(),
            plain: factory(&schema, &stored, Arc::clone(&properties))?,
            fitted: OnceLock::new(),
            allows_dictionaries: layout.property("parquet.enable.dictionary") != Some("false"),
            group_bytes: size_property(layout, "parquet.block.size", DEFAULT_GROUP_BYTES)?,
            schema,
            stored,
            properties,
        })))
    }
}

impl Shared {
    /// For a row group that starts with `batch`. Left to itself, the crate builds a dictionary for every column, and
    /// gives it up only at a megabyte. For keys and measures, that takes most of the time and makes the file larger.
    fn leaf_writers(&self, batch: &RecordBatch, group: usize) -> Result<Vec<ArrowColumnWriter>> {
        let fitted = match self.fitted.get() {
            None if !self.allows_dictionaries || batch.num_rows() < SAMPLE_ROWS => {
                return Ok(self.plain.create_column_writers(group)?);
            }
            _ => self.fitted.get_or_init(|| self.fit(batch)),
        };
        Ok(fitted.as_ref().map_err(Error::clone)?.create_column_writers(group)?)
    }

    fn fit(&self, sample: &RecordBatch) -> Result<ArrowRowGroupWriterFactory> {
        let columns = sample.columns().iter().zip(&self.columns);
        let repeating: Vec<_> = columns.map(|(array, column)| has_repeats(array, &column.data_type)).collect();
        let mut properties = self.properties.as_ref().clone().into_builder();
        for (leaf, column) in self.schema.columns().iter().enumerate() {
            let repeats = repeating[self.schema.get_column_root_idx(leaf)];
            properties = properties.set_column_dictionary_enabled(column.path().clone(), repeats);
        }
        factory(&self.schema, &self.stored, Arc::new(properties.build()))
    }
}

/// Whether at least half the values repeat. With many files under way batches are small, so that only small
/// dictionaries qualify; larger ones would fall out of the cache between one batch and the next.
fn has_repeats(array: &ArrayRef, data_type: &HiveType) -> bool {
    let sample = array.slice(0, array.len().min(BATCH_ROWS));
    let distinct = hash::hash_rows([(&sample, data_type)], hash::Version::Murmur).into_iter().unique().count();
    !data_type.is_primitive() || distinct * 2 <= sample.len()
}

fn factory(
    schema: &SchemaDescriptor,
    stored: &SchemaRef,
    properties: WriterPropertiesPtr,
) -> Result<ArrowRowGroupWriterFactory> {
    let template = SerializedFileWriter::new(std::io::sink(), int96::disguise(schema)?.root_schema_ptr(), properties)?;
    Ok(ArrowRowGroupWriterFactory::new(&template, Arc::clone(stored)))
}

fn properties(layout: &Layout, schema: &SchemaDescriptor) -> Result<WriterProperties> {
    let properties = WriterProperties::builder()
        .set_created_by(concat!("hivesh version ", env!("CARGO_PKG_VERSION"), " (build 0)").to_owned())
        .set_key_value_metadata(Some(vec![KeyValue::new(WRITER_ZONE.to_owned(), "UTC".to_owned())]))
        .set_compression(compression(layout)?)
        .set_dictionary_enabled(false)
        .set_data_page_size_limit(PAGE_BYTES)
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
            self.leaves = self.shared.leaf_writers(batch, self.file.flushed_row_groups().len())?;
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
            let metadata = &mut chunk.close_mut().metadata;
            match column.physical_type() {
                Physical::INT96 => *metadata = int96::reveal(metadata, Arc::clone(column))?,
                Physical::FIXED_LEN_BYTE_ARRAY => *metadata = with_current_statistics(metadata.clone())?,
                _ => {}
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

/// The crate puts a decimal's bounds only in the deprecated fields, which readers do not trust.
fn with_current_statistics(chunk: ColumnChunkMetaData) -> Result<ColumnChunkMetaData> {
    let Some(Statistics::FixedLenByteArray(old)) = chunk.statistics() else { return Ok(chunk) };
    let current = Statistics::fixed_len_byte_array(
        old.min_opt().cloned(),
        old.max_opt().cloned(),
        None,
        old.null_count_opt(),
        false,
    );
    Ok(chunk.into_builder().set_statistics(current).build()?)
}
