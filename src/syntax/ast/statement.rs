//! Whole statements.

use serde::{Deserialize, Serialize};

use super::{
    AlterDatabase, AlterTable, ColumnDefinition, CreateTable, CreateView, Expr, Ident, PartitionSpec, Properties,
    Query, Relation, StorageClauses, TableKind, TableName, TableOrPartition, Text,
};
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Insert(Insert),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    Explain(Box<Explain>),

    Load(Box<Load>),
    Export {
        source: TableOrPartition,
        path: Text,
    },
    Import(Box<Import>),

    CreateDatabase(CreateDatabase),
    AlterDatabase {
        name: Ident,
        action: AlterDatabase,
    },
    DropDatabase {
        name: Ident,
        if_exists: bool,
        cascade: bool,
    },
    Use(Ident),

    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    AlterTable(Box<AlterTable>),
    DropTable {
        kind: TableKind,
        name: TableName,
        if_exists: bool,
        purge: bool,
    },
    Truncate {
        target: TableOrPartition,
        columns: Vec<Ident>,
        force: bool,
    },
    Msck(Msck),
    Analyze {
        target: TableOrPartition,
        kind: AnalyzeKind,
    },

    CreateFunction(CreateFunction),
    DropFunction {
        name: TableName,
        temporary: bool,
        if_exists: bool,
    },
    ReloadFunctions,
    CreateMacro(Box<CreateMacro>),
    DropMacro {
        name: Ident,
        if_exists: bool,
    },

    Show(Show),
    Describe(Describe),

    Undo,
    /// Hive's statements for a server's administrators, which are recognised by their first words only:
    /// roles and grants, explicit locks and transactions, replication and workload management.
    Unsupported {
        what: &'static str,
        span: Span,
    },
}

/// One insert, or the several of `FROM source INSERT … INSERT …`.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub branches: Vec<InsertBranch>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InsertBranch {
    pub destination: Destination,
    /// Complete in itself: it holds a copy of any leading `WITH` and `FROM`.
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Table { target: TableOrPartition, overwrite: bool, if_not_exists: bool, columns: Vec<Ident> },
    Directory { path: Text, local: bool, storage: StorageClauses },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub table: TableName,
    pub assignments: Vec<Assignment>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub column: Ident,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub table: TableName,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub table: TableName,
    pub alias: Option<Ident>,
    pub source: Relation,
    pub on: Expr,
    pub clauses: Vec<MergeClause>,
}

/// `WHEN [NOT] MATCHED [AND condition] THEN action`.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    pub condition: Option<Expr>,
    pub action: MergeAction,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    Update(Vec<Assignment>),
    Delete,
    Insert { columns: Vec<Ident>, values: Vec<Expr> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explain {
    pub options: Vec<ExplainOption>,
    pub statement: Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainOption {
    Extended,
    Formatted,
    Dependency,
    Cbo,
    Logical,
    Authorization,
    Analyze,
    Reoptimization,
    Locks,
    Vectorization,
    Rewrite,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub local: bool,
    pub path: Text,
    pub overwrite: bool,
    pub target: TableOrPartition,
    /// `INPUTFORMAT '…' SERDE '…'`.
    pub input_format: Option<(Text, Text)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub external: bool,
    pub target: Option<TableOrPartition>,
    pub path: Text,
    pub location: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateDatabase {
    pub name: Ident,
    pub if_not_exists: bool,
    pub comment: Option<String>,
    pub location: Option<Text>,
    pub properties: Properties,
}

/// With no `ADD`, `DROP` or `SYNC PARTITIONS`, `add` alone is set.
#[derive(Clone, Debug, PartialEq)]
pub struct Msck {
    pub repair: bool,
    pub table: Option<TableName>,
    pub partition: Option<PartitionSpec>,
    pub add: bool,
    pub drop: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AnalyzeKind {
    Table,
    NoScan,
    /// Empty for all columns.
    Columns(Vec<Ident>),
    CacheMetadata,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateFunction {
    pub name: TableName,
    pub temporary: bool,
    pub class: Text,
    /// The paths after `USING JAR`, `FILE` or `ARCHIVE`.
    pub resources: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CreateMacro {
    pub name: Ident,
    pub parameters: Vec<ColumnDefinition>,
    pub body: Expr,
}

/// Patterns are as written, with or without quotes and `LIKE`.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Databases {
        pattern: Option<String>,
    },
    /// `table_type` is from `WHERE table_type = '…'`.
    Tables {
        database: Option<Ident>,
        pattern: Option<String>,
        table_type: Option<Text>,
        extended: bool,
    },
    Views {
        database: Option<Ident>,
        pattern: Option<String>,
        materialized: bool,
    },
    Columns {
        table: TableName,
        pattern: Option<String>,
    },
    /// With no `LIKE`, Hive reads the pattern as a regular expression.
    Functions {
        pattern: Option<String>,
        like: bool,
    },
    Partitions(TableOrPartition),
    CreateDatabase(Ident),
    CreateTable(TableName),
    TableExtended {
        database: Option<Ident>,
        pattern: String,
        partition: Option<PartitionSpec>,
    },
    TableProperties {
        table: TableName,
        key: Option<String>,
    },
    Locks {
        database: Option<Ident>,
        target: Option<TableOrPartition>,
        extended: bool,
    },
    Compactions,
    Transactions,
    Conf(Text),
    History,
    /// `SHOW WAREHOUSE [database[.table]]`.
    Warehouse {
        database: Option<Ident>,
        table: Option<Ident>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    Database {
        name: Ident,
        extended: bool,
    },
    /// The name may be an operator's.
    Function {
        name: String,
        extended: bool,
    },
    /// `column` is a path, whose later parts may be `$elem$`, `$key$` or `$value$`.
    Table {
        target: TableOrPartition,
        column: Vec<Ident>,
        detail: Detail,
    },
    /// `DESCRIBE [LOCAL] INPATH 'path'`.
    Path {
        path: Text,
        local: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Plain,
    Extended,
    Formatted,
}
