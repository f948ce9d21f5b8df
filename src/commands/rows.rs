//! A statement's result: columns, and batches that arrive as they are asked for.

use std::any::Any;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringViewArray};

use crate::error::Result;
use crate::types::{Column, HiveType};

/// The rows of a query, `SHOW` or `DESCRIBE`. Other statements have no columns and no rows.
///
/// A query's tables stay locked for reading until this is dropped.
pub struct Rows {
    pub columns: Vec<Column>,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>>>,
    /// Declared after `batches`, so that reading stops before the locks are released.
    _locks: Option<Box<dyn Any>>,
}

impl Rows {
    pub fn new(columns: Vec<Column>, batches: impl Iterator<Item = Result<RecordBatch>> + 'static) -> Self {
        Self { columns, batches: Box::new(batches), _locks: None }
    }

    /// The result of a statement that returns nothing.
    pub fn none() -> Self {
        Self::new(Vec::new(), std::iter::empty())
    }

    /// One column of strings.
    pub fn lines<S: AsRef<str>>(name: &str, lines: impl IntoIterator<Item = S>) -> Self {
        Self::text([name], lines.into_iter().map(|line| [line]))
    }

    /// Columns of strings.
    pub fn text<const N: usize, S: AsRef<str>>(names: [&str; N], rows: impl IntoIterator<Item = [S; N]>) -> Self {
        let rows: Vec<[S; N]> = rows.into_iter().collect();
        let arrays = (0..N).map(|index| {
            let values = StringViewArray::from_iter_values(rows.iter().map(|row| row[index].as_ref()));
            (index.to_string(), Arc::new(values) as ArrayRef)
        });
        let batch = RecordBatch::try_from_iter(arrays).map_err(Into::into);
        let columns = names.map(|name| Column::new(name, HiveType::String));
        Self::new(columns.into(), std::iter::once(batch))
    }

    /// Keeps `locks` for as long as the rows.
    pub(super) fn holding(self, locks: impl Any) -> Self {
        Self { _locks: Some(Box::new(locks)), ..self }
    }
}

impl Iterator for Rows {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}
