//! Servers that are down, hang, refuse or lose their answers, and a client that is killed.

use std::io::Write;
use std::net::TcpListener;
use std::thread;

use hivesh::warehouse::thrift::fields::partition;

use super::server::{Cluster, Fault, is_write};
use crate::support::Outcome;
use crate::warehouse::state::tree;

const SETUP: &str = "create table t (a int) partitioned by (p int); insert into t partition (p) values (1, 1), (2, 2)";
const STATEMENTS: [&str; 5] = [
    "insert overwrite table t partition (p) values (3, 2), (4, 3), (5, 4)",
    "alter table t rename to u",
    "drop table t",
    "create table u partitioned by (p) as select * from t",
    "undo",
];

fn prepared() -> Cluster {
    let cluster = Cluster::new(3);
    cluster.ok(SETUP);
    cluster
}

/// Every table's partitions, rows and files, as the next statement finds them.
fn contents(cluster: &Cluster) -> String {
    let looks =
        cluster.ok("show tables").lines().map(|name| format!("select '{name}', * from {name};")).collect::<String>();
    let rows = cluster.ok(&looks);
    let catalog = cluster.state().catalog.clone();
    let partitions = catalog.tables.iter().map(|(name, stored)| {
        (
            name,
            stored
                .partitions
                .iter()
                .map(|(name, record)| (name, record.properties(partition::PROPERTIES).remove("numRows")))
                .collect::<Vec<_>>(),
        )
    });
    format!("{rows}{:?}\n{:?}", partitions.collect::<Vec<_>>(), tree(&cluster.sandbox.path("warehouse")))
}

fn run(cluster: &Cluster, statement: &str, fault: &str) -> Outcome {
    let script = cluster.script(&format!("set hive.metastore.batch.retrieve.max=1; {statement}"));
    cluster.sandbox.hive().env("HIVESH_FAULT", fault).args(["-S", "-e", &script]).output().unwrap().into()
}

/// The contents before a statement and after it, and the number of its calls that change something.
fn rehearse(statement: &str) -> (String, String, usize) {
    let cluster = prepared();
    let before = contents(&cluster);
    cluster.state().calls.clear();
    assert_eq!(run(&cluster, statement, "").status, 0);
    let writes = cluster.state().calls.iter().filter(|(method, _)| is_write(method)).count();
    (before, contents(&cluster), writes)
}

#[test]
fn a_lost_call_takes_effect_once_and_a_refused_one_reverses_the_statement() {
    for statement in STATEMENTS {
        let (before, after, writes) = rehearse(statement);
        for (fault, at) in itertools::iproduct!([Fault::CloseBefore, Fault::CloseAfter, Fault::Refuse], 1..=writes) {
            let (cluster, mut seen) = (prepared(), 0);
            cluster.intercept(move |_, method, _| {
                seen += usize::from(is_write(method));
                (is_write(method) && seen == at).then_some(fault)
            });
            let outcome = run(&cluster, statement, "");
            let expected = if fault == Fault::Refuse { (1, &before) } else { (0, &after) };
            assert_eq!((outcome.status, &contents(&cluster)), expected, "{statement}: {fault:?} at {at}: {outcome:?}");
        }
    }
}

#[test]
fn a_statement_is_reversed_when_the_server_is_back() {
    let (cluster, mut is_down) = (prepared(), false);
    let before = contents(&cluster);
    cluster.intercept(move |_, method, _| {
        let fault = if is_down { Some(Fault::CloseBefore) } else { is_write(method).then_some(Fault::CloseAfter) };
        is_down = fault.is_some();
        fault
    });
    cluster.fails(STATEMENTS[0], "Cannot reverse an interrupted statement");
    assert_eq!(cluster.sandbox.ok("show databases"), "default\n", "the embedded metastore is not held up");
    cluster.state().hook = None;
    assert_eq!(contents(&cluster), before);
}

// Only a debug build obeys `HIVESH_FAULT`.
#[cfg(debug_assertions)]
#[test]
fn a_killed_statement_happens_wholly_or_not_at_all() {
    for statement in STATEMENTS {
        let (before, after, _) = rehearse(statement);
        let mut cluster = prepared();
        for step in 1.. {
            let outcome = run(&cluster, statement, &format!("crash:{step}"));
            let found = contents(&cluster);
            assert!(found == after || (found == before && outcome.status != 0), "{statement}: step {step}: {found}");
            if outcome.status == 0 {
                break;
            } else if found == after {
                cluster = prepared();
            }
        }
    }
}

/// Answers every connection with these bytes, and closes it.
fn impostor(answer: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = format!("thrift://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            stream.write_all(answer).and_then(|()| stream.shutdown(std::net::Shutdown::Write)).ok();
            std::io::copy(&mut stream, &mut std::io::sink()).ok();
        }
    });
    uri
}

#[test]
fn a_bad_server_is_named_or_passed_over() {
    let (cluster, hanging) = (Cluster::new(3), Cluster::new(3));
    hanging.intercept(|_, _, _| Some(Fault::Hang));
    let endless_list = b"\x80\x01\x00\x02\0\0\0\0\0\0\0\x01\x0f\0\0\x0c\x7f\xff\xff\xff";
    let servers = [
        (hanging.uri.clone(), "timed out after 1s"),
        (impostor(b""), "it closed the connection"),
        (impostor(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "its answer is not that of a Metastore"),
        (impostor(endless_list), "its answer is not that of a Metastore"),
    ];
    let uris = servers.iter().map(|(uri, _)| uri.as_str()).collect::<Vec<_>>().join(",");
    let script = |uris: &str| {
        format!("set hive.metastore.client.connection.timeout=1s; set hive.metastore.uris={uris}; show databases")
    };
    let message = cluster.sandbox.fails(&script(&uris));
    for (uri, cause) in &servers {
        assert!(
            message.contains("Cannot reach the Hive Metastore") && message.contains(&format!("{uri}: {cause}")),
            "{message}"
        );
    }
    assert_eq!(cluster.sandbox.ok(&script(&format!("{uris},{}", cluster.uri))), "default\n");
}

#[test]
fn a_call_that_hangs_is_tried_twice() {
    let cluster = Cluster::new(3);
    cluster.intercept(|_, method, _| (method == "get_all_databases").then_some(Fault::Hang));
    cluster
        .fails("set hive.metastore.client.socket.timeout=1s; show databases", "failed in get_all_databases: timed out");
    assert_eq!(cluster.calls("get_all_databases").len(), 2);
}
