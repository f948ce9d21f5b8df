//! Bucketing version 2. The expected values come from Hive's `Murmur3` class; version 1 is in the transcripts.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use hivesh::types::hash::{Version, hash_rows};
use hivesh::types::{HiveType, Zone, cast};

fn murmur(data_type: HiveType, texts: &[&str]) -> Vec<i32> {
    let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
    let values = cast(&texts, &HiveType::String, &data_type, Zone::UTC).unwrap();
    hash_rows([(&values, &data_type)], Version::Murmur)
}

#[test]
fn murmur_hashes_are_hives() {
    let ints = murmur(HiveType::Int, &["0", "1", "-1", "238", "NULL"]);
    assert_eq!(ints, [1_362_653_161, 1_321_152_925, 1_626_716_813, 1_015_111_530, 0]);
    assert_eq!(murmur(HiveType::String, &["", "val_1", "é数据仓"]), [-965_378_730, -446_137_016, -1_924_141_335]);
    assert_eq!(murmur(HiveType::Double, &["1.1"]), [-171_271_104]);
    assert_eq!(murmur(HiveType::SmallInt, &["-2"]), [864_251_930]);
    assert_eq!(murmur(HiveType::Decimal(9, 4), &["-12.85"]), [-1_017_200_038]);
}
