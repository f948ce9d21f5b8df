//! Cuts text into tokens. It never fails, and keeps comments, so that it also serves for unfinished input.

pub use super::keywords::{is_reserved, keywords};
use crate::error::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, or a keyword that may be one.
    Word,
    Reserved,
    /// A name in backquotes.
    QuotedName,
    String,
    Number,
    /// The `_UTF-8` in `_UTF-8 0xE4B8AD`.
    Charset,
    Symbol,
    /// `-- …` or `/* … */`, which includes query hints.
    Comment,
    /// `${name}`, before substitution or because it is undefined.
    Variable,
    /// A character that has no place in HiveQL.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    /// The text ended inside this string, quoted name or comment.
    pub unclosed: bool,
}

/// Every token of `text`. Only white space lies between them.
pub fn tokenize(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let rest = text[position..].trim_start_matches(is_space);
        let start = text.len() - rest.len();
        let (kind, length) = scan(rest, rest.chars().next()?);
        position = start + length.unwrap_or(rest.len());
        Some(Token { kind, text: &text[start..position], span: Span::new(start, position), unclosed: length.is_none() })
    })
}

/// Writes `name` so that it reads back as one name, with backquotes only if it needs them.
pub fn quote_name(name: &str) -> String {
    match tokenize(name).next() {
        Some(token) if token.kind == TokenKind::Word && token.text == name && name.is_ascii() => name.to_owned(),
        _ => backquoted(name),
    }
}

pub fn backquoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Text pasted from a web page or saved on Windows has no-break spaces and byte order marks.
fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// The kind and length of the token that begins `text`. An unclosed token has no length.
fn scan(text: &str, first: char) -> (TokenKind, Option<usize>) {
    match text.as_bytes() {
        [b'\'' | b'"', ..] => (TokenKind::String, string_length(text.as_bytes())),
        [b'`', ..] => (TokenKind::QuotedName, quoted_name_length(text.as_bytes())),
        [b'-', b'-', ..] => (TokenKind::Comment, Some(text.find(['\n', '\r']).unwrap_or(text.len()))),
        [b'/', b'*', ..] => (TokenKind::Comment, block_comment_length(text.as_bytes())),
        _ => {
            let (kind, length) = scan_unquoted(text, first);
            (kind, Some(length))
        }
    }
}

fn scan_unquoted(text: &str, first: char) -> (TokenKind, usize) {
    match text.as_bytes() {
        [b'<', b'=', b'>', ..] => (TokenKind::Symbol, 3),
        [b'<' | b'>' | b'=' | b'!', b'=', ..] | [b'<', b'>', ..] | [b'|', b'|', ..] => (TokenKind::Symbol, 2),
        [b'$', ..] => scan_dollar(text),
        [b'_', ..] if let Some(length) = charset_length(text) => (TokenKind::Charset, length),
        _ if is_word_character(first) => scan_word_or_number(text),
        _ if ".,:;()[]=<>/+-*%&~|^!".contains(first) => (TokenKind::Symbol, 1),
        _ => (TokenKind::Unknown, first.len_utf8()),
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn length_while(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(accept).len()
}

/// A name may begin with digits, so the longer reading wins: `1e3` is a number and `1e3x` a name.
fn scan_word_or_number(text: &str) -> (TokenKind, usize) {
    let word = length_while(text, is_word_character);
    match number_length(text) {
        number if number >= word => (TokenKind::Number, number),
        _ if is_reserved(&text[..word]) => (TokenKind::Reserved, word),
        _ => (TokenKind::Word, word),
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_from = |start: usize| start + length_while(&text[start..], |character| character.is_ascii_digit());
    let whole = digits_from(0);
    if whole == 0 {
        return 0;
    }
    let mantissa = if bytes.get(whole) == Some(&b'.') { digits_from(whole + 1) } else { whole };
    let end = match bytes[mantissa..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(mantissa + 2),
        [b'e' | b'E', b'0'..=b'9', ..] => digits_from(mantissa + 1),
        _ => mantissa,
    };
    match bytes[end..] {
        [b'b' | b'B', b'd' | b'D', ..] => end + 2,
        [b'd' | b'D', ..] => end + 1,
        [b'l' | b'L' | b's' | b'S' | b'y' | b'Y', ..] if end == whole => end + 1,
        _ => end,
    }
}

fn scan_dollar(text: &str) -> (TokenKind, usize) {
    if let Some(rest) = text.strip_prefix("${") {
        let name = length_while(rest, |character| !character.is_whitespace() && !"$};".contains(character));
        if rest[name..].starts_with('}') {
            return (TokenKind::Variable, name + 3);
        }
    }
    ["$elem$", "$key$", "$value$"]
        .into_iter()
        .find(|word| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
        .map_or((TokenKind::Unknown, 1), |word| (TokenKind::Word, word.len()))
}

/// Without its literal, `_c0` is a name.
fn charset_length(text: &str) -> Option<usize> {
    const LONGEST: usize = 40;
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte);
    let length = text.bytes().take(LONGEST).take_while(is_part).count();
    let has_literal = matches!(text[length..].trim_start().as_bytes(), [b'\'' | b'"', ..] | [b'0', b'x' | b'X', ..]);
    (has_literal && !text[..length].contains("--")).then_some(length)
}

/// The length of the string at the start of `text`, with both quotes.
pub(super) fn string_length(text: &[u8]) -> Option<usize> {
    let mut position = 1;
    loop {
        position += memchr::memchr2(text[0], b'\\', text.get(position..)?)?;
        if text[position] != b'\\' {
            return Some(position + 1);
        }
        position += 2;
    }
}

fn quoted_name_length(text: &[u8]) -> Option<usize> {
    let mut position = 0;
    while text.get(position) == Some(&b'`') {
        position += memchr::memchr(b'`', &text[position + 1..])? + 2;
    }
    Some(position)
}

/// Block comments nest.
fn block_comment_length(text: &[u8]) -> Option<usize> {
    let (mut position, mut depth) = (2, 1);
    while depth > 0 {
        match text.get(position..position + 2)? {
            b"/*" => (position, depth) = (position + 2, depth + 1),
            b"*/" => (position, depth) = (position + 2, depth - 1),
            _ => position += 1,
        }
    }
    Some(position)
}
