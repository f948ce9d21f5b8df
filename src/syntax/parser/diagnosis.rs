//! Words a failure as Hive's `ParseException` does, and adds the likely fix.

use itertools::Itertools;

use super::combinators::{ALIAS, END, NAME};
use super::expr::EXPRESSION;
use super::habits::habit_hint;
use super::input::Source;
use crate::error::{Error, Span, nearest};
use crate::syntax::lexer::{Token, TokenKind};

/// A misspelling of one of these is read as an alias, so that the parser fails at the token after it.
const CLAUSE_WORDS: &[&str] = &[
    "FROM",
    "WHERE",
    "GROUP",
    "HAVING",
    "ORDER",
    "SORT",
    "CLUSTER",
    "DISTRIBUTE",
    "LIMIT",
    "UNION",
    "JOIN",
    "LEFT",
    "RIGHT",
    "INNER",
    "LATERAL",
    "SELECT",
    "DISTINCT",
];

/// A longer list of what might come next helps nobody.
const MOST_EXPECTED: usize = 12;

/// The first token that no statement can hold.
pub fn bad_token(source: &Source<'_>) -> Option<Error> {
    let is_bad = |token: &&Token<'_>| token.unclosed || matches!(token.kind, TokenKind::Unknown | TokenKind::Variable);
    let token = source.tokens.iter().find(is_bad)?;
    let (what, closer) = match token.kind {
        TokenKind::Unknown => return Some(unknown_character(token)),
        TokenKind::Variable => return Some(undefined_variable(token)),
        TokenKind::Comment => ("comment", "*/"),
        TokenKind::QuotedName => ("name", "`"),
        _ => ("string", &token.text[..1]),
    };
    let error = Error::parse(format!("character '<EOF>' not supported here: the {what} is not closed"));
    Some(error.at(Span::new(token.span.start, token.span.start + 1)).hint(format!("Close it with {closer}")))
}

fn unknown_character(token: &Token<'_>) -> Error {
    let error = Error::parse(format!("character '{}' not supported here", shown(Some(token)))).at(token.span);
    match token.text.chars().next().and_then(ascii_lookalike) {
        Some((what, ascii)) => error.hint(format!("This is a {what}. Type {ascii} instead.")),
        None if token.text == "#" => error.hint("A comment begins with --"),
        None => error,
    }
}

/// What a Chinese input method or a word processor puts in place of ASCII punctuation.
fn ascii_lookalike(character: char) -> Option<(&'static str, char)> {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    match character {
        '‘' | '’' => Some(("curly quote", '\'')),
        '“' | '”' => Some(("curly quote", '"')),
        '–' | '—' | '−' => Some(("dash", '-')),
        '。' => Some(("full-width character", '.')),
        '、' => Some(("full-width character", ',')),
        '【' => Some(("full-width character", '[')),
        '】' => Some(("full-width character", ']')),
        '！'..='～' => Some(("full-width character", char::from_u32(character as u32 - FULL_WIDTH_OFFSET)?)),
        _ => None,
    }
}

fn undefined_variable(token: &Token<'_>) -> Error {
    let name = &token.text[2..token.text.len() - 1];
    let namespace = if name.contains(':') { "" } else { "hivevar:" };
    let error = Error::parse(format!("cannot recognize input near '$' '{{' '{name}'")).at(token.span);
    if name.starts_with("env:") {
        return error.hint(format!("The variable {name} is not defined."));
    }
    error.hint(format!("The variable {name} is not defined. Define it with: set {namespace}{name}=VALUE;"))
}

/// The error for the furthest token that the parser reached.
pub fn mismatch(source: &Source<'_>) -> Error {
    let furthest = source.furthest.borrow();
    let (before, rest) = source.tokens.split_at(furthest.position);
    let choices = furthest.expected.iter().flat_map(|word| word.split('|'));
    let expected: Vec<_> = choices.unique().collect();

    let (found, previous) = (shown(rest.first()), shown(before.last()));
    let message = match expected[..] {
        [only] if !only.starts_with('<') => {
            format!("mismatched input '{found}' expecting {} near '{previous}'", described(only))
        }
        _ if expected.contains(&END) => format!("missing EOF at '{found}' near '{previous}'"),
        _ => format!("cannot recognize input near {}", (0..3).map(|i| format!("'{}'", shown(rest.get(i)))).join(" ")),
    };
    let error = Error::parse(message).at(source.start().skip(furthest.position).span());
    let habit = habit_hint(&source.tokens, furthest.position, expected.contains(&END)).map(str::to_owned);
    match habit.or_else(|| likely_fix(before.last(), rest.first(), &expected)).or_else(|| expectation(&expected)) {
        Some(hint) => error.hint(hint),
        None => error,
    }
}

fn likely_fix(previous: Option<&Token<'_>>, found: Option<&Token<'_>>, expected: &[&str]) -> Option<String> {
    let ends_list = found.is_none_or(|token| token.text == ")" || is_clause_word(token));
    if ends_list && previous.is_some_and(|token| token.text == ",") {
        return Some("Remove the comma before it.".to_owned());
    }
    if let Some(word) = found.filter(|token| token.kind == TokenKind::Reserved && !is_clause_word(token))
        && [NAME, EXPRESSION, ALIAS].iter().any(|wanted| expected.contains(wanted))
    {
        return Some(format!("'{0}' is a reserved word. To use it as a name, write `{0}`.", word.text));
    }
    let keywords = expected.iter().filter(|word| word.starts_with(char::is_alphabetic));
    misspelling(found, keywords.map(|word| word.to_uppercase())).or_else(|| {
        misspelling(
            previous.filter(|token| token.kind == TokenKind::Word),
            CLAUSE_WORDS.iter().map(ToString::to_string),
        )
    })
}

fn is_clause_word(token: &Token<'_>) -> bool {
    CLAUSE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(token.text))
}

fn misspelling(token: Option<&Token<'_>>, keywords: impl Iterator<Item = String>) -> Option<String> {
    let word = token?.text;
    let keyword = nearest(word, keywords).filter(|keyword| word.len() > 2 && !keyword.eq_ignore_ascii_case(word))?;
    Some(format!("Did you mean {keyword} instead of '{word}'?"))
}

fn expectation(expected: &[&str]) -> Option<String> {
    if expected.contains(&"bigint") {
        return Some(
            "Expected a type, such as STRING, INT, BIGINT, DOUBLE, DECIMAL(10,2), DATE or TIMESTAMP.".to_owned(),
        );
    }
    let (last, others) = expected.split_last().filter(|_| expected.len() <= MOST_EXPECTED)?;
    let others = others.iter().map(|word| described(word)).join(", ");
    let or = if others.is_empty() { "" } else { " or " };
    Some(format!("Expected {others}{or}{}.", described(last)))
}

fn described(expected: &str) -> String {
    match expected.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
        Some(description) if !description.is_empty() => description.to_owned(),
        _ if expected.starts_with(char::is_alphabetic) => expected.to_uppercase(),
        _ => format!("'{expected}'"),
    }
}

/// The start of a token, fit for one line of a terminal.
fn shown(token: Option<&Token<'_>>) -> String {
    const LONGEST: usize = 40;
    let printable = |character: char| if character.is_control() { '\u{fffd}' } else { character };
    token.map_or("<EOF>", |token| token.text).chars().take(LONGEST).map(printable).collect()
}
