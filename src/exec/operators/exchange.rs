//! Moves rows between streams.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use datafusion_execution::TaskContext;
use datafusion_physical_plan::Partitioning;
use datafusion_physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion_physical_plan::repartition::RepartitionExec;
use datafusion_physical_plan::stream::RecordBatchReceiverStreamBuilder;
use futures::{StreamExt, TryStreamExt, stream};

use super::flow::{Flow, Formula, Stream};

/// How many batches a stream may compute before its turn comes.
const BATCHES_AHEAD: usize = 32;

impl Flow {
    /// One stream with the rows in order, computed on up to `threads` threads.
    pub fn gather(self, threads: usize) -> Self {
        if self.streams() == 1 || threads == 1 {
            return self.at_most(1);
        }
        Self::source(self.schema(), 1, move |_, context| {
            let flow = self.clone();
            let started = (0..flow.streams()).map(move |stream| std::future::ready(flow.spawn(stream, &context)));
            Ok(stream::iter(started).buffered(threads + 1).flatten().boxed())
        })
    }

    /// One stream with the rows in any order.
    pub fn merge(self) -> Self {
        if self.streams() == 1 { self } else { Self(Arc::new(CoalescePartitionsExec::new(self.0))) }
    }

    /// Chains neighbouring streams until no more than `streams` are left.
    pub fn at_most(self, streams: usize) -> Self {
        if self.streams() <= streams { self } else { self.in_streams(streams) }
    }

    /// Shares the streams out among exactly `streams`, in order.
    pub fn in_streams(self, streams: usize) -> Self {
        let total = self.streams();
        Self::source(self.schema(), streams, move |stream, context| {
            Ok(self.chain(stream * total / streams..(stream + 1) * total / streams, context))
        })
    }

    /// Brings rows with equal keys into the same one of `streams` streams.
    pub fn shuffle(self, keys: Vec<Formula>, streams: usize) -> Result<Self> {
        if streams == 1 {
            return Ok(self.merge());
        }
        Ok(Self(Arc::new(RepartitionExec::try_new(self.0, Partitioning::Hash(keys, streams))?)))
    }

    /// The streams of all the inputs, one input after another.
    pub fn union(schema: SchemaRef, inputs: Vec<Self>) -> Self {
        let streams: Vec<(Self, usize)> =
            inputs.iter().flat_map(|input| (0..input.streams()).map(|stream| (input.clone(), stream))).collect();
        Self::source(schema, streams.len(), move |stream, context| {
            let (input, stream) = &streams[stream];
            Ok(input.open(*stream, context)?.boxed())
        })
    }

    fn chain(&self, streams: Range<usize>, context: Arc<TaskContext>) -> Stream {
        let flow = self.clone();
        stream::iter(streams).map(move |stream| flow.open(stream, Arc::clone(&context))).try_flatten().boxed()
    }

    /// Starts computing a stream in the background. Dropping the result stops it.
    fn spawn(&self, stream: usize, context: &Arc<TaskContext>) -> Stream {
        let mut receiver = RecordBatchReceiverStreamBuilder::new(self.schema(), BATCHES_AHEAD);
        let (sender, mut input) = (receiver.tx(), self.chain(stream..stream + 1, Arc::clone(context)));
        receiver.spawn(async move {
            while let Some(batch) = input.try_next().await? {
                if sender.send(Ok(batch)).await.is_err() {
                    break;
                }
            }
            Ok(())
        });
        receiver.build().boxed()
    }
}
