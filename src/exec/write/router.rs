//! Finds the file that each row belongs in.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{DataType, Date32Type, Int32Type};
use foldhash::HashMap;

use super::files::{Files, SharedFile};
use super::{Destination, Scheme};
use crate::error::Result;
use crate::settings::keys::DEFAULT_PARTITION_NAME;
use crate::types::{Formatter, Zone};

/// Ends each value in a key. No UTF-8 holds it.
const END_OF_VALUE: u8 = 0xff;

/// One thread's view of the files, so that only the first row of each takes a lock.
pub struct Router<'a, 'd> {
    shared: &'a Files<'d>,
    stream: usize,
    zone: Zone,
    files: Vec<Arc<SharedFile<'d>>>,
    /// Positions in `files`, by the text of the partition's values and the bucket.
    by_text: HashMap<Box<[u8]>, u32>,
    /// A faster way to the same, for the commonest case: one key, and no buckets.
    by_code: HashMap<u128, u32>,
    text: Vec<u8>,
}

impl<'a, 'd> Router<'a, 'd> {
    pub fn new(shared: &'a Files<'d>, stream: usize) -> Self {
        Self {
            shared,
            stream,
            zone: shared.destination.scheme.layout.settings.zone(),
            files: Vec::new(),
            by_text: HashMap::default(),
            by_code: HashMap::default(),
            text: Vec::new(),
        }
    }

    pub fn destination(&self) -> &'d Destination {
        self.shared.destination
    }

    pub fn files(&self) -> &[Arc<SharedFile<'d>>] {
        &self.files
    }

    /// For each row, its position in [`Self::files`].
    pub fn route(&mut self, batch: &RecordBatch) -> Result<Vec<u32>> {
        let Scheme { layout, partition_keys, buckets, .. } = &self.destination().scheme;
        let buckets = buckets.as_ref().map(|buckets| buckets.of_rows(batch));
        if partition_keys.is_empty() && buckets.is_none() {
            // A file for each stream keeps the rows in order, and no thread waits for another.
            if self.files.is_empty() {
                self.files.push(self.shared.get(Vec::new(), self.stream)?);
            }
            return Ok(vec![0; batch.num_rows()]);
        }
        let arrays = &batch.columns()[layout.columns.len()..][..partition_keys.len()];
        let keys =
            arrays.iter().zip(partition_keys).map(|(array, key)| Formatter::new(array, &key.data_type, self.zone));
        let keys: Vec<_> = keys.collect();
        let mut targets = Vec::with_capacity(batch.num_rows());
        if let ([array], None) = (arrays, &buckets)
            && let Some(codes) = short_codes(array)
        {
            for (row, code) in codes.into_iter().enumerate() {
                targets.push(match self.by_code.get(&code) {
                    Some(&target) => target,
                    None => self.find(&keys, row, 0).inspect(|&target| _ = self.by_code.insert(code, target))?,
                });
            }
        } else {
            for row in 0..batch.num_rows() {
                targets.push(self.find(
                    &keys,
                    row,
                    buckets.as_ref().map_or(0, |buckets| buckets.value(row) as usize),
                )?);
            }
        }
        Ok(targets)
    }

    fn find(&mut self, keys: &[Formatter], row: usize, bucket: usize) -> Result<u32> {
        self.text.clear();
        for values in keys {
            if !values.is_null(row) {
                values.write_value(row, &mut self.text);
            }
            self.text.push(END_OF_VALUE);
        }
        self.text.extend_from_slice(&(bucket as u32).to_ne_bytes());
        if let Some(&target) = self.by_text.get(self.text.as_slice()) {
            return Ok(target);
        }
        let value = |values: &Formatter| values.text(row).filter(|value| !value.is_empty());
        let default = || self.shared.destination.scheme.layout.settings.get(&DEFAULT_PARTITION_NAME);
        let values = keys.iter().map(|values| value(values).unwrap_or_else(default));
        let target = self.files.len() as u32;
        self.files.push(self.shared.get(values.collect(), bucket)?);
        self.by_text.insert(self.text.as_slice().into(), target);
        Ok(target)
    }
}

/// Each value as a number that no other value has, if the column makes that easy.
fn short_codes(array: &ArrayRef) -> Option<Vec<u128>> {
    let widened = |values: &[i32]| values.iter().map(|&value| value as u128).collect();
    match array.data_type() {
        _ if array.null_count() > 0 => None,
        DataType::Int32 => Some(widened(array.as_primitive::<Int32Type>().values())),
        DataType::Date32 => Some(widened(array.as_primitive::<Date32Type>().values())),
        // The view of a short string holds the string itself.
        DataType::Utf8View if array.as_string_view().total_buffer_bytes_used() == 0 => {
            Some(array.as_string_view().views().to_vec())
        }
        _ => None,
    }
}
