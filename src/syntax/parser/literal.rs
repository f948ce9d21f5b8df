//! Strings, numbers and other constants, and the partition and property lists made of them.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::separated_pair;

use super::combinators::{after, clause, list, name, parenthesized, spanned, table_name, words};
use super::input::{Parsed, Tokens};
use crate::syntax::ast::{
    Expr, ExprKind, Literal, NumberSuffix, PartitionSpec, PartitionValue, Properties, TableOrPartition, Text,
};
use crate::syntax::lexer::TokenKind;
use crate::syntax::strings::unescape;
use crate::types::Charset;

/// Adjacent strings are one.
pub fn string(mut input: Tokens<'_>) -> Parsed<'_, String> {
    let mut value: Option<String> = None;
    while let Some(token) = input.token().filter(|token| token.kind == TokenKind::String) {
        let part = unescape(token.text);
        value = Some(if let Some(start) = value { start + &part } else { part });
        input = input.skip(1);
    }
    value.map_or_else(|| input.expected("<a string>"), |value| Ok((input, value)))
}

pub fn text(input: Tokens<'_>) -> Parsed<'_, Text> {
    spanned(string).map(|(value, span)| Text { value, span }).parse(input)
}

pub fn whole_number(input: Tokens<'_>) -> Parsed<'_, u64> {
    match input.peek().parse() {
        Ok(number) => Ok((input.skip(1), number)),
        Err(_) => input.expected("<a whole number>"),
    }
}

pub fn literal(input: Tokens<'_>) -> Parsed<'_, Literal> {
    let typed = |wrap: fn(String) -> Literal| string.map(wrap).parse(input.skip(1));
    match (input.kind(), input.peek()) {
        (Some(TokenKind::Number), text) => Ok((input.skip(1), number(text))),
        (Some(TokenKind::String), _) => string.map(Literal::String).parse(input),
        (Some(TokenKind::Charset), _) => charset_string(input),
        (_, "null") => Ok((input.skip(1), Literal::Null)),
        (_, word @ ("true" | "false")) => Ok((input.skip(1), Literal::Boolean(word == "true"))),
        (_, "date") if is_string(input.skip(1)) => typed(Literal::Date),
        (_, "timestamp") if is_string(input.skip(1)) => typed(Literal::Timestamp),
        (_, "timestamplocaltz") => typed(Literal::TimestampLocalTz),
        _ => input.expected("<a constant>"),
    }
}

pub fn is_string(input: Tokens<'_>) -> bool {
    input.kind() == Some(TokenKind::String)
}

fn number(text: &str) -> Literal {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let suffix = match &text[digits.len()..] {
        "y" => NumberSuffix::TinyInt,
        "s" => NumberSuffix::SmallInt,
        "l" => NumberSuffix::BigInt,
        "d" => NumberSuffix::Double,
        "bd" => NumberSuffix::Decimal,
        _ => NumberSuffix::None,
    };
    Literal::Number(digits.to_owned(), suffix)
}

/// `_UTF-8 0xE4B8AD` or `_UTF-8 'text'`.
fn charset_string(input: Tokens<'_>) -> Parsed<'_, Literal> {
    let (rest, bytes) = match input.peek_at(1).strip_prefix("0x").map(hex::decode) {
        Some(Ok(bytes)) => (input.skip(2), bytes),
        _ => string.map(String::into_bytes).parse(input.skip(1))?,
    };
    let charset = Charset::named(&input.peek()[1..]).map_err(|error| error.at(input.span()))?;
    Ok((rest, Literal::String(charset.decode(&bytes).into_owned())))
}

/// A literal, a negative number, `current_date` or `current_timestamp`.
pub fn constant(input: Tokens<'_>) -> Parsed<'_, Expr> {
    let (rest, kind) = match input.peek() {
        "current_date" | "current_timestamp" => (input.skip(1), ExprKind::call(input.peek(), input.span(), Vec::new())),
        "-" if input.skip(1).kind() == Some(TokenKind::Number) => {
            (input.skip(2), ExprKind::Literal(number(&format!("-{}", input.peek_at(1)))))
        }
        _ => literal.map(ExprKind::Literal).parse(input)?,
    };
    Ok((rest, Expr { kind, span: input.span_to(rest) }))
}

pub fn properties(input: Tokens<'_>) -> Parsed<'_, Properties> {
    parenthesized(list(separated_pair(string, words("=|=="), string))).parse(input)
}

pub fn partition_spec(input: Tokens<'_>) -> Parsed<'_, PartitionSpec> {
    let value = (name, clause("=|==", constant)).map(|(column, value)| PartitionValue { column, value });
    spanned(after("partition", parenthesized(list(value))))
        .map(|(values, span)| PartitionSpec { values, span })
        .parse(input)
}

pub fn table_or_partition(input: Tokens<'_>) -> Parsed<'_, TableOrPartition> {
    (table_name, opt(partition_spec)).map(|(table, partition)| TableOrPartition { table, partition }).parse(input)
}
