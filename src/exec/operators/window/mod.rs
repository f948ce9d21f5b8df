//! Window functions, computed on a few whole partitions at a time.

mod cluster;
mod firsts;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{concat_batches, partition};
use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use datafusion_physical_expr::PhysicalSortExpr;
use futures::{StreamExt, TryStreamExt, stream};

pub use self::cluster::Leaders;
use super::flow::{Flow, Formula, Stream, batch_of, evaluate_all};
use super::spill::Budget;

/// Gives a value for each row of any number of whole, sorted partitions.
pub type WindowKernel = Box<dyn Fn(&RecordBatch) -> Result<ArrayRef> + Send + Sync>;

pub struct WindowSpec {
    pub partition: Vec<Formula>,
    pub order: Vec<PhysicalSortExpr>,
    pub calls: Vec<WindowKernel>,
    /// If given, the other rows of a partition may be dropped.
    pub leaders: Option<Leaders>,
    /// The input's columns, then one for each call.
    pub schema: SchemaRef,
    pub budget: Budget,
}

impl Flow {
    pub fn window(self, spec: WindowSpec, threads: usize) -> Result<Self> {
        let spec = Arc::new(spec);
        let arranged = if spec.partition.is_empty() {
            let fetch = spec.leaders.filter(|leaders| !leaders.with_ties).map(|leaders| leaders.rows);
            self.sort(spec.order.clone(), fetch, threads, spec.budget.clone())
        } else if threads == 1 {
            // Sorting gives small results in the order that Hive gives them.
            self.sort(spec.sort_keys(), None, 1, spec.budget.clone())
        } else {
            self.shuffle(spec.partition.clone(), threads)?.cluster(Arc::clone(&spec))
        };
        Ok(arranged.pipe(Arc::clone(&spec.schema), move |input, _| {
            let spec = Arc::clone(&spec);
            Ok(whole_partitions(input, spec.partition.clone()).map(move |batch| spec.compute(&batch?)).boxed())
        }))
    }
}

impl WindowSpec {
    fn sort_keys(&self) -> Vec<PhysicalSortExpr> {
        self.partition.iter().cloned().map(PhysicalSortExpr::new_default).chain(self.order.iter().cloned()).collect()
    }

    fn compute(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut columns = batch.columns().to_vec();
        for call in &self.calls {
            columns.push(call(batch)?);
        }
        batch_of(&self.schema, columns, batch.num_rows())
    }
}

/// Recuts rows whose equal `keys` are adjacent, so that no key spans two batches.
fn whole_partitions(input: Stream, keys: Vec<Formula>) -> Stream {
    let mut pending = Vec::new();
    let mut recut = move |batch: Option<RecordBatch>| -> Result<Option<RecordBatch>> {
        let mut open = Vec::new();
        if let Some(batch) = batch {
            let last = if keys.is_empty() { None } else { partition(&evaluate_all(&keys, &batch)?)?.ranges().pop() };
            let Some(last) = last.filter(|last| last.start > 0) else {
                pending.push(batch);
                return Ok(None);
            };
            pending.push(batch.slice(0, last.start));
            open.push(batch.slice(last.start, last.len()));
        }
        let closed = std::mem::replace(&mut pending, open);
        let joined = closed.first().map(|first| concat_batches(first.schema_ref(), &closed)).transpose()?;
        Ok(joined.filter(|batch| batch.num_rows() > 0))
    };
    input
        .map_ok(Some)
        .chain(stream::iter([Ok(None)]))
        .try_filter_map(move |batch| std::future::ready(recut(batch)))
        .boxed()
}
