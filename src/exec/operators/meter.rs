//! Counts what passes a point in a flow, for `EXPLAIN ANALYZE`.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use parking_lot::Mutex;

use super::flow::Flow;

#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub rows: usize,
    /// The size of those rows in memory.
    pub bytes: usize,
    /// Spent producing them, summed over threads. It includes inputs that run on the same thread.
    pub time: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<Mutex<Reading>>);

impl Meter {
    pub fn reading(&self) -> Reading {
        *self.0.lock()
    }
}

impl Flow {
    pub fn metered(self, meter: Meter) -> Self {
        let schema = self.schema();
        self.pipe(schema, move |mut input, _| {
            let meter = meter.clone();
            let metered = stream::poll_fn(move |task| {
                let start = Instant::now();
                let poll = input.poll_next_unpin(task);
                let mut reading = meter.0.lock();
                reading.time += start.elapsed();
                if let Poll::Ready(Some(Ok(batch))) = &poll {
                    reading.rows += batch.num_rows();
                    reading.bytes += batch.get_array_memory_size();
                }
                poll
            });
            Ok(metered.boxed())
        })
    }
}
