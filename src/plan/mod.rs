//! Turns the syntax of a query into something that runs.
//!
//! 1. [`resolve`] finds what each name means, binds expressions through `functions`, and turns subqueries into joins.
//!    The result is a tree of [`Node`]s over [`ColumnId`]s.
//! 2. [`optimize`] moves filters down and prunes partitions. The caller now locks what the [`Query`] reads.
//! 3. Opening the query lists its files, whose sizes decide the order of joins. [`foresight`] may prune further first.
//! 4. [`lower`] picks the operators of `exec`, and how many streams each runs in. For a cluster it also cuts
//!    them into [`Stage`]s, and each task repeats all these steps from the query's [`Recipe`].

mod columns;
mod edit;
pub mod explain;
mod exprs;
mod foresight;
mod lower;
mod optimize;
mod planner;
mod query;
mod recipe;
mod resolve;
mod tree;

pub use columns::{ColumnId, ColumnSet, Columns};
pub use edit::{Edit, Item, Value};
pub use lower::{Ending, Readings, Route, Spread, Stage};
pub use optimize::estimated_rows;
pub use planner::{Planner, table_named, with_serde_columns};
pub use query::{Output, Query};
pub use recipe::{Catalog, Recipe};
pub use tree::*;
