//! Reads a text file: block by block, each decoded while it is still in cache.

use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};

use super::grid::Grid;
use super::lines::{Block, lines, records};
use super::marks::count_lines;
use super::serdes::{Deserializer, Faults, deserializer};
use super::untidy::{Place, Untidy};
use super::{Extent, TextOptions, file};
use crate::error::Result;
use crate::formats::codec::Codec;
use crate::formats::{Batches, ReadRequest, Reader, Split};
use crate::monitor::Monitor;
use crate::settings::keys;
use crate::types::Charset;

/// About how much smaller compression makes text.
const COMPRESSION_RATIO: u64 = 4;
/// A smaller compressed file is not worth a second thread.
const LEAST_READ_AHEAD: u64 = 1 << 20;

pub struct TextReader {
    options: TextOptions,
    deserializer: Box<dyn Deserializer>,
    /// How many columns each line is split into.
    width: usize,
    offsets: bool,
    may_use_threads: bool,
    untidy: Untidy,
    monitor: Monitor,
}

impl TextReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        let options = TextOptions::new(&request.layout)?;
        Ok(Self {
            deserializer: deserializer(&request, &options)?,
            width: if request.projection.is_empty() { 0 } else { request.layout.columns.len() },
            offsets: request.offsets,
            may_use_threads: request.layout.settings.get(&keys::THREADS) != 1,
            untidy: Untidy::new(request.layout, options.clone()),
            monitor: request.monitor,
            options,
        })
    }

    fn decode(
        &self,
        split: &Split,
        block: &Block<'_>,
        charset: Option<Charset>,
        grid: &mut Grid,
    ) -> Result<RecordBatch> {
        let recoded = charset.map(|charset| charset.decode(block.data));
        let data = recoded.as_deref().map_or(block.data, str::as_bytes);
        let mut faults = Faults::default();
        // The notice and the errors below speak of lines, which such rows are not.
        if let Some(delimiter) = &self.options.record_delimiter {
            let rows = Vec::from_iter(records(data, delimiter));
            return self.with_offsets(self.deserializer.rows(data, &rows, &mut faults)?, block, rows.into_iter());
        }
        let batch = self.deserializer.block(data, grid, &mut faults).map_err(|error| {
            let line = faults.fatal.and_then(|at| Place::new(split, block, data, at).line_number(&self.options).ok());
            line.into_iter().fold(error, |error, line| error.context(format!("line {line}")))
        })?;
        self.untidy.record(split, block, data, faults.untidy);
        self.with_offsets(batch, block, lines(block.data))
    }

    fn with_offsets(
        &self,
        batch: RecordBatch,
        block: &Block<'_>,
        rows: impl Iterator<Item = Extent>,
    ) -> Result<RecordBatch> {
        if !self.offsets {
            return Ok(batch);
        }
        let offsets = rows.map(|row| block.offset as i64 + i64::from(row.start));
        let columns = batch.columns().iter().cloned().chain([Arc::new(Int64Array::from_iter_values(offsets)) as _]);
        Ok(RecordBatch::try_from_iter(columns.enumerate().map(|(index, column)| (index.to_string(), column)))?)
    }
}

/// The scan is over once its reader is dropped.
impl Drop for TextReader {
    fn drop(&mut self) {
        // The file was readable a moment ago; if it no longer is, there is nothing useful to say.
        if let Ok(Some(notice)) = self.untidy.notice() {
            self.monitor.notice_once(self.untidy.table_name(), notice);
        }
    }
}

impl Reader for TextReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        let (mut blocks, charset) = file::open(split, &self.options)?;
        if self.may_use_threads && split.file_size >= LEAST_READ_AHEAD && Codec::of_file(&split.path).is_some() {
            blocks = blocks.reading_ahead()?;
        }
        let (split, mut blocks, mut grid) = (split.clone(), blocks.for_columns(self.width), Grid::default());
        Ok(Box::new(std::iter::from_fn(move || {
            let block = blocks.next_block().transpose()?;
            Some(block.and_then(|block| self.decode(&split, &block, charset, &mut grid)))
        })))
    }

    fn splits(&self, file: &Split) -> Result<bool> {
        file::splits(file, &self.options)
    }

    fn applies_filter(&self) -> bool {
        self.deserializer.applies_filter()
    }

    fn estimate_rows(&self, file: &Split) -> Option<u64> {
        if self.options.record_delimiter.is_some() {
            return None;
        }
        let compressed = Codec::of_file(&file.path).is_some();
        let sample =
            Split { range: 0..if compressed { file.file_size } else { file.file_size.min(16 << 10) }, ..file.clone() };
        let (mut blocks, _) = file::open(&sample, &self.options).ok()?;
        let block = blocks.next_block().ok()??;
        let bytes = file.file_size * if compressed { COMPRESSION_RATIO } else { 1 };
        Some((bytes as f64 * count_lines(block.data) as f64 / block.data.len() as f64) as u64)
    }
}
