//! Turns the syntax of a query into something that runs.
//!
//! 1. [`resolve`] finds what each name means, binds expressions through `functions`, and turns subqueries into joins.
//!    The result is a tree of [`Node`]s over [`ColumnId`]s.
//! 2. [`optimize`] moves filters down and prunes partitions. The caller now locks what the [`Query`] reads.
//! 3. Opening the query lists its files, whose sizes decide the order of joins.
//! 4. [`lower`] picks the operators of `exec`, and how many streams each runs in.

mod columns;
pub mod explain;
mod exprs;
mod lower;
mod optimize;
mod planner;
mod query;
mod resolve;
mod tree;

pub use columns::{ColumnId, ColumnSet, Columns};
pub use lower::Readings;
pub use optimize::estimated_rows;
pub use planner::{Planner, table_named};
pub use query::{Output, Query};
pub use tree::*;
