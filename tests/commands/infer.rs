//! `DESCRIBE INPATH`: what it prints must run, and give the files' rows.

use crate::support::Sandbox;

/// The columns and rows of the table that is made from the path `data…`.
fn table_from(sandbox: &Sandbox, path: &str) -> (String, String) {
    sandbox.ok(&sandbox.ok(&format!("describe local inpath '{path}';")));
    let described = sandbox.ok("describe data;");
    let columns = described.lines().take_while(|line| !line.starts_with('\t'));
    let columns: Vec<_> = columns.map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
    (columns.join(", "), sandbox.ok("select * from data; drop table data;"))
}

#[test]
fn text_files_get_a_fitting_table() {
    let cases: [(&[u8], &str, &str); 13] = [
        (b"1,\"C:\\dir\"\n2,\"D:\\\"\n", "c1 string, c2 string", "1\tC:\\dir\n2\tD:\\\n"),
        (b"1,\"a\"\n2,\"b\\\"c\\\"d\"\n", "c1 string, c2 string", "1\ta\n2\tb\"c\"d\n"),
        (b"1,\"a\"\n2,\"b\"\"c\"\n", "c1 string, c2 string", "1\ta\n2\tb\"c\n"),
        (b"count\n1\n2\n", "count int", "1\n2\n"),
        (
            b"Order ID,Price,When,Zip\n1,1.50,2024-01-31,007\n3000000000,2,,100\n",
            "order_id bigint, price decimal(18,2), when date, zip string",
            "1\t1.50\t2024-01-31\t007\n3000000000\t2.00\tNULL\t100\n",
        ),
        (b"1\ta,b\ttrue\n2\tc\tfalse\n", "c1 int, c2 string, c3 boolean", "1\ta,b\ttrue\n2\tc\tfalse\n"),
        (b"\xEF\xBB\xBFa;a\r\n1,5;2\r\n2,5;3\r\n", "a string, a_2 int", "1,5\t2\n2,5\t3\n"),
        (b"id,name\n1,\"Smith, J\"\n2,Lee\n", "id string, name string", "1\tSmith, J\n2\tLee\n"),
        (b"1|2024-01-31 10:00:00|1.5e-9\n", "c1 int, c2 timestamp, c3 double", "1\t2024-01-31 10:00:00\t1.5E-9\n"),
        (b"1,\xB1\xB1\xBE\xA9\n2,\xC9\xCF\xBA\xA3\n", "c1 int, c2 string", "1\t北京\n2\t上海\n"),
        (b"1,Z\xFCrich\n2,Bern\n", "c1 int, c2 string", "1\tZürich\n2\tBern\n"),
        (b"one line, of prose\nanother\n", "line string", "one line, of prose\nanother\n"),
        (
            b"{\"a\":1,\"b\":{\"from\":[1]}}\n{\"a\":1.5,\"c\":null}\n",
            "a double, b struct<from:array<bigint>>, c string",
            "1.0\t{\"from\":[1]}\tNULL\n1.5\tNULL\tNULL\n",
        ),
    ];
    let sandbox = Sandbox::new();
    for (bytes, columns, rows) in cases {
        sandbox.write("data.txt", bytes);
        assert_eq!(table_from(&sandbox, "data.txt"), (columns.to_owned(), rows.to_owned()));
    }
}

#[test]
fn a_folder_of_partitions_gets_its_keys_and_its_files_columns() {
    for format in ["parquet", "orc", "avro"] {
        let sandbox = Sandbox::new();
        let folder = sandbox.path("data");
        sandbox.ok(&format!(
            "create external table source (d decimal(5,2), tags array<string>) partitioned by (day date, hr string)
               stored as {format} location 'file://{}';
             insert into source partition (day = '2024-01-31', hr = '09') select 1.5, array('a');",
            folder.display()
        ));
        let (columns, rows) = table_from(&sandbox, "data");
        assert_eq!(columns, "d decimal(5,2), tags array<string>, day date, hr string");
        assert_eq!(rows, "1.50\t[\"a\"]\t2024-01-31\t09\n");
    }
}

#[test]
fn what_cannot_be_a_table_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.csv", "");
    sandbox.write("array.json", "[\n  {\n    \"a\": 1\n  }\n]\n");
    sandbox.write("sheet.xlsx", b"PK\x03\x04....");
    for (path, reason) in [
        ("empty.csv", "nothing in the files"),
        ("array.json", "one whole object on each line"),
        ("sheet.xlsx", "save it as CSV"),
        ("emtpy.csv", "Did you mean 'empty.csv'?"),
    ] {
        assert!(sandbox.fails(&format!("describe local inpath '{path}';")).contains(reason), "{path}");
    }
}
