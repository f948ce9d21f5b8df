//! Finds existing partitions by what their values mean, however their folders spell them.
//!
//! With a numeric key, Hive takes `m=09` and `m=9` for two partitions, so that overwriting the one leaves the old rows
//! in the other.

use std::collections::{HashMap, HashSet};

use itertools::izip;

use super::Context;
use crate::error::Result;
use crate::types::{Column, HiveType, parse};
use crate::warehouse::{Partition, PartitionFilter, Table, partition_name};

impl Context {
    /// The partition with these values. One that spells them the same way is preferred.
    pub(super) fn find_partition(&self, table: &Table, values: &[String]) -> Result<Option<Partition>> {
        if let Some(exact) = self.metastore()?.partition(table, values)? {
            return Ok(Some(exact));
        }
        let filter = PartitionFilter(values.iter().cloned().map(Some).collect());
        Ok(self.matching_partitions(table, &filter)?.pop())
    }

    pub(super) fn matching_partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        if without_numbers(table, filter) == *filter {
            return self.metastore()?.partitions(table, filter);
        }
        self.metastore()?.partitions_by_names(table, &self.matching_names(table, filter)?)
    }

    pub(super) fn matching_names(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<String>> {
        let mut names = self.metastore()?.partition_names(table, &without_numbers(table, filter))?;
        names.retain(|name| admits(filter, partition_name::values(name), &table.partition_keys));
        Ok(names)
    }

    /// The name under which each partition exists, or else its own.
    pub(super) fn known_names(&self, table: &Table, fresh: &[Partition]) -> Result<Vec<String>> {
        let keys = &table.partition_keys;
        let wanted: HashSet<_> = fresh.iter().map(|partition| &partition.name).collect();
        let (mut exact, mut others) = (HashSet::new(), HashMap::new());
        if keys.iter().any(|key| key.data_type.is_numeric()) {
            for name in self.metastore()?.partition_names(table, &PartitionFilter::ALL)? {
                if wanted.contains(&name) {
                    exact.insert(name);
                } else {
                    others.insert(meaning(partition_name::values(&name), keys), name);
                }
            }
        }
        let known = |Partition { name, .. }: &Partition| {
            let other = others.get(&meaning(partition_name::values(name), keys));
            other.filter(|_| !exact.contains(name)).unwrap_or(name).clone()
        };
        Ok(fresh.iter().map(known).collect())
    }
}

/// The part of a filter that the metastore, which compares text, can apply.
fn without_numbers(table: &Table, filter: &PartitionFilter) -> PartitionFilter {
    let values = filter.0.iter().zip(&table.partition_keys);
    PartitionFilter(values.map(|(value, key)| value.clone().filter(|_| !key.data_type.is_numeric())).collect())
}

/// Whether a partition's values meet a filter that [`Context::partition_filter`] made.
pub(super) fn admits(filter: &PartitionFilter, values: impl IntoIterator<Item: AsRef<str>>, keys: &[Column]) -> bool {
    izip!(&filter.0, meaning(values, keys), keys)
        .all(|(wanted, value, key)| wanted.as_ref().is_none_or(|wanted| canonical(wanted, key) == value))
}

/// The values, spelt so that equal numbers have equal texts.
pub(super) fn meaning(values: impl IntoIterator<Item: AsRef<str>>, keys: &[Column]) -> Vec<String> {
    values.into_iter().zip(keys).map(|(value, key)| canonical(value.as_ref(), key)).collect()
}

fn canonical(value: &str, key: &Column) -> String {
    let bytes = value.as_bytes();
    let number = match key.data_type {
        HiveType::Decimal(precision, scale) => {
            parse::decimal(bytes, precision, scale).map(|units| format!("{units}e-{scale}"))
        }
        HiveType::Float => parse::float(bytes).map(|number| number.to_string()),
        HiveType::Double => parse::double(bytes).map(|number| number.to_string()),
        _ if key.data_type.is_integer() => value.parse::<i64>().ok().map(|number| number.to_string()),
        _ => None,
    };
    number.unwrap_or_else(|| value.to_owned())
}
