//! Joins. One side is held in a table, and the other streams past it.
//!
//! If the held side turns out not to fit, both sides are split by key on disk, and each pair of parts is joined in turn.

mod key_filter;
mod output;
mod probe;
mod table;

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion_common::error::Result;
use datafusion_execution::TaskContext;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};

pub use self::key_filter::KeyFilter;
pub use self::output::{Alone, Pick, Picks, Yields};
use self::table::Builder;
use super::flow::{Flow, Formula, Stream, evaluate};
use super::once::Once;
use super::spill::{Budget, Split, bytes_of, compact};

/// About what the table adds to each row that it holds.
const TABLE_BYTES_PER_ROW: usize = 48;

pub struct JoinSpec {
    pub yields: Yields,
    /// With none, every pair of rows is tried.
    pub keys: Vec<JoinKey>,
    /// What else a pair must satisfy, over the picked columns.
    pub filter: Option<(Formula, Picks)>,
    pub output: Picks,
    /// Told the held side's keys before the other side starts, so that its scans can skip what cannot match.
    pub listeners: Vec<(Formula, KeyListener)>,
}

pub type KeyListener = Box<dyn Fn(&[ArrayRef]) -> crate::error::Result<()> + Send + Sync>;

pub struct JoinKey {
    pub held: Formula,
    pub streamed: Formula,
    pub null_safe: bool,
}

impl Flow {
    /// Holds this side. The result has as many streams as `streamed`.
    pub fn join(self, streamed: Self, spec: Arc<JoinSpec>, budget: Budget) -> Self {
        let ready = Once::new();
        Self::source(Arc::clone(&spec.output.schema), streamed.streams(), move |stream, context| {
            let hold = || hold(self.clone(), streamed.clone(), Arc::clone(&spec), budget.clone(), Arc::clone(&context));
            let joined = ready.get(hold);
            let open = async move { joined.await?.open(stream, context) };
            Ok(open.try_flatten_stream().boxed())
        })
    }
}

/// Reads the held side, and gives the flow of joined rows.
fn hold(
    held: Flow,
    streamed: Flow,
    spec: Arc<JoinSpec>,
    budget: Budget,
    context: Arc<TaskContext>,
) -> BoxFuture<'static, Result<Flow>> {
    let hold = async move {
        let schema = held.schema();
        let mut input = held.merge().open(0, Arc::clone(&context))?;
        let (mut table, mut bytes) = (Builder::new(&spec, &schema)?, 0);
        while let Some(batch) = input.try_next().await? {
            if batch.num_rows() == 0 {
                continue;
            }
            let batch = compact(&batch)?;
            // The table copies the rows into one batch.
            bytes += 2 * bytes_of(&batch) + batch.num_rows() * TABLE_BYTES_PER_ROW;
            table.push(batch)?;
            if !spec.keys.is_empty() && budget.calls_for_split(bytes) {
                let held = Flow::from_stream(schema, stream::iter(table.into_batches()).map(Ok).chain(input).boxed());
                return join_in_parts(held, streamed, spec, &budget, &context).await;
            }
        }
        for (key, listener) in spec.listeners.iter().filter(|_| budget.is_whole()) {
            listener(&table.batches().iter().map(|batch| evaluate(key, batch)).collect::<Result<Vec<_>>>()?)?;
        }
        Ok(table.finish(streamed.streams())?.probed_by(streamed))
    };
    hold.boxed()
}

async fn join_in_parts(
    held: Flow,
    streamed: Flow,
    spec: Arc<JoinSpec>,
    budget: &Budget,
    context: &Arc<TaskContext>,
) -> Result<Flow> {
    let (held_keys, streamed_keys) =
        spec.keys.iter().map(|key| (Arc::clone(&key.held), Arc::clone(&key.streamed))).unzip();
    let streams = streamed.streams();
    let held_parts = split(held, held_keys, budget, context).await?;
    let streamed_parts = split(streamed, streamed_keys, budget, context).await?;
    let budget = budget.for_part().shared_by(streams);
    let parts = held_parts.into_iter().zip(streamed_parts);
    let joined = parts.map(|(held, streamed)| held.join(streamed, Arc::clone(&spec), budget.clone())).collect();
    Ok(Flow::union(Arc::clone(&spec.output.schema), joined).in_streams(streams))
}

async fn split(flow: Flow, keys: Vec<Formula>, budget: &Budget, context: &Arc<TaskContext>) -> Result<Vec<Flow>> {
    let schema = flow.schema();
    let (mut input, mut split) = (flow.merge().open(0, Arc::clone(context))?, Split::new(&schema, keys, budget)?);
    while let Some(batch) = input.try_next().await? {
        split.write(&batch)?;
    }
    Ok(split.read()?.into_iter().map(|part: Stream| Flow::from_stream(Arc::clone(&schema), part)).collect())
}
