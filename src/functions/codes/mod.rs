//! Functions on bytes: encodings, digests and encryption.

mod cipher;
mod digests;
mod encodings;
mod md5;

use super::framework::prelude::*;
use crate::types::print;

pub(super) static FUNCTIONS: &[&[Function]] = &[encodings::FUNCTIONS, digests::FUNCTIONS, cipher::FUNCTIONS];

const MESSAGE: &[Param] =
    &[Param::new("value", "a string or binary", |found| found.is_primitive() && *found != HiveType::Boolean)];

const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

#[inline]
fn write_hex(out: &mut String, bytes: &[u8], digits: &[u8; 16]) {
    print::push_ascii(out, bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF].map(|it| digits[usize::from(it)])));
}
