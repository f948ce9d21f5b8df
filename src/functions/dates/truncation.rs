//! The start of the year, month or other period that a time is in.

use super::{date_as_text, timestamp};
use crate::functions::framework::prelude::*;
use crate::functions::operators::cast;
use crate::types::calendar::{Civil, day_of, join_seconds, midnight, split_seconds, weekday};

macro_rules! floors {
    ($($name:literal, $unit:literal, $result:literal => $start:expr;)*) => {
        &[$(Function {
            names: &[$name],
            signature: Method(&[Param::new("time", "a timestamp", |found| found.is_datetime())]),
            doc: concat!("The start of the timestamp's ", $unit, "; the same as `floor(time to ", $unit, ")`."),
            examples: &[(concat!($name, "(timestamp '2024-05-16 14:07:09.5')"), $result)],
            body: Scalar(|call| floor(call, $start)),
        },)* TUMBLING_WINDOW]
    };
}

pub static FUNCTIONS: &[Function] = floors! {
    "floor_year", "year", "2024-01-01 00:00:00" => |nanos| midnight(period_start(day_of(nanos), 12));
    "floor_quarter", "quarter", "2024-04-01 00:00:00" => |nanos| midnight(period_start(day_of(nanos), 3));
    "floor_month", "month", "2024-05-01 00:00:00" => |nanos| midnight(period_start(day_of(nanos), 1));
    "floor_week", "week", "2024-05-13 00:00:00" => |nanos| midnight(day_of(nanos) - weekday(day_of(nanos)) as i32);
    "floor_day", "day", "2024-05-16 00:00:00" => |nanos| midnight(day_of(nanos));
    "floor_hour", "hour", "2024-05-16 14:00:00" => whole_seconds::<3600>;
    "floor_minute", "minute", "2024-05-16 14:07:00" => whole_seconds::<60>;
    "floor_second", "second", "2024-05-16 14:07:09" => whole_seconds::<1>;
};

const TUMBLING_WINDOW: Function = Function {
    names: &["tumbling_window"],
    signature: Generic(&[
        timestamp("time"),
        Param::new("length", "a day-time interval", |found| *found == HiveType::IntervalDayTime),
        timestamp("origin").optional(),
    ]),
    doc: "The start of the window that holds the time, among windows of one length laid from origin or from 1970.",
    examples: &[("tumbling_window('2024-05-16 14:07:09', interval 5 minutes)", "2024-05-16 14:05:00")],
    body: Kernel(HiveType::Timestamp, |args| {
        args.map(|time: i128, length: i128, Optional(origin): Optional<i128>| {
            Some(time - (time - origin.unwrap_or(0)).checked_rem_euclid(length)?)
        })
    }),
};

fn floor(mut call: Call, start: fn(i128) -> i128) -> Result<Typed> {
    let (returns, environment) = (call.data_type(0).clone().max(HiveType::Timestamp), call.environment);
    call.convert(0, &HiveType::Timestamp)?;
    cast(call.kernel(HiveType::Timestamp, move |args| args.map(start))?, &returns, environment)
}

fn whole_seconds<const UNIT: i64>(nanos: i128) -> i128 {
    join_seconds(split_seconds(nanos).0.div_euclid(UNIT) * UNIT, 0)
}

/// The first day of the period of so many months.
fn period_start(days: i32, months: u32) -> i32 {
    let date = Civil::from_days(days);
    Civil { month: (date.month - 1) / months * months + 1, day: 1, ..date }.days()
}

/// `trunc(date, unit)`.
pub fn truncate_date(mut call: Call) -> Result<Typed> {
    call.convert(0, &HiveType::Date)?;
    call.convert(1, &HiveType::String)?;
    date_as_text(call, |args| {
        args.map(|days: i32, unit: &str| match unit {
            "MONTH" | "MON" | "MM" => Some(period_start(days, 1)),
            "QUARTER" | "Q" => Some(period_start(days, 3)),
            "YEAR" | "YYYY" | "YY" => Some(period_start(days, 12)),
            _ => None,
        })
    })
}
