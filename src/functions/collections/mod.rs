//! Arrays, maps, structs and unions.

mod access;
mod construct;
mod sort;

use std::ops::Range;

use arrow::array::{Array, AsArray};

pub use access::field;
pub(super) use access::field_at;

use super::Function;

pub(super) static FUNCTIONS: &[&[Function]] = &[construct::FUNCTIONS, access::FUNCTIONS, sort::FUNCTIONS];

/// Gives, for a row of a list or map, where its elements are; `None` if it is NULL.
fn elements(array: &dyn Array) -> impl Fn(usize) -> Option<Range<usize>> {
    let offsets = array.as_map_opt().map_or_else(|| array.as_list::<i32>().value_offsets(), |map| map.value_offsets());
    let nulls = array.nulls();
    move |row| nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| offsets[row] as usize..offsets[row + 1] as usize)
}
