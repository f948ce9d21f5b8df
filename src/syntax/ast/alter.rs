//! `ALTER TABLE`, `ALTER VIEW` and `ALTER DATABASE`.

use super::{
    BinaryOperator, Buckets, ColumnDefinition, Constraint, Expr, FileFormat, Ident, PartitionSpec, Properties, Query,
    Skew, TableKind, TableName, Text,
};
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct AlterTable {
    pub kind: TableKind,
    pub table: TableName,
    /// In `ALTER TABLE t PARTITION (…) action`.
    pub partition: Option<PartitionSpec>,
    pub action: AlterAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction {
    Rename(TableName),
    SetProperties(Properties),
    UnsetProperties {
        keys: Vec<String>,
        if_exists: bool,
    },
    SetOwner(Principal),

    /// Each partition, with its `LOCATION`.
    AddPartitions {
        partitions: Vec<(PartitionSpec, Option<Text>)>,
        if_not_exists: bool,
    },
    DropPartitions {
        filters: Vec<PartitionFilter>,
        if_exists: bool,
        purge: bool,
    },
    RenamePartition(PartitionSpec),
    /// Moves the partition from `source` into the altered table.
    ExchangePartition {
        partition: PartitionSpec,
        source: TableName,
    },
    /// `PARTITION COLUMN (name type)`.
    ChangePartitionColumn(ColumnDefinition),
    /// `RECOVER PARTITIONS`, which is `MSCK REPAIR` on Amazon EMR.
    RecoverPartitions,
    Touch(Vec<PartitionSpec>),
    Archive(Vec<PartitionSpec>),
    Unarchive(Vec<PartitionSpec>),

    AddColumns {
        columns: Vec<ColumnDefinition>,
        cascade: bool,
    },
    ReplaceColumns {
        columns: Vec<ColumnDefinition>,
        cascade: bool,
    },
    ChangeColumn(Box<ChangeColumn>),
    /// `UPDATE COLUMNS`, from the SerDe's schema.
    UpdateColumns {
        cascade: bool,
    },
    AddConstraint(Box<Constraint>),
    DropConstraint(Ident),

    SetFileFormat(FileFormat),
    SetLocation(Text),
    /// With no class for `SET SERDEPROPERTIES`.
    SetSerde {
        class: Option<Text>,
        properties: Properties,
    },
    SetBuckets(Buckets),
    SetBucketCount(u64),
    NotClustered,
    NotSorted,
    SetSkew(Skew),
    NotSkewed,
    NotStoredAsDirectories,
    SetSkewedLocations(Vec<(Vec<Expr>, Text)>),

    Concatenate,
    Compact {
        kind: Text,
        properties: Properties,
    },
    /// With no column, the table's own statistics.
    UpdateStatistics {
        column: Option<Ident>,
        values: Properties,
    },

    /// `ALTER VIEW v AS query`.
    ReplaceQuery(Box<Query>),
    SetRewrite(bool),
    Rebuild,
}

/// `PARTITION (dt < '2021', country = 'US')`, in `DROP`.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionFilter {
    /// A column, a comparison and a literal.
    pub conditions: Vec<(Ident, BinaryOperator, Expr)>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangeColumn {
    pub old_name: Ident,
    pub column: ColumnDefinition,
    pub constraint: Option<Constraint>,
    pub position: Option<ColumnPosition>,
    pub cascade: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnPosition {
    First,
    After(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterDatabase {
    SetProperties(Properties),
    SetOwner(Principal),
    SetLocation(Text),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Principal {
    pub kind: PrincipalKind,
    pub name: Ident,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrincipalKind {
    User,
    Group,
    Role,
}
