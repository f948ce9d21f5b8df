//! From text to a syntax tree: the splitter, the lexer and the parser. Nothing here knows the catalog.

pub mod ast;
mod keywords;
pub mod lexer;
mod parser;
pub mod split;
mod strings;

pub use parser::{MAX_DEPTH, parse, parse_expression, parse_query};
