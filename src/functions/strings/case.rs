//! Upper and lower case.

use std::sync::LazyLock;

use itertools::Itertools;

use super::convert_to_java_strings;
use crate::functions::framework::prelude::*;
use crate::types::fit_chars;
use crate::types::print::push_ascii;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["upper", "ucase"],
        signature: Counted(&[primitive("text")]),
        doc: "The text in upper case.",
        examples: &[("upper('Café')", "CAFÉ")],
        body: Scalar(|call| recased(call, &UPPER)),
    },
    Function {
        names: &["lower", "lcase"],
        signature: Counted(&[primitive("text")]),
        doc: "The text in lower case.",
        examples: &[("lower('CAFÉ')", "café")],
        body: Scalar(|call| recased(call, &LOWER)),
    },
    Function {
        names: &["initcap"],
        signature: Generic(&[text("text")]),
        doc: "Each word with its first letter in upper case and the others in lower case. White space separates words.",
        examples: &[("initcap('the two-part NAME')", "The Two-part Name")],
        body: Kernel(HiveType::String, |args| args.write(initcap)),
    },
];

static UPPER: Case = Case {
    ascii: str::make_ascii_uppercase,
    general: str::to_uppercase,
    table: LazyLock::new(|| table(|letter| letter.to_uppercase().exactly_one().ok())),
};

static LOWER: Case = Case {
    ascii: str::make_ascii_lowercase,
    general: str::to_lowercase,
    // A sigma's lower case depends on its place in the word.
    table: LazyLock::new(|| table(|letter| letter.to_lowercase().exactly_one().ok().filter(|_| letter != 'Σ'))),
};

struct Case {
    ascii: fn(&mut str),
    general: fn(&str) -> String,
    /// For the characters of one or two bytes, which saves a search of all Unicode.
    table: LazyLock<Vec<Option<char>>>,
}

fn table(recase: fn(char) -> Option<char>) -> Vec<Option<char>> {
    ('\0'..'\u{800}').map(recase).collect()
}

impl Case {
    /// `None` for a character that needs the general rules.
    #[inline]
    fn of(&self, character: char) -> Option<char> {
        match character {
            // Punctuation, the scripts of India and East Asia, and emoji.
            '\u{800}'..'\u{10a0}' | '\u{2000}'..'\u{2100}' | '\u{2e00}'..'\u{a640}' => Some(character),
            '\u{ac00}'..'\u{fb00}' | '\u{ff00}'..'\u{ff21}' | '\u{1f000}'.. => Some(character),
            _ => *self.table.get(character as usize)?,
        }
    }

    #[inline]
    fn write(&self, out: &mut String, text: &str) {
        let start = out.len();
        if text.is_ascii() {
            out.push_str(text);
            (self.ascii)(&mut out[start..]);
        } else if text.chars().try_for_each(|character| self.of(character).map(|it| out.push(it))).is_none() {
            out.replace_range(start.., &(self.general)(text));
        }
    }
}

/// A `char` or `varchar` keeps its type.
fn recased(mut call: Call, case: &'static Case) -> Result<Typed> {
    let returns = if call.data_type(0).is_string() { call.data_type(0).clone() } else { HiveType::String };
    convert_to_java_strings(&mut call)?;
    call.kernel(returns.clone(), move |args| {
        args.write(|out: &mut String, text: &str| {
            let start = out.len();
            case.write(out, text);
            out.truncate(start + fit_chars(&out[start..], &returns).len());
        })
    })
}

fn initcap(out: &mut String, text: &str) {
    if text.is_ascii() {
        let starts = text.bytes().scan(true, |begins, byte| Some(std::mem::replace(begins, is_space(byte.into()))));
        let recased =
            |(byte, begins): (u8, bool)| if begins { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
        return push_ascii(out, text.bytes().zip(starts).map(recased));
    }
    let mut begins_word = true;
    for character in text.chars() {
        let case = if begins_word { &UPPER } else { &LOWER };
        match case.of(character) {
            Some(recased) => out.push(recased),
            None if begins_word && character.to_uppercase().len() == 1 => out.extend(character.to_uppercase()),
            None => out.extend(character.to_lowercase()),
        }
        begins_word = is_space(character);
    }
}

/// Java does not count spaces that forbid a line break.
#[inline]
fn is_space(character: char) -> bool {
    character.is_whitespace() && !matches!(character, '\u{a0}' | '\u{2007}' | '\u{202f}')
}
