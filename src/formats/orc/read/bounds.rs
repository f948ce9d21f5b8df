//! The least and greatest value of a column in each stripe or row group, where the statistics can be trusted.

use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Decimal128Array, Float64Array, Int64Array, StringViewArray};
use arrow::compute::cast;
use orc_rust::proto::ColumnStatistics;

use crate::formats::columnar::{Bounds, FIRST_GREGORIAN_DAY};
use crate::types::{HiveType, parse};

/// Earlier writers got the greatest value wrong, and ordered strings by UTF-16 (HIVE-8732).
pub const FIRST_TRUSTED_WRITER_VERSION: u32 = 1;
/// Earlier ones got the bounds of some decimals wrong (ORC-517).
const FIRST_TRUSTED_DECIMAL_VERSION: u32 = 7;

/// `blocks` and `rows` have an entry for each stripe or row group.
pub fn bounds(
    blocks: &[ColumnStatistics],
    rows: &[u64],
    data_type: &HiveType,
    java_version: Option<u32>,
) -> Option<Bounds> {
    if java_version.is_some_and(|version| version < FIRST_TRUSTED_DECIMAL_VERSION)
        && matches!(data_type, HiveType::Decimal(..))
    {
        return None;
    }
    let nulls =
        blocks.iter().zip(rows).map(|(statistics, rows)| rows.checked_sub(statistics.number_of_values?)).collect();
    Some(Bounds { min: side(blocks, data_type, false)?, max: side(blocks, data_type, true)?, nulls })
}

/// A `char` is stored with spaces that we compare without, and a timestamp in the writer's zone, so neither has bounds.
fn side(blocks: &[ColumnStatistics], data_type: &HiveType, greatest: bool) -> Option<ArrayRef> {
    fn pick<T>(greatest: bool, min: T, max: T) -> T {
        if greatest { max } else { min }
    }
    let array: ArrayRef = match *data_type {
        _ if data_type.is_integer() => Arc::new(Int64Array::from_iter(blocks.iter().map(|all| {
            let own = all.int_statistics.as_ref()?;
            pick(greatest, own.minimum, own.maximum)
        }))),
        _ if data_type.is_floating() => Arc::new(Float64Array::from_iter(blocks.iter().map(|all| {
            // A NaN shows only in the sum. Writers do not tell the two zeros apart.
            let own = all.double_statistics.as_ref().filter(|own| own.sum.is_some_and(f64::is_finite))?;
            pick(greatest, own.minimum, own.maximum).filter(|&bound| bound != 0.0)
        }))),
        HiveType::Date => Arc::new(Date32Array::from_iter(blocks.iter().map(|all| {
            let own = all.date_statistics.as_ref()?;
            // A day before 1582 depends on the file's calendar.
            pick(greatest, own.minimum, own.maximum).filter(|&day| day >= FIRST_GREGORIAN_DAY)
        }))),
        HiveType::String | HiveType::Varchar(_) => Arc::new(StringViewArray::from_iter(blocks.iter().map(|all| {
            let own = all.string_statistics.as_ref()?;
            pick(greatest, &own.minimum, &own.maximum).as_deref()
        }))),
        HiveType::Decimal(precision, scale) => Arc::new(
            Decimal128Array::from_iter(blocks.iter().map(|all| {
                let own = all.decimal_statistics.as_ref()?;
                parse::decimal(pick(greatest, &own.minimum, &own.maximum).as_ref()?.as_bytes(), precision, scale)
            }))
            .with_data_type(data_type.arrow()),
        ),
        _ => return None,
    };
    cast(&array, &data_type.arrow()).ok()
}
