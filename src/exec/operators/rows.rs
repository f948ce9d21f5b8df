//! Operators that take one batch at a time.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use datafusion_physical_plan::limit::GlobalLimitExec;
use futures::{StreamExt, TryStreamExt, stream};

use super::flow::{Flow, Formula, batch_of, evaluate, evaluate_all};
use crate::monitor::Monitor;

impl Flow {
    pub fn project(self, schema: SchemaRef, formulas: Vec<Formula>) -> Self {
        self.map(Arc::clone(&schema), move |batch| {
            batch_of(&schema, evaluate_all(&formulas, &batch)?, batch.num_rows())
        })
    }

    /// The `kept` columns of the rows for which `predicate` is true.
    pub fn filter(self, predicate: Formula, kept: Vec<usize>) -> Result<Self> {
        let schema = Arc::new(self.schema().project(&kept)?);
        Ok(self.map(schema, move |batch| {
            Ok(filter_record_batch(&batch.project(&kept)?, evaluate(&predicate, &batch)?.as_boolean())?)
        }))
    }

    /// Each row once for each of `projections`.
    pub fn expand(self, schema: SchemaRef, projections: Vec<Vec<Formula>>) -> Self {
        let projections: Arc<[Vec<Formula>]> = projections.into();
        self.pipe(Arc::clone(&schema), move |input, _| {
            let (schema, projections) = (Arc::clone(&schema), Arc::clone(&projections));
            let copies = move |batch: RecordBatch| {
                let (schema, projections) = (Arc::clone(&schema), Arc::clone(&projections));
                stream::iter(0..projections.len())
                    .map(move |copy| batch_of(&schema, evaluate_all(&projections[copy], &batch)?, batch.num_rows()))
            };
            Ok(input.map_ok(copies).try_flatten().boxed())
        })
    }

    /// Needs a single stream.
    pub fn limit(self, skip: usize, fetch: usize) -> Self {
        Self(Arc::new(GlobalLimitExec::new(self.0, skip, Some(fetch))))
    }

    /// Gives `fallback` if there are no rows. Needs a single stream.
    pub fn or_else(self, fallback: RecordBatch) -> Self {
        let schema = self.schema();
        self.pipe(schema, move |input, _| {
            let mut fallback = Some(fallback.clone());
            let batches = input.map(Some).chain(stream::iter([None])).filter_map(move |item| {
                if matches!(&item, Some(Ok(batch)) if batch.num_rows() > 0) {
                    fallback = None;
                }
                std::future::ready(item.or_else(|| fallback.take().map(Ok)))
            });
            Ok(batches.boxed())
        })
    }

    /// Lets the user interrupt an operator that could go on producing rows for long without reading any.
    pub fn interruptible(self, monitor: Monitor) -> Self {
        let schema = self.schema();
        self.pipe(schema, move |input, _| {
            let monitor = monitor.clone();
            Ok(input.map(move |batch| monitor.check_cancelled().map_err(Into::into).and(batch)).boxed())
        })
    }
}
