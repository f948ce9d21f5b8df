//! Avro files from other writers, codecs, time zones, schema files and damage. `write::formats` has the round trips.

use std::fs;

use rand::prelude::*;

use crate::support::Sandbox;

/// Written by fastavro in the types that Spark uses, with one block for each row.
const FOREIGN: &[u8] = include_bytes!("files/fastavro-snappy.avro");
const FOREIGN_TABLE: &str =
    "create table t (`day` date, price decimal(12,3), userid bigint, `at` timestamp, absent int) stored as avro;";

#[test]
fn another_writers_file_is_matched_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("f.avro", FOREIGN);
    assert_eq!(
        sandbox.ok(&format!("{FOREIGN_TABLE} load data local inpath 'f.avro' into table t; select * from t")),
        "1969-12-31\t-12.340\t-1\t2021-09-18 12:00:00.123456\tNULL\n\
         9999-12-31\t99999999.990\t9223372036854775807\tNULL\tNULL\n"
    );
}

#[test]
fn every_codec_reads_back() {
    let sandbox = Sandbox::new();
    let insert = |codec| format!("set avro.output.codec={codec}; insert into t values ('{codec}', 1), (null, 2);");
    let inserts = ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"].map(insert).concat();
    let script =
        format!("create table t (s string, n int) stored as avro; set hive.exec.compress.output=true; {inserts}");
    sandbox.ok(&script);
    assert_eq!(sandbox.ok("select count(distinct s), sum(n) from t"), "6\t18\n");
    let names_zstandard = |file: fs::DirEntry| {
        let bytes = fs::read(file.path()).unwrap();
        memchr::memmem::find(&bytes, b"avro.codec\x12zstandard").is_some()
    };
    assert!(fs::read_dir(sandbox.table_dir("t")).unwrap().flatten().any(names_zstandard));
}

#[test]
fn a_timestamp_reads_the_same_in_every_zone_unless_the_file_names_none() {
    let sandbox = Sandbox::new();
    sandbox.write("f.avro", FOREIGN);
    sandbox.ok(&format!(
        "{FOREIGN_TABLE} load data local inpath 'f.avro' into table t;
         set hive.local.time.zone=America/New_York; insert into t (`at`) values ('2000-01-01 00:00:00.5');"
    ));
    let times = |settings| {
        sandbox.ok(&format!("set hive.local.time.zone=Asia/Shanghai; {settings} select min(`at`), max(`at`) from t"))
    };
    assert_eq!(times(""), "2000-01-01 00:00:00.5\t2021-09-18 20:00:00.123456\n");
    assert_eq!(
        times("set hive.avro.timestamp.skip.conversion=true;"),
        "2000-01-01 00:00:00.5\t2021-09-18 12:00:00.123456\n"
    );
}

#[test]
fn a_schema_may_be_in_a_file() {
    let sandbox = Sandbox::new();
    let schema = |fields: &str| {
        sandbox.write("home/fs/t.avsc", format!(r#"{{"type":"record","name":"r","fields":[{fields}]}}"#))
    };
    schema(r#"{"name":"a","type":"int"}"#);
    sandbox.ok("create table t stored as avro tblproperties ('avro.schema.url'='/t.avsc'); insert into t values (1)");
    schema(r#"{"name":"a","type":"long"}, {"name":"b","type":"string","default":"new"}"#);
    assert_eq!(sandbox.ok("insert into t values (2, 'given'); select * from t"), "1\tnew\n2\tgiven\n");
    fs::remove_file(sandbox.path("home/fs/t.avsc")).unwrap();
    assert!(sandbox.fails("select * from t").contains("Unable to read schema from given path: /t.avsc"));
    sandbox.ok("drop table t");
}

#[test]
fn the_catalog_keeps_its_own_columns_until_they_are_updated() {
    let sandbox = Sandbox::new();
    let set = r#"alter table t set tblproperties
        ('avro.schema.literal'='{"type":"record","name":"r","fields":[{"name":"given","type":"int"}]}');"#;
    let unset = "alter table t unset tblproperties ('avro.schema.literal');";
    let columns = |script: &str| sandbox.ok(&format!("{script} show columns in t")).trim().to_owned();
    assert_eq!(columns(&format!("create table t (declared int) stored as avro; {set}")), "given");
    assert_eq!(columns(unset), "declared");
    assert_eq!(columns(&format!("{set} alter table t update columns; {unset}")), "given");
}

#[test]
fn impossible_schemas_are_refused() {
    let sandbox = Sandbox::new();
    for (schema, cause) in [
        (r#"{"type":"record","name":"n","fields":[{"name":"next","type":["null","n"]}]}"#, "Recursive schemas"),
        (r#"{"type":"record","name":"r","fields":[{"name":"a","type":"integer"}]}"#, "Undefined name"),
        (r#""int""#, "must be of type RECORD"),
        (r#"{"type":"#, "Invalid Avro schema"),
    ] {
        let error =
            sandbox.fails(&format!("create table t stored as avro tblproperties ('avro.schema.literal'='{schema}')"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_damaged_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ok(FOREIGN_TABLE);
    let random = &mut StdRng::seed_from_u64(0);
    let marker = &FOREIGN[FOREIGN.len() - 16..];
    let header = memchr::memmem::find(FOREIGN, marker).unwrap();
    for round in 0..20 {
        let (mut bytes, place) = (FOREIGN.to_vec(), random.random_range(header..FOREIGN.len()));
        if round % 2 == 0 {
            bytes[place] ^= 1 << random.random_range(0..8);
        } else {
            // A file that ends at a marker is a whole file.
            bytes.truncate(place - usize::from(FOREIGN[..place].ends_with(marker)));
        }
        sandbox.write(sandbox.table_dir("t").join("part.avro"), bytes);
        assert!(sandbox.fails("select * from t").contains("part.avro"), "byte {place}");
    }
}
