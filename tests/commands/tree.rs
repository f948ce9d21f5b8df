//! `SHOW WAREHOUSE`.

use crate::support::Sandbox;

#[test]
fn the_tree_points_out_skew_small_files_and_unknown_folders() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table visits (n int) partitioned by (dt string); create view v as select 1 as n;
        alter table visits add partition (dt = '01') partition (dt = '02') partition (dt = '03');");
    let visits = sandbox.table_dir("visits");
    let small_files = (0..10).map(|number| format!("dt=03/{number}"));
    for file in ["dt=01/a", "dt=02/a", "dt=04/a", "../old/a"].map(str::to_owned).into_iter().chain(small_files) {
        sandbox.write(visits.join(file), [b'1'; 50]);
    }
    let expected = "\
default         13 files       650 B  ████████████████
├─ v (view)
├─ visits       12 files       600 B  ██████████████▉   ! not in the metastore: dt=04 (MSCK REPAIR TABLE default.visits)
│  ├─ dt=01      1 file         50 B  █▎
│  ├─ dt=02      1 file         50 B  █▎
│  └─ dt=03     10 files       500 B  ████████████▍     ! many small files  ! skew: 10 times the median
└─ old/          1 file         50 B  █▎                ! no table uses this folder
";
    assert_eq!(sandbox.ok("show warehouse;"), expected);
}

#[test]
fn only_a_named_table_shows_every_partition() {
    let sandbox = Sandbox::new();
    let partitions: String = (10..30).map(|day| format!(" partition (d = {day})")).collect();
    sandbox.ok(&format!("create table t (n int) partitioned by (d int); alter table t add{partitions};"));
    assert!(sandbox.ok("show warehouse default;").contains("… 15 more"));
    assert_eq!(sandbox.ok("show warehouse default.t;").lines().count(), 21);
}
