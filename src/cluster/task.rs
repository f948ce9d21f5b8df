//! One task on an executor: plans the statement again, computes one part of one stage, and reports.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::failed_task::FailedReason;
use ballista_core::serde::protobuf::task_status::Status;
use ballista_core::serde::protobuf::{
    ExecutionError, FailedTask, OperatorMetricsSet, ShuffleWritePartition, SuccessfulTask, TaskDefinition, TaskStatus,
};
use ballista_core::utils::collect_plan_metrics;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine};
use datafusion_execution::TaskContext;
use datafusion_execution::config::SessionConfig;
use datafusion_physical_plan::ExecutionPlan;
use datafusion_physical_plan::stream::RecordBatchReceiverStreamBuilder;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::Handle;

use super::fetch::Fetcher;
use super::fragment::{self, Computed, Fragment};
use super::network::Network;
use super::order::{self, Order, Writing};
use super::report::{self, Failure, Recorder};
use super::wire;
use crate::error::{Error, Result};
use crate::exec::operators::Flow;
use crate::exec::write::{self, Destination};
use crate::exec::{Batches, Engine, Limits};
use crate::monitor::Monitor;
use crate::plan::{Planner, Spread};
use crate::settings::keys;
use crate::warehouse::{FilePath, StagingFolder};

const BATCHES_IN_FLIGHT: usize = 4;

/// What an executor's tasks share.
pub struct Worker {
    pub network: Network,
    /// For one task. Its folder also holds the shuffled rows.
    pub limits: Limits,
    pub tasks: Handle,
    pub connections: Handle,
}

struct Task<'a> {
    worker: &'a Worker,
    fragment: &'a Fragment,
    fetcher: &'a Fetcher,
    monitor: &'a Monitor,
    /// Holds added files, and files on their way to a remote store.
    scratch: TempDir,
}

/// Takes a task's rows.
type Sender<'a> = &'a dyn Fn(RecordBatch) -> Result<()>;

impl Worker {
    pub fn folder(&self) -> String {
        self.limits.spill_folder.to_string_lossy().into_owned()
    }

    /// Blocks until the task has ended, in whatever way.
    pub fn run(&self, task: TaskDefinition, executor_id: String, recorder: &Recorder) -> TaskStatus {
        let fetcher = Fetcher::new(self.network.clone(), self.connections.clone());
        let is_restart = task.stage_attempt_num > 0;
        let outcome = match is_restart {
            true => Err(Error::execution("A Ballista executor was lost, with rows that other tasks need")),
            false => catch_unwind(AssertUnwindSafe(|| self.execute(&task, &fetcher, &recorder.monitor)))
                .unwrap_or_else(|_| Err(Error::internal("A task failed on its executor"))),
        };
        if recorder.monitor.check_cancelled().is_err() {
            self.remove_rows(&task.job_id, &[]);
        }
        let (notices, mut metrics) = (recorder.notices(), Vec::new());
        let status = match outcome {
            Ok((partitions, measured_nodes)) => {
                metrics.push(report::as_metrics(&notices));
                metrics.resize(measured_nodes, OperatorMetricsSet::default());
                Status::Successful(SuccessfulTask { executor_id, partitions, ..SuccessfulTask::default() })
            }
            Err(error) => Status::Failed(FailedTask {
                error: Failure { error, is_loss: is_restart || fetcher.has_failed(), notices }.encode(),
                failed_reason: Some(FailedReason::ExecutionError(ExecutionError {})),
                ..FailedTask::default()
            }),
        };
        let TaskDefinition { job_id, stage_id, stage_attempt_num, task_id, .. } = task;
        TaskStatus { job_id, stage_id, stage_attempt_num, task_id, metrics, status: Some(status), ..Default::default() }
    }

    /// Computes the rows on this thread, while Ballista's shuffle writer stores them on another.
    ///
    /// Gives the blocks written, and the number of nodes in the plan that the scheduler expects metrics for.
    fn execute(
        &self,
        definition: &TaskDefinition,
        fetcher: &Fetcher,
        monitor: &Monitor,
    ) -> Result<(Vec<ShuffleWritePartition>, usize)> {
        self.job_folder(&definition.job_id).ok_or_else(|| Error::execution("An executor refused a job's name"))?;
        let plan = fragment::decode_plan(&definition.plan, &TaskContext::default())?;
        let fragment = Fragment::under(&plan)?;
        let order = Order::unseal(&fragment.order, &self.network.secret)?;

        let rows = RecordBatchReceiverStreamBuilder::new(fragment.schema(), BATCHES_IN_FLIGHT);
        let sender = rows.tx();
        let computed = Arc::new(Computed(Mutex::new(Some(rows.build()))));
        let config = SessionConfig::new_with_ballista().with_extension(computed);
        let writer = DefaultExecutionEngine::new().create_query_stage_exec(
            definition.job_id.clone().into(),
            definition.stage_id as usize,
            definition.task_id as usize,
            definition.global_output_partition_ids.iter().map(|&part| part as usize).collect(),
            Arc::clone(&plan),
            &self.folder(),
            &config,
        )?;
        let (context, id) = (Arc::new(TaskContext::default().with_session_config(config)), definition.task_id);
        let storing = self.tasks.spawn(async move { writer.execute_query_stage(id as usize, context).await });

        let scratch = TempDir::new_in(&self.limits.spill_folder)?;
        let task = Task { worker: self, fragment, fetcher, monitor, scratch };
        let computing = task.compute(order, &|batch| sender.blocking_send(Ok(batch)).map_err(Error::internal));
        drop(sender);
        // If the writer failed, that is why the rows could not be sent.
        let blocks = self.tasks.block_on(storing).map_err(Error::internal)?;
        let blocks = blocks.map_err(|error| Error::from(error).context("An executor cannot store shuffled rows"))?;
        computing.map(|()| (blocks, collect_plan_metrics(plan.as_ref()).len()))
    }

    /// Removes the rows of these stages of a job, or all its rows if none is named.
    pub fn remove_rows(&self, job: &str, stages: &[u32]) {
        let Some(folder) = self.job_folder(job) else { return };
        let stages = stages.iter().map(|stage| folder.join(stage.to_string())).collect_vec();
        for folder in if stages.is_empty() { vec![folder] } else { stages } {
            // Most executors have no rows of most stages.
            std::fs::remove_dir_all(folder).ok();
        }
    }

    /// `None` for a name that could lead out of the executor's folder.
    fn job_folder(&self, job: &str) -> Option<PathBuf> {
        let is_plain = !job.is_empty() && job.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_plain.then(|| self.limits.spill_folder.join(job))
    }
}

impl Task<'_> {
    fn compute(&self, order: Order, send: Sender<'_>) -> Result<()> {
        let Order { recipe, slots, added_files, writing, fingerprint } = order;
        let added = TempDir::new_in(&self.scratch)?;
        let added_files: Vec<_> = added_files.iter().map(|file| file.copy_into(added.path())).try_collect()?;
        recipe.follow(&added_files, self.monitor, |query, planner| {
            let scans = query.root().scans().flat_map(|scan| &scan.files);
            scans.filter_map(|files| files.scan.first_file()).try_for_each(check_visible)?;
            let (part, receive) = (self.fragment.part()?, &|stage, schema| self.receive(stage, schema));
            let spread = Spread { slots, part, limits: self.limits(planner), receive };
            let stages = query.stages(planner, spread, order::ending(writing.as_ref()))?;
            let (number, count, is_alike) =
                (self.fragment.heading.stage, stages.len(), order::fingerprint(&stages) == fingerprint);
            let stage = stages.into_iter().nth(number).filter(|_| is_alike);
            let stage = stage.ok_or_else(|| order::mismatch("planned the statement in another way"))?;
            let (schema, mut rows) = (self.fragment.schema(), Engine::default().run(stage.job)?);
            match writing.filter(|_| number + 1 == count) {
                Some(writing) => send(self.write(rows, writing, planner)?),
                None => rows.try_for_each(|batch| send(wire::pack(&batch?, &schema, stage.route.as_ref())?)),
            }
        })
    }

    /// The session may lower the executor's limit on memory, but not raise it.
    fn limits(&self, planner: &Planner<'_>) -> Limits {
        let own = &self.worker.limits;
        let asked = planner.environment.settings.get(&keys::MEMORY_LIMIT).0 as usize;
        Limits { memory: if asked == 0 { own.memory } else { own.memory.min(asked) }, ..own.clone() }
    }

    fn receive(&self, stage: usize, schema: SchemaRef) -> Result<Flow> {
        let rows = |block| self.fetcher.rows(block, Arc::clone(&schema)).err_into().boxed();
        let blocks = self.fragment.blocks_of(stage)?.into_iter();
        let flows = blocks.map(|block| Flow::from_stream(Arc::clone(&schema), rows(block))).collect();
        Ok(Flow::union(schema, flows))
    }

    fn write(
        &self,
        rows: Batches,
        Writing { mut scheme, staging }: Writing,
        planner: &Planner<'_>,
    ) -> Result<RecordBatch> {
        let namespace = planner.warehouse.namespace(&planner.environment.settings)?;
        let path = namespace.stored_path(&staging)?;
        check_visible(&path)?;
        let local = path.local().unwrap_or(self.scratch.path()).to_owned();
        scheme.layout.namespace = Some(namespace);
        let destination = Destination::new(scheme, StagingFolder { path, local }, self.monitor.clone())?;
        wire::pieces_as_rows(&write::stage(vec![rows], &destination)?)
    }
}

/// The commonest mistake on a new cluster is a table on the client's own disk.
fn check_visible(path: &FilePath) -> Result<()> {
    match path.local().map(std::fs::metadata) {
        Some(Err(error)) => {
            Err(Error::execution(format!("A Ballista executor cannot see {}: {error}", path.display()))
                .hint("Keep the table on HDFS or S3, or on a disk that every machine mounts at the same path."))
        }
        _ => Ok(()),
    }
}
