//! Tables in the layout of Hive's `AcidUtils` and `OrcRecordUpdater`, put together from files of events.

use std::fs;

use crate::support::Sandbox;

/// Bucket 0 and statement 0, as Hive 3 encodes them.
const BUCKET: i64 = 1 << 29;

struct Table(Sandbox);

impl Table {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.ok("create table t (word string) stored as orc tblproperties ('transactional'='true');
            create table events (operation int, originalTransaction bigint, bucket int, rowId bigint,
                currentTransaction bigint, `row` struct<word:string>) stored as orc;");
        Self(sandbox)
    }

    /// Each event is an operation, the write that made the row, its number there, this write, and its word.
    fn add(&self, folder: &str, events: &[(i32, i64, i64, i64, &str)]) -> &Self {
        let select = |(operation, first, row, write, word): &(i32, i64, i64, i64, &str)| {
            format!("select {operation}, {first}, {BUCKET}, {row}, {write}, named_struct('word', '{word}')")
        };
        let rows = events.iter().map(select).collect::<Vec<_>>().join(" union all ");
        self.0.ok(&format!("insert overwrite table events {rows};"));
        let folder = self.0.table_dir("t").join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("_orc_acid_version"), "2").unwrap();
        fs::copy(self.0.table_dir("events").join("000000_0"), folder.join("bucket_00000")).unwrap();
        self
    }

    fn words(&self) -> String {
        self.0.ok("select word from t order by word;").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn deletions_hide_rows_of_the_base_and_of_deltas() {
    let table = Table::new();
    table
        .add("base_0000002", &[(0, 1, 0, 1, "a"), (0, 1, 1, 1, "b"), (0, 2, 0, 2, "c")])
        .add("delta_0000003_0000003_0000", &[(0, 3, 0, 3, "d"), (0, 3, 1, 3, "e")])
        .add("delete_delta_0000004_0000004_0000", &[(2, 1, 1, 4, ""), (2, 3, 0, 4, "")])
        .add("delta_0000004_0000004_0000", &[(0, 4, 0, 4, "f")]);
    assert_eq!(table.words(), "a c e f");
    assert_eq!(table.0.ok("select count(*) from t;"), "4\n");
}

#[test]
fn folders_that_a_compaction_replaced_do_not_count() {
    let table = Table::new();
    table.0.ok("insert into t values ('original');");
    table
        .add("base_0000001", &[(0, 1, 0, 1, "old")])
        .add("delta_0000002_0000002_0000", &[(0, 2, 0, 2, "a")])
        .add("base_0000002", &[(0, 2, 0, 2, "a")])
        .add("delta_0000003_0000003_0000", &[(0, 3, 0, 3, "b")])
        .add("delta_0000004_0000004_0000", &[(0, 4, 0, 4, "c")])
        .add("delta_0000003_0000004", &[(0, 3, 0, 3, "b"), (0, 4, 0, 4, "c")]);
    assert_eq!(table.words(), "a b c");
    fs::create_dir(table.0.table_dir("t").join("base_0000005")).unwrap();
    assert_eq!(table.words(), "");
}

#[test]
fn rows_of_plain_files_are_numbered_through_their_bucket() {
    let table = Table::new();
    table.0.ok("insert into t values ('a'), ('b'); insert into t values ('c'), ('d');");
    table.add("delete_delta_0000001_0000001_0000", &[(2, 0, 0, 1, ""), (2, 0, 3, 1, "")]);
    assert_eq!(table.words(), "b c");
}

#[test]
fn the_last_of_hive_2s_updates_wins() {
    let table = Table::new();
    table
        .add("delta_0000001_0000001", &[(0, 1, 0, 1, "a"), (0, 1, 1, 1, "b"), (0, 1, 2, 1, "c")])
        .add("delta_0000002_0000002", &[(1, 1, 0, 2, "x"), (1, 1, 1, 2, "y")])
        .add("delta_0000003_0000003", &[(1, 1, 0, 3, "z"), (2, 1, 1, 3, "")]);
    assert_eq!(table.words(), "c z");
}

#[test]
fn every_change_leaves_plain_files_with_the_right_rows() {
    let changes = [
        ("insert into t values ('n');", "a c n"),
        ("update t set word = 'n' where word = 'c';", "a n"),
        ("delete from t where word = 'a';", "c"),
        ("alter table t compact 'major';", "a c"),
        (
            "create table u stored as orc as select 'n' as word; load data inpath '/user/hive/warehouse/u' into table t;",
            "a c n",
        ),
    ];
    for (change, expected) in changes {
        let table = Table::new();
        table
            .add("base_0000001", &[(0, 1, 0, 1, "a"), (0, 1, 1, 1, "b")])
            .add("delta_0000002_0000002_0000", &[(0, 2, 0, 2, "c")])
            .add("delete_delta_0000003_0000003_0000", &[(2, 1, 1, 3, "")]);
        table.0.ok(change);
        assert_eq!(table.words(), expected, "{change}");
        assert!(fs::read_dir(table.0.table_dir("t")).unwrap().all(|entry| entry.unwrap().path().is_file()), "{change}");
    }
}
