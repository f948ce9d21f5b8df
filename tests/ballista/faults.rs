//! Processes that die, and statements that are interrupted.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::services::Cluster;

fn wait_until(condition: impl Fn() -> bool) {
    let has_happened = (0..6000).any(|_| condition() || (sleep(Duration::from_millis(10)), false).1);
    assert!(has_happened);
}

/// A script that passes its rows on. The first time, it then kills the executor that started it.
fn killer(cluster: &Cluster) -> String {
    let script =
        format!("cat; if mkdir {} 2>/dev/null; then kill -9 $PPID; fi", cluster.sandbox.path("killed").display());
    format!("'sh {}'", cluster.sandbox.write("killer.sh", script).display())
}

#[test]
fn an_insert_outlives_an_executor() {
    // The first has one stage, whose task is run again. The second loses rows that were shuffled at random.
    let sources =
        [("1GB", "t"), ("1", "(select id, k, row_number() over (partition by rand(), id) n from t) s where n = 1")];
    for (task_size, source) in sources {
        let mut cluster = Cluster::with_timeout(2, "3s").with_table();
        cluster.ok(&format!(
            "set hivesh.ballista.task.size={task_size};
             create table p (id int) partitioned by (k int);
             insert into p select transform(id, k) using {} as (id int, k int) from {source}",
            killer(&cluster)
        ));
        assert_eq!(cluster.executors.iter_mut().filter_map(|executor| executor.process.try_wait().unwrap()).count(), 1);
        assert_eq!(cluster.sandbox.ok("select * from p order by id"), cluster.sandbox.ok("select id, k from t"));
    }
}

#[test]
fn losing_the_last_executor_fails_the_insert_and_changes_nothing() {
    let cluster = Cluster::with_timeout(1, "3s").with_table();
    cluster.ok("create table kept as select 1 id");
    let error = cluster
        .fails(&format!("insert overwrite table kept select transform(id) using {} as id from t", killer(&cluster)));
    assert!(error.contains("has no executors"), "{error}");
    assert_eq!(cluster.sandbox.ok("select * from kept"), "1\n");
}

#[test]
fn a_missing_service_is_named() {
    let mut cluster = Cluster::start(0).with_table();
    let scheduler = format!("The Ballista scheduler at {}", cluster.scheduler.address);
    assert!(cluster.fails("select * from t").contains(&format!("{scheduler} has no executors")));
    cluster.scheduler.process.kill().and_then(|()| cluster.scheduler.process.wait()).unwrap();
    let error = cluster.fails("select * from t");
    assert!(error.contains(&format!("{scheduler} cannot be reached: Connection refused")), "{error}");
    assert!(cluster.fails("set hivesh.ballista.scheduler=nowhere; select * from t").contains("HOST:PORT"));
}

#[test]
fn the_tasks_of_an_interrupted_client_stop() {
    let cluster = Cluster::start(1).with_table();
    let noted = cluster.sandbox.path("pid");
    let sleeper = cluster
        .sandbox
        .write("sleeper.sh", format!("echo $$ > {0}.new; mv {0}.new {0}; exec sleep 120", noted.display()));
    let query = cluster.script(&format!("select transform(id) using 'sh {}' from t", sleeper.display()));
    let mut client = cluster.sandbox.hive().args(["-e", &query]).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| noted.exists());
    kill_process(Pid::from_child(&client), Signal::INT).unwrap();
    assert!(!client.wait().unwrap().success());
    let script = Pid::from_raw(fs::read_to_string(noted).unwrap().trim().parse().unwrap()).unwrap();
    wait_until(|| test_kill_process(script).is_err());
    assert_eq!(cluster.ok("select count(*) from t"), "1000\n");
}
