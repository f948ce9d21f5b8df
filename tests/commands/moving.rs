//! `LOAD`, `MSCK`, `IMPORT` and the statements that write a table's files afresh.

use std::fs;

use crate::support::{Sandbox, project_path};

fn file_count(sandbox: &Sandbox, folder: &str) -> usize {
    fs::read_dir(sandbox.table_dir(folder)).unwrap().count()
}

#[test]
fn a_load_that_sorts_rows_into_buckets_still_moves_its_source() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.txt", "3\n1\n2\n4\n");
    sandbox.ok("create table t (n int) clustered by (n) sorted by (n) into 2 buckets;
        dfs -put rows.txt /rows.txt; load data inpath '/rows.txt' into table t;
        create table inserted like t; insert into inserted values (3), (1), (2), (4);");
    sandbox.fails("dfs -ls /rows.txt;");
    for bucket in ["000000_0", "000001_0"] {
        let read = |table| fs::read(sandbox.table_dir(table).join(bucket)).unwrap();
        assert_eq!(read("t"), read("inserted"));
    }
}

#[test]
fn a_rewriting_load_may_take_its_source_from_the_folder_that_it_replaces() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (n int) clustered by (n) into 2 buckets; insert into t values (9);");
    sandbox.write(sandbox.table_dir("t").join("rows.txt"), "1\n2\n");
    let load = "load data inpath '/user/hive/warehouse/t/rows.txt' overwrite into table t;";
    assert_eq!(sandbox.ok(&format!("{load} select * from t order by n;")), "1\n2\n");
}

#[test]
fn msck_syncs_partitions_and_refuses_strays() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "create table t (n int) partitioned by (a string, b int); alter table t add partition (a = 'gone', b = 1);",
    );
    let table = sandbox.table_dir("t");
    fs::remove_dir_all(table.join("a=gone")).unwrap();
    sandbox.write(table.join("A=x%2Fy/b=2/rows"), "5\n");
    sandbox.write(table.join("backup/rows"), "6\n");
    assert!(sandbox.fails("msck repair table t;").contains("set hive.msck.path.validation=skip;"));
    let skipping = |statement| sandbox.ok(&format!("set hive.msck.path.validation=skip; {statement}"));
    let findings = "Partitions not in metastore:\tt:a=x%2Fy/b=2\nPartitions missing from filesystem:\tt:a=gone/b=1\n";
    assert_eq!(skipping("msck table t;"), findings);
    skipping("msck repair table t sync partitions;");
    assert_eq!(skipping("msck table t; show partitions t; select * from t;"), "a=x%2Fy/b=2\n5\tx/y\t2\n");
}

#[test]
fn concatenate_keeps_each_partitions_rows_and_format() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (n int, s string) partitioned by (k int) stored as rcfile;
        insert into t partition (k = 1) values (1, 'a'); insert into t partition (k = 1) values (2, 'b');
        insert into t partition (k = 2) values (3, 'c'); alter table t set fileformat orc;
        alter table t partition (k = 1) concatenate; truncate table t partition (k = 2) columns (s);");
    assert_eq!(file_count(&sandbox, "t/k=1"), 1);
    assert_eq!(sandbox.ok("select * from t;"), "1\ta\t1\n2\tb\t1\n3\tNULL\t2\n");
    assert!(sandbox.ok("describe formatted t partition (k = 1);").contains("RCFileInputFormat"));
}

#[test]
fn text_is_not_concatenated_since_unread_fields_would_be_lost() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails("create table t (n int); alter table t concatenate;").contains("INSERT OVERWRITE"));
}

#[test]
fn a_partition_value_may_be_the_current_date() {
    let script = "set hive.test.currenttimestamp=2024-02-29 10:00:00; create table t (n int) partitioned by (d string);
        alter table t add partition (d = current_date); show partitions t;";
    assert_eq!(Sandbox::new().ok(script), "d=2024-02-29\n");
}

#[test]
fn following_the_advice_of_a_refused_load_works_for_an_existing_partition() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "1,a\n2,b\n");
    sandbox.ok("create table t (n int, s string) partitioned by (k int); alter table t add partition (k = 1);");
    let load = "load data local inpath 'rows.csv' into table t partition (k = 1);";
    let refusal = sandbox.fails(load);
    let advice = &refusal[refusal.find("ALTER TABLE").unwrap()..];
    assert_eq!(sandbox.ok(&format!("{advice} {load} select * from t;")), "1\ta\t1\n2\tb\t1\n");
}

#[test]
fn common_slips_get_their_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("lake/k=1/rows.csv", "1,a\n");
    let lake = sandbox.path("lake").display().to_string();
    let columns = "(n int, s string) partitioned by (k int) row format delimited fields terminated by ','";
    for (script, fix) in [
        (format!("create external table a {columns} location '{lake}'"), format!("its name is file://{lake}")),
        (format!("create external table b {columns} location 'file://{lake}'"), "MSCK REPAIR TABLE default.b;".into()),
        ("load data local inpath 'lake/k=1' into table a".into(), "PARTITION (k = '…')".into()),
        ("create database d; use d; describe a".into(), "Did you mean 'default.a'?".into()),
    ] {
        let said = sandbox.with_args(&["-e", &script]).stderr;
        assert!(said.contains(&fix), "{script}: {said}");
    }
}

/// The folder was written by `EXPORT` in Hive 2.3.9. Only the locations in it were edited.
#[test]
fn an_export_from_hive_is_imported() {
    let sandbox = Sandbox::new();
    let export = project_path("tests/commands/exported");
    assert_eq!(
        sandbox.ok(&format!("import from 'file://{}'; select * from goods;", export.display())),
        "1\tapple\ta\n"
    );
    let definition = sandbox.ok("show create table goods;");
    assert!(definition.contains("`id` int COMMENT 'the key'") && definition.contains("SKEWED BY (id)\n  ON (('1'))"));
}

#[test]
fn a_damaged_or_misnamed_export_creates_nothing() {
    let sandbox = Sandbox::new();
    let export = sandbox.path("export");
    sandbox.ok(&format!(
        "create table good (n int); export table good to 'file://{}'; drop table good;",
        export.display()
    ));
    let metadata = fs::read_to_string(export.join("_metadata")).unwrap();
    for (text, reason) in
        [(&metadata[..40], "[Error 10116]"), (&metadata.replace("good", "../up"), "not a valid table name")]
    {
        sandbox.write(export.join("_metadata"), text);
        assert!(sandbox.fails(&format!("import from 'file://{}';", export.display())).contains(reason));
    }
    assert_eq!(sandbox.ok("show tables;"), "");
}
