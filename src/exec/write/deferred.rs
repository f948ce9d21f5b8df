//! Puts off a file until all its rows are known.
//!
//! Thousands of writers that share the memory would each end a tiny row group again and again, and their footers would
//! grow without bound. Rows wait instead in Arrow's own layout, on disk if need be, and are encoded one file at a time.

use std::fs::{self, File, OpenOptions};
use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::BatchCoalescer;
use arrow::datatypes::Schema;
use arrow::ipc::MetadataVersion;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};

use crate::error::Result;
use crate::formats::columnar::{BATCH_ROWS, compacted};
use crate::formats::writer::{FileWriter, Output, Sink};

pub struct Deferred {
    output: Arc<dyn Output>,
    sink: Sink,
    /// The end of the stream whose start is in `spill`.
    rows: StreamWriter<Vec<u8>>,
    spill: PathBuf,
    has_spilled: bool,
}

impl Deferred {
    pub fn new(output: Arc<dyn Output>, sink: Sink, schema: &Schema, spill: PathBuf) -> Result<Self> {
        let tight = IpcWriteOptions::try_new(16, false, MetadataVersion::V5)?;
        let rows = StreamWriter::try_new_with_options(Vec::new(), schema, tight)?;
        Ok(Self { output, sink, rows, spill, has_spilled: false })
    }
}

impl FileWriter for Deferred {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        Ok(self.rows.write(&compacted(batch)?)?)
    }

    fn buffered_bytes(&self) -> usize {
        self.rows.get_ref().capacity()
    }

    fn flush(&mut self) -> Result<()> {
        self.has_spilled = true;
        let mut file = OpenOptions::new().create(true).append(true).open(&self.spill)?;
        Ok(file.write_all(&std::mem::take(self.rows.get_mut()))?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let start: Box<dyn Read> = if self.has_spilled {
            let file = File::open(&self.spill)?;
            fs::remove_file(&self.spill)?;
            Box::new(BufReader::new(file))
        } else {
            Box::new(std::io::empty())
        };
        let end = self.rows.into_inner()?;
        let batches = StreamReader::try_new(start.chain(end.as_slice()), None)?;
        let mut joined = BatchCoalescer::new(batches.schema(), BATCH_ROWS);
        let mut writer = self.output.create(self.sink)?;
        for batch in batches {
            joined.push_batch(batch?)?;
            std::iter::from_fn(|| joined.next_completed_batch()).try_for_each(|batch| writer.write(&batch))?;
        }
        joined.finish_buffered_batch()?;
        joined.next_completed_batch().iter().try_for_each(|batch| writer.write(batch))?;
        writer.finish()
    }
}
