//! The `OVER` clause of a call.

use datafusion::logical_expr::Expr;

use crate::functions::Typed;

#[derive(Clone, Debug, Default)]
pub struct Over {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    /// `None` if the query gives none; binding then applies Hive's default.
    pub frame: Option<Frame>,
    pub distinct: bool,
    pub ignore_nulls: bool,
}

#[derive(Clone, Debug)]
pub struct SortKey {
    pub value: Typed,
    pub ascending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// `ROWS` rather than `RANGE`.
    pub rows: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}
