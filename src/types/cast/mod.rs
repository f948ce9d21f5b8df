//! Converts a column from one type to another. A value that does not convert becomes NULL.

mod numbers;
mod text;
mod times;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray, new_null_array};
use arrow::datatypes::ArrowPrimitiveType;

use super::{Column, HiveType, Zone, list_array, map_array, struct_array};
use crate::error::{Error, Result};
pub use text::fit_chars;

/// Whether [`cast`] has an answer for these types. Nested types convert part by part, and structs by position.
pub fn can_cast(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::*;
    let is_number = |data_type: &HiveType| data_type.is_numeric() || *data_type == Boolean;
    match (from, to) {
        _ if from == to => true,
        (Void, _) => true,
        (Array(from), Array(to)) => can_cast(from, to),
        (Map(from_key, from), Map(to_key, to)) => can_cast(from_key, to_key) && can_cast(from, to),
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(from, to)| can_cast(&from.data_type, &to.data_type))
        }
        (Union(from), Union(to)) => from.len() == to.len() && from.iter().zip(to).all(|(from, to)| can_cast(from, to)),
        _ if !from.is_primitive() || !to.is_primitive() => false,
        _ if from.is_string() || to.is_string() => true,
        (Date | Timestamp, _) if is_number(to) => true,
        (_, Timestamp) if is_number(from) => true,
        _ => (is_number(from) && is_number(to)) || (from.is_datetime() && to.is_datetime()),
    }
}

/// `zone` is the session's, and matters only to `timestamp with local time zone`.
pub fn cast(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    use HiveType::*;
    if !can_cast(from, to) {
        return Err(Error::execution(format!("Cannot convert {from} to {to}")));
    }
    Ok(match (from, to) {
        _ if from == to => Arc::clone(array),
        (Void, _) | (_, Void) => new_null_array(&to.arrow(), array.len()),
        (Array(from), Array(to)) => {
            let list = array.as_list::<i32>();
            list_array(list.offsets().clone(), cast(list.values(), from, to, zone)?, list.nulls().cloned())?
        }
        (Map(from_key, from), Map(to_key, to)) => {
            let map = array.as_map();
            let (keys, values) = (cast(map.keys(), from_key, to_key, zone)?, cast(map.values(), from, to, zone)?);
            map_array(map.offsets().clone(), keys, values, map.nulls().cloned())?
        }
        (Struct(from), Struct(to)) => cast_fields(array, from, to, zone)?,
        (Union(from), Union(to)) => {
            cast_fields(array, &HiveType::union_fields(from), &HiveType::union_fields(to), zone)?
        }
        _ if to.is_string() => text::to_text(array, from, to, zone)?,
        _ if from.is_string() => text::from_text(array.as_string_view(), from, to, zone),
        _ if to.is_datetime() => times::to_time(array, from, to, zone)?,
        (Date, _) => new_null_array(&to.arrow(), array.len()),
        _ => numbers::to_number(array, from, to)?,
    })
}

fn cast_fields(array: &ArrayRef, from: &[Column], to: &[Column], zone: Zone) -> Result<ArrayRef> {
    let fields = itertools::izip!(array.as_struct().columns(), from, to);
    let fields = fields.map(|(field, from, to)| cast(field, &from.data_type, &to.data_type, zone));
    struct_array(to, fields.collect::<Result<_>>()?, array.nulls().cloned())
}

/// Converts each value of a column held as `F` into one of type `to`, held as `T`.
fn convert<F: ArrowPrimitiveType, T: ArrowPrimitiveType>(
    array: &dyn Array,
    to: &HiveType,
    value: impl Fn(F::Native) -> Option<T::Native>,
) -> ArrayRef {
    typed(array.as_primitive::<F>().unary_opt::<_, T>(value), to)
}

/// Gives a decimal column its precision and scale.
fn typed<T: ArrowPrimitiveType>(array: PrimitiveArray<T>, to: &HiveType) -> ArrayRef {
    Arc::new(array.with_data_type(to.arrow()))
}
