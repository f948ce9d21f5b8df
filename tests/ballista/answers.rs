//! Queries.

use itertools::Itertools;

use super::services::Cluster;
use crate::plan::random_queries::{Generator, TABLES};
use crate::support::project_path;
use crate::support::random::seeds;

const END: &str = "; select 'end';\n";

/// Each query's lines.
fn answers(output: &str, is_ordered: bool) -> Vec<Vec<&str>> {
    let lines = |answer| match is_ordered {
        true => str::lines(answer).collect(),
        false => str::lines(answer).sorted().collect(),
    };
    output.split_terminator("end\n").map(lines).collect()
}

#[track_caller]
fn assert_local_answers<S: AsRef<str>>(cluster: &Cluster, queries: &[S], is_ordered: bool) {
    let script: String = queries.iter().flat_map(|query| [query.as_ref(), END]).collect();
    let (local, spread) = (cluster.sandbox.ok(&script), cluster.ok(&script));
    for (query, local, spread) in itertools::izip!(queries, answers(&local, is_ordered), answers(&spread, is_ordered)) {
        assert_eq!(spread, local, "{}", query.as_ref());
    }
}

#[test]
fn rows_come_in_the_local_order() {
    let queries = [
        "select * from t",
        "select id from t where k = 3 limit 10, 50",
        "select id from t limit 3",
        "select id from t where k = 1 limit 0",
        "select id, x from t order by x desc, id",
        "select id, name from t order by name, id desc limit 5, 20",
        "select id from t order by 'a constant'",
        "select id from t where k = 1 union all select -id from t where k = 2 union all select 7",
        "select id, word from t lateral view explode(split(name, ' ')) words as word where k = 0",
        "select id from t distribute by k sort by k, id",
        "select id from t tablesample (10 percent)",
        "select transform(id) using 'wc -l' as lines from t",
    ];
    assert_local_answers(&Cluster::start(2).with_table(), &queries, true);
}

#[test]
fn a_large_file_is_read_once_whether_or_not_it_splits() {
    let cluster = Cluster::start(2);
    cluster.sandbox.write("lines/all", (0..60_000).map(|number| format!("{number}\n")).collect::<String>());
    let location = format!("location 'file://{}'", cluster.sandbox.path("lines").display());
    let output = cluster.ok(&format!(
        "create external table cut (n int) {location};
         create external table whole (n int) {location} tblproperties ('skip.footer.line.count'='1');
         select count(*), sum(n) from cut;
         select count(*), sum(n) from whole;"
    ));
    assert_eq!(output, "60000\t1799970000\n59999\t1799910001\n");
}

#[test]
fn operators_agree_across_tasks() {
    let queries = [
        "select count(*), sum(x), avg(id), min(name), percentile(id, 0.5) from t",
        "select count(*), max(id) from t where id < 0",
        "select count(distinct name), sum(id) from t",
        "select count(distinct name), count(distinct k) from t",
        "select k, count(distinct name), sort_array(collect_set(name)) from t group by k",
        "select k, name, count(*), grouping__id from t group by k, name with rollup",
        "select k, count(*) from t where id < 0 group by k with cube",
        "select x * 0 * if(id % 3 = 0, -1, 1) = 0, count(*) from t group by x * 0 * if(id % 3 = 0, -1, 1)",
        "select distinct array(name), named_struct('k', k, 'n', name) from t",
        "select a.id, map(b.name, array(a.name)) from t a join t b on a.id = b.id + 1",
        "select a.id, b.id from t a full join t b on a.id = b.id * 2",
        "select count(*) from t a join t b on nullif(a.k, 3) <=> nullif(b.k, 3)",
        "select id, word from t left join (select 3 k, 'three' word) s on t.k = s.k",
        "select s.k, count(id) from t right join (select explode(array(3, 9)) k) s on t.k = s.k group by s.k",
        "select count(*) from t a left join t b on a.id > b.id + 990",
        "select id from t where x > (select avg(x) from t) and id not in (select k from t)",
        "select id, rank() over (partition by name order by x), sum(id) over (order by id) from t",
        "select k, collect_list(id) from (select k, id from t distribute by k sort by k, id desc) s group by k",
        "select count(*) from (select 1 from t union all select 1 union all select k from t group by k) s",
    ];
    assert_local_answers(&Cluster::start(2).with_table(), &queries, false);
}

#[test]
fn random_queries_agree() {
    let cluster = Cluster::start(2);
    for (seed, _) in seeds(1) {
        let mut generator = Generator::new(seed);
        for table in TABLES {
            let mut script = format!("drop table if exists {table}; create table {table} (a int, b int, c int);");
            for _ in 0..4 {
                let mut value = || generator.number().map_or("null".to_owned(), |number| number.to_string());
                let rows = (0..3).map(|_| format!("({}, {}, {})", value(), value(), value())).join(", ");
                script += &format!("insert into {table} values {rows};");
            }
            cluster.sandbox.ok(&script);
        }
        assert_local_answers(&cluster, &(0..10).map(|_| generator.query(2)).collect_vec(), false);
    }
}

#[test]
fn transcripts_hold() {
    let cluster = Cluster::start(2);
    let mut test = cluster.sandbox.hive();
    test.arg("--test").arg(project_path("tests/cases/pipelines/ledger.txt"));
    let output = test.args(cluster.settings.iter().map(|setting| format!("--hiveconf={setting}"))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(cluster.executors.iter().any(|executor| executor.log.lock().contains("stage 1")));
}

#[test]
fn executors_know_the_session() {
    let cluster = Cluster::start(1).with_table();
    cluster.sandbox.write("shout.sh", "tr a-z A-Z");
    let output = cluster.ok("
        create database d; use d;
        create temporary macro twice(n int) n * 2;
        create function shout as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';
        create view v as select * from default.t where id = 21;
        select twice(id), shout('a'), current_database(), from_unixtime(id) from v;
        select count(distinct concat(substr(name, 1, 0), current_timestamp)) from default.t;
        add file shout.sh;
        select transform(name) using 'sh shout.sh' as name from v;");
    assert_eq!(output, "42\tA\td\t1970-01-01 00:00:21\n1\nA NAME THAT IS LONG 8\n");
    assert!(!cluster.sandbox.path("unused").exists());
}

#[test]
fn errors_and_notices_are_the_local_ones() {
    let cluster = Cluster::start(1).with_table();
    cluster.sandbox.write("t/9", "1000,many,a,1\n");
    for query in [
        "select sum(k) from t",
        "select assert_true(id < 900) from t where id = 900",
        "select transform(id) using 'false' from t",
    ] {
        let run = |script: &str| cluster.sandbox.with_args(&["-S", "-e", script]);
        let (local, spread) = (run(query), run(&cluster.script(query)));
        assert!(!local.stderr.is_empty());
        assert_eq!(spread, local);
    }
}

#[test]
fn what_reads_no_shared_file_needs_no_executor() {
    let cluster = Cluster::start(0).with_table();
    let output = cluster.ok("
        create temporary table own (id int);
        insert into own values (1), (2);
        select count(*) from own join t on own.id = t.id;
        select count(*) from sys.tbls;");
    assert_eq!(output, "2\n1\n");
}
