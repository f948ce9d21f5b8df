//! Functions on bytes: encodings, digests and encryption.

mod cipher;
mod digests;
mod encodings;

use super::framework::prelude::*;

pub(super) static FUNCTIONS: &[&[Function]] = &[encodings::FUNCTIONS, digests::FUNCTIONS, cipher::FUNCTIONS];

const MESSAGE: &[Param] =
    &[Param::new("value", "a string or binary", |found| found.is_primitive() && *found != HiveType::Boolean)];

const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

#[inline]
fn write_hex(out: &mut String, bytes: &[u8], digits: &[u8; 16]) {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    // The mask shows the compiler that each character is one byte.
    out.extend(nibbles.map(|nibble| char::from(digits[usize::from(nibble)] & 0x7F)));
}
