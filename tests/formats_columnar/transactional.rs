//! Tables in the layout of Hive's `AcidUtils` and `OrcRecordUpdater`, put together from files of events.

use std::fs;

use crate::support::Sandbox;

/// Bucket 0 and statement 0, as Hive 3 encodes them.
const BUCKET: i64 = 1 << 29;

pub struct Table(pub Sandbox);

impl Table {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.ok("create table t (word string) stored as orc tblproperties ('transactional'='true');
            create table events (operation int, originalTransaction bigint, bucket int, rowId bigint,
                currentTransaction bigint, `row` struct<word:string>) stored as orc;");
        Self(sandbox)
    }

    /// Each event is an operation, the write that made the row, its number there, this write, and its word.
    pub fn add(&self, folder: &str, events: &[(i32, i64, i64, i64, &str)]) -> &Self {
        self.add_of_bucket(folder, BUCKET, events)
    }

    fn add_of_bucket(&self, folder: &str, bucket: i64, events: &[(i32, i64, i64, i64, &str)]) -> &Self {
        let select = |(operation, first, row, write, word): &(i32, i64, i64, i64, &str)| {
            format!("select {operation}, {first}, {bucket}, {row}, {write}, named_struct('word', '{word}')")
        };
        let rows = events.iter().map(select).collect::<Vec<_>>().join(" union all ");
        self.0.ok(&format!("insert overwrite table events {rows};"));
        let folder = self.0.table_dir("t").join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("_orc_acid_version"), "2").unwrap();
        fs::copy(self.0.table_dir("events").join("000000_0"), folder.join("bucket_00000")).unwrap();
        self
    }

    /// A file with no events, as `LOAD` leaves it, or an insert from before the table was transactional.
    fn add_plain(&self, path: &str, words: &str) -> &Self {
        self.0.ok(&format!(
            "drop table if exists plain; create table plain stored as orc as select explode(split('{words}', ' ')) as word;"
        ));
        self.0.write(self.0.table_dir("t").join(path), fs::read(self.0.table_dir("plain").join("000000_0")).unwrap());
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
fn plain_files_in_subfolders_share_their_buckets_numbers() {
    let table = Table::new();
    table
        .add_plain("000001_0", "x y")
        .add_plain("HIVE_UNION_SUBDIR_1/000000_0", "a b")
        .add_plain("HIVE_UNION_SUBDIR_2/000000_0", "c d")
        .add("delete_delta_0000001_0000001_0000", &[(2, 0, 1, 1, ""), (2, 0, 2, 1, "")])
        .add_of_bucket("delete_delta_0000002_0000002_0000", BUCKET | 1 << 16, &[(2, 0, 0, 2, "")]);
    assert_eq!(table.words(), "a d y");
    let external = "create external table e (word string) stored as orc location '/user/hive/warehouse/t';";
    assert_eq!(table.0.ok(&format!("{external} select word from e order by word;")), "a\nd\ny\n");
}

#[test]
fn loaded_files_take_the_write_and_statement_of_their_folder() {
    let table = Table::new();
    table
        .add_plain("base_0000001/000000_0", "a b")
        .add_plain("delta_0000002_0000002_0000/000000_0", "c d")
        .add_plain("delta_0000002_0000002_0001/000000_0", "e f")
        .add_plain("delta_0000002_0000002_0001/000000_0_copy_1", "g h")
        .add("delete_delta_0000003_0000003_0000", &[(2, 1, 0, 3, ""), (2, 2, 0, 3, "")])
        .add_of_bucket("delete_delta_0000003_0000003_0001", BUCKET | 1, &[(2, 2, 2, 3, "")]);
    table.0.write(table.0.table_dir("t").join("base_0000001/_metadata_acid"), r#"{"dataFormat":"compacted"}"#);
    assert_eq!(table.words(), "b d e f h");
    assert_eq!(
        table.0.ok("select row__id, word from t where row__id.rowid > 1 or word = 'b';"),
        "{\"writeid\":1,\"bucketid\":536870912,\"rowid\":1}\tb\n{\"writeid\":2,\"bucketid\":536870913,\"rowid\":3}\th\n"
    );
}

#[test]
fn only_a_table_that_can_be_updated_has_row_ids() {
    let table = Table::new();
    table.0.ok("insert into t values ('a'), ('b'); insert into t values ('c');");
    assert_eq!(table.0.ok("select t.row__id.writeid, row__id.rowid, * from t;"), "0\t0\ta\n0\t1\tb\n0\t2\tc\n");
    assert!(table.0.fails("select row__id from events;").contains("[Error 10004]"));
}

#[test]
fn a_compaction_counts_once_whichever_version_named_it() {
    let table = Table::new();
    table.add_plain("000000_0", "a").add("base_-9223372036854775808", &[(0, 0, 0, 0, "a")]);
    assert_eq!(table.words(), "a");
    for folder in ["base_0000001_v0000007", "base_0000001_v0000009"] {
        table.add(folder, &[(0, 0, 0, 0, "a"), (0, 1, 0, 1, "b")]);
    }
    for folder in ["delta_0000002_0000003_v0000011", "delta_0000002_0000003_v0000012"] {
        table.add(folder, &[(0, 2, 0, 2, "c")]);
    }
    table.add("delete_delta_0000002_0000003_v0000012", &[(2, 1, 0, 3, "")]);
    assert_eq!(table.words(), "a c");
}

#[test]
fn a_file_that_is_being_streamed_ends_at_its_last_commit() {
    let table = Table::new();
    table.add("delta_0000001_0000009", &[(0, 1, 0, 1, "a")]);
    let file = table.0.table_dir("t").join("delta_0000001_0000009/bucket_00000");
    let committed = fs::read(&file).unwrap();
    fs::write(&file, [&committed[..], b"half a stripe"].concat()).unwrap();
    let flushed = |lengths: &[usize]| {
        let bytes = Vec::from_iter(lengths.iter().flat_map(|&length| (length as u64).to_be_bytes()));
        fs::write(file.with_file_name("bucket_00000_flush_length"), bytes).unwrap();
    };
    flushed(&[0, committed.len()]);
    assert_eq!(table.words(), "a");
    flushed(&[0]);
    assert_eq!(table.words(), "");
    for lengths in [&[][..], &[2 * committed.len()]] {
        flushed(lengths);
        assert!(table.0.fails("select * from t;").contains("bucket_00000_flush_length"));
    }
}

#[test]
fn an_insert_only_table_has_any_format() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("create table t (n int) tblproperties ('transactional'='true', 'transactional_properties'='insert_only');");
    for (folder, row) in
        [("delta_0000001_0000001_0000", "1"), ("base_0000002", "2"), ("delta_0000003_0000003_0000/1", "3")]
    {
        sandbox.write(sandbox.table_dir("t").join(folder).join("000000_0"), row);
    }
    assert_eq!(sandbox.ok("select * from t; insert into t values (4); select sum(n) from t;"), "2\n3\n9\n");
}

#[test]
fn an_empty_base_replaces_plain_files() {
    let table = Table::new();
    table.add_plain("base_camp", "a").add_plain("000000_0", "b");
    assert_eq!(table.words(), "a b");
    table.0.write(table.0.table_dir("t").join("base_0000001/_metadata_acid"), "{}");
    assert_eq!(table.words(), "");
}

#[test]
fn folders_that_only_resemble_hives_all_count() {
    let table = Table::new();
    table
        .add_plain("base_2023/part-0", "a")
        .add_plain("base_20240101/part-0", "b")
        .add_plain("delta_2024_01/part-0", "c");
    assert_eq!(table.words(), "a b c");
}

#[test]
fn an_export_holds_the_current_rows_as_plain_files() {
    let table = Table::new();
    table
        .add("delta_0000001_0000001_0000", &[(0, 1, 0, 1, "replaced")])
        .add("base_0000002", &[(0, 2, 0, 2, "a"), (0, 2, 1, 2, "b")])
        .add("delete_delta_0000003_0000003_0000", &[(2, 2, 0, 3, "")]);
    assert_eq!(table.0.ok("export table t to '/e'; import table copy from '/e'; select * from copy;"), "b\n");
    assert!(table.0.table_dir("copy").join("000000_0").is_file());
}

#[test]
fn compacting_keeps_a_column_that_is_newer_than_the_partition() {
    let table = Table::new();
    table.add("delta_0000001_0000001_0000", &[(0, 1, 0, 1, "kept")]);
    let rows = table.0.ok(
        "create table p (n int) partitioned by (k int) stored as orc tblproperties ('transactional'='true');
        alter table p add partition (k = 1) location '/user/hive/warehouse/t'; alter table p add columns (word string);
        drop table t; insert into p partition (k = 1) values (1, 'new'); select word from p order by word;",
    );
    assert_eq!(rows, "kept\nnew\n");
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
