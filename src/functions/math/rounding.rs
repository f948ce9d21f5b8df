//! Rounding to places and to integers.

use std::cmp::Ordering;

use crate::functions::bind;
use crate::functions::dates::truncate_date;
use crate::functions::framework::prelude::*;
use crate::functions::operators::{cast, number};
use crate::types::{Rounding, decimal};

const NUMBER_AND_PLACES: &[Param] = &[number("x"), bigint("places").optional()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["round"],
        signature: Generic(NUMBER_AND_PLACES),
        doc: "x rounded to so many places, or to none, with halves away from zero. Negative places round to tens and up.",
        examples: &[("round(2.5)", "3"), ("round(2.675D, 2)", "2.68"), ("round(1250, -2)", "1300")],
        body: Scalar(|call| round(call, Rounding::HalfUp)),
    },
    Function {
        names: &["bround"],
        signature: Generic(NUMBER_AND_PLACES),
        doc: "Like round, but halves go to the even neighbour.",
        examples: &[("bround(2.5)", "2"), ("bround(3.5)", "4")],
        body: Scalar(|call| round(call, Rounding::HalfEven)),
    },
    Function {
        names: &["floor"],
        signature: Generic(&[number("x")]),
        doc: "The largest integer not above x: a decimal for a decimal, and otherwise a bigint.",
        examples: &[("floor(-2.1)", "-3")],
        body: Scalar(|call| whole(call, Ordering::Less)),
    },
    Function {
        names: &["ceil", "ceiling"],
        signature: Generic(&[number("x")]),
        doc: "The smallest integer not below x: a decimal for a decimal, and otherwise a bigint.",
        examples: &[("ceil(2.1)", "3")],
        body: Scalar(|call| whole(call, Ordering::Greater)),
    },
    Function {
        names: &["trunc"],
        signature: Generic(&[primitive("value"), primitive("unit").optional()]),
        doc: "For a date and 'YEAR' ('YYYY', 'YY'), 'QUARTER' ('Q') or 'MONTH' ('MON', 'MM'), the first day of that period, \
              as a string. For a number and a count of places, the number cut off there.",
        examples: &[("trunc('2024-08-15', 'MM')", "2024-08-01"), ("trunc(1234.567, 1)", "1234.5")],
        body: Scalar(truncate),
    },
];

fn round(mut call: Call, rounding: Rounding) -> Result<Typed> {
    let (from, environment) = (call.data_type(0).clone(), call.environment);
    if call.args.len() == 1 {
        call.args.push(Typed::literal(0i64, HiveType::BigInt));
    }
    match from {
        HiveType::Void => Typed::null(from),
        HiveType::Decimal(precision, scale) => round_decimal(call, precision, scale, rounding),
        _ if from.is_integer() => {
            call.convert(0, &HiveType::BigInt)?;
            let kernel = move |args: &Args| {
                args.map(|x: i64, places: i64| Some(rounding.decimal(x.into(), 0, places, 0)? as i64))
            };
            cast(call.kernel(HiveType::BigInt, kernel)?, &from, environment)
        }
        _ => {
            call.convert(0, &HiveType::Double)?;
            let kernel = move |args: &Args| args.map(|x: f64, places: i64| rounding.double(x, places));
            cast(call.kernel(HiveType::Double, kernel)?, &from.min(HiveType::Double), environment)
        }
    }
}

fn round_decimal(call: Call, precision: u8, from: u8, rounding: Rounding) -> Result<Typed> {
    const MAX: u8 = HiveType::MAX_PRECISION;
    let (precision, scale) = match (rounding, call.constant(1)) {
        // `trunc` takes its places from each row, so Hive gives it the decimal of unknown size.
        (Rounding::TowardsZero, _) => decimal::digits_of(&HiveType::WIDEST_DECIMAL),
        (_, None) => return Err(call.wrong_type(1, "a constant when a decimal is rounded")),
        (_, Some(_)) => {
            let places = call.constant_integer(1).unwrap_or(0);
            let scale = places.clamp(0, MAX.into()) as u8;
            ((precision - from + u8::from(places < from.into()) + scale).clamp(1, MAX), scale)
        }
    };
    call.kernel(HiveType::Decimal(precision, scale), move |args| {
        args.map(|x: i128, places: i64| {
            decimal::fit(rounding.decimal(x, from, places.min(scale.into()), scale)?, precision)
        })
    })
}

fn truncate(mut call: Call) -> Result<Typed> {
    let is_null = |index| *call.data_type(index) == HiveType::Void;
    let is_date = call.data_type(0).is_datetime() || call.data_type(0).is_string();
    match call.args.get(1).map(|unit| &unit.data_type) {
        Some(unit) if (is_date || is_null(0)) && (unit.is_string() || is_null(1)) => return truncate_date(call),
        _ if !call.data_type(0).is_numeric() && !is_null(0) => {
            return Err(call.wrong_arguments("it takes a date and a unit, or a number"));
        }
        Some(unit) if !unit.is_integer() && !is_null(1) => return Err(call.wrong_type(1, "an integer")),
        Some(_) => {
            // Unlike `round`, it takes NULL places as none.
            let places = vec![call.args.remove(1), Typed::literal(0i64, HiveType::BigInt)];
            call.args.push(bind("nvl", places, call.environment)?);
        }
        None => {}
    }
    round(call, Rounding::TowardsZero)
}

/// `floor` or `ceil`: the integer next to x on the given side.
fn whole(mut call: Call, side: Ordering) -> Result<Typed> {
    let step = side as i8;
    match *call.data_type(0) {
        HiveType::Decimal(precision, scale) => {
            let returns = HiveType::Decimal((precision - scale + 1).min(HiveType::MAX_PRECISION), 0);
            call.kernel(returns, move |args| {
                args.map(|x: i128| {
                    let (kept, dropped) = decimal::div_rem(x, decimal::power(scale));
                    if dropped.cmp(&0) == side { kept + i128::from(step) } else { kept }
                })
            })
        }
        ref integer if integer.is_integer() => cast(call.args.remove(0), &HiveType::BigInt, call.environment),
        _ => {
            call.convert(0, &HiveType::Double)?;
            call.kernel(HiveType::BigInt, move |args| {
                args.map(|x: f64| {
                    let kept = x as i64;
                    if x.partial_cmp(&(kept as f64)) == Some(side) { kept.saturating_add(step.into()) } else { kept }
                })
            })
        }
    }
}
