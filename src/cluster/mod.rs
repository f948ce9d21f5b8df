//! Runs queries and inserts on a Ballista cluster.
//!
//! Our operators and functions are closures, which cannot be sent. So the client sends an [`order::Order`], from which
//! each task plans the query again and runs its own part of one stage. Ballista sees only the stages
//! ([`fragment`]): it schedules their tasks, and shuffles rows between them.

mod added_files;
mod client;
mod executor;
mod fetch;
mod fragment;
mod network;
mod order;
mod report;
mod scheduler;
mod secret;
mod task;
mod wire;

pub use executor::run_executor;
pub use scheduler::run_scheduler;

use self::client::Client;
use crate::error::Result;
use crate::exec::write::{self, Destination, WrittenPartition};
use crate::formats::Batches;
use crate::plan::{Planner, Query};

/// The rows, in order, of a query that [`Query::is_for_cluster`].
pub fn rows(query: &Query, planner: &Planner<'_>) -> Result<Batches> {
    Client::connect(planner)?.run(query, None, |job| Ok(job.into_rows()))
}

/// Has the executors stage the query's rows. Only the files of tasks that counted are named in the result.
pub fn write(query: &Query, planner: &Planner<'_>, destination: &Destination) -> Result<Vec<WrittenPartition>> {
    let pieces = Client::connect(planner)?.run(query, Some(destination), |job| wire::pieces_in(job.into_rows()))?;
    write::arrange(pieces, destination)
}
