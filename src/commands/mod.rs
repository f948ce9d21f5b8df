//! Runs parsed statements, with one file for each family of them.

mod context;
pub mod dfs;
pub mod history;
pub mod insert;
pub mod modify;
mod partition_spec;
mod rows;
mod storage;

pub use context::Context;
pub use rows::Rows;

use crate::error::{Error, Result};
use crate::syntax::ast::Statement;

/// Runs the statement that was parsed from `text`. If it fails, it has changed nothing.
pub fn run(context: &mut Context, statement: &Statement, text: &str) -> Result<Rows> {
    context.statement = text.into();
    match statement {
        Statement::Unsupported { what, span } => Err(Error::unsupported(what).at(*span)),
        _ => Err(Error::unsupported("This statement")),
    }
}
