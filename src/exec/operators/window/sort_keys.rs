//! The sort keys of rows that a window holds, in a form that mostly compares as one integer.

use std::cmp::Ordering;

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalSortExpr;

use crate::exec::operators::flow::evaluate;

pub struct SortKeys {
    order: Vec<PhysicalSortExpr>,
    converter: RowConverter,
    /// The first 16 bytes of each key, in Arrow's byte-comparable format.
    prefixes: Vec<u128>,
    /// The whole keys, if one can be longer than that.
    whole: Option<Rows>,
}

impl SortKeys {
    pub fn new(order: &[PhysicalSortExpr], schema: &Schema) -> Result<Self> {
        let types = order.iter().map(|key| key.expr.data_type(schema)).collect::<Result<Vec<_>>>()?;
        // The format puts a byte before each value, to say whether it is NULL.
        let width: Option<usize> = types.iter().map(|data_type| Some(data_type.primitive_width()? + 1)).sum();
        let fields =
            types.into_iter().zip(order).map(|(data_type, key)| SortField::new_with_options(data_type, key.options));
        let converter = RowConverter::new(fields.collect())?;
        let whole = width.is_none_or(|width| width > size_of::<u128>()).then(|| converter.empty_rows(0, 0));
        Ok(Self { order: order.to_vec(), converter, prefixes: Vec::new(), whole })
    }

    pub fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.order.is_empty() {
            self.prefixes.resize(self.prefixes.len() + batch.num_rows(), 0);
            return Ok(());
        }
        let keys = self.order.iter().map(|key| evaluate(&key.expr, batch)).collect::<Result<Vec<_>>>()?;
        let rows = self.converter.convert_columns(&keys)?;
        self.prefixes.extend(rows.iter().map(|row| prefix(row.data())));
        if let Some(whole) = &mut self.whole {
            rows.iter().for_each(|row| whole.push(row));
        }
        Ok(())
    }

    pub fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.prefixes, keep);
        if let Some(whole) = &mut self.whole {
            let all = std::mem::replace(whole, self.converter.empty_rows(0, 0));
            all.iter().zip(keep).filter(|(_, keep)| **keep).for_each(|(row, _)| whole.push(row));
        }
    }

    #[inline]
    pub fn key(&self, row: u32) -> Key {
        let prefix = self.prefixes[row as usize];
        Key { prefix: [(prefix >> 64) as u64, prefix as u64], row }
    }

    #[inline]
    pub fn compare(&self, a: &Key, b: &Key) -> Ordering {
        let joined = |key: &Key| u128::from(key.prefix[0]) << 64 | u128::from(key.prefix[1]);
        match &self.whole {
            Some(whole) if a.prefix == b.prefix => whole.row(a.row as usize).cmp(&whole.row(b.row as usize)),
            _ => joined(a).cmp(&joined(b)),
        }
    }

    pub fn size(&self) -> usize {
        size_of_val(self.prefixes.as_slice()) + self.whole.as_ref().map_or(0, Rows::size)
    }
}

/// A row with its prefix beside it, so that sorting seldom looks elsewhere.
#[derive(Clone, Copy)]
pub struct Key {
    /// In halves, since a `u128` would pad the whole to 32 bytes.
    prefix: [u64; 2],
    pub row: u32,
}

impl Key {
    pub const NONE: Self = Self { prefix: [0; 2], row: u32::MAX };
}

/// Reads from both ends, since a copy of unknown length is a call.
#[inline]
fn prefix(key: &[u8]) -> u128 {
    if let Some(first) = key.first_chunk() {
        return u128::from_be_bytes(*first);
    }
    let unused_bits = 128 - 8 * key.len() as u32;
    match (key.first_chunk(), key.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u128::from(u64::from_be_bytes(first)) << 64 | u128::from(u64::from_be_bytes(last)) << unused_bits
        }
        _ => key.iter().fold(0, |bits: u128, &byte| bits << 8 | u128::from(byte)).unbounded_shl(unused_bits),
    }
}

/// `Vec::retain`, with no branch to mispredict.
pub fn retain<T: Copy>(values: &mut Vec<T>, keep: &[bool]) {
    let mut kept = 0;
    for (index, &keep) in keep.iter().enumerate() {
        values[kept] = values[index];
        kept += usize::from(keep);
    }
    values.truncate(kept);
}
