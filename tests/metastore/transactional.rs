//! Hive's transactional tables are read as of their committed writes, and never written.

use hivesh::warehouse::thrift::fields::table;
use hivesh::warehouse::thrift::{Record, Type, Value};

use super::catalog::with_property;
use super::server::{Cluster, is_write};
use crate::formats_columnar::transactional::Table;

/// A Metastore whose table `t` Hive has made transactional, of this kind.
fn cluster(version: u8, clauses: &str, kind: &str) -> Cluster {
    let cluster = Cluster::new(version);
    cluster.ok(&format!("create table t (word string) {clauses}"));
    if let Some(stored) = cluster.state().catalog.tables.get_mut("default.t") {
        let record = with_property(stored.record.clone(), table::PROPERTIES, "transactional", "true");
        stored.record = with_property(record, table::PROPERTIES, "transactional_properties", kind);
    }
    cluster
}

/// In the fields of a `GetOpenTxnsResponse` or a `TableValidWriteIds`. Bit N says that the Nth of the ids is aborted.
fn ids(fields: [i16; 3], highest: i64, uncommitted: &[i64], aborted_bits: u8) -> Record {
    let uncommitted = Value::List(Type::I64, uncommitted.iter().copied().map(Value::I64).collect());
    Record::new()
        .with(fields[0], highest)
        .with(fields[1], uncommitted)
        .with(fields[2], Value::Bytes(vec![aborted_bits]))
}

const TRANSACTIONS: [i16; 3] = [1, 2, 4];
const WRITES: [i16; 3] = [2, 3, 5];
const WORDS: &str = "select word from t order by word";

#[test]
fn only_committed_writes_count() {
    let files = Table::new();
    files
        .add("base_0000001", &[(0, 1, 0, 1, "a"), (0, 1, 1, 1, "b")])
        .add("delta_0000002_0000002_0000", &[(0, 2, 0, 2, "aborted")])
        .add("delete_delta_0000002_0000002_0000", &[(2, 1, 0, 2, "")])
        .add("delete_delta_0000003_0000003_0000", &[(2, 1, 1, 3, "")])
        .add("delta_0000004_0000006", &[(0, 4, 0, 4, "c"), (0, 5, 0, 5, "open"), (0, 6, 0, 6, "d")])
        .add("base_0000007", &[(0, 7, 0, 7, "later")]);
    let clauses = format!("stored as orc location 'file://{}'", files.0.table_dir("t").display());
    let old = cluster(2, &clauses, "default");
    old.state().catalog.transactions = ids(TRANSACTIONS, 6, &[2, 5], 0b01);
    assert_eq!(old.ok(&format!("{WORDS}; select count(*) from t")), "a\nc\nd\n3\n");

    files.add("base_0000004_v0000030", &[(0, 1, 0, 1, "half compacted")]);
    let new = cluster(4, &clauses, "default");
    new.state().catalog.transactions = ids(TRANSACTIONS, 31, &[12, 15, 30], 0b001);
    new.state().catalog.writes = ids(WRITES, 6, &[2, 5], 0b01);
    assert_eq!(new.ok(WORDS), "a\nc\nd\n");
    assert_eq!(new.calls("get_valid_write_ids")[0].record(1).text(2), "31:15:15,30:12");
}

#[test]
fn the_base_of_an_aborted_write_counts_only_if_a_compaction_made_it() {
    let cluster = cluster(3, "", "insert_only");
    cluster.state().catalog.writes = ids(WRITES, 2, &[2], 0b1);
    cluster.sandbox.write("warehouse/t/delta_0000001_0000001_0000/000000_0", "delta\n");
    cluster.sandbox.write("warehouse/t/base_0000002/000000_0", "base\n");
    assert_eq!(cluster.ok(WORDS), "delta\n");
    cluster
        .sandbox
        .write("warehouse/t/base_0000002/_metadata_acid", r#"{"thisFileVersion":"0","dataFormat":"compacted"}"#);
    assert_eq!(cluster.ok(WORDS), "base\n");
}

#[test]
fn every_write_is_refused() {
    let cluster = cluster(3, "stored as orc", "default");
    cluster.ok("create table plain (word string) stored as orc");
    cluster.state().calls.clear();
    for statement in [
        "insert into t values ('a')",
        "update t set word = 'b'",
        "delete from t",
        "truncate table t",
        "alter table t rename to u",
        "alter table t compact 'major'",
        "drop table t",
        "create transactional table u (a int)",
        "alter table plain set tblproperties ('transactional' = 'true')",
    ] {
        cluster.fails(statement, "a transactional table needs Hive's own transactions");
    }
    assert!(!cluster.state().calls.iter().any(|(method, _)| is_write(method)));
}
