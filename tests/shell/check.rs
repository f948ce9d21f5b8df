//! `hive --check`.

use crate::support::Sandbox;

#[test]
fn every_error_is_reported_and_nothing_changes() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table old (a int); insert into old values (1)");
    sandbox.write("inner.hql", "\n  select c from new;");
    sandbox.write(
        "job.hql",
        "create table new (b int);\ninsert into new select a from old;\n!touch ran;\ndfs -mkdir /ran;\n\
         select 1; select a from nwe;\nsource inner.hql;\ninsert overwrite table old select b from new;\ndrop table old;\nselect * from old;",
    );
    let outcome = sandbox.with_args(&["--check", "-f", "job.hql"]);
    let places: Vec<_> = outcome.stderr.lines().filter_map(|line| Some(line.split_once(": error: ")?.0)).collect();
    assert_eq!(places, ["job.hql:5:25", "inner.hql:2:10", "job.hql:9:15"], "{}", outcome.stderr);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert_eq!(sandbox.ok("show tables; select * from old"), "old\n1\n");
    assert!(
        !sandbox.path("ran").exists() && !sandbox.path("home/fs/ran").exists() && !sandbox.table_dir("new").exists()
    );
}

#[test]
fn a_sound_script_passes_in_silence() {
    let sandbox = Sandbox::new();
    let script = "create database d; use d; create table t (a int) partitioned by (p int); \
                  load data inpath '/made/by/dfs' into table t partition (p = 1); create table u as select a from t; \
                  create view v as select * from u; alter table t drop partition (p = 1); select a + 1 from v; \
                  export table u to '/e'; import table w from '/e'; select a from w";
    let outcome = sandbox.with_args(&["--check", "-e", script]);
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (0, "", ""));
    assert_eq!(sandbox.ok("show databases").lines().find(|name| *name == "d"), None);
}
