//! The files of one write, which all its threads share.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::RecordBatch;
use parking_lot::Mutex;

use super::deferred::Deferred;
use super::staged::StagedFile;
use super::{Destination, WrittenFile, WrittenPartition, in_parallel};
use crate::error::Result;
use crate::formats::writer::{FileWriter, Sink};

/// What the unfinished blocks, row groups and stripes of all the files may hold together.
const WRITERS_BYTES: usize = 128 << 20;
/// How many columns, over all the files, are encoded as their rows arrive. Further files are [`Deferred`].
const LIVE_COLUMNS: usize = 4096;

/// One partition's files, by their bucket or stream.
type Folder<'a> = BTreeMap<usize, Arc<SharedFile<'a>>>;

pub struct Files<'a> {
    pub destination: &'a Destination,
    /// By the partition's values.
    partitions: Mutex<BTreeMap<Vec<String>, Folder<'a>>>,
    file_count: AtomicUsize,
    buffered_bytes: Arc<AtomicUsize>,
}

impl<'a> Files<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self { destination, partitions: Mutex::default(), file_count: 0.into(), buffered_bytes: Arc::default() }
    }

    /// Finds or adds a file.
    pub fn get(&self, values: Vec<String>, number: usize) -> Result<Arc<SharedFile<'a>>> {
        let mut partitions = self.partitions.lock();
        let file = Arc::clone(partitions.entry(values).or_default().entry(number).or_insert_with(|| self.new_file()));
        (self.destination.check_partitions)(partitions.len())?;
        Ok(file)
    }

    fn new_file(&self) -> Arc<SharedFile<'a>> {
        let number = self.file_count.fetch_add(1, Relaxed);
        let path = self.destination.staging.join(number.to_string());
        Arc::new(SharedFile {
            destination: self.destination,
            state: Mutex::new(State { staged: StagedFile::new(path.clone()), writer: None, rows: 0, bytes: 0 }),
            path,
            is_deferred: number * self.destination.columns.len() > LIVE_COLUMNS,
            buffered_bytes: Arc::clone(&self.buffered_bytes),
        })
    }

    pub fn finish(self, threads: usize) -> Result<Vec<WrittenPartition>> {
        let mut partitions = std::mem::take(&mut *self.partitions.lock());
        if self.destination.partition_keys.is_empty() {
            partitions.entry(Vec::new()).or_default();
        }
        partitions.values_mut().for_each(|files| self.add_empty_files(files));
        let unfinished = Mutex::new(partitions.values().flat_map(BTreeMap::values));
        in_parallel(vec![(); threads.max(1)], |()| {
            std::iter::from_fn(|| unfinished.lock().next())
                .try_for_each(|file| self.destination.monitor.check_cancelled().and_then(|()| file.finish()))
        })?;
        Ok(partitions
            .into_iter()
            .map(|(values, files)| WrittenPartition { values, files: self.named(files) })
            .collect())
    }

    /// Some engines find a bucket by its place among the files, so each bucket needs one.
    fn add_empty_files(&self, files: &mut Folder<'a>) {
        let wanted = match &self.destination.buckets {
            _ if files.is_empty() && !self.destination.needs_file => 0,
            Some(buckets) if buckets.are_all_written => buckets.count,
            _ => usize::from(files.is_empty()),
        };
        for number in 0..wanted {
            files.entry(number).or_insert_with(|| self.new_file());
        }
    }

    fn named(&self, files: Folder) -> Vec<WrittenFile> {
        let describe = |(number, file): (usize, Arc<SharedFile>)| {
            let State { rows, bytes, .. } = *file.state.lock();
            let name = format!("{number:06}_0{}", self.destination.output.extension());
            WrittenFile { staged: file.path.clone(), name, rows, bytes }
        };
        files.into_values().enumerate().map(describe).collect()
    }
}

pub struct SharedFile<'a> {
    destination: &'a Destination,
    path: PathBuf,
    is_deferred: bool,
    state: Mutex<State>,
    /// Of all the files.
    buffered_bytes: Arc<AtomicUsize>,
}

struct State {
    staged: StagedFile,
    writer: Option<Box<dyn FileWriter>>,
    rows: u64,
    /// Known once the file is finished.
    bytes: u64,
}

impl SharedFile<'_> {
    /// Adds whole rows that the format's `RowEncoder` made.
    pub fn append(&self, encoded: &[u8], rows: u64) -> Result<()> {
        let mut state = self.state.lock();
        state.rows += rows;
        Ok(state.staged.write_all(encoded)?)
    }

    pub fn write(&self, batch: &RecordBatch) -> Result<()> {
        let mut state = self.state.lock();
        state.rows += batch.num_rows() as u64;
        let before = state.writer.as_ref().map_or(0, |writer| writer.buffered_bytes());
        let mut writer = match state.writer.take() {
            Some(writer) => writer,
            None if self.is_deferred => {
                let (output, spill) = (Arc::clone(&self.destination.output), self.path.with_extension("rows"));
                Box::new(Deferred::new(output, self.sink(), &batch.schema(), spill)?)
            }
            None => self.destination.output.create(self.sink())?,
        };
        writer.write(batch)?;
        if self.buffered_bytes.load(Relaxed) - before + writer.buffered_bytes() > WRITERS_BYTES {
            writer.flush()?;
        }
        self.buffered_bytes.fetch_add(writer.buffered_bytes().wrapping_sub(before), Relaxed);
        state.writer = Some(writer);
        Ok(())
    }

    fn sink(&self) -> Sink {
        Box::new(StagedFile::new(self.path.clone()))
    }

    fn finish(&self) -> Result<()> {
        let mut state = self.state.lock();
        match state.writer.take() {
            Some(writer) => writer.finish()?,
            None if state.rows == 0 => self.destination.output.create(self.sink())?.finish()?,
            None => {}
        }
        state.bytes = state.staged.complete()?;
        Ok(())
    }
}
