//! Operators, by precedence climbing.

use nom::Parser;

use super::combinators::{after, choice, committed, list, parenthesized};
use super::input::{Parsed, Tokens};
use super::operand::operand;
use super::query::{is_subquery, subquery};
use crate::syntax::ast::{BinaryOperator, Expr, ExprKind, UnaryOperator};

pub const EXPRESSION: &str = "<an expression>";

/// From loosest to tightest. Unlike the standard, Hive binds `IS NULL` tighter than arithmetic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Equality,
    Comparison,
    BitOr,
    BitAnd,
    Concat,
    Sum,
    Product,
    BitXor,
    Is,
    Sign,
}

/// What may follow an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Infix {
    Binary(BinaryOperator),
    Or,
    And,
    Concat,
    Between,
    In,
    /// `LIKE ANY` or `LIKE ALL`, with the name of its function.
    LikeList(&'static str),
    Is,
}

#[derive(Clone, Copy)]
struct Operator {
    infix: Infix,
    precedence: Precedence,
    negated: bool,
    tokens: usize,
}

pub fn expr(input: Tokens<'_>) -> Parsed<'_, Expr> {
    tighter_than(input, Precedence::Lowest)
}

/// `(a, b)`.
pub fn expr_list(input: Tokens<'_>) -> Parsed<'_, Vec<Expr>> {
    parenthesized(list(expr)).parse(input)
}

/// An expression whose operators all bind tighter than `floor`.
fn tighter_than(input: Tokens<'_>, floor: Precedence) -> Parsed<'_, Expr> {
    input.nested(|start| {
        let (mut input, mut left) = prefixed(start, floor)?;
        let mut after_comparison = false;
        while let Some(operator) = operator_at(input).filter(|operator| operator.precedence > floor) {
            let is_comparison = operator.precedence == Precedence::Comparison;
            // `1 < x < 3` is an error, not a comparison of a boolean with 3.
            if is_comparison && after_comparison {
                break;
            }
            input.push_down()?;
            let (rest, kind) = apply(input, left, operator).map_err(committed)?;
            left = Expr { kind, span: start.span_to(rest) };
            if operator.negated {
                left = Expr { span: left.span, kind: ExprKind::Not(Box::new(left)) };
            }
            (input, after_comparison) = (rest, is_comparison);
        }
        Ok((input, left))
    })
}

fn prefixed(input: Tokens<'_>, floor: Precedence) -> Parsed<'_, Expr> {
    let sign = match input.peek() {
        "not" | "!" if floor <= Precedence::Not => None,
        "+" => Some(UnaryOperator::Plus),
        "-" => Some(UnaryOperator::Minus),
        "~" => Some(UnaryOperator::BitNot),
        _ => return operand(input),
    };
    let precedence = if sign.is_some() { Precedence::Sign } else { Precedence::Not };
    let (rest, operand) = tighter_than(input.skip(1), precedence).map_err(committed)?;
    let kind = match sign {
        Some(operator) => ExprKind::Unary { operator, operand: Box::new(operand) },
        None => ExprKind::Not(Box::new(operand)),
    };
    Ok((rest, Expr { kind, span: input.span_to(rest) }))
}

fn operator_at(input: Tokens<'_>) -> Option<Operator> {
    use BinaryOperator::*;
    let plain = |infix, precedence| Some(Operator { infix, precedence, negated: false, tokens: 1 });
    let binary = |operator, precedence| plain(Infix::Binary(operator), precedence);
    let null_safe =
        |negated, tokens| binary(NullSafeEqual, Precedence::Equality).map(|it| Operator { negated, tokens, ..it });
    match input.peek() {
        "or" => plain(Infix::Or, Precedence::Or),
        "and" => plain(Infix::And, Precedence::And),
        "=" | "==" => binary(Equal, Precedence::Equality),
        "<>" | "!=" => binary(NotEqual, Precedence::Equality),
        "<=>" => binary(NullSafeEqual, Precedence::Equality),
        "<" => binary(Less, Precedence::Comparison),
        "<=" => binary(LessOrEqual, Precedence::Comparison),
        ">" => binary(Greater, Precedence::Comparison),
        ">=" => binary(GreaterOrEqual, Precedence::Comparison),
        "|" => binary(BitOr, Precedence::BitOr),
        "&" => binary(BitAnd, Precedence::BitAnd),
        "||" => plain(Infix::Concat, Precedence::Concat),
        "+" => binary(Add, Precedence::Sum),
        "-" => binary(Subtract, Precedence::Sum),
        "*" => binary(Multiply, Precedence::Product),
        "/" => binary(Divide, Precedence::Product),
        "%" => binary(Modulo, Precedence::Product),
        "div" => binary(Div, Precedence::Product),
        "^" => binary(BitXor, Precedence::BitXor),
        "is" => match [1, 2, 3].map(|distance| input.peek_at(distance)) {
            ["distinct", "from", _] => null_safe(true, 3),
            ["not", "distinct", "from"] => null_safe(false, 4),
            _ => plain(Infix::Is, Precedence::Is),
        },
        "not" | "!" => negatable_at(input.skip(1)).map(|it| Operator { negated: true, tokens: it.tokens + 1, ..it }),
        _ => negatable_at(input),
    }
}

/// The operators that may follow `NOT`.
fn negatable_at(input: Tokens<'_>) -> Option<Operator> {
    let (infix, tokens) = match (input.peek(), input.peek_at(1)) {
        ("like", "any") => (Infix::LikeList("likeany"), 2),
        ("like", "all") => (Infix::LikeList("likeall"), 2),
        ("like", _) => (Infix::Binary(BinaryOperator::Like), 1),
        ("rlike" | "regexp", _) => (Infix::Binary(BinaryOperator::RLike), 1),
        ("between", _) => (Infix::Between, 1),
        ("in", _) => (Infix::In, 1),
        _ => return None,
    };
    Some(Operator { infix, precedence: Precedence::Comparison, negated: false, tokens })
}

/// Reads the operator at `start` and whatever it takes on its right.
fn apply(start: Tokens<'_>, left: Expr, operator: Operator) -> Parsed<'_, ExprKind> {
    let input = start.skip(operator.tokens);
    let right = |input| tighter_than(input, operator.precedence).map(|(rest, right)| (rest, Box::new(right)));
    Ok(match operator.infix {
        Infix::Or | Infix::And | Infix::Concat => return chain(start, left, operator),
        Infix::Binary(operator) => {
            let (rest, right) = right(input)?;
            (rest, ExprKind::Binary { operator, left: Box::new(left), right })
        }
        Infix::Between => {
            let (rest, (low, high)) = (right, after("and", right)).parse(input)?;
            (rest, ExprKind::Between { operand: Box::new(left), low, high })
        }
        Infix::In if is_subquery(input) => {
            let (rest, query) = subquery(input)?;
            (rest, ExprKind::InSubquery { operand: Box::new(left), query })
        }
        Infix::In => {
            let (rest, list) = expr_list(input)?;
            (rest, ExprKind::InList { operand: Box::new(left), list })
        }
        Infix::LikeList(function) => {
            let (rest, patterns) = expr_list(input)?;
            (rest, ExprKind::call(function, start.span_to(input), std::iter::once(left).chain(patterns).collect()))
        }
        Infix::Is => {
            let (rest, function) = choice(IS_FUNCTIONS).parse(input)?;
            (rest, ExprKind::call(function, start.span_to(rest), vec![left]))
        }
    })
}

const IS_FUNCTIONS: &[(&str, &str)] = &[
    ("null", "isnull"),
    ("true", "istrue"),
    ("false", "isfalse"),
    ("not null", "isnotnull"),
    ("not true", "isnottrue"),
    ("not false", "isnotfalse"),
];

/// Generated statements have thousands of these terms, so they make one list rather than a deep tree.
fn chain(start: Tokens<'_>, first: Expr, operator: Operator) -> Parsed<'_, ExprKind> {
    let (mut input, mut terms) = (start, vec![first]);
    while input.peek() == start.peek() {
        let (rest, term) = tighter_than(input.skip(1), operator.precedence)?;
        terms.push(term);
        input = rest;
    }
    let kind = match operator.infix {
        Infix::Or => ExprKind::Or(terms),
        Infix::And => ExprKind::And(terms),
        _ => ExprKind::call("concat", start.span(), terms),
    };
    Ok((input, kind))
}
