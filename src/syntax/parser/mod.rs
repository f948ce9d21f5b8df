//! A nom parser over tokens. Each rule looks at the next words, chooses and commits, so the time is linear.

mod alter;
mod combinators;
mod create;
mod diagnosis;
mod expr;
mod habits;
mod input;
mod inspect;
mod literal;
mod modify;
mod operand;
mod query;
mod relation;
mod statement;
mod storage;
mod types;
mod window;

use nom::Parser;

use self::input::{Failure, Parsed, Source, Tokens};
use super::ast::{Expr, Query, Statement};
use crate::error::Result;

/// The greatest height of a syntax tree. Everything that walks a tree or its plan may recurse this deep.
pub const MAX_DEPTH: usize = 1000;

/// Parses one SQL statement, with no `;`.
pub fn parse(text: &str) -> Result<Statement> {
    parse_all(text, statement::statement)
}

/// Parses a view's text.
pub fn parse_query(text: &str) -> Result<Query> {
    parse_all(text, query::query)
}

/// Parses the text of a macro, default or check.
pub fn parse_expression(text: &str) -> Result<Expr> {
    parse_all(text, expr::expr)
}

fn parse_all<T>(text: &str, rule: fn(Tokens<'_>) -> Parsed<'_, T>) -> Result<T> {
    let source = Source::new(text);
    if let Some(error) = diagnosis::bad_token(&source) {
        return Err(error);
    }
    match (rule, combinators::end).parse(source.start()) {
        Ok((_, (tree, ()))) => Ok(tree),
        Err(nom::Err::Failure(Failure::Refused(error))) => Err(error),
        Err(_) => Err(diagnosis::mismatch(&source)),
    }
}
