//! What operators apply to: literals, names, calls, `CASE`, `CAST`, intervals and parentheses.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many1;
use nom::sequence::terminated;

use super::combinators::{after, any_token, choice, clause, committed, is_name, list, name, parenthesized, words};
use super::expr::{EXPRESSION, expr, expr_list};
use super::input::{Parsed, Tokens};
use super::literal::{constant, is_string};
use super::query::{is_subquery, subquery};
use super::types::primitive_type;
use super::window::window;
use crate::syntax::ast::{Call, Expr, ExprKind, Ident, IntervalUnit, Literal, TableName};
use crate::syntax::lexer::TokenKind;

const RESERVED_FUNCTIONS: &[&str] = &[
    "if",
    "array",
    "map",
    "bigint",
    "binary",
    "boolean",
    "current_date",
    "current_timestamp",
    "date",
    "double",
    "float",
    "grouping",
    "int",
    "integer",
    "smallint",
    "timestamp",
];

const EXTRACT_FUNCTIONS: &[(&str, &str)] = &[
    ("year|years", "year"),
    ("quarter", "quarter"),
    ("month|months", "month"),
    ("week|weeks", "weekofyear"),
    ("day|days", "day"),
    ("dayofweek", "dayofweek"),
    ("hour|hours", "hour"),
    ("minute|minutes", "minute"),
    ("second|seconds", "second"),
];

const FLOOR_FUNCTIONS: &[(&str, &str)] = &[
    ("year|years", "floor_year"),
    ("quarter", "floor_quarter"),
    ("month|months", "floor_month"),
    ("week|weeks", "floor_week"),
    ("day|days", "floor_day"),
    ("hour|hours", "floor_hour"),
    ("minute|minutes", "floor_minute"),
    ("second|seconds", "floor_second"),
];

const INTERVAL_UNITS: &[(&str, IntervalUnit)] = &[
    ("year|years to month|months", IntervalUnit::YearToMonth),
    ("day|days to second|seconds", IntervalUnit::DayToSecond),
    ("year|years", IntervalUnit::Year),
    ("month|months", IntervalUnit::Month),
    ("day|days", IntervalUnit::Day),
    ("hour|hours", IntervalUnit::Hour),
    ("minute|minutes", IntervalUnit::Minute),
    ("second|seconds", IntervalUnit::Second),
];

/// An atom with any `[index]` and `.field` after it.
pub fn operand(start: Tokens<'_>) -> Parsed<'_, Expr> {
    let (mut input, mut base) = atom(start)?;
    loop {
        let (rest, kind) = match input.peek() {
            "[" => {
                input.push_down()?;
                let (rest, index) = cut(terminated(expr, words("]"))).parse(input.skip(1))?;
                (rest, ExprKind::Index { base: Box::new(base), index: Box::new(index) })
            }
            "." => {
                input.push_down()?;
                let (rest, field) = cut(name).parse(input.skip(1))?;
                (rest, ExprKind::Field { base: Box::new(base), field })
            }
            _ => return Ok((input, base)),
        };
        (input, base) = (rest, Expr { kind, span: start.span_to(rest) });
    }
}

fn atom(input: Tokens<'_>) -> Parsed<'_, Expr> {
    let body = input.skip(1);
    let parsed = match input.peek() {
        _ if is_constant(input) => constant(input).map(|(rest, constant)| maybe_interval(rest, constant)),
        "(" if is_subquery(input) => subquery.map(ExprKind::Subquery).parse(input),
        "(" => parentheses(input),
        "exists" => subquery.map(ExprKind::Exists).parse(body),
        "case" => case(body),
        "cast" => cast(body),
        "interval" => interval(body),
        "extract" if body.peek() == "(" => extract(input),
        "floor" if body.peek() == "(" => floor(input),
        _ if is_call(input) => function_call.map(|call| ExprKind::Call(Box::new(call))).parse(input),
        _ if is_name(input) => name.map(ExprKind::Name).parse(input),
        _ => return input.expected(EXPRESSION),
    };
    let (rest, kind) = parsed.map_err(committed)?;
    Ok((rest, Expr { kind, span: input.span_to(rest) }))
}

fn is_constant(input: Tokens<'_>) -> bool {
    match input.peek() {
        "null" | "true" | "false" | "timestamplocaltz" => true,
        "date" | "timestamp" => is_string(input.skip(1)),
        "current_date" | "current_timestamp" => input.peek_at(1) != "(",
        _ => matches!(input.kind(), Some(TokenKind::Number | TokenKind::String | TokenKind::Charset)),
    }
}

fn is_call(input: Tokens<'_>) -> bool {
    match input.peek_at(1) {
        "(" => is_name(input) || RESERVED_FUNCTIONS.contains(&input.peek()),
        "." => is_name(input) && is_name(input.skip(2)) && input.peek_at(3) == "(",
        _ => false,
    }
}

/// `3 days` and `('1-2') year to month` need no `INTERVAL`.
fn maybe_interval(input: Tokens<'_>, value: Expr) -> (Tokens<'_>, ExprKind) {
    if input.kind() == Some(TokenKind::Word)
        && matches!(value.kind, ExprKind::Literal(Literal::Number(..) | Literal::String(_)))
        && let Ok((rest, unit)) = choice(INTERVAL_UNITS).parse(input)
    {
        return (rest, ExprKind::Interval { value: Box::new(value), unit });
    }
    (input, value.kind)
}

fn interval(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    (alt((parenthesized(expr), constant)), choice(INTERVAL_UNITS))
        .map(|(value, unit)| ExprKind::Interval { value: Box::new(value), unit })
        .parse(input)
}

fn parentheses(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    let (rest, items) = expr_list(input)?;
    Ok(match <[Expr; 1]>::try_from(items) {
        Ok([only]) => maybe_interval(rest, only),
        Err(items) => (rest, ExprKind::call("struct", input.span(), items)),
    })
}

/// The keys of a clause such as `GROUP BY`, where `(a, b)` is two keys and not a struct.
pub fn keys(input: Tokens<'_>) -> Parsed<'_, Vec<Expr>> {
    let (rest, items) = list(expr).parse(input)?;
    Ok((rest, <[Expr; 1]>::try_from(items).map_or_else(|items| items, |[only]| untupled(input, only))))
}

/// The items of `expr`, which was parsed at `start`, if it is `(a, b)`; or else itself.
pub fn untupled(start: Tokens<'_>, expr: Expr) -> Vec<Expr> {
    match expr.kind {
        ExprKind::Call(call) if call.name.span == start.span() && start.peek() == "(" => call.arguments,
        _ => vec![expr],
    }
}

fn case(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    let branch = (after("when", expr), cut(after("then", expr)));
    let (input, (operand, branches, otherwise, ())) =
        (opt(expr), many1(branch), clause("else", expr), words("end")).parse(input)?;
    Ok((input, ExprKind::Case { operand: operand.map(Box::new), branches, otherwise: otherwise.map(Box::new) }))
}

fn cast(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    let (input, (operand, data_type)) = parenthesized((expr, after("as", primitive_type))).parse(input)?;
    Ok((input, ExprKind::Cast { operand: Box::new(operand), data_type }))
}

fn extract(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    let (rest, (function, value)) =
        parenthesized((choice(EXTRACT_FUNCTIONS), after("from", expr))).parse(input.skip(1))?;
    Ok((rest, ExprKind::call(function, input.span(), vec![value])))
}

fn floor(input: Tokens<'_>) -> Parsed<'_, ExprKind> {
    let (rest, (value, function)) =
        parenthesized((expr, clause("to", choice(FLOOR_FUNCTIONS)))).parse(input.skip(1))?;
    Ok((rest, ExprKind::call(function.unwrap_or("floor"), input.span(), vec![value])))
}

pub fn function_call(input: Tokens<'_>) -> Parsed<'_, Call> {
    if !is_call(input) {
        return input.expected("<a function call>");
    }
    let (input, first) = any_token(input);
    let (input, second) = clause(".", name).parse(input)?;
    let name = match second {
        Some(second) => Ident::new(format!("{}.{}", first.written, second.written), first.span.to(second.span)),
        None => first,
    };
    let (input, ((distinct, arguments), over)) =
        (parenthesized((distinct, opt(list(expr_or_star)))), clause("over", window)).parse(input)?;
    Ok((input, Call { name, distinct, arguments: arguments.unwrap_or_default(), over }))
}

/// `[DISTINCT | ALL]`.
pub fn distinct(input: Tokens<'_>) -> Parsed<'_, bool> {
    Ok(match input.peek() {
        word @ ("distinct" | "all") => (input.skip(1), word == "distinct"),
        _ => (input, false),
    })
}

pub fn expr_or_star(input: Tokens<'_>) -> Parsed<'_, Expr> {
    let name_at = |distance| any_token(input.skip(distance)).1;
    let (tokens, table) = match [0, 1, 2, 3, 4].map(|distance| input.peek_at(distance)) {
        ["*", ..] => (1, None),
        [_, ".", "*", ..] if is_name(input) => (3, Some(TableName { database: None, name: name_at(0) })),
        [_, ".", _, ".", "*"] if is_name(input) && is_name(input.skip(2)) => {
            (5, Some(TableName { database: Some(name_at(0)), name: name_at(2) }))
        }
        _ => return expr(input),
    };
    let rest = input.skip(tokens);
    Ok((rest, Expr { kind: ExprKind::Star(table.map(Box::new)), span: input.span_to(rest) }))
}
