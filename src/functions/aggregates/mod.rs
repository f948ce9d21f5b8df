//! The aggregate functions. Each takes `DISTINCT`, and runs over any window frame.

mod collect;
mod extremes;
mod histogram;
mod ngrams;
mod percentiles;
mod ranks;
mod statistics;
mod sums;

use super::framework::prelude::*;

pub(super) static FUNCTIONS: &[&[Function]] = &[
    sums::FUNCTIONS,
    extremes::FUNCTIONS,
    collect::FUNCTIONS,
    statistics::FUNCTIONS,
    percentiles::FUNCTIONS,
    ngrams::FUNCTIONS,
];

/// What Hive can add up, passed on as it is.
const fn summable(name: &'static str) -> Param {
    Param::new(name, "a number, string or timestamp", |found| {
        found.is_numeric() || found.is_string() || *found == HiveType::Timestamp
    })
}

/// A number or timestamp, passed on as it is.
const fn measure(name: &'static str) -> Param {
    Param::new(name, "a number or timestamp", |found| found.is_numeric() || *found == HiveType::Timestamp)
}
