//! One stream of a scan: its files in turn, with progress, the limit, and small batches joined together.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;

use super::source::Source;
use super::{DataFile, ScanRequest};
use crate::error::{Error, Result};
use crate::formats::Batches;
use crate::monitor::Monitor;
use crate::warehouse::OpenFile;

/// Below this, what later operators spend on a batch outweighs what they spend on its rows.
const FEWEST_ROWS: usize = 512;
/// A batch of few rows but more bytes than this is passed on at once, so that long lines do not pile up.
const LARGEST_JOINED: usize = 128 << 10;
/// How many of the remote files to come are opened while one is read.
const FILES_AHEAD: usize = 16;

pub struct FileStream {
    sources: Arc<[Source]>,
    files: std::vec::IntoIter<DataFile>,
    files_ahead: usize,
    open: Option<(DataFile, Batches)>,
    /// A batch that was read while smaller ones were waiting.
    held: Option<RecordBatch>,
    rows_wanted: usize,
    one_row_per_file: bool,
    monitor: Monitor,
}

impl FileStream {
    pub fn new(sources: Arc<[Source]>, files: Vec<DataFile>, request: &ScanRequest, monitor: Monitor) -> Self {
        Self {
            sources,
            files: files.into_iter(),
            files_ahead: 0,
            open: None,
            held: None,
            rows_wanted: request.limit.unwrap_or(usize::MAX),
            one_row_per_file: request.one_row_per_file,
            monitor,
        }
    }

    fn next_joined(&mut self) -> Result<Option<RecordBatch>> {
        let mut small = Vec::new();
        let mut rows = 0;
        while rows < FEWEST_ROWS && self.held.is_none() {
            match self.next_read()? {
                None => break,
                Some(batch) if batch.num_rows() >= FEWEST_ROWS => self.held = Some(batch),
                Some(batch) if batch.num_rows() == 0 => {}
                Some(batch) => {
                    rows += batch.num_rows();
                    let is_large = batch.get_array_memory_size() > LARGEST_JOINED;
                    small.push(batch);
                    if is_large {
                        break;
                    }
                }
            }
        }
        match small.as_slice() {
            [] => Ok(self.held.take()),
            [_] => Ok(small.pop()),
            [first, ..] => Ok(Some(concat_batches(first.schema_ref(), &small)?)),
        }
    }

    /// Looks further ahead as it goes, so that a query that wants only a few rows fetches little.
    fn fetch_ahead(&mut self) {
        self.files_ahead = FILES_AHEAD.min(2 * self.files_ahead + 1);
        self.files.as_mut_slice().iter_mut().take(self.files_ahead).for_each(|file| file.split.prefetch());
    }

    fn next_read(&mut self) -> Result<Option<RecordBatch>> {
        while self.rows_wanted > 0 {
            self.monitor.check_cancelled()?;
            let Some((file, batches)) = &mut self.open else {
                self.fetch_ahead();
                let Some(file) = self.files.next() else { break };
                let reader = Arc::clone(&self.sources[file.layout].reader);
                let batches = reader.read(&file.split).map_err(|error| in_file(error, &file))?;
                self.open = Some((file, batches));
                continue;
            };
            let Some(read) = batches.next() else {
                self.monitor.advance(file.split.range.end - file.split.range.start);
                self.open = None;
                continue;
            };
            let mut batch = self.sources[file.layout].finish(file, read.map_err(|error| in_file(error, file))?)?;
            if self.one_row_per_file && batch.num_rows() > 0 {
                (batch, *batches) = (batch.slice(0, 1), Box::new(std::iter::empty()));
            }
            if batch.num_rows() > self.rows_wanted {
                batch = batch.slice(0, self.rows_wanted);
            }
            self.rows_wanted -= batch.num_rows();
            return Ok(Some(batch));
        }
        Ok(None)
    }
}

impl Iterator for FileStream {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_joined().inspect_err(|_| self.rows_wanted = 0).transpose()
    }
}

fn in_file(error: Error, file: &DataFile) -> Error {
    let error = file.split.fetched.as_ref().and_then(OpenFile::failure).unwrap_or(error);
    if error == Error::cancelled() { error } else { error.context(file.split.path.display()) }
}
