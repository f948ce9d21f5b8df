//! The clock, Unix time, patterns and zones.

use datafusion_common::ScalarValue;

use super::{time, timestamp};
use crate::functions::framework::prelude::*;
use crate::functions::operators::cast;
use crate::types::calendar::{NANOS_PER_SECOND, checked_timestamp, day_of, join_seconds, split_seconds};
use crate::types::{DatePattern, Zone, decimal};

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";
const TIME_AND_ZONE: &[Param] = &[primitive("time").to(&HiveType::Timestamp), printable("zone")];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["current_date"],
        signature: Generic(&[]),
        doc: "The date in the session's zone when the statement began.",
        examples: &[("current_date = to_date(current_timestamp)", "true")],
        body: Scalar(|Call { environment, .. }| {
            let today = day_of(environment.zone.to_local(environment.now));
            Ok(Typed::literal(ScalarValue::Date32(Some(today)), HiveType::Date))
        }),
    },
    Function {
        names: &["current_timestamp"],
        signature: Generic(&[]),
        doc: "The time in the session's zone when the statement began.",
        examples: &[("current_timestamp = current_timestamp", "true")],
        body: Scalar(|call| {
            let now = call.environment.zone.to_local(call.environment.now);
            call.kernel(HiveType::Timestamp, move |args| args.map_rows(|_| now))
        }),
    },
    Function {
        names: &["unix_timestamp"],
        signature: Counted(&[time("time").optional(), text("pattern").optional()]),
        doc: "Seconds since 1970 at a time in the session's zone, or now. A string is read by the Java pattern, which is \
              `yyyy-MM-dd HH:mm:ss` unless given.",
        examples: &[("unix_timestamp('2024-03-05 22:07 +0800', 'yyyy-MM-dd HH:mm Z')", "1709647620")],
        body: Scalar(unix_time),
    },
    Function {
        names: &["to_unix_timestamp"],
        signature: Counted(&[time("time"), text("pattern").optional()]),
        doc: "The same as unix_timestamp, but the time must be given.",
        examples: &[("to_unix_timestamp('1970-01-02 Z', 'yyyy-MM-dd X')", "86400")],
        body: Scalar(unix_time),
    },
    Function {
        names: &["to_epoch_milli"],
        signature: Generic(&[Param::new("time", "a timestamp", |found| {
            *found >= HiveType::Timestamp && found.is_datetime()
        })]),
        doc: "Milliseconds since 1970. A timestamp with no zone is taken to be in UTC.",
        examples: &[("to_epoch_milli(timestamp '1970-01-01 00:00:01.5')", "1500")],
        body: Kernel(HiveType::BigInt, |args| args.map(|nanos: i128| nanos.div_euclid(1_000_000) as i64)),
    },
    Function {
        names: &["from_unixtime"],
        signature: Method(&[bigint("seconds"), string("pattern").optional()]),
        doc: "The time in the session's zone at so many seconds since 1970, written by the Java pattern, which is \
              `yyyy-MM-dd HH:mm:ss` unless given.",
        examples: &[("from_unixtime(1710000000, 'yyyy-MM')", "2024-03")],
        body: Scalar(from_unix_time),
    },
    Function {
        names: &["date_format"],
        signature: Generic(&[timestamp("time"), text("pattern")]),
        doc: "The time written by a pattern of Java's SimpleDateFormat; NULL if the pattern is invalid.",
        examples: &[("date_format('2024-03-05 14:07:09', 'EEE d MMM, h:mm a')", "Tue 5 Mar, 2:07 PM")],
        body: Scalar(|call| {
            call.compiling_kernel(
                1,
                |pattern| Ok(DatePattern::new(pattern).ok()),
                HiveType::String,
                |args, patterns| {
                    args.write(|out: &mut String, nanos: i128, pattern: &str| {
                        Ok(patterns.get(pattern)?.as_ref().map(|pattern| pattern.format(nanos, Zone::UTC, out)))
                    })
                },
            )
        }),
    },
    Function {
        names: &["from_utc_timestamp"],
        signature: Generic(TIME_AND_ZONE),
        doc: "The time in the zone when it is the given time in UTC. An unknown zone is UTC.",
        examples: &[("from_utc_timestamp('2024-03-05 20:00:00', 'Asia/Shanghai')", "2024-03-06 04:00:00")],
        body: Scalar(|call| change_zone(call, Zone::to_local)),
    },
    Function {
        names: &["to_utc_timestamp"],
        signature: Generic(TIME_AND_ZONE),
        doc: "The time in UTC when it is the given time in the zone. An unknown zone is UTC.",
        examples: &[("to_utc_timestamp('2024-07-01 12:00:00', 'Europe/Berlin')", "2024-07-01 10:00:00")],
        body: Scalar(|call| change_zone(call, Zone::to_utc)),
    },
];

fn with_pattern(mut call: Call) -> Call {
    if call.args.len() == 1 {
        call.args.push(Typed::string(DEFAULT_PATTERN));
    }
    call
}

fn unix_time(mut call: Call) -> Result<Typed> {
    let environment = call.environment;
    let Some(time) = call.args.first() else {
        return Ok(Typed::literal(split_seconds(environment.now).0, HiveType::BigInt));
    };
    if !time.data_type.is_string() {
        call.args = vec![cast(call.args.remove(0), &HiveType::TimestampLocalTz, environment)?];
        return call.kernel(HiveType::BigInt, |args| args.map(|utc: i128| split_seconds(utc).0));
    }
    let zone = environment.zone;
    with_pattern(call).compiling_kernel(1, DatePattern::new, HiveType::BigInt, move |args, patterns| {
        args.map(|text: &str, pattern: &str| {
            Ok(patterns
                .get(pattern)?
                .parse_leniently(text, zone)
                .map(|utc| decimal::div_rem(utc, NANOS_PER_SECOND).0 as i64))
        })
    })
}

fn from_unix_time(call: Call) -> Result<Typed> {
    let zone = call.environment.zone;
    with_pattern(call).compiling_kernel(1, DatePattern::new, HiveType::String, move |args, patterns| {
        args.write(|out: &mut String, seconds: i64, pattern: &str| {
            let pattern = patterns.get(pattern)?;
            Ok(checked_timestamp(join_seconds(seconds, 0)).map(|utc| pattern.format(utc, zone, out)))
        })
    })
}

/// `TimeZone.getTimeZone`, for which only `GMT` may come before an offset, and every unknown name is UTC.
fn zone_or_utc(name: &str) -> Result<Zone> {
    Ok(Zone::named(name).filter(|zone| matches!(zone, Zone::Named(_)) || name.starts_with("GMT")).unwrap_or(Zone::UTC))
}

fn change_zone(call: Call, change: fn(Zone, i128) -> i128) -> Result<Typed> {
    call.compiling_kernel(1, zone_or_utc, HiveType::Timestamp, move |args, zones| {
        args.map(|nanos: i128, zone: &str| Ok(change(*zones.get(zone)?, nanos)))
    })
}
