//! Stands in for the planner.
#![allow(unused)]
use super::Context;
use crate::error::{Error, Result};
use crate::functions::{Environment, Typed};
use crate::plan::Query;
use crate::syntax::ast;
use crate::types::*;
use crate::warehouse::*;
pub mod rewrite {
    use super::*;
    pub fn fill(_: &Context, _: &mut Transaction, _: &Table, _: Query, _: bool) -> Result<()> {
        todo!()
    }
    pub fn insert_files(
        _: &Context,
        _: &mut Transaction,
        _: &Table,
        _: &PartitionFilter,
        _: &Table,
        _: &[FileStatus],
        _: bool,
    ) -> Result<()> {
        todo!()
    }
    pub(in crate::commands) fn clear_columns(
        _: &Context,
        _: &mut Transaction,
        _: &crate::commands::part::Part,
        _: &[ast::Ident],
    ) -> Result<()> {
        todo!()
    }
    pub fn concatenate(_: &Context, _: &ast::AlterTable) -> Result<()> {
        todo!()
    }
    pub fn compact(_: &Context, _: &ast::AlterTable, _: &ast::Text) -> Result<()> {
        todo!()
    }
}
