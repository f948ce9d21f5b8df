//! Literals, casts and operators. Where one of DataFusion's own operators behaves as Hive's does, the call binds to it,
//! so that joins, push-down and pruning can see it.

mod arithmetic;
mod casts;
mod comparison;
mod decimals;
mod literals;
mod logic;
mod times;

pub use super::collections::field;
pub(super) use arithmetic::positive_remainder;
pub use casts::cast;
pub use literals::{as_printed, interval, literal};

use super::framework::prelude::*;
use crate::types::converts_implicitly;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[arithmetic::FUNCTIONS, comparison::FUNCTIONS, logic::FUNCTIONS, casts::FUNCTIONS];

/// A number, or a string that is read as one. Passed on as it is.
pub(super) const fn number(name: &'static str) -> Param {
    Param::new(name, "a number", |found| converts_implicitly(found, &HiveType::Double))
}
