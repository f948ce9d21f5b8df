//! Upper and lower case.

use super::convert_to_java_strings;
use crate::functions::framework::prelude::*;
use crate::types::fit_chars;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["upper", "ucase"],
        signature: Counted(&[primitive("text")]),
        doc: "The text in upper case.",
        examples: &[("upper('Café')", "CAFÉ")],
        body: Scalar(|call| recased(call, str::make_ascii_uppercase, str::to_uppercase)),
    },
    Function {
        names: &["lower", "lcase"],
        signature: Counted(&[primitive("text")]),
        doc: "The text in lower case.",
        examples: &[("lower('CAFÉ')", "café")],
        body: Scalar(|call| recased(call, str::make_ascii_lowercase, str::to_lowercase)),
    },
    Function {
        names: &["initcap"],
        signature: Generic(&[text("text")]),
        doc: "Each word with its first letter in upper case and the others in lower case. White space separates words.",
        examples: &[("initcap('the two-part NAME')", "The Two-part Name")],
        body: Kernel(HiveType::String, |args| args.write(initcap)),
    },
];

/// A `char` or `varchar` keeps its type.
fn recased(
    mut call: Call,
    ascii: impl Fn(&mut str) + Send + Sync + 'static,
    unicode: fn(&str) -> String,
) -> Result<Typed> {
    let returns = if call.data_type(0).is_string() { call.data_type(0).clone() } else { HiveType::String };
    convert_to_java_strings(&mut call)?;
    call.kernel(returns.clone(), move |args| {
        args.write(|out: &mut String, text: &str| {
            if text.is_ascii() {
                out.push_str(text);
                ascii(out);
            } else {
                out.push_str(fit_chars(&unicode(text), &returns));
            }
        })
    })
}

fn initcap(out: &mut String, text: &str) {
    let mut begins_word = true;
    for character in text.chars() {
        match (character.is_ascii(), begins_word) {
            (true, true) => out.push(character.to_ascii_uppercase()),
            (true, false) => out.push(character.to_ascii_lowercase()),
            (false, true) if character.to_uppercase().len() == 1 => out.extend(character.to_uppercase()),
            (false, _) => out.extend(character.to_lowercase()),
        }
        // Java does not count spaces that forbid a line break.
        begins_word = character.is_whitespace() && !matches!(character, '\u{a0}' | '\u{2007}' | '\u{202f}');
    }
}
