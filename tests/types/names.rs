//! Type names, as the metastore stores them.

use hivesh::types::HiveType;

#[test]
fn names_read_back() {
    for name in [
        "timestamp with local time zone",
        "map<varchar(7),array<decimal(38,38)>>",
        "struct<a b:char(1),c:struct<d:uniontype<int,interval_day_time>>,e:binary>",
    ] {
        assert_eq!(name.parse::<HiveType>().unwrap().to_string(), name);
    }
    assert_eq!(" ARRAY < Decimal > ".parse::<HiveType>().unwrap().to_string(), "array<decimal(10,0)>");
}

#[test]
fn bad_names_are_refused() {
    let deep = "array<".repeat(100_000);
    for name in
        ["", "text", "char", "char(256)", "decimal(3,4)", "map<int>", "array<int>>", "struct<>", "int(1)", &deep]
    {
        assert!(name.parse::<HiveType>().is_err(), "{name:.40}");
    }
}
