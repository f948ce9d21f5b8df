//! Every allowed cast gives the promised layout, whatever the values.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use hivesh::types::{Formatter, HiveType, Zone, can_cast, cast, common_type, comparison_type, union_type};
use itertools::Itertools;

fn primitives() -> Vec<HiveType> {
    let names = "void;boolean;tinyint;smallint;int;bigint;float;double;decimal(1,0);decimal(38,0);decimal(38,38);string;\
                 varchar(3);char(5);binary;date;timestamp;timestamp with local time zone;interval_year_month;interval_day_time";
    names.split(';').map(|name| name.parse().unwrap()).collect()
}

#[test]
fn extreme_values_survive_every_cast() {
    let nines = "9".repeat(38);
    let texts = [
        "",
        "0",
        "-128",
        "0.5",
        "-9223372036854775808",
        "1e308",
        "NaN",
        &nines,
        "数据仓库",
        "9999-12-31",
        "-99999-1-1",
        "1-2",
        "-9 1:2:3",
    ];
    let texts: ArrayRef = Arc::new(texts.into_iter().map(Some).chain([None]).collect::<StringViewArray>());
    let zone = Zone::named("Asia/Kathmandu").unwrap();
    for (from, to) in primitives().into_iter().cartesian_product(primitives()).filter(|(from, to)| can_cast(from, to)) {
        let values = cast(&texts, &HiveType::String, &from, zone).unwrap();
        let converted = cast(&values, &from, &to, zone).unwrap();
        assert_eq!((converted.data_type(), converted.len()), (&to.arrow(), texts.len()), "{from} to {to}");
        let formatter = Formatter::new(&converted, &to, zone);
        assert_eq!((0..texts.len()).map(|row| formatter.text(row)).collect_vec().pop(), Some(None), "{from} to {to}");
    }
}

#[test]
fn both_types_convert_to_their_common_type() {
    for (left, right) in primitives().into_iter().cartesian_product(primitives()) {
        for rule in [common_type, comparison_type, union_type] {
            assert_eq!(rule(&left, &right), rule(&right, &left));
            assert!(rule(&left, &right).is_none_or(|common| can_cast(&left, &common)), "{left} and {right}");
        }
    }
}
