//! Stands for the module `cluster` in a build without the feature `ballista`.

use crate::error::{Error, Result};
use crate::exec::write::{Destination, WrittenPartition};
use crate::formats::Batches;
use crate::monitor::Monitor;
use crate::plan::{Planner, Query};
use crate::settings::{Settings, keys};

const ABSENT: &str = "This hive was built without Ballista";
const REMEDY: &str = "Build it with: cargo build --release --features ballista";

pub fn rows(_: &Query, _: &Planner<'_>) -> Result<Batches> {
    Err(refusal())
}

pub fn write(_: &Query, _: &Planner<'_>, _: &Destination) -> Result<Vec<WrittenPartition>> {
    Err(refusal())
}

pub fn run_scheduler(_: Option<&str>, _: &Settings, _: &Monitor) -> Result<()> {
    Err(Error::command(ABSENT).hint(REMEDY))
}

pub use run_scheduler as run_executor;

fn refusal() -> Error {
    Error::execution(ABSENT).hint(format!("{REMEDY}\nOr work locally: set {}=;", keys::SCHEDULER.name()))
}
