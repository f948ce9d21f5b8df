//! Where ORC's reader converts a column to its new type differently from `CAST` (`ConvertTreeReaderFactory`).

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type};
use itertools::Itertools;

use crate::formats::orc::decimal_text;
use crate::types::{HiveType, decimal};

/// The values in a type from which the usual rules lead to `to`.
pub fn step(array: &ArrayRef, from: &HiveType, to: &HiveType) -> Option<(ArrayRef, HiveType)> {
    let text = |values: StringViewArray| (Arc::new(values) as ArrayRef, HiveType::String);
    Some(match *from {
        HiveType::Binary if to.is_string() => {
            text(array.as_binary_view().iter().map(|bytes| bytes.map(spaced_hex)).collect())
        }
        HiveType::Decimal(_, scale) if to.is_string() => {
            let values = array.as_primitive::<Decimal128Type>().iter();
            text(
                values
                    .map(|value| {
                        value
                            .map(|value| decimal::normalize(value, scale))
                            .map(|(value, scale)| decimal_text(value, scale))
                    })
                    .collect(),
            )
        }
        _ if from.is_string() && (to.is_integer() || *to == HiveType::Boolean) => {
            let numbers: Int64Array = array.as_string_view().iter().map(|text| text?.parse().ok()).collect();
            (Arc::new(numbers), HiveType::BigInt)
        }
        // Through its shortest digits, so that 0.1 stays 0.1.
        HiveType::Float if *to == HiveType::Double => (cast(array, &DataType::Utf8View).ok()?, HiveType::String),
        HiveType::Float | HiveType::Double if *to == HiveType::Boolean => {
            (cast(array, &DataType::Int64).ok()?, HiveType::BigInt)
        }
        _ => return None,
    })
}

fn spaced_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).join(" ")
}
