//! Moving a date by days or months, and the distance between two.

use super::{date, date_as_text, time, timestamp};
use crate::functions::framework::prelude::*;
use crate::types::calendar::{
    Civil, SECONDS_PER_DAY, checked_days, day_of, midnight, split_days, split_seconds, weekday,
};
use crate::types::{DatePattern, Rounding, WEEKDAYS, Zone};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["date_add"],
        signature: Counted(&[date("date"), int("days")]),
        doc: "The date that many days later.",
        examples: &[("date_add('2024-02-28', 2)", "2024-03-01")],
        body: Kernel(HiveType::Date, |args| {
            args.map(|date: i32, days: i32| checked_days(i64::from(date) + i64::from(days)))
        }),
    },
    Function {
        names: &["date_sub"],
        signature: Counted(&[date("date"), int("days")]),
        doc: "The date that many days earlier.",
        examples: &[("date_sub('2024-01-01', 1)", "2023-12-31")],
        body: Kernel(HiveType::Date, |args| {
            args.map(|date: i32, days: i32| checked_days(i64::from(date) - i64::from(days)))
        }),
    },
    Function {
        names: &["datediff"],
        signature: Counted(&[date("end"), date("start")]),
        doc: "The days from start to end, ignoring the time of day.",
        examples: &[("datediff('2024-03-01', '2024-02-01')", "29")],
        body: Kernel(HiveType::Int, |args| args.map(i32::wrapping_sub)),
    },
    Function {
        names: &["add_months"],
        signature: Generic(&[time("date"), int("months"), text("pattern").optional()]),
        doc: "The date that many months later, as a string. The last day of a month stays the last day.",
        examples: &[
            ("add_months('2024-02-29', 1)", "2024-03-31"),
            ("add_months('2024-01-15', 13, 'yyyyMM')", "202502"),
        ],
        body: Scalar(add_months),
    },
    Function {
        names: &["months_between"],
        signature: Generic(&[timestamp("end"), timestamp("start"), boolean("round").optional()]),
        doc: "The months from start to end: whole between equal days or two month ends, and otherwise in months of 31 \
              days, to 8 places unless round is false.",
        examples: &[
            ("months_between('2024-03-31', '2024-02-29')", "1.0"),
            ("months_between('2024-03-01', '2024-01-15')", "1.5483871"),
        ],
        body: Kernel(HiveType::Double, |args| args.map(months_between)),
    },
    Function {
        names: &["last_day"],
        signature: Generic(&[date("date")]),
        doc: "The last day of the date's month, as a string.",
        examples: &[("last_day('2024-02-10')", "2024-02-29")],
        body: Scalar(|call| date_as_text(call, |args| args.map(|days: i32| month_end(Civil::from_days(days)).days()))),
    },
    Function {
        names: &["next_day"],
        signature: Generic(&[date("date"), text("weekday")]),
        doc: "The first later date on that weekday, as a string. The weekday is its name, or its first two or three letters.",
        examples: &[("next_day('2024-03-04', 'MO')", "2024-03-11")],
        body: Scalar(|call| date_as_text(call, |args| args.map(next_day))),
    },
];

fn month_end(date: Civil) -> Civil {
    Civil { day: date.days_in_month(), ..date }
}

#[inline]
fn months_later(days: i32, months: i32) -> Option<i32> {
    let from = Civil::from_days(days);
    let to = from.plus_months(months.into())?;
    Some(if from.is_month_end() { month_end(to) } else { to }.days())
}

fn add_months(mut call: Call) -> Result<Typed> {
    if call.args.len() > 2 && call.constant(2).is_none() {
        return Err(call.wrong_type(2, "a constant"));
    }
    let Some(pattern) = call.constant_text(2).map(DatePattern::new).transpose()? else {
        call.convert(0, &HiveType::Date)?;
        return date_as_text(call, |args| args.map(months_later));
    };
    call.convert(0, &HiveType::Timestamp)?;
    call.kernel(HiveType::String, move |args| {
        args.write(|out: &mut String, nanos: i128, months: i32| {
            let day = day_of(nanos);
            months_later(day, months).map(|later| pattern.format(nanos + midnight(later - day), Zone::UTC, out))
        })
    })
}

fn months_between(end: i128, start: i128, round: Option<bool>) -> f64 {
    let [(end, end_second), (start, start_second)] = [end, start].map(|nanos| {
        let (days, second_of_day) = split_days(split_seconds(nanos).0);
        let date = Civil::from_days(days);
        (date, i64::from(date.day) * SECONDS_PER_DAY + i64::from(second_of_day))
    });
    let months = f64::from((end.year - start.year) * 12 + end.month as i32 - start.month as i32);
    if end.day == start.day || (end.is_month_end() && start.is_month_end()) {
        return months;
    }
    let exact = months + (end_second - start_second) as f64 / (31 * SECONDS_PER_DAY) as f64;
    if round == Some(false) { exact } else { Rounding::HalfUp.double(exact, 8) }
}

fn next_day(days: i32, name: &str) -> Option<i32> {
    let is_named = |day: &&str| [&day[..2], &day[..3], day].iter().any(|form| form.eq_ignore_ascii_case(name));
    let wanted = WEEKDAYS.iter().position(is_named)? as u32;
    checked_days(i64::from(days) + i64::from((wanted + 6 - weekday(days)) % 7 + 1))
}
