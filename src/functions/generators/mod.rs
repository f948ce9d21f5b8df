//! The table-generating functions, which give any number of rows for each row.

mod explode;
mod tuples;

use super::framework::GeneratedColumn;
use super::framework::prelude::*;
use crate::types::Column;

pub(super) static FUNCTIONS: &[&[Function]] = &[explode::FUNCTIONS, tuples::FUNCTIONS];

/// The column that the elements of `array` make.
fn column(name: impl Into<String>, array: Typed) -> Result<GeneratedColumn> {
    let HiveType::Array(element) = array.data_type else {
        return Err(Error::internal(format!("A generator unnests {}", array.data_type)));
    };
    Ok(GeneratedColumn { column: Column::new(name, *element), array: array.expr })
}
