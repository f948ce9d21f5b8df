//! Submits a statement, waits for it, and reads its result.
//!
//! Ballista runs a lost task again, which is safe while no other task has read its rows. Once one has, the new rows
//! might differ from the old, as under `rand()` or `LIMIT`, and some would be lost or doubled. So a task of a stage that
//! Ballista restarts refuses to run, and the client submits the whole job afresh.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::datatypes::SchemaRef;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::{
    CancelJobParams, ExecuteQueryParams, GetJobMetricsParams, GetJobStatusParams, PartitionLocation,
    execute_query_params, execute_query_result,
};
use ballista_core::version::insert_version_header;
use futures::{FutureExt, StreamExt, TryFutureExt, future, stream};
use itertools::Itertools;
use tokio::runtime::{Builder, Runtime};
use tonic::{Request, Response};

use super::fetch::{Fetcher, address_of};
use super::network::{HOLD_HEADER, Network, SLOTS_HEADER, Scheduler, scheduler_error};
use super::order::{Order, Submission};
use super::report::{self, Failure};
use crate::error::{Error, Result};
use crate::exec::write::Destination;
use crate::formats::Batches;
use crate::monitor::Monitor;
use crate::plan::{Planner, Query};
use crate::settings::keys;

const MOST_ATTEMPTS: usize = 3;
const CANCEL_CHECK: Duration = Duration::from_millis(20);
/// The pause between questions about a job is a twentieth of its age, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// How long the end of a statement waits for the scheduler to hear of it.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Client<'a> {
    planner: &'a Planner<'a>,
    link: Arc<Link>,
}

struct Link {
    address: String,
    network: Network,
    scheduler: Scheduler,
    monitor: Monitor,
    runtime: Runtime,
}

/// Dropping it stops its tasks, and frees the rows that they left on the executors.
pub struct Job {
    id: String,
    link: Arc<Link>,
    fetcher: Fetcher,
    schema: SchemaRef,
    /// One for each part of the last stage, once the job has succeeded.
    blocks: Vec<PartitionLocation>,
}

impl<'a> Client<'a> {
    pub fn connect(planner: &'a Planner<'a>) -> Result<Self> {
        let settings = &planner.environment.settings;
        let (address, network) = (settings.get(&keys::SCHEDULER), Network::new(settings)?);
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let scheduler = runtime.block_on(async { network.scheduler(&address) })?;
        let link = Link { address, network, scheduler, monitor: planner.monitor.clone(), runtime };
        Ok(Self { planner, link: Arc::new(link) })
    }

    /// Runs the query as a job, and passes that to `read`. If an executor is lost before `read` ends, it starts again.
    pub fn run<T>(
        &self,
        query: &Query,
        destination: Option<&Destination>,
        read: impl Fn(Job) -> Result<T>,
    ) -> Result<T> {
        let Link { monitor, network, runtime, .. } = &*self.link;
        let mut attempt = 1;
        loop {
            let fetcher = Fetcher::new(network.clone(), runtime.handle().clone());
            let job = self.attempt(query, destination, fetcher.clone());
            let Failure { error, is_loss, notices } = match job.and_then(|job| Ok(read(job)?)) {
                Ok(result) => return Ok(result),
                Err(failure) => failure,
            };
            if !is_loss && !fetcher.has_failed() {
                report::relay(notices, monitor);
                return Err(error);
            }
            if attempt == MOST_ATTEMPTS {
                return Err(error.context(format!("Gave up after {attempt} attempts")));
            }
            attempt += 1;
            monitor.notice(format!("{error}. Starting again: attempt {attempt} of {MOST_ATTEMPTS}."));
        }
    }

    fn attempt(&self, query: &Query, destination: Option<&Destination>, fetcher: Fetcher) -> Result<Job, Failure> {
        let link = &self.link;
        let (slots, _) = link.status_of("")?;
        let Submission { plan, schema, parts } =
            Order::submission(query, self.planner, destination, slots, &link.network.secret)?;
        let mut job = Job { id: link.submit(plan)?, link: Arc::clone(link), fetcher, schema, blocks: Vec::new() };
        link.hold(&job.id)?;
        let (stages, tasks) = (parts.len(), parts.iter().sum::<usize>());
        link.monitor.info(format!("Ballista job {}: {stages} stage(s), {tasks} task(s), {slots} slot(s)", job.id));
        // A part that was run again is listed twice.
        let by_part = |block: PartitionLocation| (block.partition_id.as_ref().map(|id| id.partition_id), block);
        job.blocks = BTreeMap::from_iter(job.wait()?.into_iter().map(by_part)).into_values().collect();
        if parts.last() != Some(&job.blocks.len()) {
            return Err(Error::internal("Ballista did not give a result for every task").into());
        }
        let holders = job.blocks.iter().unique_by(|block| address_of(block));
        link.wait_for(future::try_join_all(holders.map(|block| job.fetcher.probe(block))))?;
        let request = GetJobMetricsParams { job_id: job.id.clone() };
        let metrics = link.ask(link.scheduler.clone().get_job_metrics(request))?.into_inner();
        report::relay(report::in_metrics(metrics.stages), &link.monitor);
        Ok(job)
    }
}

impl Link {
    /// Blocks until `work` ends or the statement is cancelled.
    fn wait_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                match tokio::time::timeout(CANCEL_CHECK, &mut work).await {
                    Ok(result) => return result,
                    Err(_) => self.monitor.check_cancelled()?,
                }
            }
        })
    }

    fn ask<T>(&self, call: impl Future<Output = Result<Response<T>, tonic::Status>>) -> Result<Response<T>> {
        self.wait_for(call.map_err(|status| scheduler_error(&self.address, &status)))
    }

    /// The slots of the live executors, of which there must be some, and the job's status if the scheduler knows it.
    fn status_of(&self, job: &str) -> Result<(usize, Option<Status>)> {
        let answer = self.ask(self.scheduler.clone().get_job_status(GetJobStatusParams { job_id: job.to_owned() }))?;
        let slots = answer.metadata().get(SLOTS_HEADER).and_then(|slots| slots.to_str().ok()?.parse().ok());
        match slots {
            Some(0) => Err(self.error("has no executors").hint("Start one with: hive --service executor")),
            Some(slots) => Ok((slots, answer.into_inner().status.and_then(|job| job.status))),
            None => Err(self.error("is not hive's").hint("Start one with: hive --service scheduler")),
        }
    }

    fn submit(&self, plan: Vec<u8>) -> Result<String> {
        let query = Some(execute_query_params::Query::PhysicalPlan(plan));
        let mut request = Request::new(ExecuteQueryParams { query, ..ExecuteQueryParams::default() });
        insert_version_header(request.metadata_mut());
        match self.ask(self.scheduler.clone().execute_query(request))?.into_inner().result {
            Some(execute_query_result::Result::Success(accepted)) => Ok(accepted.job_id),
            refusal => Err(self.error(&format!("refused the job: {refusal:?}"))),
        }
    }

    /// Has the scheduler cancel the job when this link closes, as it does if the process is killed.
    fn hold(&self, job: &str) -> Result<()> {
        let _within = self.runtime.enter();
        let mut scheduler = Scheduler::new(self.network.patient_connection(&self.address)?);
        let mut request = Request::new(GetJobStatusParams::default());
        request.metadata_mut().insert(HOLD_HEADER, job.parse().map_err(Error::internal)?);
        self.runtime.spawn(async move { scheduler.get_job_status(request).await });
        Ok(())
    }

    fn error(&self, problem: &str) -> Error {
        Error::execution(format!("The Ballista scheduler at {} {problem}", self.address))
    }
}

impl Job {
    fn wait(&self) -> Result<Vec<PartitionLocation>, Failure> {
        let (link, start) = (&self.link, Instant::now());
        loop {
            match link.status_of(&self.id)?.1 {
                Some(Status::Successful(job)) => return Ok(job.partition_location),
                Some(Status::Failed(job)) => return Err(Failure::decode(&job.error)),
                None if start.elapsed() > link.network.timeout => {
                    return Err(link.error("no longer knows the job: it may have been restarted").into());
                }
                _ => link.monitor.check_cancelled()?,
            }
            std::thread::sleep((start.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    pub fn into_rows(mut self) -> Batches {
        let blocks = std::mem::take(&mut self.blocks).into_iter();
        let blocks = blocks.map(|block| self.fetcher.rows(block, Arc::clone(&self.schema))).collect_vec();
        let mut batches = Some(stream::iter(blocks).flatten());
        Box::new(std::iter::from_fn(move || {
            let Self { link, .. } = &self;
            let next = batches.as_mut()?.next().map(Option::transpose);
            let batch = link.monitor.check_cancelled().and_then(|()| link.wait_for(next));
            batch.inspect_err(|_| batches = None).transpose()
        }))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let (mut scheduler, request) = (self.link.scheduler.clone(), CancelJobParams { job_id: self.id.clone() });
        // A scheduler that does not hear this frees the job later by itself.
        let _ =
            self.link.runtime.block_on(async { tokio::time::timeout(FAREWELL, scheduler.cancel_job(request)).await });
    }
}
