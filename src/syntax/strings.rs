//! The value of a string literal, by the rules of Hive's `unescapeSQLString`.

/// `literal` is a closed string token, with its quotes.
pub fn unescape(literal: &str) -> String {
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.push_str(plain);
        rest = push_escape(escape, &mut value);
    }
    value + rest
}

/// Reads what follows a backslash, and returns the text after it.
fn push_escape<'a>(text: &'a str, value: &mut String) -> &'a str {
    if let Some((character, rest)) = unicode_escape(text).or_else(|| octal_escape(text)) {
        value.push(character);
        return rest;
    }
    let mut characters = text.chars();
    match characters.next() {
        Some('0') => value.push('\0'),
        Some('b') => value.push('\u{8}'),
        Some('n') => value.push('\n'),
        Some('r') => value.push('\r'),
        Some('t') => value.push('\t'),
        Some('Z') => value.push('\u{1a}'),
        // These keep their backslash, for LIKE.
        Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
        other => value.extend(other),
    }
    characters.as_str()
}

/// `\uXXXX`, or two of them that form a surrogate pair. Java prints half a pair as `?`.
fn unicode_escape(text: &str) -> Option<(char, &str)> {
    let (first, rest) = utf16_unit(text)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, rest));
    }
    let pair = rest.strip_prefix('\\').and_then(utf16_unit).and_then(|(second, after)| {
        let character = char::decode_utf16([first, second]).next()?.ok()?;
        Some((character, after))
    });
    pair.or(Some(('?', rest)))
}

fn utf16_unit(text: &str) -> Option<(u16, &str)> {
    let (digits, rest) = text.strip_prefix('u')?.split_at_checked(4)?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+')).map(|unit| (unit, rest))
}

/// Only `\000` to `\177`.
fn octal_escape(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(3).filter(|_| text.starts_with(['0', '1']))?;
    u8::from_str_radix(digits, 8).ok().map(|byte| (byte.into(), rest))
}
