//! What a statement may remove, however the locations are spelled, and on whichever file system they are.

use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use super::state::tree;
use crate::support::Sandbox;

#[test]
fn a_drop_spares_a_location_known_by_another_name() {
    let sandbox = Sandbox::new();
    sandbox.write("home/fs/data/inner/rows", "1\n");
    symlink(sandbox.path("home/fs/data"), sandbox.path("link")).unwrap();
    let root = sandbox.path("").display().to_string();
    for alias in
        [format!("file://{root}/home/fs/data/inner"), format!("file://{root}/link/inner"), "s3a://lake/inner".into()]
    {
        let script = format!(
            "set hivesh.fs.mounts=s3a://lake={root}/home/fs/data;
             create external table kept (id int) location '{alias}';
             create table owner (id int) location '/data'; insert overwrite table owner values (2); drop table owner;
             select * from kept; drop table kept"
        );
        assert_eq!(sandbox.ok(&script), "1\n", "{alias}");
    }
}

#[test]
fn a_drop_spares_other_partitions_and_databases() {
    let sandbox = Sandbox::new();
    let script = "
        create table p (id int) partitioned by (k int);
        alter table p add partition (k=1) location '/shared' partition (k=2) location '/shared';
        insert into p partition (k=1) values (7);
        alter table p drop partition (k=1);
        create table everything (id int) location '/user'; create table t as select 8; drop table everything;
        select * from p; select * from t";
    assert_eq!(sandbox.ok(script), "7\t2\n8\n");
}

#[test]
fn a_rename_leaves_other_tables_where_they_are() {
    let sandbox = Sandbox::new();
    let script = "
        create table t (id int) partitioned by (k int); insert into t partition (k=1) values (7);
        create table guest location '/user/hive/warehouse/t/guests/one' as select 8;
        create external table peek (id int) location '/user/hive/warehouse/t/k=1';
        alter table t rename to u; select * from u; select * from guest;
        undo; select * from t; select * from guest; select * from peek";
    assert_eq!(sandbox.ok(script), "7\t1\n8\n7\t1\n8\n7\n");
}

#[test]
fn nothing_removes_the_warehouse_itself() {
    let sandbox = Sandbox::new();
    let root = sandbox.path("").display().to_string();
    sandbox.ok(&format!("create table t as select 1; create table wide (id int) location 'file://{root}'"));
    for statement in
        ["truncate table wide", "dfs -rm -r /", "dfs -rm -r /..", &format!("dfs -rm -r file://{root}/home")]
    {
        assert!(sandbox.fails(statement).contains("the warehouse itself"), "{statement}");
    }
    assert_eq!(sandbox.ok("drop table wide; select * from t"), "1\n");
}

#[test]
fn a_load_keeps_a_source_that_lies_in_its_target() {
    let sandbox = Sandbox::new();
    let script = "create table t (id int); insert into t values (1); insert into t values (2);
                  load data inpath '/user/hive/warehouse/t/000000_0_copy_1' overwrite into table t; select * from t;
                  undo; select * from t";
    assert_eq!(sandbox.ok(script), "2\n1\n2\n");
}

#[test]
fn another_file_system_gets_its_own_staging_and_trash() {
    let sandbox = Sandbox::new();
    let device = |path: &Path| path.metadata().unwrap().dev();
    let elsewhere =
        tempfile::tempdir_in("/dev/shm").ok().filter(|folder| device(folder.path()) != device(&sandbox.path("")));
    let Some(elsewhere) = elsewhere else { return };
    sandbox.write("home/fs/tmp/rows", "3\n");
    sandbox.ok(&format!("create table t (id int) location 'file://{}/t'", elsewhere.path().display()));
    let script = "insert into t values (1); load data inpath '/tmp/rows' overwrite into table t; select * from t;
                  drop table t; undo; undo; select * from t; dfs -cat /tmp/rows";
    assert_eq!(sandbox.ok(script), "3\n1\n3\n");
    sandbox.ok(&format!(
        "create table p (id int) partitioned by (a int, b int) location 'file://{}/p';
         insert into p partition (a=1, b=1) values (1); insert overwrite table p partition (a=1, b=1) values (2)",
        elsewhere.path().display()
    ));
    assert_eq!(tree(&elsewhere.path().join("p")).len(), 3);
    sandbox.ok("drop table p; set hivesh.trash.max.age=0; drop table t");
    assert!(tree(elsewhere.path()).is_empty(), "{:?}", tree(elsewhere.path()));
}

#[test]
fn temporary_tables_go_with_their_session() {
    let sandbox = Sandbox::new();
    let script =
        "create table t as select 1 id; create temporary table t (id int); insert into t values (2); select * from t";
    assert_eq!(sandbox.ok(script), "2\n");
    assert!(tree(&sandbox.path("home/staging")).is_empty());
    assert_eq!(sandbox.ok("select * from t"), "1\n");
}
