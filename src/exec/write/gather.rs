//! Collects one thread's rows by file, so that each file is written in large pieces.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::interleave_record_batch;

use super::files::SharedFile;
use crate::error::Result;
use crate::formats::writer::RowEncoder;

/// What all the threads together gather before they write.
const GATHERED_BYTES: usize = 64 << 20;
/// Large enough that opening the file costs little, and small enough to be written from the cache.
const MOST_ENCODED_BYTES: usize = 128 << 10;

pub trait Gatherer {
    /// Adds each row to `files[targets[row]]`.
    fn add(&mut self, batch: RecordBatch, targets: &[u32], files: &[Arc<SharedFile>]) -> Result<()>;

    /// Hands over all that has been gathered.
    fn flush(&mut self, files: &[Arc<SharedFile>]) -> Result<()>;
}

/// Encodes rows straight into a buffer for each file.
pub struct RowGatherer<'a> {
    encoder: &'a dyn RowEncoder,
    budget: usize,
    buffers: Vec<Vec<u8>>,
    rows: Vec<u64>,
}

impl<'a> RowGatherer<'a> {
    pub fn new(encoder: &'a dyn RowEncoder, threads: usize) -> Self {
        Self { encoder, budget: GATHERED_BYTES / threads, buffers: Vec::new(), rows: Vec::new() }
    }

    fn write_those_holding(&mut self, least_bytes: usize, files: &[Arc<SharedFile>]) -> Result<()> {
        let may_keep = self.buffers.len() == 1;
        for ((buffer, rows), file) in self.buffers.iter_mut().zip(&mut self.rows).zip(files) {
            if buffer.len() >= least_bytes.max(1) {
                file.append(buffer, std::mem::take(rows))?;
                buffer.clear();
                // Sorted rows fill each buffer in turn with whole batches.
                if !may_keep {
                    buffer.shrink_to(2 * least_bytes);
                }
            }
        }
        Ok(())
    }
}

impl Gatherer for RowGatherer<'_> {
    fn add(&mut self, batch: RecordBatch, targets: &[u32], files: &[Arc<SharedFile>]) -> Result<()> {
        self.buffers.resize_with(files.len(), Vec::new);
        self.rows.resize(files.len(), 0);
        self.encoder.encode(&batch, targets, &mut self.buffers)?;
        targets.iter().for_each(|&target| self.rows[target as usize] += 1);
        self.write_those_holding((self.budget / files.len().max(1)).min(MOST_ENCODED_BYTES), files)
    }

    fn flush(&mut self, files: &[Arc<SharedFile>]) -> Result<()> {
        self.write_those_holding(0, files)
    }
}

/// Keeps batches until there are enough to give each file a batch of its own.
pub struct BatchGatherer {
    budget: usize,
    batches: Vec<RecordBatch>,
    bytes: usize,
    /// For each file: the batch and the row.
    rows: Vec<Vec<(usize, usize)>>,
}

impl BatchGatherer {
    pub fn new(threads: usize) -> Self {
        Self { budget: GATHERED_BYTES / threads, batches: Vec::new(), bytes: 0, rows: Vec::new() }
    }
}

impl Gatherer for BatchGatherer {
    fn add(&mut self, batch: RecordBatch, targets: &[u32], files: &[Arc<SharedFile>]) -> Result<()> {
        if let [file] = files {
            return file.write(&batch);
        }
        self.rows.resize_with(files.len(), Vec::new);
        for (row, &target) in targets.iter().enumerate() {
            self.rows[target as usize].push((self.batches.len(), row));
        }
        self.bytes += batch.get_array_memory_size() + targets.len() * size_of::<(usize, usize)>();
        self.batches.push(batch);
        if self.bytes >= self.budget { self.flush(files) } else { Ok(()) }
    }

    fn flush(&mut self, files: &[Arc<SharedFile>]) -> Result<()> {
        let batches = Vec::from_iter(&self.batches);
        for (rows, file) in self.rows.drain(..).zip(files).filter(|(rows, _)| !rows.is_empty()) {
            file.write(&interleave_record_batch(&batches, &rows)?)?;
        }
        self.batches.clear();
        self.bytes = 0;
        Ok(())
    }
}
