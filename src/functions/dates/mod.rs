//! Functions on dates and timestamps. Each also takes a string, and gives NULL if that is not a date.

mod arithmetic;
mod epoch;
mod parts;
mod truncation;

pub(super) use truncation::truncate_date;

use super::framework::prelude::*;
use super::operators::cast;
use crate::types::{DatePattern, Zone};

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

/// Writes times by patterns, reusing one buffer.
#[derive(Default)]
struct PatternWriter(Vec<u8>);

impl PatternWriter {
    #[inline]
    fn write(&mut self, pattern: &DatePattern, utc: i128, zone: Zone, out: &mut String) {
        self.0.clear();
        pattern.format(utc, zone, &mut self.0);
        out.push_str(str::from_utf8(&self.0).unwrap_or_default());
    }
}
