//! The least and greatest value of a column in each stripe, where the statistics can be trusted.

use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Decimal128Array, Float64Array, Int64Array, StringViewArray};
use arrow::compute::cast;
use orc_rust::proto::ColumnStatistics;

use crate::formats::columnar::Bounds;
use crate::types::{HiveType, parse};

/// Earlier writers got the greatest value wrong, and ordered strings by UTF-16 (HIVE-8732).
pub const FIRST_TRUSTED_WRITER_VERSION: u32 = 1;
/// Earlier ones got the bounds of some decimals wrong (ORC-517).
const FIRST_TRUSTED_DECIMAL_VERSION: u32 = 7;

/// `stripes` has the column's statistics and the stripe's number of rows.
pub fn bounds(stripes: &[(&ColumnStatistics, u64)], data_type: &HiveType, java_version: Option<u32>) -> Option<Bounds> {
    if java_version.is_some_and(|version| version < FIRST_TRUSTED_DECIMAL_VERSION)
        && matches!(data_type, HiveType::Decimal(..))
    {
        return None;
    }
    let nulls = stripes.iter().map(|(statistics, rows)| rows.checked_sub(statistics.number_of_values?)).collect();
    let statistics = || stripes.iter().map(|(statistics, _)| *statistics);
    Some(Bounds { min: side(statistics(), data_type, false)?, max: side(statistics(), data_type, true)?, nulls })
}

/// A `char` is stored with spaces that we compare without, and a timestamp in the writer's zone, so neither has bounds.
fn side<'a>(
    stripes: impl Iterator<Item = &'a ColumnStatistics>,
    data_type: &HiveType,
    greatest: bool,
) -> Option<ArrayRef> {
    fn pick<T>(greatest: bool, min: T, max: T) -> T {
        if greatest { max } else { min }
    }
    let array: ArrayRef = match *data_type {
        _ if data_type.is_integer() => Arc::new(Int64Array::from_iter(stripes.map(|all| {
            let own = all.int_statistics.as_ref()?;
            pick(greatest, own.minimum, own.maximum)
        }))),
        _ if data_type.is_floating() => Arc::new(Float64Array::from_iter(stripes.map(|all| {
            // A NaN shows only in the sum. Writers do not tell the two zeros apart.
            let own = all.double_statistics.as_ref().filter(|own| own.sum.is_some_and(f64::is_finite))?;
            pick(greatest, own.minimum, own.maximum).filter(|&bound| bound != 0.0)
        }))),
        HiveType::Date => Arc::new(Date32Array::from_iter(stripes.map(|all| {
            let own = all.date_statistics.as_ref()?;
            pick(greatest, own.minimum, own.maximum)
        }))),
        HiveType::String | HiveType::Varchar(_) => Arc::new(StringViewArray::from_iter(stripes.map(|all| {
            let own = all.string_statistics.as_ref()?;
            pick(greatest, &own.minimum, &own.maximum).as_deref()
        }))),
        HiveType::Decimal(precision, scale) => Arc::new(
            Decimal128Array::from_iter(stripes.map(|all| {
                let own = all.decimal_statistics.as_ref()?;
                parse::decimal(pick(greatest, &own.minimum, &own.maximum).as_ref()?.as_bytes(), precision, scale)
            }))
            .with_data_type(data_type.arrow()),
        ),
        _ => return None,
    };
    cast(&array, &data_type.arrow()).ok()
}
