//! Finds each row's frame, as a range of rows.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::DataType;

use super::{Bound, Frame, Partitions};
use crate::error::Result;
use crate::types::HiveType;

pub(super) fn by_rows(frame: Frame, partitions: &Partitions) -> Vec<Range<usize>> {
    let (start, end) = (frame.start.offset(), frame.end.offset() + 1);
    let mut frames = Vec::with_capacity(partitions.rows());
    for partition in partitions.ranges() {
        let at = |row: usize, offset: i128| {
            (row as i128 + offset).clamp(partition.start as i128, partition.end as i128) as usize
        };
        frames.extend(partition.clone().map(|row| at(row, start)..at(row, end)));
    }
    frames
}

pub(super) fn by_range(frame: Frame, partitions: &Partitions, ruler: &Ruler) -> Result<Vec<Range<usize>>> {
    let mut frames = Vec::with_capacity(partitions.rows());
    let (mut start, mut end) = (0, 0);
    partitions.for_each_peers(|partition, peers| {
        // Hive's `ValueBoundaryScanner` finds an offset's edge in the same way for either end, so a frame that ends at
        // `n PRECEDING` or starts at `n FOLLOWING` leaves out the rows exactly `n` away.
        let edge = |bound, current, earliest: usize| match bound {
            Bound::UnboundedPreceding => partition.start,
            Bound::UnboundedFollowing => partition.end,
            Bound::CurrentRow => current,
            Bound::Preceding(amount) => (earliest.max(partition.start)..peers.start)
                .find(|&row| ruler.is_within(row, peers.start, amount))
                .unwrap_or(peers.start),
            Bound::Following(amount) => (earliest.max(peers.end)..partition.end)
                .find(|&row| !ruler.is_within(row, peers.start, amount))
                .unwrap_or(partition.end),
        };
        start = edge(frame.start, peers.start, start);
        end = edge(frame.end, peers.end, end).max(start);
        frames.extend(std::iter::repeat_n(start..end, peers.len()));
    })?;
    Ok(frames)
}

/// Measures distances along a sort key.
#[derive(Default)]
pub(super) enum Ruler {
    /// Unequal values, such as strings, are never near.
    #[default]
    Discrete,
    /// The values, and how many of their steps make one unit: 1, a day or a second.
    Exact(Decimal128Array, u128),
    Floating(Float64Array),
}

impl Ruler {
    pub fn new(key: &ArrayRef, data_type: &HiveType) -> Result<Self> {
        Ok(match *key.data_type() {
            DataType::Decimal128(_, scale) => Self::Exact(key.as_primitive().clone(), 10_u128.pow(scale as u32)),
            _ if data_type.is_floating() => Self::Floating(cast(key, &DataType::Float64)?.as_primitive().clone()),
            _ if data_type.is_integer() || *data_type == HiveType::Date => {
                let integers = cast(key, &DataType::Int64)?;
                Self::Exact(cast(&integers, &DataType::Decimal128(38, 0))?.as_primitive().clone(), 1)
            }
            _ => Self::Discrete,
        })
    }

    /// For two rows that are not peers.
    fn is_within(&self, row: usize, other: usize, amount: u64) -> bool {
        let valid = |values: &dyn Array| values.is_valid(row) && values.is_valid(other);
        match self {
            Self::Discrete => false,
            Self::Exact(values, unit) => {
                valid(values) && values.value(row).abs_diff(values.value(other)) <= unit.saturating_mul(amount.into())
            }
            Self::Floating(values) => valid(values) && (values.value(row) - values.value(other)).abs() <= amount as f64,
        }
    }
}
