//! Column identities. A name is only a label, so duplicates and letter case never reach an operator.

use std::ops::Index;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion_common::Column as Reference;
use datafusion_expr::Expr;

use crate::functions::Typed;
use crate::types::{Column, HiveType};

pub type ColumnSet = foldhash::HashSet<ColumnId>;

/// Unique within a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnId(usize);

impl ColumnId {
    /// The column that `expr` is, if it is nothing more.
    pub fn of(expr: &Expr) -> Option<Self> {
        Self::of_field(&expr.try_as_col()?.name)
    }

    pub(super) fn of_field(name: &str) -> Option<Self> {
        name.parse().ok().map(Self)
    }

    pub fn expr(self) -> Expr {
        Expr::Column(Reference::new_unqualified(self.field_name()))
    }

    /// What expressions and batches call the column.
    pub(super) fn field_name(self) -> String {
        self.0.to_string()
    }
}

/// The label and type of every column in a query.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<Column>);

impl Columns {
    pub(super) fn add(&mut self, label: impl Into<String>, data_type: HiveType) -> ColumnId {
        self.0.push(Column::new(label, data_type));
        ColumnId(self.0.len() - 1)
    }

    /// A new column with the label and type of `id`.
    pub(super) fn copy(&mut self, id: ColumnId) -> ColumnId {
        self.add(self[id].name.clone(), self[id].data_type.clone())
    }

    /// The schema of batches that hold these columns.
    pub(super) fn schema(&self, ids: &[ColumnId]) -> SchemaRef {
        let fields = ids.iter().map(|&id| Field::new(id.field_name(), self[id].data_type.arrow(), true));
        Arc::new(Schema::new(fields.collect::<Vec<_>>()))
    }

    pub fn value(&self, id: ColumnId) -> Typed {
        Typed::new(id.expr(), self[id].data_type.clone())
    }
}

impl Index<ColumnId> for Columns {
    type Output = Column;

    fn index(&self, id: ColumnId) -> &Column {
        &self.0[id.0]
    }
}
