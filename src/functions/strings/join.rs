//! Builds a string from parts.

use arrow::array::{Array, AsArray, StringViewArray};

use super::{char_count, convert_to_java_strings, split_chars};
use crate::functions::framework::Arg;
use crate::functions::framework::prelude::*;
use crate::types::print::push_ascii;

const PADDING: &[Param] = &[printable("text"), int("length"), printable("padding")];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["concat"],
        signature: Method(&[primitive("part").optional().repeated()]),
        doc: "Joins strings, or binaries; NULL if any part is NULL. The operator || is the same.",
        examples: &[("concat('a', 1, true), concat('a', null)", "a1true\tNULL")],
        body: Scalar(concat),
    },
    Function {
        names: &["concat_ws"],
        signature: Generic(&[
            text("separator"),
            Param::new("part", "a string or an array of strings", is_part).repeated(),
        ]),
        doc: "Joins strings, and the elements of arrays, with a separator. Parts that are NULL are left out.",
        examples: &[("concat_ws('-', 'a', null, array('b', 'c'))", "a-b-c")],
        body: Kernel(HiveType::String, concat_ws),
    },
    Function {
        names: &["repeat"],
        signature: Method(&[string("text"), int("count")]),
        doc: "The text, that many times.",
        examples: &[("repeat('ab', 3)", "ababab")],
        body: Kernel(HiveType::String, |args| args.write(repeat)),
    },
    Function {
        names: &["space"],
        signature: Method(&[int("count")]),
        doc: "That many spaces.",
        examples: &[("concat('a', space(2), 'b')", "a  b")],
        body: Kernel(HiveType::String, |args| args.write(|out: &mut String, count: i32| repeat(out, " ", count))),
    },
    Function {
        names: &["lpad"],
        signature: Generic(PADDING),
        doc: "Pads the text on the left to the length, or cuts it to that length. NULL if padding is empty.",
        examples: &[("lpad(7, 3, '0'), lpad('abcd', 2, '0')", "007\tab")],
        body: Kernel(HiveType::String, |args| args.write(pad::<true>)),
    },
    Function {
        names: &["rpad"],
        signature: Generic(PADDING),
        doc: "Pads the text on the right to the length, or cuts it to that length. NULL if padding is empty.",
        examples: &[("rpad('a', 4, 'xy')", "axyx")],
        body: Kernel(HiveType::String, |args| args.write(pad::<false>)),
    },
    Function {
        names: &["elt"],
        signature: Generic(&[primitive("n").to(&HiveType::Int), printable("text").repeated()]),
        doc: "The nth text; NULL if there is none.",
        examples: &[("elt(2, 'a', 'b')", "b")],
        body: Kernel(HiveType::String, |args| {
            let (n, texts) = (args.reader::<i32>(0)?, args.readers::<&str>(1)?);
            args.map_rows(|row| texts.get(usize::try_from(n(row)?).ok()?.checked_sub(1)?)?(row))
        }),
    },
    Function {
        names: &["chr"],
        signature: Method(&[double("code").to(&HiveType::BigInt)]),
        doc: "The character whose number is code modulo 256; an empty string if code is negative.",
        examples: &[("chr(65), chr(321)", "A\tA")],
        body: Kernel(HiveType::String, |args| {
            // `UDFChr` narrows the code to a short first.
            args.write(|out: &mut String, code: i64| {
                out.extend((code >= 0 && code as i16 >= 0).then_some(char::from(code as u8)))
            })
        }),
    },
];

fn concat(mut call: Call) -> Result<Typed> {
    if !call.args.is_empty() && call.types().all(|part| *part == HiveType::Binary) {
        return call.kernel(HiveType::Binary, |args| {
            let parts = args.readers::<&[u8]>(0)?;
            args.map_rows(|row| Some(parts.iter().map(|part| part(row)).collect::<Option<Vec<_>>>()?.concat()))
        });
    }
    let returns = bounded_concatenation(&call).unwrap_or(HiveType::String);
    convert_to_java_strings(&mut call)?;
    call.kernel(returns, |args| {
        let parts = args.readers::<&str>(0)?;
        args.write_rows(|out, row| parts.iter().try_for_each(|part| part(row).map(|part| out.push_str(part))))
    })
}

/// Parts that all have a greatest length give a result that has one.
fn bounded_concatenation(call: &Call) -> Option<HiveType> {
    let length = |part: &HiveType| match *part {
        HiveType::Char(length) | HiveType::Varchar(length) => Some(u64::from(length)),
        _ => None,
    };
    let total = call.types().map(length).sum::<Option<u64>>()?;
    if call.types().all(|part| matches!(part, HiveType::Char(_))) {
        HiveType::char(total)
    } else {
        HiveType::varchar(total)
    }
    .ok()
}

fn is_part(found: &HiveType) -> bool {
    match found {
        HiveType::Array(element) => element.is_string() || **element == HiveType::Void,
        _ => found.is_string(),
    }
}

fn concat_ws(args: &Args) -> Result<ArrayRef> {
    let separator = args.reader::<&str>(0)?;
    let parts: Vec<_> = args.all()[1..].iter().filter_map(Part::of).collect();
    args.write_rows(|out, row| {
        let separator = separator(row)?;
        let present = parts.iter().filter(|part| part.arg.values.is_valid(part.arg.index(row)));
        for (index, part) in present.enumerate() {
            out.push_str(if index == 0 { "" } else { separator });
            part.write(out, row, separator);
        }
        Some(())
    })
}

/// A string, which counts as an array of one, or an array of strings.
struct Part<'a> {
    arg: &'a Arg,
    offsets: Option<&'a [i32]>,
    texts: Option<&'a StringViewArray>,
}

impl<'a> Part<'a> {
    /// `None` for a bare NULL.
    fn of(arg: &'a Arg) -> Option<Self> {
        let list = arg.values.as_list_opt::<i32>();
        let texts = list.map_or(&arg.values, |list| list.values()).as_string_view_opt();
        (!arg.values.data_type().is_null()).then(|| Self { arg, offsets: list.map(|list| list.value_offsets()), texts })
    }

    fn write(&self, out: &mut String, row: usize, separator: &str) {
        let row = self.arg.index(row);
        let elements = self.offsets.map_or(row..row + 1, |offsets| offsets[row] as usize..offsets[row + 1] as usize);
        for at in elements.clone() {
            out.push_str(if at == elements.start { "" } else { separator });
            // `GenericUDFConcatWS` appends a NULL element as Java prints it.
            out.push_str(self.texts.filter(|texts| texts.is_valid(at)).map_or("null", |texts| texts.value(at)));
        }
    }
}

fn repeat(out: &mut String, text: &str, count: i32) -> Result<()> {
    let count = if text.is_empty() { 0 } else { count.max(0) as usize };
    if i32::try_from(text.len().saturating_mul(count)).is_err() {
        return Err(Error::execution("A repeated string would exceed 2 GB"));
    }
    write_repeated(out, text, count);
    Ok(())
}

#[inline]
fn write_repeated(out: &mut String, text: &str, count: usize) {
    match *text.as_bytes() {
        [only] => push_ascii(out, std::iter::repeat_n(only, count)),
        _ => out.extend(std::iter::repeat_n(text, count)),
    }
}

fn pad<const LEFT: bool>(out: &mut String, text: &str, length: i32, padding: &str) -> Option<()> {
    let length = usize::try_from(length).ok().filter(|_| !padding.is_empty())?;
    let missing = length.saturating_sub(char_count(text));
    let text = if missing == 0 { split_chars(text, length).0 } else { text };
    out.push_str(if LEFT { "" } else { text });
    match padding.len() {
        1 => write_repeated(out, padding, missing),
        _ => out.extend(padding.chars().cycle().take(missing)),
    }
    out.push_str(if LEFT { text } else { "" });
    Some(())
}
