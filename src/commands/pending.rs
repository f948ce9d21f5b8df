//! Stands in for the planner.
#![allow(unused)]
use super::Context;
use crate::error::{Error, Result};
use crate::functions::{Environment, Typed};
use crate::syntax::ast;
use crate::types::*;
use crate::warehouse::*;
#[derive(Clone)]
pub struct Query;
impl Query {
    pub fn columns(&self) -> Vec<Column> {
        todo!()
    }
    pub fn values(&self) -> Vec<Typed> {
        todo!()
    }
    pub fn select(self, _: Vec<(String, Typed)>) -> Self {
        todo!()
    }
    pub fn tables(&self) -> std::slice::Iter<'_, Table> {
        todo!()
    }
    pub fn claim(&self, _: &mut Claims) {}
    pub fn of_partition(self, _: &Partition) -> Self {
        self
    }
}
pub struct Planner {
    pub environment: Environment,
}
impl Planner {
    pub fn query(&self, _: &ast::Query) -> Result<Query> {
        todo!()
    }
    pub fn view(&self, _: &ast::Query, _: &str) -> Result<(Query, String)> {
        todo!()
    }
    pub fn bind_over(&self, _: &ast::Expr, _: &[(String, Typed)]) -> Result<Typed> {
        todo!()
    }
    pub fn macro_type(&self, _: &ast::CreateMacro) -> Result<HiveType> {
        todo!()
    }
}
impl Context {
    pub(super) fn planner(&self) -> Planner {
        todo!()
    }
    pub(super) fn plan(&self, _: &ast::Query, _: &mut Claims) -> Result<Query> {
        todo!()
    }
}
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
