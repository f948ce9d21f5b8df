//! What `CREATE TABLE` and `CREATE VIEW` say: columns, constraints, layout and storage.

use serde::{Deserialize, Serialize};

use super::{Expr, Ident, Properties, Query, TableName, Text};
use crate::error::Span;
use crate::types::HiveType;

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub name: TableName,
    pub temporary: bool,
    pub transactional: bool,
    pub external: bool,
    pub if_not_exists: bool,
    pub like: Option<TableName>,
    pub columns: Vec<ColumnDefinition>,
    /// Those of the table and those written beside a column, in order.
    pub constraints: Vec<Constraint>,
    pub comment: Option<String>,
    pub partition_columns: Vec<ColumnDefinition>,
    /// `PARTITIONED BY (a, b)` with no types, which names columns of `query`.
    pub partition_names: Vec<Ident>,
    pub buckets: Option<Buckets>,
    pub skew: Option<Skew>,
    pub storage: StorageClauses,
    pub location: Option<Text>,
    pub properties: Properties,
    pub query: Option<Query>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnDefinition {
    pub name: Ident,
    pub data_type: HiveType,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub kind: ConstraintKind,
    /// Empty only for a table's `CHECK`.
    pub columns: Vec<Ident>,
    /// `ENABLE` or `ENFORCED`, or their opposites. Each option is `None` when left out.
    pub enable: Option<bool>,
    pub validate: Option<bool>,
    pub rely: Option<bool>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    NotNull,
    Default(Expr),
    Check(Expr),
    PrimaryKey,
    Unique,
    ForeignKey { table: TableName, columns: Vec<Ident> },
}

/// `CLUSTERED BY (…) [SORTED BY (…)] INTO n BUCKETS`.
#[derive(Clone, Debug, PartialEq)]
pub struct Buckets {
    pub columns: Vec<Ident>,
    pub sorted_by: Vec<SortColumn>,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortColumn {
    pub name: Ident,
    pub descending: bool,
    pub nulls_first: bool,
}

/// `SKEWED BY (…) ON (…) [STORED AS DIRECTORIES]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Skew {
    pub columns: Vec<Ident>,
    /// Each has one literal for each column, if the statement is right.
    pub values: Vec<Vec<Expr>>,
    pub as_directories: bool,
}

/// `[ROW FORMAT …] [STORED …]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageClauses {
    pub row_format: Option<RowFormat>,
    pub file_format: Option<FileFormat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RowFormat {
    Delimited(Delimiters),
    Serde { class: Text, properties: Properties },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delimiters {
    pub field: Option<String>,
    pub escape: Option<String>,
    pub collection: Option<String>,
    pub map_key: Option<String>,
    pub line: Option<Text>,
    pub null: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileFormat {
    /// `STORED AS orc`.
    Named(Ident),
    /// `INPUTFORMAT '…' OUTPUTFORMAT '…'`. Only `SET FILEFORMAT` has the `serde`.
    Classes { input: Text, output: Text, serde: Option<Text> },
    /// `STORED BY '…' [WITH SERDEPROPERTIES (…)]`.
    Handler { class: Text, properties: Properties },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: TableName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    /// Names and comments.
    pub columns: Vec<(Ident, Option<String>)>,
    pub comment: Option<String>,
    pub partitioned_on: Vec<Ident>,
    pub properties: Properties,
    pub materialized: Option<Materialization>,
    pub query: Query,
}

/// The clauses that only a materialized view has.
#[derive(Clone, Debug, PartialEq)]
pub struct Materialization {
    pub rewrite: bool,
    pub storage: StorageClauses,
    pub location: Option<Text>,
}

/// The words after `DROP` or `ALTER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    Table,
    View,
    MaterializedView,
}
