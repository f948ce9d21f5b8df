//! Work that all the streams of an operator wait for, and that the first of them starts.

use std::sync::{Arc, OnceLock};
use std::task::Poll;

use datafusion_common::error::{DataFusionError, Result};
use futures::future::{BoxFuture, Shared, poll_fn};
use futures::{FutureExt, TryFutureExt};

type Work<T> = Shared<BoxFuture<'static, Result<T, Arc<DataFusionError>>>>;

pub(super) struct Once<T>(OnceLock<Work<T>>);

impl<T: Clone + Send + Sync + 'static> Once<T> {
    pub fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get<F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        start: impl FnOnce() -> F,
    ) -> BoxFuture<'static, Result<T>> {
        let work = self.0.get_or_init(|| start().map_err(Arc::new).boxed().shared()).clone();
        let outcome = async move {
            let outcome = work.await;
            requeue().await;
            outcome.map_err(DataFusionError::Shared)
        };
        outcome.boxed()
    }
}

/// Goes to the back of the thread's queue, from which an idle thread can take it.
///
/// Tokio keeps the task that was woken last for the thread that woke it. So the stream that ends the work would run to
/// its own end before one that waited could start. `yield_now` is no help, since it puts a task where none can take it.
async fn requeue() {
    let mut has_waited = false;
    let wait = poll_fn(|context| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    });
    wait.await;
}
