//! What paths and partition names mean.

use std::path::Path;

use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::warehouse::{Namespace, PartitionFilter, Warehouse, partition_name};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::Sandbox;

fn namespace(assignments: &[(&str, &str)]) -> Namespace {
    let mut settings = Settings::default();
    assignments.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    Warehouse::open(Path::new("/nowhere"), Monitor::default()).unwrap().namespace(&settings).unwrap()
}

#[track_caller]
fn assert_means(namespace: &Namespace, typed: &str, stored: &str, on_disk: &str) {
    let location = namespace.resolve(typed).unwrap();
    assert_eq!((location.as_str(), namespace.path(&location).unwrap().stored()), (stored, on_disk.into()));
}

#[test]
fn paths_without_a_scheme_stay_in_the_stand_in() {
    let namespace = namespace(&[]);
    assert_means(&namespace, "/a//b/./c/", "/a/b/c", "/nowhere/fs/a/b/c");
    assert_means(&namespace, "/a/../../../etc", "/etc", "/nowhere/fs/etc");
    assert_means(&namespace, "../../../x", "/x", "/nowhere/fs/x");
    assert_means(&namespace, "hdfs:///a%2Fb", "/a%2Fb", "/nowhere/fs/a%2Fb");
    assert_means(&namespace, "FILE:///a/../..", "file:/", "/");
    assert!(namespace.resolve("").is_err());
}

#[test]
fn settings_map_other_file_systems_to_folders() {
    let namespace = namespace(&[
        ("fs.defaultFS", "hdfs://nn:8020"),
        ("hivesh.fs.mounts", "hdfs://nn:8020=/h, hdfs://nn:8020/logs=/l, s3a://bucket=file:///s"),
    ]);
    assert_means(&namespace, "/a", "hdfs://nn:8020/a", "/h/a");
    assert_means(&namespace, "/logs/a", "hdfs://nn:8020/logs/a", "/l/a");
    assert_means(&namespace, "/logs2", "hdfs://nn:8020/logs2", "/h/logs2");
    assert_means(&namespace, "s3a://bucket/../../a", "s3a://bucket/a", "/s/a");
    let unmapped = namespace.path(&namespace.resolve("gs://other/a").unwrap()).unwrap_err();
    assert!(unmapped.fix().unwrap().contains("hivesh.fs.mounts=gs://other="));
}

#[test]
fn the_warehouse_can_be_on_the_real_disk() {
    let sandbox = Sandbox::new();
    let root = sandbox.path("wh").display().to_string();
    sandbox.ok(&format!(
        "set fs.defaultFS=file:///; set hive.metastore.warehouse.dir={root};
         create database d; create table d.t as select 1; create table u as select 2"
    ));
    assert!(sandbox.path("wh/d.db/t/000000_0").exists() && sandbox.path("wh/u/000000_0").exists());
    assert_eq!(sandbox.ok("select * from d.t"), "1\n");
}

#[test]
fn any_partition_value_is_one_folder_and_comes_back() {
    let mut rng = StdRng::seed_from_u64(1);
    let pieces = ["/", "..", "%", "2F", "%2F", "=", "\0", "\n", "\\", "é", "北", " ", "a", "*", ":", "\x7f"];
    for _ in 0..2000 {
        let mut value = || (0..rng.random_range(1..6)).map(|_| *pieces.choose(&mut rng).unwrap()).collect::<String>();
        let values = [value(), value()];
        let name = partition_name::join(["a", "b"].into_iter().zip(&values));
        assert_eq!(Path::new(&name).components().count(), 2, "{name}");
        assert_eq!(partition_name::values(&name).collect::<Vec<_>>(), values);
    }
}

#[test]
fn a_filter_matches_whole_values_at_any_level() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (id int) partitioned by (a string, b string); alter table t add partition (a='1', b='x')
                partition (a='1', b='x y') partition (a='1-', b='x') partition (a='10', b='x') partition (a='1/', b='z')");
    let warehouse = Warehouse::open(&sandbox.path("home"), Monitor::default()).unwrap();
    let metastore = warehouse.metastore().unwrap();
    let table = metastore.table("DEFAULT", "T").unwrap().unwrap();
    let names = |values: &[Option<&str>]| {
        metastore
            .partition_names(&table, &PartitionFilter(values.iter().map(|value| value.map(Into::into)).collect()))
            .unwrap()
    };
    assert_eq!(names(&[Some("1")]), ["a=1/b=x", "a=1/b=x y"]);
    assert_eq!(names(&[Some("1"), Some("x")]), ["a=1/b=x"]);
    assert_eq!(names(&[Some("1/")]), ["a=1%2F/b=z"]);
    assert_eq!(names(&[None, Some("x")]), ["a=1-/b=x", "a=1/b=x", "a=10/b=x"]);
}
