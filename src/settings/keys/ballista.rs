//! Keys for running statements on a Ballista cluster.

use std::time::Duration;

use crate::settings::ByteSize;

keys! {
    /// The scheduler, as HOST:PORT, whose executors run queries and inserts. If empty, they run in this process.
    SCHEDULER: String = "hivesh.ballista.scheduler", "";
    /// A file that holds the cluster's secret. Without one, the services listen only on loopback.
    SECRET_FILE: String = "hivesh.ballista.secret.file", "";
    /// How long a scheduler or an executor may be silent before it counts as lost.
    CLUSTER_TIMEOUT: Duration = "hivesh.ballista.timeout", "10s";
    /// The least that one task reads. A table smaller than twice this is read by a single task.
    TASK_SIZE: ByteSize = "hivesh.ballista.task.size", "16MB";
}
