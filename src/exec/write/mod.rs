//! Drains a query into staged files, one for each partition and bucket, on as many threads as the query has streams.
//!
//! Memory is bounded whatever the number of rows or partitions, and no file stays open between writes. The caller
//! moves the files into place.

mod deferred;
mod files;
mod gather;
mod router;
mod staged;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use arrow::array::RecordBatch;

use super::engine::STACK_BYTES;
use crate::error::{Error, Result};
use crate::formats::writer::Output;
use crate::monitor::Monitor;
use crate::types::{Column, HiveType, Zone, hash};
use files::Files;
use gather::{BatchGatherer, Gatherer, RowGatherer};
use router::Router;

/// Where rows go. Each row holds the stored columns, then the keys of its partition, then any others.
pub struct Destination {
    pub output: Arc<dyn Output>,
    /// An empty folder for the files.
    pub staging: PathBuf,
    pub columns: Vec<Column>,
    /// Only those whose values come from the rows.
    pub partition_keys: Vec<Column>,
    /// Stands for a key that is NULL or empty.
    pub default_value: String,
    pub buckets: Option<Buckets>,
    /// Called with the number of partitions each time that it grows, to refuse too many.
    pub check_partitions: Box<dyn Fn(usize) -> Result<()> + Send + Sync>,
    /// Whether there must be a file even if there are no rows.
    pub needs_file: bool,
    pub zone: Zone,
    pub monitor: Monitor,
}

pub struct Buckets {
    pub count: usize,
    /// What is hashed, by its position in a row. That may be past the partition's keys.
    pub columns: Vec<(usize, HiveType)>,
    pub version: hash::Version,
    /// Whether one that gets no rows still gets a file.
    pub are_all_written: bool,
}

#[derive(Debug, Default)]
pub struct WrittenPartition {
    /// One for each of the destination's keys.
    pub values: Vec<String>,
    pub files: Vec<WrittenFile>,
}

#[derive(Debug)]
pub struct WrittenFile {
    pub staged: PathBuf,
    /// Such as `000003_0.gz`. In a bucketed table the number is the bucket's.
    pub name: String,
    pub rows: u64,
    pub bytes: u64,
}

/// Writes all the rows. Those of one stream keep their order within each file.
///
/// With no partition keys the result is always one partition. Otherwise it is those that got rows, in order.
pub fn write<S>(streams: Vec<S>, destination: &Destination) -> Result<Vec<WrittenPartition>>
where
    S: Iterator<Item = Result<RecordBatch>> + Send,
{
    let threads = streams.len();
    let files = Files::new(destination);
    let failed = AtomicBool::new(false);
    in_parallel(streams.into_iter().enumerate().collect(), |(number, stream)| {
        let mut stream = stream.take_while(|_| !failed.load(Relaxed));
        drain(&mut stream, Router::new(&files, number), threads).inspect_err(|_| failed.store(true, Relaxed))
    })?;
    files.finish(threads)
}

fn drain(stream: &mut dyn Iterator<Item = Result<RecordBatch>>, mut router: Router, threads: usize) -> Result<()> {
    let destination = router.destination();
    let stored = Vec::from_iter(0..destination.columns.len());
    let mut gatherer: Box<dyn Gatherer> = match destination.output.row_encoder() {
        Some(encoder) => Box::new(RowGatherer::new(encoder, threads)),
        None => Box::new(BatchGatherer::new(threads)),
    };
    for batch in stream {
        let batch = batch?;
        let targets = router.route(&batch)?;
        gatherer.add(batch.project(&stored)?, &targets, router.files())?;
    }
    gatherer.flush(router.files())
}

/// Gives each item a thread, the first of them the caller's.
fn in_parallel<T: Send>(items: Vec<T>, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
    let mut items = items.into_iter();
    let Some(first) = items.next() else { return Ok(()) };
    thread::scope(|scope| {
        let spawn = |item| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(item));
        let others = items.map(spawn).collect::<Result<Vec<_>, _>>()?;
        others.into_iter().fold(work(first), |result, other| {
            result.and(other.join().unwrap_or_else(|_| Err(Error::internal("A thread that was writing rows failed"))))
        })
    })
}
