//! Keywords, names, lists and the other pieces that all rules are built from.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::{delimited, preceded};

use super::input::{Failure, Parsed, Tokens};
use crate::error::Span;
use crate::syntax::ast::{Ident, TableName};
use crate::syntax::lexer::TokenKind;

/// A parser of a `T`.
pub trait Rule<'a, T>: Parser<Tokens<'a>, Output = T, Error = Failure> {}

impl<'a, T, P: Parser<Tokens<'a>, Output = T, Error = Failure>> Rule<'a, T> for P {}

/// Keywords or symbols in lower case, such as `if not exists`. `database|schema` is either word.
pub fn words<'a>(phrase: &'static str) -> impl Rule<'a, ()> {
    move |input| match_phrase(input, phrase)
}

fn match_phrase<'a>(input: Tokens<'a>, phrase: &'static str) -> Parsed<'a, ()> {
    input.after_phrase(phrase).map_or_else(|(rest, missing)| rest.expected(missing), |rest| Ok((rest, ())))
}

/// Whether the phrase is there.
pub fn flag<'a>(phrase: &'static str) -> impl Rule<'a, bool> {
    move |input| Ok(match_phrase(input, phrase).map_or((input, false), |(rest, ())| (rest, true)))
}

/// The value beside the first phrase that is there.
pub fn choice<'a, T: Copy>(choices: &[(&'static str, T)]) -> impl Rule<'a, T> {
    move |input| {
        let mut matches = choices.iter().map(|&(phrase, value)| Some((match_phrase(input, phrase).ok()?.0, value)));
        matches.find_map(|found| found).ok_or(nom::Err::Error(Failure::Mismatch))
    }
}

/// A phrase that selects a rule, and the rule for what follows it.
pub type Branch<T> = (&'static str, for<'a> fn(Tokens<'a>) -> Parsed<'a, T>);

/// Commits to the first branch whose phrase is there.
pub fn dispatch<'a, T>(input: Tokens<'a>, branches: &[Branch<T>]) -> Parsed<'a, T> {
    let (input, rule) = choice(branches).parse(input)?;
    cut(rule).parse(input)
}

/// The phrase, which commits to `rule`.
pub fn after<'a, T>(phrase: &'static str, rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    preceded(words(phrase), cut(rule))
}

/// What `cut` does, for a rule that is called directly.
pub fn committed(error: nom::Err<Failure>) -> nom::Err<Failure> {
    match error {
        nom::Err::Error(failure) => nom::Err::Failure(failure),
        other => other,
    }
}

/// An optional clause that begins with the phrase.
pub fn clause<'a, T>(phrase: &'static str, rule: impl Rule<'a, T>) -> impl Rule<'a, Option<T>> {
    opt(after(phrase, rule))
}

/// An optional clause whose absence is the same as an empty list.
pub fn list_clause<'a, T>(phrase: &'static str, rule: impl Rule<'a, Vec<T>>) -> impl Rule<'a, Vec<T>> {
    clause(phrase, rule).map(Option::unwrap_or_default)
}

/// One or more, with commas between. A comma commits to another item.
pub fn list<'a, T>(mut item: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    move |input| {
        let (mut input, first) = item.parse(input)?;
        let mut items = vec![first];
        while let Ok((rest, ())) = match_phrase(input, ",") {
            let (rest, next) = item.parse(rest).map_err(committed)?;
            items.push(next);
            input = rest;
        }
        Ok((input, items))
    }
}

pub fn parenthesized<'a, T>(rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    delimited(words("("), cut(rule), cut(words(")")))
}

pub fn spanned<'a, T>(mut rule: impl Rule<'a, T>) -> impl Rule<'a, (T, Span)> {
    move |input| rule.parse(input).map(|(rest, value)| (rest, (value, input.span_to(rest))))
}

pub const END: &str = "<the end of the statement>";
pub const ALIAS: &str = "<an alias>";
pub const NAME: &str = "<a name>";

pub fn end(input: Tokens<'_>) -> Parsed<'_, ()> {
    if input.token().is_none() { Ok((input, ())) } else { input.expected(END) }
}

pub fn is_name(input: Tokens<'_>) -> bool {
    matches!(input.kind(), Some(TokenKind::Word | TokenKind::QuotedName))
}

pub fn name(input: Tokens<'_>) -> Parsed<'_, Ident> {
    if is_name(input) { Ok(any_token(input)) } else { input.expected(NAME) }
}

/// Takes the next token as a name, even if it is reserved or an operator.
pub fn any_token(input: Tokens<'_>) -> (Tokens<'_>, Ident) {
    let written = match input.token() {
        Some(token) if token.kind == TokenKind::QuotedName => token.text[1..token.text.len() - 1].replace("``", "`"),
        Some(token) => token.text.to_owned(),
        None => String::new(),
    };
    (input.skip(1), Ident::new(written, input.span()))
}

/// `(a, b)`.
pub fn column_names(input: Tokens<'_>) -> Parsed<'_, Vec<Ident>> {
    parenthesized(list(name)).parse(input)
}

pub fn optional_column_names(input: Tokens<'_>) -> Parsed<'_, Vec<Ident>> {
    opt(column_names).map(Option::unwrap_or_default).parse(input)
}

pub fn table_name(input: Tokens<'_>) -> Parsed<'_, TableName> {
    let (input, (first, second)) = (name, clause(".", name)).parse(input)?;
    // Hive also splits `db.table` inside one pair of backquotes.
    let table = match (second, first.written.split_once('.')) {
        (Some(name), _) => TableName { database: Some(first), name },
        (None, Some((database, name))) => {
            TableName { database: Some(Ident::new(database, first.span)), name: Ident::new(name, first.span) }
        }
        (None, None) => TableName { database: None, name: first },
    };
    Ok((input, table))
}

/// `[AS] name`. With no `AS`, an unreserved word that begins a clause is no alias.
pub fn alias(input: Tokens<'_>) -> Parsed<'_, Ident> {
    let begins_clause = match input.peek() {
        "as" => return cut(name).parse(input.skip(1)),
        "limit" => input.skip(1).kind() == Some(TokenKind::Number) || input.peek_at(1) == "-",
        "sort" | "cluster" | "distribute" => input.peek_at(1) == "by",
        _ => false,
    };
    if is_name(input) && !begins_clause { name(input) } else { input.expected(ALIAS) }
}
