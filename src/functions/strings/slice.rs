//! Lengths and parts of a string.

use super::{TEXT_OR_BINARY, char_count, split_chars};
use crate::functions::framework::prelude::*;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["length"],
        signature: Counted(&[TEXT_OR_BINARY]),
        doc: "The number of characters in a string, or of bytes in binary.",
        examples: &[("length('数据'), length(binary('数据'))", "2\t6")],
        body: Scalar(
            |call| if *call.data_type(0) == HiveType::Binary { octet_length(call) } else { char_length(call) },
        ),
    },
    Function {
        names: &["character_length", "char_length"],
        signature: Counted(&[TEXT_OR_BINARY]),
        doc: "The number of characters in a string, or in binary read as UTF-8.",
        examples: &[("char_length('数据')", "2")],
        body: Scalar(char_length),
    },
    Function {
        names: &["octet_length"],
        signature: Counted(&[TEXT_OR_BINARY]),
        doc: "The number of bytes, in UTF-8.",
        examples: &[("octet_length('数据')", "6")],
        body: Scalar(octet_length),
    },
    Function {
        names: &["substr", "substring"],
        signature: Method(&[
            Param::new("text", "a string or binary", |found| found.is_primitive() && *found != HiveType::Boolean),
            int("start"),
            int("length").optional(),
        ]),
        doc: "The characters of a string, or bytes of binary, from start on. A negative start counts from the end.",
        examples: &[("substr('warehouse', 5), substr('warehouse', -5, 2)", "house\tho")],
        body: Scalar(|mut call| {
            if *call.data_type(0) == HiveType::Binary {
                return call.kernel(HiveType::Binary, |args| args.map(subbytes));
            }
            call.convert(0, &HiveType::String)?;
            call.kernel(HiveType::String, |args| args.map(substr))
        }),
    },
    Function {
        names: &["substring_index"],
        signature: Generic(&[text("text"), text("delimiter"), int("count")]),
        doc: "What comes before that many delimiters; for a negative count, what comes after, counting from the end.",
        examples: &[("substring_index('a.b.c', '.', 2), substring_index('a.b.c', '.', -1)", "a.b\tc")],
        body: Kernel(HiveType::String, |args| args.map(substring_index)),
    },
    Function {
        names: &["trim"],
        signature: Method(&[text("text")]),
        doc: "Removes spaces from both ends. Tabs and line ends stay.",
        examples: &[("trim('  a b  ')", "a b")],
        body: Kernel(HiveType::String, |args| args.map(trimmed::<true, true>)),
    },
    Function {
        names: &["ltrim"],
        signature: Method(&[text("text")]),
        doc: "Removes spaces from the start.",
        examples: &[("ltrim('  a b')", "a b")],
        body: Kernel(HiveType::String, |args| args.map(trimmed::<true, false>)),
    },
    Function {
        names: &["rtrim"],
        signature: Method(&[text("text")]),
        doc: "Removes spaces from the end.",
        examples: &[("rtrim('a b  ')", "a b")],
        body: Kernel(HiveType::String, |args| args.map(trimmed::<false, true>)),
    },
    Function {
        names: &["ascii"],
        signature: Method(&[string("text")]),
        doc: "The first byte, as a signed number; 0 for an empty string.",
        examples: &[("ascii('AB')", "65")],
        body: Kernel(HiveType::Int, |args| {
            args.map(|text: &str| text.bytes().next().map_or(0, |byte| i32::from(byte as i8)))
        }),
    },
];

fn char_length(mut call: Call) -> Result<Typed> {
    call.convert(0, &HiveType::String)?;
    call.kernel(HiveType::Int, |args| args.map(|text: &str| char_count(text) as i32))
}

fn octet_length(mut call: Call) -> Result<Typed> {
    call.convert_to_bytes(0)?;
    call.kernel(HiveType::Int, |args| args.map(|bytes: &[u8]| bytes.len() as i32))
}

#[inline]
fn most(length: Option<i32>) -> usize {
    length.map_or(usize::MAX, |length| length.max(0) as usize)
}

/// Position 0 is the same as 1, and one before the start gives nothing.
#[inline]
fn substr(text: &str, start: i32, Optional(length): Optional<i32>) -> &str {
    let take = most(length);
    let rest = match start {
        ..0 => text.char_indices().nth_back(!start as usize).map_or("", |(at, _)| &text[at..]),
        _ => split_chars(text, (start as usize).saturating_sub(1)).1,
    };
    if take >= rest.len() { rest } else { split_chars(rest, take).0 }
}

fn subbytes(bytes: &[u8], start: i32, Optional(length): Optional<i32>) -> &[u8] {
    let distance = start.unsigned_abs() as usize;
    let skip = if start < 0 { bytes.len().checked_sub(distance) } else { Some(distance.saturating_sub(1)) };
    let rest = skip.and_then(|skip| bytes.get(skip..)).unwrap_or_default();
    &rest[..most(length).min(rest.len())]
}

fn substring_index<'a>(text: &'a str, delimiter: &str, count: i32) -> &'a str {
    let Some(skipped) = (count.unsigned_abs() as usize).checked_sub(1).filter(|_| !delimiter.is_empty()) else {
        return "";
    };
    // Matches may overlap.
    let needle = delimiter.as_bytes();
    let mut found =
        memchr::memchr_iter(needle[0], text.as_bytes()).filter(|&at| text.as_bytes()[at..].starts_with(needle));
    if count > 0 {
        found.nth(skipped).map_or(text, |at| &text[..at])
    } else {
        // `GenericUDFSubstringIndex` passes over only the delimiter's first character.
        found.nth_back(skipped).map_or(text, |at| split_chars(&text[at..], 1).1)
    }
}

#[inline]
fn trimmed<const START: bool, const END: bool>(text: &str) -> &str {
    let text = if START { text.trim_start_matches(' ') } else { text };
    if END { text.trim_end_matches(' ') } else { text }
}
