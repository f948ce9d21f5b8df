//! The output formats.

use serde_json::json;

use crate::support::Sandbox;

const QUERY: &str = r#"select * from (select -5 as n, '=1+1' as s union all select 120, '東京,"|' union all select null, '') t order by n"#;

fn printed(format: &str, query: &str) -> String {
    Sandbox::new().ok(&format!("set hive.resultset.use.unique.column.names=false; set hivesh.format={format}; {query}"))
}

#[test]
fn hive_prints_a_header_only_when_asked() {
    let script = r"set hive.cli.print.header=true; create table t (a int); select *, a, a + 1 from t;
                   set hive.cli.print.escape.crlf=true; select 'a\nb' as x";
    assert_eq!(Sandbox::new().ok(script), "t.a\ta\t_c2\nx\na\\nb\n");
}

#[test]
fn a_table_aligns_numbers_and_wide_characters() {
    let table = "\
┌──────┬─────────┐
│    n │ s       │
╞══════╪═════════╡
│ NULL │         │
│   -5 │ =1+1    │
│  120 │ 東京,\"| │
└──────┴─────────┘
";
    assert_eq!(printed("table", QUERY), table);
}

#[test]
fn csv_never_holds_a_formula() {
    assert_eq!(printed("csv", QUERY), "n,s\n,\"\"\n-5,'=1+1\n120,\"東京,\"\"|\"\n");
    assert_eq!(printed("csv", r"select ' @x', '\t1', '-2', 'a;=b'"), "_c0,_c1,_c2,_c3\n' @x,\"'\t1\",'-2,\"a;=b\"\n");
}

#[test]
fn beelines_formats_are_unquoted() {
    assert_eq!(printed("csv2", QUERY), "n,s\nNULL,\n-5,=1+1\n120,東京,\"|\n");
    assert_eq!(printed("tsv2", "select 1 as a, 2 as b"), "a\tb\n1\t2\n");
    assert_eq!(printed("dsv", "set disable.quoting.for.sv=false; select 1 as a, 'x|y' as b"), "a|b\n1|\"x|y\"\n");
}

#[test]
fn vertical_and_markdown() {
    assert_eq!(printed("vertical", "select 1 as a, 'x' as `名字`"), "a     1\n名字  x\n\n");
    assert_eq!(
        printed("markdown", r"select 1 as a_b, '<b>|\n' as c"),
        "| a_b | c |\n| --: | --- |\n| 1 | \\<b>\\|<br> |\n"
    );
}

#[test]
fn json_is_valid_for_every_value() {
    let query = r#"select 1.50 as d, cast('NaN' as double) as f, 'a"\n' as s, date '2024-01-02' as t, true as b,
                   map(1, array('x', null)) as m, named_struct('k', cast(null as int)) as r"#;
    let parsed: serde_json::Value = serde_json::from_str(&printed("json", query)).unwrap();
    let row = json!({"d": 1.5, "f": "NaN", "s": "a\"\n", "t": "2024-01-02", "b": true, "m": {"1": ["x", null]}, "r": {"k": null}});
    assert_eq!(parsed, json!([row]));
    assert_eq!(printed("json", "select 1 where false"), "[]\n");
}

/// A cell of two lines calls for the general way to draw.
#[test]
fn a_table_looks_the_same_whether_or_not_a_cell_wraps() {
    let drawn = |last: &str| {
        let rows = format!(r"stack(4, -15, '数据 é', '', null, '', '', 2, 'a\tb🐝', '', 3, '{last}', '')");
        Sandbox::new().ok(&format!("set hivesh.format=table; select {rows} as (n, `名`, e)"))
    };
    let wrapped = drawn(r"x\n!");
    assert_eq!(drawn("x"), wrapped.split_inclusive('\n').filter(|line| !line.contains('!')).collect::<String>());
}
