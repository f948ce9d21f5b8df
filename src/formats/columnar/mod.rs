//! What ORC and Parquet share: files that describe their own columns, and keep the bounds of each block.

mod evolution;
mod pruning;

use std::iter::once;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, BinaryViewArray, RecordBatch, StringViewArray, make_array};
use arrow::datatypes::DataType;

pub use evolution::{Evolution, Matching};
pub use pruning::{Bounds, Pruner};

use super::{Batches, Layout};
use crate::error::{Error, Result};
use crate::types::calendar::Civil;
use crate::types::print;

/// How many rows a reader gives at a time.
pub const BATCH_ROWS: usize = 8192;
/// 15 October 1582.
pub const FIRST_GREGORIAN_DAY: i32 = -141_427;

/// The batches of each stripe or row group, which is opened when its turn comes.
pub fn in_turn<T: Send + 'static>(blocks: Vec<T>, open: impl FnMut(T) -> Result<Batches> + Send + 'static) -> Batches {
    Box::new(
        blocks.into_iter().map(open).flat_map(|batches| batches.unwrap_or_else(|error| Box::new(once(Err(error))))),
    )
}

/// The values of a `char(length)`, with the spaces that files keep.
pub fn padded(values: &StringViewArray, length: u32) -> StringViewArray {
    let pad = |value| {
        let mut bytes = Vec::new();
        print::char(value, length, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    };
    values.iter().map(|value| value.map(pad)).collect()
}

/// Bytes as strings, with U+FFFD for whatever is not UTF-8.
pub fn lossy_text(bytes: &BinaryViewArray) -> StringViewArray {
    let repaired = |_| bytes.iter().map(|value| value.map(String::from_utf8_lossy)).collect();
    bytes.clone().to_string_view().unwrap_or_else(repaired)
}

/// The same rows, with strings that keep no other rows' bytes alive.
pub fn compacted(batch: &RecordBatch) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(compacted_column).collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}

fn compacted_column(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        nested if nested.is_nested() => {
            let data = array.to_data();
            let child = |child: &ArrayData| Ok(compacted_column(&make_array(child.clone()))?.to_data());
            let children = data.child_data().iter().map(child).collect::<Result<_>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => Arc::clone(array),
    })
}

/// A table property that counts bytes or rows. Zero, like its absence, means `default`.
pub fn size_property(layout: &Layout, name: &str, default: usize) -> Result<usize> {
    let text = layout.property(name).unwrap_or("0");
    match text.trim().parse::<u32>() {
        Ok(0) => Ok(default),
        Ok(size) => Ok(size as usize),
        Err(_) => Err(Error::semantic(format!("{name} must be a number below 2^32, not '{text}'"))),
    }
}

/// The day that has the same year, month and day as `days` has in Java's old calendar, which is Julian before 1582.
pub fn from_julian(days: i32) -> i32 {
    const JULIAN_1_MARCH_OF_YEAR_0: i64 = -719_470;
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    let quarter_days = 4 * (i64::from(days) - JULIAN_1_MARCH_OF_YEAR_0) + 3;
    let march = Civil { year: quarter_days.div_euclid(1461) as i32, month: 3, day: 1 };
    march.days().saturating_add(quarter_days.rem_euclid(1461) as i32 / 4)
}

/// For a file that does not begin as the table's format does. `format` comes with its article.
pub fn wrong_format(format: &str) -> Error {
    Error::execution(format!("Not {format} file"))
        .hint("Load the file into a table of its own format, then copy the rows with INSERT ... SELECT.")
}
