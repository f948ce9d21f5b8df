//! `SHOW HISTORY`, what `UNDO` says and refuses, and the bounds of the trash.

use std::fs;

use super::state::{State, copy_of, tree};
use crate::support::Sandbox;

fn with_table() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (id int); insert into t values (1)");
    sandbox
}

fn trashed_files(sandbox: &Sandbox) -> Vec<String> {
    tree(&sandbox.path("home/trash")).into_values().flatten().collect()
}

/// Each statement's state and text.
fn history(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok("show history").lines().map(|line| line.splitn(4, '\t').last().unwrap().to_owned()).collect()
}

#[test]
fn every_kind_of_change_is_reversed_exactly() {
    let sandbox = with_table();
    sandbox.ok("create database d; create table d.p (id int) partitioned by (k int); dfs -touchz /tmp/empty;
                insert into d.p partition (k=1) values (1);
                create table ledger (id int) stored as orc tblproperties ('transactional'='true');
                insert into ledger values (1), (2)");
    let before = State::of(&sandbox);
    for statement in [
        "drop database d cascade",
        "alter database d set dbproperties ('a'='b')",
        "alter table t rename to d.u",
        "alter table d.p change id n bigint cascade",
        "alter table d.p drop partition (k=1)",
        "create view v as select * from t",
        "truncate table t",
        "insert overwrite table t select id + 1 from t",
        "load data inpath '/tmp/empty' overwrite into table t",
        "load data inpath '/user/hive/warehouse/t/000000_0' into table d.p partition (k=2)",
        "update ledger set id = 3 where id = 1",
        "delete from ledger",
        "dfs -rm -r /user/hive",
        "dfs -mv /tmp/empty /user",
    ] {
        sandbox.ok(statement);
        assert_ne!(State::of(&sandbox), before, "{statement}");
        sandbox.ok("undo");
        assert_eq!(State::of(&sandbox), before, "{statement}");
    }
}

#[test]
fn undo_says_what_it_restored() {
    let sandbox = with_table();
    let outcome = sandbox.run("drop table t; undo");
    assert_eq!(
        outcome.stderr,
        "Undid statement 3: drop table t\n  Restored table default.t\n  Restored 1 file or folder\n"
    );
    assert_eq!(
        history(&sandbox),
        ["done\tcreate table t (id int)", "done\tinsert into t values (1)", "undone\tdrop table t", "undo\tUNDO"]
    );
}

#[test]
fn statements_that_change_nothing_lasting_are_not_listed() {
    let sandbox = with_table();
    sandbox
        .ok("select * from t; drop table if exists nosuch; create table if not exists t (id int); dfs -mkdir -p /tmp;
                create temporary table s (id int); insert into s values (1); insert overwrite table s values (2)");
    sandbox.fails("insert into t select assert_true(false)");
    assert_eq!(history(&sandbox).len(), 2);
}

#[test]
fn purge_deletes_at_once_and_is_refused() {
    let sandbox = with_table();
    sandbox.ok("drop table t purge");
    assert_eq!(trashed_files(&sandbox), [""; 0]);
    assert!(sandbox.fails("undo").contains("Cannot undo statement 3 (drop table t purge): PURGE deleted"));
}

#[test]
fn undo_is_refused_when_files_have_changed() {
    let file = |sandbox: &Sandbox, name| sandbox.table_dir("t").join(name);
    let refuses = |statement, meddle: &dyn Fn(&Sandbox), reason| {
        let sandbox = with_table();
        sandbox.ok(statement);
        // A process takes longer than a tick of the file system's clock.
        sandbox.ok("select * from sys.tbls");
        meddle(&sandbox);
        let before = State::of(&sandbox);
        let message = sandbox.fails("undo");
        assert!(message.contains(reason), "{message}");
        assert_eq!(State::of(&sandbox), before);
    };
    let overwrite = "insert overwrite table t values (2)";
    refuses(overwrite, &|sandbox| fs::write(file(sandbox, "000000_0"), "3\n").unwrap(), "t/000000_0 has changed since");
    refuses(overwrite, &|sandbox| fs::remove_file(file(sandbox, "000000_0")).unwrap(), "has since been removed");
    refuses(overwrite, &|sandbox| fs::write(file(sandbox, "other"), "3\n").unwrap(), "t/other has changed since");
    refuses("drop table t", &|sandbox| drop(sandbox.write(file(sandbox, "x"), "3\n")), "has since been created again");
    refuses(
        "drop table t",
        &|sandbox| fs::remove_dir_all(sandbox.path("home/trash")).unwrap(),
        "no longer in the trash",
    );
}

#[test]
fn the_trash_is_bounded_by_size_but_keeps_the_latest() {
    let sandbox = with_table();
    sandbox.ok("set hivesh.trash.max.size=5; insert overwrite table t values (2); insert overwrite table t values (3);
                insert overwrite table t values (1234567)");
    assert_eq!(trashed_files(&sandbox), ["2\\n", "3\\n"]);
    sandbox.ok("set hivesh.trash.max.size=5; truncate table t; create table u (id int)");
    assert_eq!(trashed_files(&sandbox), ["1234567\\n"]);
    assert_eq!(sandbox.ok("undo; undo; select * from t"), "1234567\n");
    assert!(sandbox.fails("undo").contains("expired"));
}

#[test]
fn the_trash_is_bounded_by_age() {
    let sandbox = with_table();
    sandbox.ok("drop table t");
    assert!(sandbox.fails("set hivesh.trash.max.age=1ms; undo").contains("expired"));
    sandbox.ok("set hivesh.trash.max.age=1ms; create table u (id int)");
    assert_eq!(trashed_files(&sandbox), [""; 0]);
}

#[test]
fn a_moved_home_can_still_undo() {
    let sandbox = with_table();
    sandbox.ok("insert overwrite table t values (2)");
    let moved = copy_of(&sandbox.path(""));
    drop(sandbox);
    assert_eq!(moved.ok("select * from t; undo; select * from t"), "2\n1\n");
}

#[test]
fn the_history_keeps_no_credential() {
    let sandbox = with_table();
    sandbox.ok("alter table t set tblproperties ('db.password'='hunter2')");
    assert_eq!(history(&sandbox)[2], "done\talter table t set tblproperties …");
}
