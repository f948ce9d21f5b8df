//! Finds one string in another, or among several.

use super::{char_count, split_chars};
use crate::functions::framework::prelude::*;
use crate::types::find_byte;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["instr"],
        signature: Generic(&[printable("text"), printable("needle")]),
        doc: "The position of needle in text; 0 when absent.",
        examples: &[("instr('hive', 'v')", "3")],
        body: Kernel(HiveType::Int, |args| args.map(|text: &str, needle: &str| position(text, needle, 0))),
    },
    Function {
        names: &["locate"],
        signature: Generic(&[printable("needle"), printable("text"), primitive("start").to(&HiveType::Int).optional()]),
        doc: "The first position of needle in text that is not before start; 0 when absent.",
        examples: &[("locate('an', 'banana', 3)", "4")],
        body: Kernel(HiveType::Int, |args| {
            let omitted = (args.all().len() == 2).then_some(1);
            args.map(|needle: &str, text: &str, start: Option<i32>| match start.or(omitted) {
                Some(start @ 1..) => position(text, needle, start as usize - 1),
                _ => 0,
            })
        }),
    },
    Function {
        names: &["find_in_set"],
        signature: Method(&[string("item"), string("list")]),
        doc: "The place of item in a list separated by commas; 0 when absent.",
        examples: &[("find_in_set('b', 'a,b,c')", "2")],
        body: Kernel(HiveType::Int, |args| {
            args.map(|item: &str, list: &str| {
                place(list.as_bytes().split(|byte| *byte == b',').position(|other| other == item.as_bytes()))
            })
        }),
    },
    Function {
        names: &["field"],
        signature: Generic(&[primitive("value"), primitive("candidate").repeated()]),
        doc: "The place of the first candidate that has the value's type and equals it; 0 when there is none.",
        examples: &[("field('b', 'a', 'b'), field(2, '1', '2')", "2\t0")],
        body: Scalar(field),
    },
];

fn place(index: Option<usize>) -> i32 {
    index.map_or(0, |index| index as i32 + 1)
}

/// Searches after the first `skipped` characters.
#[inline]
fn position(text: &str, needle: &str, skipped: usize) -> i32 {
    if needle.is_empty() {
        return i32::from(skipped <= text.len());
    }
    let rest = split_chars(text, skipped).1;
    place(find(rest, needle).map(|at| skipped + char_count(&rest[..at])))
}

/// The first byte at which `needle`, which is not empty, begins. Short texts do not repay building a searcher.
#[inline]
pub fn find(text: &str, needle: &str) -> Option<usize> {
    let (text, needle) = (text.as_bytes(), needle.as_bytes());
    if text.len() > 256 {
        return memchr::memmem::find(text, needle);
    }
    let mut at = find_byte(text, 0, needle[0])?;
    while needle.len() > 1 && !text[at..].starts_with(needle) {
        at = find_byte(text, at + 1, needle[0])?;
    }
    Some(at)
}

fn field(mut call: Call) -> Result<Typed> {
    let kind = call.data_type(0).base_name();
    let comparable: Vec<_> = call.types().skip(1).map(|candidate| candidate.base_name() == kind).collect();
    if matches!(call.data_type(0), HiveType::Decimal(..)) {
        call.convert_all(&HiveType::WIDEST_DECIMAL)?;
    }
    call.convert_all(&HiveType::String)?;
    call.kernel(HiveType::Int, move |args| {
        let (value, candidates) = (args.reader::<&str>(0)?, args.readers::<&str>(1)?);
        args.map_rows(|row| {
            let mut candidates = candidates.iter().zip(&comparable);
            place(
                value(row).and_then(|value| {
                    candidates.position(|(other, comparable)| *comparable && other(row) == Some(value))
                }),
            )
        })
    })
}
