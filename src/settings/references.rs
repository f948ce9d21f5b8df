//! Replaces `${name}` in text, as Hadoop's `Configuration` and Hive's `SystemVariables` both find it.

use std::borrow::Cow;

/// Replaces each reference that has a value, once; `None` if there is none.
///
/// Values that multiply each other cannot exhaust memory: the text is left unfinished once it is longer than `limit`.
pub fn replace<'a>(text: &str, limit: usize, value_of: impl Fn(&str) -> Option<Cow<'a, str>>) -> Option<String> {
    let mut replaced = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices("${") {
        let rest = &text[start + 2..];
        let Some(length) = rest.find(['}', '$', ' ']).filter(|&end| rest[end..].starts_with('}')) else { continue };
        let Some(value) = value_of(&rest[..length]) else { continue };
        replaced.push_str(&text[copied..start]);
        replaced.push_str(&value);
        copied = start + length + 3;
        if replaced.len() > limit {
            break;
        }
    }
    (copied > 0).then(|| replaced + &text[copied..])
}
