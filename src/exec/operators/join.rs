//! Joins. The method is chosen while running, once it is known whether the left side fits in memory.

use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::compute::SortOptions;
use arrow::datatypes::SchemaRef;
use datafusion::common::{JoinType, NullEquality};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::physical_expr::PhysicalSortExpr;
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec, PartitionMode, SortMergeJoinExec};
use datafusion::physical_plan::spill::get_record_batch_memory_size;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};

use super::flow::{Flow, Formula, batch_of, evaluate};
use crate::exec::scan::Sieve;

/// What a hash table adds to each row that it holds.
const HASH_BYTES_PER_ROW: usize = 32;

#[derive(Clone, Debug)]
pub struct JoinSpec {
    pub join_type: JoinType,
    /// Pairs of a left and a right value that must be equal.
    pub keys: Vec<(Formula, Formula)>,
    pub null_equality: NullEquality,
    pub filter: Option<JoinFilter>,
    /// The wanted positions among the columns that the join type gives.
    pub projection: Vec<usize>,
    /// The names and types of those columns.
    pub schema: SchemaRef,
    /// The most bytes of the left side to hold in a hash table. Beyond it, both sides are sorted and merged.
    pub memory: usize,
    /// Told the left side's keys before the right side starts, so that its scans can skip partitions.
    pub sieves: Vec<(Formula, Sieve)>,
}

impl Flow {
    /// Holds this side in memory and streams `right` past it. The result has as many streams as `right`.
    pub fn join(self, right: Self, spec: JoinSpec) -> Self {
        let schema = Arc::clone(&spec.schema);
        let chosen = OnceLock::new();
        let joined = Self::source(Arc::clone(&schema), right.streams(), move |stream, context| {
            let choose = || choose(self.clone(), right.clone(), spec.clone(), Arc::clone(&context));
            let join = chosen.get_or_init(|| choose().map_err(Arc::new).boxed().shared()).clone();
            let open = async move { join.await.map_err(DataFusionError::Shared)?.open(stream, context) };
            Ok(open.try_flatten_stream().boxed())
        });
        joined.map(Arc::clone(&schema), move |batch| batch_of(&schema, batch.columns().to_vec(), batch.num_rows()))
    }
}

async fn choose(left: Flow, right: Flow, spec: JoinSpec, context: Arc<TaskContext>) -> Result<Flow> {
    let schema = left.schema();
    let mut rest = left.merge().open(0, context)?.fuse();
    let (mut held, mut bytes): (Vec<RecordBatch>, usize) = (Vec::new(), 0);
    while bytes <= spec.memory
        && let Some(batch) = rest.try_next().await?
    {
        bytes += get_record_batch_memory_size(&batch) + batch.num_rows() * HASH_BYTES_PER_ROW;
        held.push(batch);
    }
    for (key, sieve) in spec.sieves.iter().filter(|_| rest.is_done()) {
        sieve.admit(held.iter().map(|batch| Ok(evaluate(key, batch)?)))?;
    }
    let left = Flow::from_stream(schema, stream::iter(held).map(Ok).chain(rest).boxed());
    if spec.keys.is_empty() {
        let join = NestedLoopJoinExec::try_new(left.0, right.0, spec.filter, &spec.join_type, Some(spec.projection))?;
        Ok(Flow(Arc::new(join)))
    } else if bytes <= spec.memory {
        hash_join(left, right, spec)
    } else {
        merge_join(left, right, spec)
    }
}

fn hash_join(left: Flow, right: Flow, spec: JoinSpec) -> Result<Flow> {
    let JoinSpec { join_type, keys, null_equality, filter, projection, .. } = spec;
    let mode = PartitionMode::CollectLeft;
    let join =
        HashJoinExec::try_new(left.0, right.0, keys, filter, &join_type, Some(projection), mode, null_equality, false)?;
    Ok(Flow(Arc::new(join)))
}

fn merge_join(left: Flow, right: Flow, spec: JoinSpec) -> Result<Flow> {
    let JoinSpec { join_type, keys, null_equality, filter, projection, .. } = spec;
    let streams = right.streams();
    let sorted = |side: Flow, keys: Vec<Formula>| -> Result<Flow> {
        let order = keys.iter().cloned().map(PhysicalSortExpr::new_default).collect();
        Ok(side.shuffle(keys, streams)?.sort_each(order, None))
    };
    let (left_keys, right_keys) = keys.iter().cloned().unzip();
    let (left, right) = (sorted(left, left_keys)?, sorted(right, right_keys)?);
    let options = vec![SortOptions::default(); keys.len()];
    let join = SortMergeJoinExec::try_new(left.0, right.0, keys, filter, join_type, options, null_equality)?;
    let join = Flow(Arc::new(join));
    let schema = Arc::new(join.schema().project(&projection)?);
    Ok(join.map(schema, move |batch| Ok(batch.project(&projection)?)))
}
