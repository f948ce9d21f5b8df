//! The partition values that the prompt offers.

use std::collections::BTreeSet;

use hivesh::monitor::Monitor;
use hivesh::warehouse::{PartitionFilter, Warehouse};
use itertools::{Itertools, iproduct};
use rand::prelude::*;

use crate::support::Sandbox;
use crate::support::random::seeds;

/// Some are prefixes of others, and sort on either side of the `/` that follows them in a name.
const VALUES: [&str; 7] = ["1", "1-x", "10", "2", "a b", "a/b", "数据"];

#[test]
fn values_are_those_of_the_partitions_that_match() {
    let sandbox = Sandbox::new();
    let partitions = iproduct!(VALUES, VALUES, VALUES).map(<[&str; 3]>::from);
    let partitions = partitions.choose_multiple(&mut StdRng::seed_from_u64(0), 200);
    let specs = partitions.iter().map(|[a, b, c]| format!("partition (a='{a}', b='{b}', c='{c}')")).join(" ");
    sandbox.ok(&format!(
        "create table t (v int) partitioned by (a string, b string, c string); alter table t add {specs}"
    ));
    let warehouse = Warehouse::open(&sandbox.path("home"), Monitor::default()).unwrap();
    let metastore = warehouse.metastore().unwrap();
    let table = metastore.table("default", "t").unwrap().unwrap();
    for (seed, mut random) in seeds(200) {
        let (level, start) = (random.random_range(0..3), *["", "1", "a/", "数", "z"].choose(&mut random).unwrap());
        let chosen =
            (0..level).map(|_| VALUES.choose(&mut random).filter(|_| random.random()).map(|&value| value.to_owned()));
        let filter = PartitionFilter(chosen.collect());
        let matches = |values: &&[&str; 3]| {
            filter.0.iter().zip(*values).all(|(wanted, value)| wanted.iter().all(|wanted| wanted == value))
        };
        let expected =
            partitions.iter().filter(matches).map(|values| values[level]).filter(|value| value.starts_with(start));
        let found = metastore.partition_values(&table, &filter, level, start).unwrap();
        assert_eq!(BTreeSet::from_iter(found.iter().map(String::as_str)), expected.collect(), "seed {seed}");
    }
}
