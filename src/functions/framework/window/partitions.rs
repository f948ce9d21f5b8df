//! What a window kernel works on: whole partitions, one after another, each in its sort order.

use std::ops::Range;

use arrow::array::{ArrayRef, make_comparator};
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use arrow::compute::kernels::cmp::distinct;

use super::{WindowCall, frames};
use crate::error::Result;

pub struct Partitions<'a> {
    call: &'a WindowCall,
    args: &'a [ArrayRef],
    order_keys: &'a [ArrayRef],
    rows: usize,
    /// Bit `i` says whether row `i + 1` begins a partition.
    breaks: BooleanBuffer,
}

impl<'a> Partitions<'a> {
    pub(super) fn new(call: &'a WindowCall, values: &'a [ArrayRef], rows: usize) -> Result<Self> {
        let (args, keys) = values.split_at(call.args);
        let (partition_keys, order_keys) = keys.split_at(call.partition_keys);
        let breaks = with_changes(BooleanBuffer::new_unset(rows.saturating_sub(1)), partition_keys)?;
        Ok(Self { call, args, order_keys, rows, breaks })
    }

    pub fn args(&self) -> &[ArrayRef] {
        self.args
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows of each partition.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        self.split(&self.breaks)
    }

    /// Calls `visit` with each partition and each run of rows in it whose sort keys are equal.
    pub fn for_each_peers(&self, mut visit: impl FnMut(&Range<usize>, Range<usize>)) -> Result<()> {
        let mut runs = self.split(&with_changes(self.breaks.clone(), self.order_keys)?).into_iter().peekable();
        for partition in self.ranges() {
            while let Some(peers) = runs.next_if(|peers| peers.start < partition.end) {
                visit(&partition, peers);
            }
        }
        Ok(())
    }

    /// Each row's frame.
    pub fn frames(&self) -> Result<Vec<Range<usize>>> {
        let frame = self.call.frame;
        if frame.rows {
            return Ok(frames::by_rows(frame, self));
        }
        let ruler = self.call.measure.as_ref().map(|data_type| frames::Ruler::new(&self.order_keys[0], data_type));
        frames::by_range(frame, self, &ruler.transpose()?.unwrap_or_default())
    }

    fn split(&self, breaks: &BooleanBuffer) -> Vec<Range<usize>> {
        let ends = breaks.set_indices().map(|index| index + 1).chain((self.rows > 0).then_some(self.rows));
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
    }
}

/// Also sets the bit for each pair of neighbouring rows that differ in `keys`.
fn with_changes(mut breaks: BooleanBuffer, keys: &[ArrayRef]) -> Result<BooleanBuffer> {
    let pairs = breaks.len();
    for key in keys.iter().filter(|key| pairs > 0 && !key.data_type().is_null()) {
        let (before, after) = (key.slice(0, pairs), key.slice(1, pairs));
        let changes = if key.data_type().is_nested() {
            let compare = make_comparator(&before, &after, SortOptions::default())?;
            BooleanBuffer::collect_bool(pairs, |row| compare(row, row).is_ne())
        } else {
            distinct(&before, &after)?.into_parts().0
        };
        breaks = &breaks | &changes;
    }
    Ok(breaks)
}
