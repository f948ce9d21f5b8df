//! Reads one of a table's columns from one row group, a batch at a time. Batches that no one asks for are passed over.

use std::sync::Arc;

use arrow::array::ArrayRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::file::serialized_reader::SerializedPageReader;

use super::flat::{Convert, FlatChunk};
use super::{damaged, miscounted};
use crate::error::Result;
use crate::formats::columnar::BATCH_ROWS;
use crate::formats::values::Values;
use crate::warehouse::OpenFile;

/// Where a column's values in one row group are.
pub struct Chunk {
    pub file: OpenFile,
    pub metadata: ArrowReaderMetadata,
    pub group: usize,
    /// Its position among the file's columns, and that of its first leaf.
    pub root: usize,
    pub leaf: usize,
}

pub struct ColumnReader {
    chunk: Chunk,
    flat: Option<FlatChunk>,
    /// Takes over where `flat` cannot go on. With the row that it gives next.
    general: Option<(ParquetRecordBatchReader, usize)>,
}

impl ColumnReader {
    pub fn new(chunk: Chunk) -> Result<Self> {
        Ok(Self { flat: chunk.flat()?, general: None, chunk })
    }

    /// Of the batch of `rows` that begins at row `start`, the `chosen` or else all.
    pub fn read(&mut self, start: usize, rows: usize, chosen: Option<&[u32]>, convert: Convert) -> Result<Values> {
        if let Some(flat) = &mut self.flat
            && let Some(values) = flat.read(start, rows, chosen, convert)?
        {
            return Ok(values);
        }
        self.flat = None;
        let all = self.read_generally(start)?;
        if all.len() == rows { Values::plain(all).pick(chosen)?.map(convert) } else { Err(miscounted()) }
    }

    fn read_generally(&mut self, start: usize) -> Result<ArrayRef> {
        let (mut batches, row) = self.general.take().map_or_else(|| self.chunk.general(start), Ok)?;
        let batch = batches.nth((start - row) / BATCH_ROWS).ok_or_else(miscounted)?.map_err(damaged)?;
        self.general = Some((batches, start + BATCH_ROWS));
        Ok(Arc::clone(batch.column(0)))
    }
}

impl Chunk {
    fn flat(&self) -> Result<Option<FlatChunk>> {
        let (schema, group) = (self.metadata.parquet_schema(), self.metadata.metadata().row_group(self.group));
        let (column, stored) = (schema.column(self.leaf), group.column(self.leaf));
        let is_flat = schema.get_column_root(self.leaf).is_primitive() && column.max_rep_level() == 0;
        if !is_flat || stored.num_values() != group.num_rows() {
            return Ok(None);
        }
        let rows = group.num_rows() as usize;
        let pages = SerializedPageReader::new(Arc::new(self.file.clone()), stored, rows, None).map_err(damaged)?;
        Ok(FlatChunk::new(Box::new(pages), &column, self.metadata.schema().field(self.root).data_type(), rows))
    }

    fn general(&self, start: usize) -> Result<(ParquetRecordBatchReader, usize)> {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), [self.root]))
            .with_row_groups(vec![self.group])
            .with_batch_size(BATCH_ROWS);
        let builder = if start > 0 { builder.with_offset(start) } else { builder };
        Ok((builder.build().map_err(damaged)?, start))
    }
}
