//! Skips the stripes and row groups in which, by their statistics, no row can pass the filter.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use datafusion_common::pruning::PruningStatistics;
use datafusion_common::{Column, ScalarValue};
use datafusion_pruning::{PruningPredicate, PruningPredicateBuilder};

use crate::formats::ReadRequest;

/// What is known of one column, with an entry for each block. NULL stands for unknown.
pub struct Bounds {
    /// Of the type of the table's column, as is `max`.
    pub min: ArrayRef,
    pub max: ArrayRef,
    pub nulls: UInt64Array,
}

pub struct Pruner(Option<Arc<PruningPredicate>>);

impl Pruner {
    pub fn new(request: &ReadRequest) -> Self {
        let predicate = request.filter.as_ref().map(|filter| Arc::clone(&filter.predicate));
        let predicate = predicate
            .and_then(|predicate| PruningPredicateBuilder::new().with_file_schema(request.schema()).build(predicate));
        Self(predicate)
    }

    /// Whether each block must be read. `bounds` is asked about columns by their position in the projection.
    pub fn keeps(&self, rows: Vec<u64>, bounds: &dyn Fn(usize) -> Option<Bounds>) -> Vec<bool> {
        let count = rows.len();
        let pruned = self.0.as_ref().and_then(|predicate| predicate.prune(&Blocks { predicate, rows, bounds }).ok());
        pruned.unwrap_or_else(|| vec![true; count])
    }
}

struct Blocks<'a> {
    predicate: &'a PruningPredicate,
    rows: Vec<u64>,
    bounds: &'a dyn Fn(usize) -> Option<Bounds>,
}

impl Blocks<'_> {
    fn bounds(&self, column: &Column) -> Option<Bounds> {
        (self.bounds)(self.predicate.schema().index_of(&column.name).ok()?)
    }
}

impl PruningStatistics for Blocks<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        Some(self.bounds(column)?.min)
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        Some(self.bounds(column)?.max)
    }

    fn num_containers(&self) -> usize {
        self.rows.len()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::new(self.bounds(column)?.nulls))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        Some(Arc::new(UInt64Array::from(self.rows.clone())))
    }

    fn contained(&self, _column: &Column, _values: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}
