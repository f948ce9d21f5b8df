//! A build without the feature says how to get it, and never runs locally what was meant for a cluster.

use crate::support::Sandbox;

#[test]
fn the_missing_feature_is_named() {
    let sandbox = Sandbox::new();
    let service = sandbox.with_args(&["--service", "scheduler"]);
    assert!(service.status == 1 && service.stderr.contains("--features ballista"), "{service:?}");
    let error =
        sandbox.fails("create table t as select 1 id; set hivesh.ballista.scheduler=127.0.0.1:1; select * from t");
    assert!(error.contains("--features ballista"), "{error}");
}
