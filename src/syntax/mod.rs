//! From text to a syntax tree: the splitter, the lexer and the parser. Nothing here knows the catalog.

pub mod ast;
mod keywords;
pub mod lexer;
pub mod split;

use crate::error::Result;

/// Parses one SQL statement, with no `;`.
pub fn parse(_text: &str) -> Result<ast::Statement> {
    todo!()
}

/// Parses a view's text.
pub fn parse_query(_text: &str) -> Result<ast::Query> {
    todo!()
}

/// Parses the text of a macro, default or check.
pub fn parse_expression(_text: &str) -> Result<ast::Expr> {
    todo!()
}
