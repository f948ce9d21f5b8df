//! The parts of a date, timestamp or interval.

use super::date;
use crate::functions::framework::prelude::*;
use crate::types::calendar::{Civil, NANOS_PER_DAY, NANOS_PER_SECOND, iso_week, split_days, split_seconds, weekday};

const WITH_MONTHS: &[Param] =
    &[Param::new("date", "a date, a timestamp, a string or a year-month interval", |found| {
        found.is_datetime() || found.is_string() || *found == HiveType::IntervalYearMonth
    })];
const WITH_DAYS: &[Param] = &[Param::new("time", "a date, a timestamp, a string or a day-time interval", |found| {
    found.is_datetime() || found.is_string() || *found == HiveType::IntervalDayTime
})];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["to_date"],
        signature: Counted(&[date("time")]),
        doc: "The date of a timestamp or string.",
        examples: &[("to_date('2024-03-05 10:20:30')", "2024-03-05")],
        body: Scalar(|mut call| Ok(call.args.remove(0))),
    },
    Function {
        names: &["year"],
        signature: Generic(WITH_MONTHS),
        doc: "The year of a date, or the whole years of an interval.",
        examples: &[("year('2024-03-05')", "2024")],
        body: Scalar(|call| match call.data_type(0) {
            HiveType::IntervalYearMonth => call.kernel(HiveType::Int, |args| args.map(|months: i32| months / 12)),
            _ => date_part(call, |date| date.year),
        }),
    },
    Function {
        names: &["quarter"],
        signature: Generic(&[date("date")]),
        doc: "The quarter of the year, from 1 to 4.",
        examples: &[("quarter('2024-04-08')", "2")],
        body: Scalar(|call| date_part(call, |date| date.month.div_ceil(3) as i32)),
    },
    Function {
        names: &["month"],
        signature: Generic(WITH_MONTHS),
        doc: "The month, from 1 to 12, or the months of an interval beyond its years.",
        examples: &[("month('2024-03-05')", "3")],
        body: Scalar(|call| match call.data_type(0) {
            HiveType::IntervalYearMonth => call.kernel(HiveType::Int, |args| args.map(|months: i32| months % 12)),
            _ => date_part(call, |date| date.month as i32),
        }),
    },
    Function {
        names: &["day", "dayofmonth"],
        signature: Generic(WITH_DAYS),
        doc: "The day of the month, or the whole days of an interval.",
        examples: &[("day('2024-03-05')", "5")],
        body: Scalar(|call| match call.data_type(0) {
            HiveType::IntervalDayTime => {
                call.kernel(HiveType::Int, |args| args.map(|nanos: i128| (nanos / NANOS_PER_DAY) as i32))
            }
            _ => date_part(call, |date| date.day as i32),
        }),
    },
    Function {
        names: &["dayofweek"],
        signature: Method(&[date("date")]),
        doc: "The day of the week, from 1 for Sunday to 7 for Saturday.",
        examples: &[("dayofweek('2024-03-03')", "1")],
        body: Kernel(HiveType::Int, |args| args.map(|days: i32| (weekday(days) as i32 + 1) % 7 + 1)),
    },
    Function {
        names: &["weekofyear"],
        signature: Method(&[date("date")]),
        doc: "The ISO 8601 week: weeks begin on Monday, and week 1 holds the year's first Thursday.",
        examples: &[("weekofyear('2024-12-30')", "1")],
        body: Kernel(HiveType::Int, |args| args.map(|days: i32| iso_week(days) as i32)),
    },
    Function {
        names: &["hour"],
        signature: Generic(WITH_DAYS),
        doc: "The hour of a time or an interval.",
        examples: &[("hour('2024-03-05 10:20:30')", "10")],
        body: Scalar(clock_part::<3600, 24>),
    },
    Function {
        names: &["minute"],
        signature: Generic(WITH_DAYS),
        doc: "The minute of a time or an interval.",
        examples: &[("minute('2024-03-05 10:20:30')", "20")],
        body: Scalar(clock_part::<60, 60>),
    },
    Function {
        names: &["second"],
        signature: Generic(WITH_DAYS),
        doc: "The whole second of a time or an interval.",
        examples: &[("second('2024-03-05 10:20:30.9')", "30")],
        body: Scalar(clock_part::<1, 60>),
    },
];

fn date_part(mut call: Call, part: impl Fn(Civil) -> i32 + Send + Sync + 'static) -> Result<Typed> {
    call.convert(0, &HiveType::Date)?;
    call.kernel(HiveType::Int, move |args| args.map(|days: i32| part(Civil::from_days(days))))
}

/// The count of units of `SECONDS`, of which `COUNT` make the next larger unit.
fn clock_part<const SECONDS: u32, const COUNT: u32>(mut call: Call) -> Result<Typed> {
    if *call.data_type(0) == HiveType::IntervalDayTime {
        let part = |nanos: i128| (nanos / NANOS_PER_SECOND / i128::from(SECONDS) % i128::from(COUNT)) as i32;
        return call.kernel(HiveType::Int, move |args| args.map(part));
    }
    call.convert(0, &HiveType::Timestamp)?;
    call.kernel(HiveType::Int, |args| {
        args.map(|nanos: i128| (split_days(split_seconds(nanos).0).1 / SECONDS % COUNT) as i32)
    })
}
