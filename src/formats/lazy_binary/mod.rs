//! The binary form of values in LazyBinarySerDe and LazyBinaryColumnarSerDe.
//!
//! Inside another value, a string follows its length, and a nested value follows its size as an `int`. Alone in a cell
//! of an RCFile a value is *bare*, since the cell gives its length. NULLs take no bytes: a bitmap marks the others.

mod decode;
mod encode;

pub use decode::{decode_cells, decode_rows};
pub use encode::{cell_encoder, row_encoder};

/// An empty cell is NULL, so this byte, which is not UTF-8, stands for an empty string.
const EMPTY_STRING: u8 = 0xBF;
