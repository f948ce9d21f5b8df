//! Queries: `WITH`, `SELECT`, set operations and everything after `FROM`.

use serde::{Deserialize, Serialize};

use super::{Call, Expr, Ident, Properties, RowFormat, TableName, Text, Window};
use crate::error::Span;
use crate::types::HiveType;

/// `FROM t SELECT …` gives the same tree as `SELECT … FROM t`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: QueryBody,
    pub order_by: Vec<OrderItem>,
    pub cluster_by: Vec<Expr>,
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<OrderItem>,
    pub limit: Option<Limit>,
    /// For a view's query, this is the text to store.
    pub span: Span,
}

impl Query {
    /// A query with no clauses around `body`.
    pub fn new(body: QueryBody, span: Span) -> Self {
        Self {
            with: Vec::new(),
            body,
            order_by: Vec::new(),
            cluster_by: Vec::new(),
            distribute_by: Vec::new(),
            sort_by: Vec::new(),
            limit: None,
            span,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cte {
    pub name: Ident,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum QueryBody {
    Select(Box<Select>),
    /// Hive's set operators share one precedence, and apply from left to right.
    SetOperations {
        first: Box<Query>,
        rest: Vec<SetOperation>,
    },
    /// The rows of `INSERT … VALUES` or `TABLE (VALUES …)`. `DEFAULT` is the name `default`, as in Hive.
    Values(Vec<Vec<Expr>>),
    /// A query in parentheses, where both it and the outer query have ordering or a limit.
    Nested(Box<Query>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetOperation {
    pub operator: SetOperator,
    pub all: bool,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetOperator {
    Union,
    Intersect,
    /// Also written `MINUS`.
    Except,
}

/// Hints such as `/*+ MAPJOIN(t) */` change no result, and are read as comments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Select {
    pub distinct: bool,
    /// With `transform`, these are the script's input.
    pub items: Vec<SelectItem>,
    pub transform: Option<Box<Transform>>,
    pub from: Option<Relation>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectItem {
    pub expr: Expr,
    /// More than one only for a generator: `explode(m) AS (k, v)`.
    pub aliases: Vec<Ident>,
}

/// `TRANSFORM (…) USING 'script'`, also written `MAP` or `REDUCE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    pub input_format: Option<RowFormat>,
    pub record_writer: Option<Text>,
    pub script: Text,
    /// Empty with no `AS`. A column with no type is a string.
    pub columns: Vec<(Ident, HiveType)>,
    pub output_format: Option<RowFormat>,
    pub record_reader: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupBy {
    /// Empty for `GROUP BY ()`.
    pub keys: Vec<Expr>,
    pub grouping: Grouping,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Grouping {
    Plain,
    Rollup,
    Cube,
    Sets(Vec<Vec<Expr>>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    /// Unless the statement says otherwise, NULL is the smallest value.
    pub nulls_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    pub offset: u64,
    pub count: u64,
}

/// What a `FROM` clause reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Relation {
    Table(Box<TableSource>),
    /// `columns` renames the query's columns, and is empty except in `TABLE (VALUES …) AS t (a, b)`.
    Subquery {
        query: Box<Query>,
        alias: Ident,
        columns: Vec<Ident>,
    },
    Join(Box<Join>),
    LateralView(Box<LateralView>),
    /// `UNIQUEJOIN [PRESERVE] a (key), b (key)`.
    UniqueJoin(Vec<UniqueJoinSource>),
    TableFunction(Box<TableFunction>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableSource {
    pub name: TableName,
    /// `table ('key' = 'value')` overrides table properties for this read.
    pub properties: Properties,
    pub sample: Option<Sample>,
    pub alias: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub kind: SampleKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SampleKind {
    /// `BUCKET bucket OUT OF buckets [ON …]`.
    Bucket {
        bucket: u64,
        buckets: u64,
        on: Vec<Expr>,
    },
    Percent(f64),
    Rows(u64),
    Bytes(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub left: Relation,
    pub kind: JoinKind,
    pub right: Relation,
    pub condition: JoinCondition,
}

/// A comma and `CROSS JOIN` are inner joins: Hive lets the latter have an `ON`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    LeftSemi,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Ident>),
}

/// `LATERAL TABLE (VALUES …)` is a view of `inline(array(struct(…), …))`, as in Hive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LateralView {
    pub input: Relation,
    pub outer: bool,
    pub generator: Call,
    pub alias: Ident,
    /// Empty with no `AS`.
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UniqueJoinSource {
    pub preserve: bool,
    pub table: TableSource,
    pub keys: Vec<Expr>,
}

/// A partitioned table function: `noop(ON t PARTITION BY a ORDER BY b arg1(…))`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableFunction {
    pub name: Ident,
    pub input: Relation,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub arguments: Vec<Expr>,
    pub alias: Option<Ident>,
}
