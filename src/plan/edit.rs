//! What a statement does to the result of its query. Each edit is plain data, so that an executor can repeat it.

use serde::{Deserialize, Serialize};

use super::Planner;
use crate::error::Result;
use crate::functions::{Typed, operators};
use crate::syntax::ast;
use crate::types::HiveType;

#[derive(Clone, Serialize, Deserialize)]
pub enum Edit {
    /// Gives the columns these names, and the types that Hive prints them as.
    Print(Vec<String>),
    /// Replaces the columns.
    Select(Vec<Item>),
    /// Adds as columns the keys of a final `DISTRIBUTE BY` or `CLUSTER BY`.
    AddDistribution,
    /// Orders the rows by the columns at these positions, each ascending or not.
    Sort(Vec<(usize, bool)>),
}

/// A new column of a result.
#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: Value,
    pub cast: Option<HiveType>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Value {
    /// The old column at this position.
    Column(usize),
    /// Over the names of the old columns.
    Expr(ast::Expr),
}

impl Item {
    /// The old column at `position`, as it is.
    pub fn column(name: impl Into<String>, position: usize) -> Self {
        Self { name: name.into(), value: Value::Column(position), cast: None }
    }

    pub(super) fn bind(&self, old: &[(String, Typed)], planner: &Planner<'_>) -> Result<Typed> {
        let value = match &self.value {
            Value::Column(position) => old[*position].1.clone(),
            Value::Expr(expr) => planner.bind_over(expr, old)?,
        };
        self.cast.iter().try_fold(value, |value, to| operators::cast(value, to, &planner.environment))
    }
}
