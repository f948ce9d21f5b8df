//! Several processes on one warehouse.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread;

use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::warehouse::{Claims, Warehouse};

use super::state::State;
use crate::support::Sandbox;

const IMPATIENT: &str = "set hivesh.lock.timeout=50ms;";

/// A second session, which claims `default.t`.
fn other_session(sandbox: &Sandbox) -> Warehouse {
    sandbox.ok("create table t (id int); insert into t values (1); create table u (id int);
                create external table alias (id int) location '/user/hive/warehouse/t'");
    Warehouse::open(&sandbox.path("home"), Monitor::default()).unwrap()
}

fn claim(warehouse: &Warehouse, claims: &mut Claims, writes: bool) -> hivesh::error::Result<()> {
    let table = warehouse.metastore()?.table("default", "t")?.unwrap();
    if writes {
        claims.write_table(&table)
    } else {
        claims.read_table(&table, &[])
    }
    Ok(())
}

#[test]
fn a_writer_excludes_writers_but_not_readers() {
    let sandbox = Sandbox::new();
    let other = other_session(&sandbox);
    let _writing = other.write(&Settings::default(), "a long insert", |claims| claim(&other, claims, true)).unwrap();
    assert_eq!(sandbox.ok(&format!("{IMPATIENT} select * from t; insert into u values (1)")), "1\n");
    for blocked in
        ["drop table t", "insert into alias values (2)", "insert into u select * from t", "dfs -rm -r /user", "undo"]
    {
        let message = sandbox.fails(&format!("{IMPATIENT} {blocked}"));
        assert!(message.contains("Gave up waiting for") && message.contains("a long insert"), "{blocked}: {message}");
    }
}

#[test]
fn a_commit_waits_for_readers_and_says_so() {
    let sandbox = Sandbox::new();
    let other = other_session(&sandbox);
    let reading = other.read(&Settings::default(), "a long query", |claims| claim(&other, claims, false)).unwrap();
    let mut writer = sandbox.hive().args(["-S", "-e", "truncate table t"]).stderr(Stdio::piped()).spawn().unwrap();
    let message = BufReader::new(writer.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(
        message,
        format!("Waiting for default.t, which process {} has locked for: a long query", std::process::id())
    );
    assert!(sandbox.table_dir("t").join("000000_0").exists());
    drop(reading);
    assert!(writer.wait().unwrap().success());
    assert_eq!(sandbox.ok("select * from t"), "");
}

#[test]
fn a_statement_resolves_again_if_the_catalog_changed_before_it_had_its_locks() {
    let sandbox = Sandbox::new();
    let other = other_session(&sandbox);
    let mut is_first = true;
    let resolve = |claims: &mut Claims| {
        let table = other.metastore()?.table("default", "t")?.unwrap();
        if std::mem::take(&mut is_first) {
            sandbox.ok("alter table t set location '/moved'");
        }
        claims.read_table(&table, &[]);
        Ok(table.location.unwrap())
    };
    assert_eq!(other.read(&Settings::default(), "select", resolve).unwrap().0.as_str(), "/moved");
}

#[test]
fn concurrent_statements_lose_nothing_and_tear_nothing() {
    const WRITERS: usize = 4;
    const ROUNDS: usize = 8;
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            // Each reads the table that its neighbour writes, which would deadlock under locks taken one by one.
            let (from, to) = if writer % 2 == 0 { ("a", "b") } else { ("b", "a") };
            let script = format!(
                "set hive.exec.dynamic.partition.mode=nonstrict;
                 create table if not exists a (n bigint) partitioned by (p int);
                 create table if not exists b (n bigint) partitioned by (p int); {}",
                format!(
                    "insert into {to} partition (p) select count(*), 1 from {from} union all select -count(*), 2 from {from};
                     select coalesce(sum(n), 0), count(*) % 2 from {from};"
                )
                .repeat(ROUNDS)
            );
            let sandbox = &sandbox;
            scope.spawn(move || assert_eq!(sandbox.ok(&script), "0\t0\n".repeat(ROUNDS)));
        }
    });
    assert_eq!(sandbox.ok("select count(*) from a; select count(*) from b"), format!("{0}\n{0}\n", WRITERS * ROUNDS));
    State::of(&sandbox);
}
