//! `EXPLAIN`. The walkthrough's transcript holds the plans that were recorded from Hive.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn warehouse() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("create table sales (item int, price decimal(5,2), sold timestamp) partitioned by (dt string);
        insert into sales values (1, 2.5, null, 'a'), (1, 1, null, 'b'), (2, 4, null, 'b'), (3, 1, null, 'c');
        create table items as select 1 id, 'pen' name");
    sandbox
}

/// The values of the lines that begin with `label`.
fn details<'a>(plan: &'a str, label: &str) -> Vec<&'a str> {
    plan.lines().filter_map(|line| line.trim_start().strip_prefix(label)).map(str::trim).collect()
}

#[test]
fn dependency_and_extended_list_the_partitions_that_are_read() {
    let sandbox = warehouse();
    let query = "select * from sales where dt > 'a' and item = 1";
    let dependency: Value = serde_json::from_str(&sandbox.ok(&format!("explain dependency {query}"))).unwrap();
    let expected = json!({
        "input_tables": [{ "tablename": "default@sales", "tabletype": "MANAGED_TABLE" }],
        "input_partitions": [{ "partitionName": "default@sales@dt=b" }, { "partitionName": "default@sales@dt=c" }],
    });
    assert_eq!(dependency, expected);

    let plan = sandbox.ok(&format!("explain extended {query}"));
    assert_eq!(details(&plan, "partition filter:"), ["(dt > 'a') (type: boolean)"]);
    assert_eq!(details(&plan, "dt="), ["b", "c"]);
    assert_eq!(details(&plan, "predicate:"), ["(item = 1) (type: boolean)"]);
}

#[test]
fn expressions_are_spelled_as_in_hive() {
    let plan = warehouse()
        .ok("explain select item / 2, cast(item as string), 1L, if(sold is null, 'a\\nb', dt) from sales
        where sold > timestamp '2020-01-01 00:00:00' or item in (1, 2)");
    assert_eq!(
        details(&plan, "predicate:"),
        ["((sold > TIMESTAMP'2020-01-01 00:00:00') or (item) IN (1, 2)) (type: boolean)"]
    );
    let expressions = details(&plan, "expressions:")[0];
    for part in ["UDFToString(item) (type: string)", "1L (type: bigint)", "sold is null", r"'a\nb'"] {
        assert!(expressions.contains(part), "{expressions}");
    }
}

#[test]
fn analyze_counts_each_operators_rows() {
    let plan =
        warehouse().ok("explain analyze select name, sum(price) from sales left join items on item = id group by name");
    let rows: Vec<_> = details(&plan, "Actual: Num rows:").iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(rows, ["1", "4", "4", "2"], "{plan}");
    assert_eq!(details(&plan, "Stage-0 depends on stages:"), ["Stage-1"]);
    assert_eq!(details(&plan, "Left Outer Join"), ["0 to 1"]);
}

#[test]
fn formatted_is_the_same_plan_as_json() {
    let plan: Value = serde_json::from_str(&warehouse().ok("explain formatted select id from items limit 5")).unwrap();
    let fetch = &plan["STAGE PLANS"]["Stage-0"]["Fetch Operator"];
    assert_eq!(fetch["limit:"], "5");
    assert_eq!(fetch["Processor Tree:"]["TableScan"]["children"]["Select Operator"]["expressions:"], "id (type: int)");
}

#[test]
fn explaining_changes_nothing() {
    let sandbox = warehouse();
    sandbox.ok("alter table items set fileformat orc; truncate table items; insert into items values (1, 'pen');
        alter table items set tblproperties ('transactional'='true')");
    let history = sandbox.ok("show history");
    for statement in [
        "insert overwrite table items select 2, 'ink'",
        "insert overwrite directory '/out' select * from items",
        "create table copy as select * from items",
        "delete from items",
        "drop table items",
    ] {
        assert!(sandbox.ok(&format!("explain analyze {statement}")).contains("Stage: Stage-0"), "{statement}");
    }
    assert_eq!(sandbox.ok("show history"), history);
    assert_eq!(sandbox.ok("select * from items"), "1\tpen\n");
}
