//! `hive --service scheduler`: Ballista's scheduler, behind our guard.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use ballista_core::config::{BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, TaskSchedulingPolicy};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::{BallistaCluster, ClusterState};
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use ballista_scheduler::scheduler_server::SchedulerServer;
use datafusion::execution::SessionStateBuilder;
use datafusion_execution::config::SessionConfig;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tonic::service::Routes;

use super::fragment::Codec;
use super::network::{DEFAULT_SCHEDULER, HOLD_HEADER, MAX_MESSAGE_BYTES, Network, SLOTS_HEADER, stop_signal};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::Settings;

type Server = SchedulerServer<LogicalPlanNode, PhysicalPlanNode>;

/// A job's rows are freed when its client lets go of it. This is for a client that never does.
const KEEP_ROWS_SECONDS: u64 = 12 * 3600;
const KEEP_STATUS_SECONDS: u64 = 300;

/// Runs until it is told to stop.
pub fn run_scheduler(bind: Option<&str>, settings: &Settings, monitor: &Monitor) -> Result<()> {
    let network = Network::new(settings)?;
    Runtime::new()?.block_on(async {
        let config = config(&network);
        let cluster = BallistaCluster::new_from_config(&config).await.map_err(Error::internal)?;
        let state = cluster.cluster_state();
        let scheduler: Server = create_scheduler(cluster, Arc::new(config)).await.map_err(Error::internal)?;
        let service = SchedulerGrpcServer::new(scheduler.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let routes = Routes::new(service)
            .into_axum_router()
            .layer(from_fn_with_state(state, add_slots))
            .layer(from_fn_with_state(Arc::new(scheduler), hold));
        let (address, server) = network.listen(bind.unwrap_or(DEFAULT_SCHEDULER), routes.into())?;
        let stop = stop_signal()?;
        monitor.info(format!("Scheduler listening on {address}"));
        tokio::select! {
            failure = server => failure,
            () = stop => Ok(()),
        }
    })
}

fn config(network: &Network) -> SchedulerConfig {
    let one_part_per_task =
        || SessionConfig::new_with_ballista().set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1);
    SchedulerConfig {
        scheduling_policy: TaskSchedulingPolicy::PullStaged,
        executor_timeout_seconds: network.timeout.as_secs(),
        no_executors_grace_period_seconds: network.timeout.as_secs(),
        expire_dead_executor_interval_seconds: 1,
        finished_job_data_clean_up_interval_seconds: KEEP_ROWS_SECONDS,
        finished_job_state_clean_up_interval_seconds: KEEP_STATUS_SECONDS,
        override_physical_codec: Some(Arc::new(Codec::default())),
        override_config_producer: Some(Arc::new(one_part_per_task)),
        // The default would register all of DataFusion's functions for each job.
        override_session_builder: Some(Arc::new(|config| Ok(SessionStateBuilder::new().with_config(config).build()))),
        // Executors learn everything by asking, and a call to a dead one would hold up the search for others.
        override_create_grpc_client_endpoint: Some(Arc::new(|_| Err("executors are never called".into()))),
        ..SchedulerConfig::default()
    }
}

/// Ballista has no call that describes the executors, and would queue a job for ever if there were none.
async fn add_slots(State(cluster): State<Arc<dyn ClusterState>>, request: Request, next: Next) -> Response {
    let is_about_job = request.uri().path().ends_with("/GetJobStatus");
    let mut response = next.run(request).await;
    if is_about_job {
        let executors = cluster.registered_executor_metadata().await;
        let slots: u32 = executors.iter().map(|executor| executor.specification.vcores).sum();
        response.headers_mut().insert(SLOTS_HEADER, slots.into());
    }
    response
}

/// Ballista would run a job to its end though its client were dead. So each client keeps a request open.
async fn hold(State(scheduler): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let Some(job) = request.headers().get(HOLD_HEADER).and_then(|job| job.to_str().ok()).map(str::to_owned) else {
        return next.run(request).await;
    };
    let (_held, released) = oneshot::channel::<()>();
    tokio::spawn(async move {
        released.await.ok();
        scheduler.cancel_job(job.into()).await
    });
    std::future::pending().await
}
