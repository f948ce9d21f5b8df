//! `hive --service executor`: asks the scheduler for tasks, and serves the rows that they leave.
//!
//! Ballista's own loop would serve an unguarded port, drop the reports of a failed call, and never stop a task.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::BALLISTA_PROTOCOL_VERSION;
use ballista_core::ids::new_instance_id;
use ballista_core::serde::protobuf::{
    CleanJobDataParams, ExecutorRegistration, ExecutorStoppedParams, PollWorkParams, PollWorkResult, TaskDefinition,
    TaskStatus,
};
use ballista_core::serde::scheduler::{ExecutorOperatingSystemSpecification, ExecutorSpecification};
use ballista_executor::flight_service::BallistaFlightService;
use tokio::runtime::Builder;
use tokio::task::JoinSet;
use tonic::service::Routes;
use tonic::{Code, Status};

use super::network::{DEFAULT_SCHEDULER, Network, Scheduler, scheduler_error, stop_signal};
use super::report::Recorder;
use super::task::Worker;
use crate::error::{Error, Result};
use crate::exec::{Limits, STACK_BYTES};
use crate::monitor::Monitor;
use crate::settings::{Settings, keys};

const DEFAULT_BIND: &str = "127.0.0.1:0";
/// The pause between requests for work is a tenth of the time since the last task, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

/// Runs until it is told to stop, or the scheduler refuses it or cannot be reached at the start.
pub fn run_executor(bind: Option<&str>, settings: &Settings, monitor: &Monitor) -> Result<()> {
    let (network, limits) = (Network::new(settings)?, Limits::new(settings));
    let address = Some(settings.get(&keys::SCHEDULER)).filter(|address| !address.is_empty());
    let address = address.unwrap_or_else(|| DEFAULT_SCHEDULER.to_owned());
    let scheduler_address = network.resolve(&address)?;
    let folder = tempfile::Builder::new().prefix("hivesh-executor-").tempdir_in(&limits.spill_folder);
    let folder = folder.map_err(|error| Error::from(error).context("Cannot make a folder for shuffled rows"))?;
    // Tasks have threads of their own, so that heartbeats go out however busy they are.
    let tasks = Builder::new_multi_thread().worker_threads(limits.threads).thread_stack_size(STACK_BYTES).build()?;
    let connections = Builder::new_multi_thread().enable_all().build()?;
    let worker = Arc::new(Worker {
        network: network.clone(),
        limits: Limits { threads: 1, memory: limits.memory / limits.threads, spill_folder: folder.path().into() },
        tasks: tasks.handle().clone(),
        connections: connections.handle().clone(),
    });
    let ending = connections.block_on(async {
        let flight = FlightServiceServer::new(BallistaFlightService::new(worker.folder()));
        let (bound, server) = network.listen(bind.unwrap_or(DEFAULT_BIND), Routes::new(flight))?;
        let mut executor = Executor {
            scheduler: network.scheduler(&address)?,
            address,
            own_address: SocketAddr::new(reachable_ip(bound, scheduler_address)?, bound.port()),
            slots: limits.threads,
            worker,
            monitor: monitor.clone(),
            shift: Shift::new(),
        };
        let (server, stop) = (pin!(server), stop_signal()?);
        let ending = tokio::select! {
            failure = server => failure,
            failure = executor.work() => failure,
            () = stop => Ok(()),
        };
        executor.leave().await;
        ending
    });
    // This waits for the cancelled tasks, so that none writes to the folder once it is removed.
    tasks.shutdown_timeout(network.timeout);
    ending
}

/// The address by which peers reach a port: the one bound, or else this machine's on the route to the scheduler.
fn reachable_ip(bound: SocketAddr, scheduler: SocketAddr) -> Result<IpAddr> {
    if bound.ip().is_loopback() && !scheduler.ip().is_loopback() {
        return Err(Error::command("The scheduler is not on loopback, so other machines must reach this executor too")
            .hint("Give it an address, for example: --bind 0.0.0.0:50051"));
    }
    if !bound.ip().is_unspecified() {
        return Ok(bound.ip());
    }
    // Connecting a UDP socket chooses a route, and sends nothing.
    let probe = UdpSocket::bind((bound.ip(), 0))?;
    probe.connect(scheduler)?;
    Ok(probe.local_addr()?.ip().to_canonical())
}

struct Executor {
    address: String,
    scheduler: Scheduler,
    own_address: SocketAddr,
    slots: usize,
    worker: Arc<Worker>,
    monitor: Monitor,
    shift: Shift,
}

/// The executor's life under one name.
///
/// After a failed call nobody knows which tasks and reports got through. The executor then starts afresh under a new
/// name, and the scheduler treats the old one as lost.
struct Shift {
    id: String,
    running: JoinSet<TaskStatus>,
    /// The monitors of each job's tasks.
    jobs: HashMap<String, Vec<Monitor>>,
    has_joined: bool,
}

impl Shift {
    fn new() -> Self {
        Self { id: new_instance_id(), running: JoinSet::new(), jobs: HashMap::new(), has_joined: false }
    }
}

impl Executor {
    async fn work(&mut self) -> Result<()> {
        let mut give_up_at = Some(Instant::now() + self.worker.network.timeout);
        loop {
            let status = self.serve_shift().await;
            let error = scheduler_error(&self.address, &status);
            if self.shift.has_joined {
                give_up_at = None;
                self.monitor.notice(format!("{error}. Waiting for it."));
            }
            if status.code() == Code::Unauthenticated || give_up_at.is_some_and(|time| Instant::now() > time) {
                return Err(error);
            }
            self.end_shift();
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    /// Returns when a call to the scheduler fails.
    async fn serve_shift(&mut self) -> Status {
        let (mut reports, mut last_busy) = (Vec::new(), Instant::now());
        loop {
            reports.extend(std::iter::from_fn(|| self.shift.running.try_join_next()).flatten());
            let request = PollWorkParams {
                metadata: Some(self.registration()),
                num_free_vcores: self.slots.saturating_sub(self.shift.running.len()) as u32,
                task_status: std::mem::take(&mut reports),
            };
            let PollWorkResult { tasks, jobs_to_clean } = match self.scheduler.poll_work(request).await {
                Ok(answer) => answer.into_inner(),
                Err(status) => return status,
            };
            if !std::mem::replace(&mut self.shift.has_joined, true) {
                let Self { own_address, address, slots, .. } = self;
                self.monitor.info(format!("Executor listening on {own_address}, with {slots} slot(s) for {address}"));
            }
            if !tasks.is_empty() || !jobs_to_clean.is_empty() {
                last_busy = Instant::now();
            }
            tasks.into_iter().for_each(|task| self.start(task));
            jobs_to_clean.into_iter().for_each(|job| self.clean(job));
            tokio::select! {
                Some(report) = self.shift.running.join_next() => {
                    reports.extend(report);
                    last_busy = Instant::now();
                }
                () = tokio::time::sleep((last_busy.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)) => {}
            }
        }
    }

    fn registration(&self) -> ExecutorRegistration {
        ExecutorRegistration {
            id: self.shift.id.clone(),
            host: Some(self.own_address.ip().to_string()),
            port: self.own_address.port().into(),
            grpc_port: 0,
            specification: Some(ExecutorSpecification::default().with_vcores(self.slots as u32).into()),
            os_info: Some(ExecutorOperatingSystemSpecification::default().into()),
            ballista_protocol_version: BALLISTA_PROTOCOL_VERSION,
        }
    }

    fn start(&mut self, task: TaskDefinition) {
        self.monitor.info(format!("Job {}: stage {}, task {}", task.job_id, task.stage_id, task.task_id));
        let (recorder, worker, id) = (Recorder::new(), Arc::clone(&self.worker), self.shift.id.clone());
        self.shift.jobs.entry(task.job_id.clone()).or_default().push(recorder.monitor.clone());
        self.shift.running.spawn_blocking_on(move || worker.run(task, id, &recorder), &self.worker.tasks);
    }

    /// With no stages named, the job is over.
    fn clean(&mut self, CleanJobDataParams { job_id, remove_stage_ids }: CleanJobDataParams) {
        if remove_stage_ids.is_empty() {
            self.shift.jobs.remove(&job_id).iter().flatten().for_each(Monitor::cancel);
        }
        let worker = Arc::clone(&self.worker);
        self.worker.tasks.spawn_blocking(move || worker.remove_rows(&job_id, &remove_stage_ids));
    }

    fn end_shift(&mut self) {
        for job_id in Vec::from_iter(self.shift.jobs.keys().cloned()) {
            self.clean(CleanJobDataParams { job_id, remove_stage_ids: Vec::new() });
        }
        self.shift = Shift::new();
    }

    /// Spares the scheduler the wait for a heartbeat that will not come.
    async fn leave(&mut self) {
        let request = ExecutorStoppedParams { executor_id: self.shift.id.clone(), reason: "stopped".to_owned() };
        if self.shift.has_joined {
            self.scheduler.executor_stopped(request).await.ok();
        }
        self.end_shift();
    }
}
