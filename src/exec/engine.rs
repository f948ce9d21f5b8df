//! Drives a flow of batches, on the caller's thread if it is small and on a pool if it is large.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use datafusion_common::error::DataFusionError;
use datafusion_execution::config::SessionConfig;
use datafusion_execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion_execution::memory_pool::FairSpillPool;
use datafusion_execution::runtime_env::RuntimeEnvBuilder;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::Limits;
use super::operators::Flow;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::keys;

/// Evaluation recurses as deeply as expressions and subqueries nest. Pages that are never touched cost nothing.
pub const STACK_BYTES: usize = 256 << 20;
/// A flow that waits, for a script or for another machine, cannot notice by itself that it was cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(50);

/// A flow that is ready to run.
pub struct Job {
    pub flow: Flow,
    /// Whether any part of the flow has work for several threads.
    pub parallel: bool,
    pub limits: Limits,
    pub monitor: Monitor,
}

/// Costs nothing until a job needs it, and then keeps its threads for later jobs.
#[derive(Default)]
pub struct Engine {
    pool: Mutex<Option<Arc<Workers>>>,
}

impl Engine {
    /// The job's rows, in order.
    pub fn run(&self, job: Job) -> Result<Batches> {
        let flow = job.flow.clone().gather(if job.parallel { job.limits.threads } else { 1 });
        Batches::start(&flow, 0, task_context(&job.limits)?, self.workers(&job)?, job.monitor)
    }

    /// The job's rows in several parts, which must all be drained at once, each on a thread of its own.
    pub fn run_parallel(&self, job: Job) -> Result<Vec<Batches>> {
        if !job.parallel {
            return Ok(vec![self.run(job)?]);
        }
        let (context, workers) = (task_context(&job.limits)?, self.workers(&job)?);
        let flow = job.flow.at_most(job.limits.threads);
        (0..flow.streams())
            .map(|stream| {
                Batches::start(&flow, stream, Arc::clone(&context), Arc::clone(&workers), job.monitor.clone())
            })
            .collect()
    }

    fn workers(&self, job: &Job) -> Result<Arc<Workers>> {
        if !job.parallel {
            return Workers::build(&mut Builder::new_current_thread());
        }
        let mut pool = self.pool.lock();
        let workers =
            match pool.take().filter(|workers| workers.runtime().metrics().num_workers() == job.limits.threads) {
                Some(workers) => workers,
                None => Workers::build(Builder::new_multi_thread().worker_threads(job.limits.threads))?,
            };
        Ok(Arc::clone(pool.insert(workers)))
    }
}

/// A runtime that does not make an interrupted statement wait for its tasks.
struct Workers(Option<Runtime>);

impl Workers {
    fn build(builder: &mut Builder) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Some(builder.enable_time().thread_stack_size(STACK_BYTES).build()?))))
    }

    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("only `drop` takes the runtime")
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

fn task_context(limits: &Limits) -> Result<Arc<TaskContext>> {
    // A named folder is prepared at once, but the system's only at the first spill.
    let mode = if limits.spill_folder == std::env::temp_dir() {
        DiskManagerMode::OsTmpDirectory
    } else {
        DiskManagerMode::Directories(vec![limits.spill_folder.clone()])
    };
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(FairSpillPool::new(limits.memory)))
        .with_disk_manager_builder(DiskManagerBuilder::default().with_mode(mode).with_max_temp_directory_size(u64::MAX))
        .build_arc()?;
    let (scalars, higher_order, aggregates, windows) = Default::default();
    Ok(Arc::new(TaskContext::new(
        None,
        String::new(),
        SessionConfig::new(),
        scalars,
        higher_order,
        aggregates,
        windows,
        runtime,
    )))
}

/// Rows as they are computed. No batch is empty, and nothing follows an error. Dropping it stops the work.
pub struct Batches {
    stream: Option<SendableRecordBatchStream>,
    workers: Arc<Workers>,
    monitor: Monitor,
}

impl Batches {
    fn start(
        flow: &Flow,
        stream: usize,
        context: Arc<TaskContext>,
        workers: Arc<Workers>,
        monitor: Monitor,
    ) -> Result<Self> {
        let stream = workers.runtime().block_on(async { flow.open(stream, context) }).map_err(explained)?;
        Ok(Self { stream: Some(stream), workers, monitor })
    }

    fn advance(&mut self) -> Result<Option<RecordBatch>> {
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        loop {
            self.monitor.check_cancelled()?;
            let next = self.workers.runtime().block_on(async { timeout(CANCEL_CHECK, stream.next()).await });
            let Ok(next) = next else { continue };
            match next.transpose().map_err(explained)? {
                Some(batch) if batch.num_rows() == 0 => {}
                Some(batch) => {
                    self.stream = Some(stream);
                    return Ok(Some(batch));
                }
                None => return Ok(None),
            }
        }
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

fn explained(error: DataFusionError) -> Error {
    match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => Error::execution("The statement needs more memory than it may use")
            .hint(format!("Raise the limit, for example: set {}=16GB;", keys::MEMORY_LIMIT.name())),
        _ => error.into(),
    }
}
