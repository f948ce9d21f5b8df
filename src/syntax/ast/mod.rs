//! The syntax tree of Hive 3.1's grammar. Spans are bytes into the statement's text, and strings are unescaped.

mod alter;
mod expr;
mod query;
mod statement;
mod table;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use alter::*;
pub use expr::*;
pub use query::*;
pub use statement::*;
pub use table::*;

use crate::error::Span;

/// A name, without its backquotes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ident {
    /// In lower case, as Hive compares and stores names.
    pub name: String,
    /// In the user's case, as Hive's messages show it.
    pub written: String,
    pub span: Span,
}

impl Ident {
    pub fn new(written: impl Into<String>, span: Span) -> Self {
        let written = written.into();
        Self { name: written.to_lowercase(), written, span }
    }
}

impl fmt::Display for Ident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// `[database.]name`, of a table, view or function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    pub database: Option<Ident>,
    pub name: Ident,
}

impl TableName {
    pub fn span(&self) -> Span {
        self.database.as_ref().map_or(self.name.span, |database| database.span.to(self.name.span))
    }

    /// The database that was written, or else `current`.
    pub fn database_or<'a>(&'a self, current: &'a str) -> &'a str {
        self.database.as_ref().map_or(current, |database| &database.name)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => self.name.fmt(f),
        }
    }
}

/// A string literal that an error may point at, such as a path or a class name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

/// `('key' = 'value', …)`, in the order written.
pub type Properties = Vec<(String, String)>;

/// `PARTITION (dt = '2021', country)`.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionSpec {
    pub values: Vec<PartitionValue>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionValue {
    pub column: Ident,
    /// A literal, `current_date` or `current_timestamp`. `None` for a dynamic partition column.
    pub value: Option<Expr>,
}

/// `table [PARTITION (…)]`.
#[derive(Clone, Debug, PartialEq)]
pub struct TableOrPartition {
    pub table: TableName,
    pub partition: Option<PartitionSpec>,
}
