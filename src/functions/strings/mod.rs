//! Functions on text. Positions and lengths count characters, from 1.

mod case;
mod join;
mod mask;
mod replace;
mod search;
mod slice;
mod words;

use super::framework::prelude::*;

pub(super) static FUNCTIONS: &[&[Function]] = &[
    slice::FUNCTIONS,
    join::FUNCTIONS,
    search::FUNCTIONS,
    case::FUNCTIONS,
    replace::FUNCTIONS,
    words::FUNCTIONS,
    mask::FUNCTIONS,
];

/// A string or binary, passed on as it is.
const TEXT_OR_BINARY: Param =
    Param::new("text", "a string or binary", |found| found.is_string() || *found == HiveType::Binary);

#[inline]
fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// Splits after `count` characters, or at the end.
#[inline]
fn split_chars(text: &str, count: usize) -> (&str, &str) {
    let head = &text.as_bytes()[..count.min(text.len())];
    text.split_at(if head.is_ascii() { head.len() } else { end_of_chars(text, count) })
}

/// Counts the bytes that begin a character, which takes no decoding and no branch on each one's width.
fn end_of_chars(text: &str, count: usize) -> usize {
    let mut begun = 0;
    let is_beyond = |byte: u8| {
        begun += usize::from(byte as i8 >= -0x40);
        begun > count
    };
    text.bytes().position(is_beyond).unwrap_or(text.len())
}

/// Converts every argument to a string as Hive's `StringConverter` does: unlike a cast, it gives `true` in lower case.
fn convert_to_java_strings(call: &mut Call) -> Result<()> {
    for arg in call.args.iter_mut().filter(|arg| arg.data_type == HiveType::Boolean) {
        *arg = Call::new("cast", vec![arg.clone()], call.environment)
            .distinguished_by("lower case")
            .kernel(HiveType::String, |args| args.map(|value: bool| if value { "true" } else { "false" }))?;
    }
    call.convert_all(&HiveType::String)
}
