//! Functions on dates and timestamps. Each also takes a string, and gives NULL if that is not a date.

mod arithmetic;
mod epoch;
mod parts;
mod truncation;

pub(super) use truncation::truncate_date;

use super::framework::prelude::*;
use super::operators::cast;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[parts::FUNCTIONS, arithmetic::FUNCTIONS, truncation::FUNCTIONS, epoch::FUNCTIONS];

/// Passed on as it is.
const fn time(name: &'static str) -> Param {
    Param::new(name, "a date, a timestamp or a string", |found| found.is_datetime() || found.is_string())
}

const fn date(name: &'static str) -> Param {
    time(name).to(&HiveType::Date)
}

const fn timestamp(name: &'static str) -> Param {
    time(name).to(&HiveType::Timestamp)
}

/// For the functions that work out a date, but for which Hive gives a string.
fn date_as_text(call: Call, kernel: fn(&Args) -> Result<ArrayRef>) -> Result<Typed> {
    let environment = call.environment;
    cast(call.kernel(HiveType::Date, kernel)?, &HiveType::String, environment)
}
