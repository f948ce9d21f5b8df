//! The secret, and the addresses that services take work on.

use arrow_flight::flight_service_client::FlightServiceClient;
use tonic::Code;
use tonic::transport::Endpoint;

use super::services::{Cluster, SECRET};
use crate::support::Sandbox;

#[test]
fn the_scheduler_refuses_a_wrong_or_missing_secret() {
    let cluster = Cluster::start(1).with_table();
    for file in [cluster.sandbox.write("wrong", "another secret altogether"), "".into()] {
        let setting = format!("hivesh.ballista.secret.file={}", file.display());
        let error = cluster.fails(&format!("set {setting}; select * from t"));
        assert!(error.contains("refused the request: the cluster's secret is missing or wrong"), "{error}");
        let executor = ["--service", "executor", "--hiveconf", &cluster.settings[0], "--hiveconf", &setting];
        let outcome = cluster.sandbox.with_args(&executor);
        assert!(outcome.status == 1 && outcome.stderr.contains("secret is missing or wrong"), "{outcome:?}");
    }
    assert_eq!(*cluster.executors[0].log.lock(), "");
    assert!(!cluster.ok("set -v").contains(SECRET));
}

#[test]
fn an_executor_gives_no_rows_without_the_secret() {
    let cluster = Cluster::start(1);
    let answer = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let endpoint = Endpoint::from_shared(format!("http://{}", cluster.executors[0].address)).unwrap();
        FlightServiceClient::new(endpoint.connect().await.unwrap()).list_actions(arrow_flight::Empty {}).await.map(drop)
    });
    assert_eq!(answer.unwrap_err().code(), Code::Unauthenticated);
}

#[test]
fn no_service_binds_beyond_loopback_without_a_secret() {
    let cluster = Cluster::start(0);
    for service in ["scheduler", "executor"] {
        let flags = ["--service", service, "--bind", "0.0.0.0:0", "--hiveconf", &cluster.settings[0]];
        let outcome = cluster.sandbox.with_args(&flags);
        assert!(outcome.status == 1 && outcome.stderr.contains("the cluster has no secret"), "{outcome:?}");
    }
}

#[test]
fn a_short_secret_is_refused_and_not_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("short", "hunter2\n");
    for (file, problem) in [("short", "at least 16 characters"), ("hunter2", "cannot be read")] {
        let setting = format!("--hiveconf=hivesh.ballista.secret.file={file}");
        let outcome = sandbox.with_args(&["--service", "scheduler", "--bind", "127.0.0.1:0", &setting]);
        assert!(outcome.stderr.contains(problem) && !outcome.stderr.contains("hunter2"), "{outcome:?}");
    }
}
