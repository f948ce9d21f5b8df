//! `+` and `-` on dates, timestamps and intervals.

use datafusion_expr::Operator;

use super::arithmetic::native;
use super::cast;
use crate::functions::framework::prelude::*;
use crate::types::calendar::{Civil, checked_timestamp, day_of, midnight};

pub fn shift(mut call: Call, operator: Operator) -> Result<Typed> {
    use HiveType::*;
    let sign = if operator == Operator::Minus { -1 } else { 1 };
    if sign > 0 && call.data_type(1).is_datetime() && call.data_type(0).is_interval() {
        call.args.swap(0, 1);
    }
    let environment = call.environment;
    match (call.data_type(0).clone(), call.data_type(1).clone()) {
        (IntervalYearMonth, IntervalYearMonth) => native(call, operator, IntervalYearMonth),
        (IntervalDayTime, IntervalDayTime) => add_nanos(call, sign, IntervalDayTime),
        (time @ (Date | Timestamp | TimestampLocalTz), IntervalYearMonth) => {
            call.convert(0, &Timestamp)?;
            let shifted = move |nanos: i128, months: i32| {
                let day = day_of(nanos);
                Some(
                    nanos
                        + midnight(
                            Civil::from_days(day).plus_months(i64::from(sign) * i64::from(months))?.days() - day,
                        ),
                )
            };
            cast(call.kernel(Timestamp, move |args| args.map(shifted))?, &time, environment)
        }
        (time @ (Date | Timestamp | TimestampLocalTz), IntervalDayTime) => {
            let time = time.max(Timestamp);
            call.convert(0, &time)?;
            add_nanos(call, sign, time)
        }
        (left, right) if sign < 0 && left.is_datetime() && right.is_datetime() => {
            call.convert_all(&left.max(right).max(Timestamp))?;
            add_nanos(call, sign, IntervalDayTime)
        }
        (Void, other) | (other, Void) => Typed::null(other),
        _ => Err(call
            .wrong_arguments("a date or timestamp takes an interval")
            .hint("Write `+ interval 1 day`, or use date_add.")),
    }
}

fn add_nanos(call: Call, sign: i8, returns: HiveType) -> Result<Typed> {
    let is_time = returns.is_datetime();
    call.kernel(returns, move |args| {
        args.map(|a: i128, b: i128| {
            let sum = if sign < 0 { a.checked_sub(b) } else { a.checked_add(b) }?;
            if is_time { checked_timestamp(sum) } else { Some(sum) }
        })
    })
}
