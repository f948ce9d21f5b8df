//! Computes rows once for several readers.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_common::error::Result;
use datafusion_execution::TaskContext;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::flow::{Flow, Stream};
use super::once::Once;
use super::spill::{Budget, SpillFile, bytes_of};

struct Kept {
    batches: Vec<RecordBatch>,
    /// The rows that did not fit, once for each reader.
    spilled: Mutex<Vec<Stream>>,
}

impl Flow {
    /// A flow that can be opened `readers` times. The first to open it computes all the rows.
    pub fn shared(self, readers: usize, budget: Budget) -> Self {
        let (ready, streams) = (Once::new(), self.streams());
        Self::source(self.schema(), streams, move |stream, context| {
            let kept = ready.get(|| keep(self.clone(), readers, budget.clone(), context).map_ok(Arc::new));
            Ok(kept.map_ok(move |kept| kept.share(stream, streams)).try_flatten_stream().boxed())
        })
    }
}

async fn keep(flow: Flow, readers: usize, budget: Budget, context: Arc<TaskContext>) -> Result<Kept> {
    let (schema, mut input) = (flow.schema(), flow.merge().open(0, context)?);
    let (mut batches, mut files, mut bytes) = (Vec::new(), Vec::new(), 0);
    while let Some(batch) = input.try_next().await? {
        bytes += bytes_of(&batch);
        if bytes <= budget.bytes() {
            batches.push(batch);
            continue;
        }
        if files.is_empty() {
            files = (0..readers).map(|_| SpillFile::new(&schema, &budget)).collect::<Result<_>>()?;
        }
        files.iter_mut().try_for_each(|file| file.write(&batch))?;
    }
    Ok(Kept { batches, spilled: Mutex::new(files.into_iter().map(SpillFile::read).collect::<Result<_>>()?) })
}

impl Kept {
    fn share(&self, stream: usize, streams: usize) -> Stream {
        let start = |stream: usize| self.batches.len() * stream / streams;
        let spilled = (stream + 1 == streams).then(|| self.spilled.lock().pop()).flatten();
        let held = self.batches[start(stream)..start(stream + 1)].to_vec();
        stream::iter(held).map(Ok).chain(stream::iter(spilled).flatten()).boxed()
    }
}
