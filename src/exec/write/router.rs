//! Finds the file that each row belongs in.

use std::sync::Arc;

use arrow::array::RecordBatch;
use foldhash::HashMap;

use super::Destination;
use super::files::{Files, SharedFile};
use crate::error::Result;
use crate::types::{Formatter, hash};
use crate::warehouse::DEFAULT_PARTITION;

/// Ends each value in a key. No UTF-8 holds it.
const END_OF_VALUE: u8 = 0xff;

/// One thread's view of the files, so that only the first row of each takes a lock.
pub struct Router<'a, 'd> {
    shared: &'a Files<'d>,
    stream: usize,
    files: Vec<Arc<SharedFile<'d>>>,
    /// Positions in `files`, by the text of the partition's values and the bucket.
    known: HashMap<Box<[u8]>, u32>,
}

impl<'a, 'd> Router<'a, 'd> {
    pub fn new(shared: &'a Files<'d>, stream: usize) -> Self {
        Self { shared, stream, files: Vec::new(), known: HashMap::default() }
    }

    pub fn destination(&self) -> &'d Destination {
        self.shared.destination
    }

    pub fn files(&self) -> &[Arc<SharedFile<'d>>] {
        &self.files
    }

    /// For each row, its position in [`Self::files`].
    pub fn route(&mut self, batch: &RecordBatch) -> Result<Vec<u32>> {
        let Destination { columns, partition_keys, zone, .. } = self.destination();
        let buckets = self.buckets(batch);
        if partition_keys.is_empty() && buckets.is_none() {
            // A file for each stream keeps the rows in order, and no thread waits for another.
            if self.files.is_empty() {
                self.files.push(self.shared.get(Vec::new(), self.stream)?);
            }
            return Ok(vec![0; batch.num_rows()]);
        }
        let keys = batch.columns()[columns.len()..].iter().zip(partition_keys);
        let keys: Vec<_> = keys.map(|(array, key)| Formatter::new(array, &key.data_type, *zone)).collect();
        let (mut targets, mut key) = (Vec::with_capacity(batch.num_rows()), Vec::new());
        for row in 0..batch.num_rows() {
            let bucket = buckets.as_ref().map_or(0, |buckets| buckets[row]);
            key.clear();
            for values in &keys {
                if !values.is_null(row) {
                    values.write_value(row, &mut key);
                }
                key.push(END_OF_VALUE);
            }
            key.extend_from_slice(&(bucket as u32).to_ne_bytes());
            targets.push(match self.known.get(key.as_slice()) {
                Some(&target) => target,
                None => self.add(&key, keys.iter().map(|values| values.text(row)), bucket)?,
            });
        }
        Ok(targets)
    }

    #[cold]
    fn add(&mut self, key: &[u8], values: impl Iterator<Item = Option<String>>, bucket: usize) -> Result<u32> {
        let values =
            values.map(|value| value.filter(|value| !value.is_empty()).unwrap_or_else(|| DEFAULT_PARTITION.into()));
        let target = self.files.len() as u32;
        self.files.push(self.shared.get(values.collect(), bucket)?);
        self.known.insert(key.into(), target);
        Ok(target)
    }

    fn buckets(&self, batch: &RecordBatch) -> Option<Vec<usize>> {
        let Destination { columns, buckets, .. } = self.destination();
        let buckets = buckets.as_ref()?;
        let keys = buckets.columns.iter().map(|&position| (batch.column(position), &columns[position].data_type));
        Some(
            hash::hash_rows(keys, buckets.version)
                .into_iter()
                .map(|code| hash::bucket_of(code, buckets.count))
                .collect(),
        )
    }
}
