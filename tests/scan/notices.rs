//! What `LOAD` and scans say about untidy files.

use crate::support::Sandbox;

const CREATE: &str = "create table t (id int, name string, day date, price double) partitioned by (shop string)
    row format delimited fields terminated by ',';";
const LOAD: &str = "load data local inpath 'a.csv' into table t partition (shop = 'north');";
const CLEAN: &[u8] = b"1,apple,2024-01-05,12.5\n";

/// The stderr of a `LOAD`, and then of `query`.
fn notices(file: &[u8], query: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", file);
    let (load, scan) = (sandbox.run(&format!("{CREATE}{LOAD}")), sandbox.run(query));
    assert_eq!((load.status, scan.status), (0, 0), "{}{}", load.stderr, scan.stderr);
    (load.stderr, scan.stderr)
}

fn second_line(line: &[u8]) -> Vec<u8> {
    [CLEAN, line, b"\n", CLEAN].concat()
}

#[test]
fn the_cause_and_the_fix_are_named() {
    let cases: [(Vec<u8>, &str, &str); 16] = [
        ([b"id,name,day,price\n", CLEAN].concat(), "looks like a header", "'skip.header.line.count'='1'"),
        ([b"Fruit\n\nid,name,day,price\n", CLEAN].concat(), "looks like a title", "'skip.header.line.count'='3'"),
        ([CLEAN, b"Total,,,12.5"].concat(), "looks like a total", "'skip.footer.line.count'='1'"),
        (second_line(b""), "is blank", "Remove blank lines"),
        (second_line(b"2,pear"), "has 2 fields, where the table has 4 columns", "line break"),
        (second_line(b"2,pear,2024-01-05,1,5,9"), "has 6 fields", "ADD COLUMNS"),
        (second_line(b"2,pear,2024-01-05,1,south"), "counts as a row of shop=north", "no PARTITION clause"),
        (second_line(b"2,\"pear, red\",2024-01-05,1"), "has quoted fields", "OpenCSVSerde"),
        (second_line(b"2,pear,31/01/2024,1"), "'31/01/2024' for day", "'dd/MM/yyyy'"),
        (second_line(b"2,pear,2023-02-29,1"), "'2023-02-29' for day, which does not exist", "Correct the file"),
        (second_line(b"1.200,pear,2024-01-05,1"), "'1.200' for id, which is read as 1", "make id a decimal"),
        (second_line(b"2,pear,2024-01-05,$1"), "'$1' for price", "regexp_replace"),
        (second_line(b"2,pear,2024-01-05,(1)"), "'(1)' for price", "Correct the file"),
        (second_line(b"NULL,pear,2024-01-05,1"), "'NULL' for id", "'serialization.null.format'='NULL'"),
        (second_line(b"2,\xba\xbc\xd6\xdd,2024-01-05,1"), "may be GBK", "'serialization.encoding'='GBK'"),
        (second_line(b"2,caf\xe9,2024-01-05,1"), "may be Latin-1", "'serialization.encoding'='ISO-8859-1'"),
    ];
    for (file, cause, fix) in cases {
        let (load, scan) = notices(&file, "select * from t");
        for notice in [load, scan] {
            let lines = Vec::from_iter(notice.lines());
            assert!(lines.len() == 2 && lines[0].contains(cause) && lines[1].contains(fix), "{cause}: {notice}");
        }
    }
}

#[test]
fn tidy_files_get_no_notice() {
    for file in
        [CLEAN, b"1,,,\n\\N,\\N,\\N,\\N", b"1,a,2024-01-05,1,\r\n", b"1,a,2024-01-05,1,north\n", b"7.00,a,2024-02-29,1"]
    {
        assert_eq!(notices(file, "select * from t"), Default::default(), "{}", file.escape_ascii());
    }
}

#[test]
fn a_time_that_does_not_exist_rolls_over_with_a_notice() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "2024-02-29 23:59:59\n2024-01-05 25:00:00\n2024-04-31T10:00:00\n");
    sandbox.ok("create table t (at timestamp); load data local inpath 'a.txt' into table t");
    let scan = sandbox.run("select * from t");
    assert_eq!(scan.stdout, "2024-02-29 23:59:59\n2024-01-06 01:00:00\n2024-05-01 10:00:00\n");
    assert!(scan.stderr.starts_with("2 lines do not fit default.t. Line 2 "), "{}", scan.stderr);
}

#[test]
fn load_speaks_of_a_spreadsheets_empty_row() {
    let (load, _) = notices(&second_line(b",,,"), "select * from t");
    assert!(load.contains("Line 2 ") && load.contains("is blank but for its separators"), "{load}");
}

#[test]
fn load_speaks_of_a_header_with_the_columns_in_another_order() {
    let load = |header: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", format!("{header}\nAnn,Lee\n"));
        let script =
            "create table t (first_name string, last_name string) row format delimited fields terminated by ','
            tblproperties ('skip.header.line.count'='1'); load data local inpath 'a.csv' into table t";
        sandbox.run(script).stderr
    };
    assert!(load("Last name,First name").contains("has 'Last name' where the table has first_name"));
    assert_eq!(load("First name,Last name") + &load("given,family"), "");
}

#[test]
fn a_scan_speaks_only_of_the_columns_that_it_read() {
    assert_eq!(notices(&second_line(b"2,pear,soon,1"), "select id, name, price from t").1, "");
}

#[test]
fn a_statement_speaks_of_a_table_once() {
    let query = "select id from t union all select id from t;";
    assert_eq!(notices(&second_line(b""), &query.repeat(2)).1.matches("is blank").count(), 2);
}

#[test]
fn threads_agree_on_the_count_and_the_first_line() {
    let part = [CLEAN.repeat(30_000), b"x,pear,2024-01-05,1\n".to_vec()].concat();
    let (load, scan) = notices(&part.repeat(3), "set hivesh.parallel.threshold=1; select sum(id) from t");
    assert_eq!(load, "");
    assert!(scan.starts_with("3 lines do not fit default.t. Line 30001 of "), "{scan}");
}

#[test]
fn the_fix_for_a_refused_file_works() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1;apple;2024-01-05;12.5\n");
    let refusal = sandbox.fails(&format!("{CREATE}{LOAD}"));
    let fix = &refusal[refusal.find("ALTER TABLE").unwrap()..];
    assert_eq!(sandbox.ok(&format!("{fix}{LOAD} select * from t")), "1\tapple\t2024-01-05\t12.5\tnorth\n");
}

#[test]
fn quotes_and_extra_fields_do_not_hide_another_separator() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,name,day\r\n1,\"Smith, J\",01/02/2024\r\n2,Bo,02/02/2024");
    let refusal = sandbox.fails("create table t (id int, name string); load data local inpath 'a.csv' into table t");
    assert!(refusal.contains("('field.delim'=',')"), "{refusal}");
}

#[test]
fn the_fix_for_a_separator_of_several_bytes_works() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "1，张三\n");
    let load = sandbox.run(
        "create table t (id int, name string) row format delimited fields terminated by '，';
        load data local inpath 'a.txt' into table t",
    );
    let fix = &load.stderr[load.stderr.find("ALTER TABLE").unwrap()..];
    assert_eq!(sandbox.ok(&format!("{fix} select * from t")), "1\t张三\n");
}

#[test]
fn bad_json_is_an_error_that_gives_the_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "{\"id\":1}\n{\"id\":2}\n{\"id\":\n");
    let error = sandbox.fails(
        "create table j (id int) stored as jsonfile; load data local inpath 'a.json' into table j; select * from j",
    );
    assert!(error.contains("a.json: line 3: Bad JSON"), "{error}");
}

#[test]
fn a_time_that_would_be_misread_is_null_and_explained() {
    let cases = [
        ("timestamp", "2024-03-01 10:30", "'yyyy-MM-dd HH:mm'"),
        ("timestamp", "2024-03-01 9:05:00 PM", "'yyyy-MM-dd hh:mm:ss a'"),
        ("timestamp", "0000-00-00 00:00:00", "serialization.null.format"),
        ("timestamp", "15-03-24 10:30:00", "its pattern"),
        ("date", "15-03-24", "its pattern"),
        ("date", "0000-00-00", "serialization.null.format"),
        ("date", "2024-03-00", "as a string"),
        ("date", "2024-31-03", "as a string"),
    ];
    for (data_type, text, fix) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("a.txt", text.as_bytes());
        let load = sandbox.run(&format!("create table t (v {data_type}); load data local inpath 'a.txt' into table t"));
        let scan = sandbox.run("select v from t");
        assert_eq!(scan.stdout, "NULL\n", "{text}");
        for notice in [load.stderr, scan.stderr] {
            assert!(notice.contains(text) && notice.contains(fix), "{text}: {notice}");
        }
    }
}

#[test]
fn load_speaks_of_a_row_that_is_skipped_as_a_header() {
    for (file, is_row) in [("1,a\n2,b\n", true), ("1,a", true), ("id,name\n2,b\n", false), (",name\n2,b\n", false)] {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", file.as_bytes());
        let load = sandbox.run(
            "create table t (id int, name string) row format delimited fields terminated by ','
             tblproperties ('skip.header.line.count'='1'); load data local inpath 'a.csv' into table t",
        );
        assert_eq!((load.status, load.stderr.contains("looks like data")), (0, is_row), "{file}: {}", load.stderr);
    }
}

#[test]
fn json_objects_that_share_a_line_are_not_lost_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (s string) stored as jsonfile;");
    sandbox.write(sandbox.table_dir("t").join("rows"), "{\"s\":\"}{\"}\n{\"s\":\"b\"}{\"s\":\"c\"}\n");
    let notice = sandbox.run("select count(*) from t").stderr;
    assert!(
        notice.starts_with("1 line") && notice.contains("Line 2") && notice.contains("several objects"),
        "{notice}"
    );
}

#[test]
fn a_part_of_a_long_separator_is_not_taken_for_another() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "1||a\n2||b\n");
    let notice = sandbox.run(
        "create table t (n int, s string, later string) row format serde 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'
         with serdeproperties ('field.delim' = '||'); load data local inpath 'a.txt' into table t;",
    );
    assert!(notice.status == 0 && notice.stderr.contains("has 2 fields"), "{}", notice.stderr);
}
