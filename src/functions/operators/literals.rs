//! The types and values of constants.

use datafusion_common::ScalarValue;
use datafusion_expr::Expr;

use super::cast;
use crate::functions::Environment;
use crate::functions::framework::prelude::*;
use crate::syntax::ast::{IntervalUnit, Literal, NumberSuffix};
use crate::types::calendar::NANOS_PER_SECOND;
use crate::types::{decimal, parse};

pub fn literal(literal: &Literal, environment: &Environment) -> Result<Typed> {
    let time = |text: &str, data_type: HiveType, form: &str| {
        let value = cast(Typed::string(text), &data_type, environment)?;
        let invalid = || Error::semantic(format!("Unable to convert time literal '{text}' to {data_type}"));
        if value.is_null() { Err(invalid().hint(format!("Write it as '{form}'."))) } else { Ok(value) }
    };
    match literal {
        Literal::Null => Typed::null(HiveType::Void),
        Literal::Boolean(value) => Ok(Typed::literal(*value, HiveType::Boolean)),
        Literal::String(text) => Ok(Typed::string(text)),
        Literal::Number(text, suffix) => {
            number(text, *suffix).ok_or_else(|| Error::numbered(10029, format!("Invalid numerical constant '{text}'")))
        }
        Literal::Date(text) => time(text, HiveType::Date, "yyyy-mm-dd"),
        Literal::Timestamp(text) => time(text, HiveType::Timestamp, "yyyy-mm-dd hh:mm:ss[.fffffffff]"),
        Literal::TimestampLocalTz(text) => {
            time(text, HiveType::TimestampLocalTz, "yyyy-mm-dd hh:mm:ss[.fffffffff] zone")
        }
    }
}

/// With no suffix, a number is the first of `int`, `bigint`, `decimal` and `double` that can be spelled so.
fn number(text: &str, suffix: NumberSuffix) -> Option<Typed> {
    fn parsed<T: std::str::FromStr + Into<ScalarValue>>(text: &str, data_type: HiveType) -> Option<Typed> {
        Some(Typed::literal(text.parse::<T>().ok()?, data_type))
    }
    match suffix {
        NumberSuffix::TinyInt => parsed::<i8>(text, HiveType::TinyInt),
        NumberSuffix::SmallInt => parsed::<i16>(text, HiveType::SmallInt),
        NumberSuffix::BigInt => parsed::<i64>(text, HiveType::BigInt),
        NumberSuffix::Double => parsed::<f64>(text, HiveType::Double),
        NumberSuffix::Decimal => decimal_from(text).or_else(|| Typed::null(HiveType::Decimal(1, 0)).ok()),
        NumberSuffix::None => parsed::<i32>(text, HiveType::Int)
            .or_else(|| parsed::<i64>(text, HiveType::BigInt))
            .or_else(|| decimal_from(text).filter(|_| !text.contains(['e', 'E'])))
            .or_else(|| parsed::<f64>(text, HiveType::Double)),
    }
}

/// A decimal that keeps as many of the digits of `text` as 38 allow.
pub(super) fn decimal_from(text: &str) -> Option<Typed> {
    let text = parse::trim(text.as_bytes());
    let at_scale = |scale| Some((parse::decimal(text, HiveType::MAX_PRECISION, scale)?, scale));
    let (value, scale) = (0..=HiveType::MAX_PRECISION).rev().find_map(at_scale)?;
    Some(exact_decimal(value, scale))
}

fn exact_decimal(value: i128, scale: u8) -> Typed {
    let (value, scale) = decimal::normalize(value, scale);
    let precision = decimal::precision_of(value, scale);
    Typed::literal(ScalarValue::Decimal128(Some(value), precision, scale as i8), HiveType::Decimal(precision, scale))
}

/// Gives a decimal constant the type of its own digits, so that `cast(1 as decimal(5,2))` prints as `1`.
///
/// Hive keeps the declared type for a table's column, but prints and calculates with this one
/// (`WritableConstantHiveDecimalObjectInspector`).
pub(super) fn narrowed(value: Typed) -> Typed {
    match (value.constant(), &value.data_type) {
        (Some(ScalarValue::Decimal128(Some(digits), ..)), HiveType::Decimal(_, scale)) => {
            exact_decimal(*digits, *scale)
        }
        _ => value,
    }
}

/// A column of a query's result, in the type that Hive prints it as. `definition` is what computes it.
pub fn as_printed(value: Typed, definition: &Expr) -> Typed {
    match (definition, &value.data_type) {
        // `StringHelper` does not pad; Hive does that only when the value is stored or shuffled.
        (Expr::ScalarFunction(call), HiveType::Char(_)) if matches!(call.name(), "upper" | "lower") => {
            Typed::new(value.expr, HiveType::String)
        }
        _ => narrowed(value),
    }
}

/// `INTERVAL value unit`.
pub fn interval(value: Typed, unit: IntervalUnit, environment: &Environment) -> Result<Typed> {
    let mut call = Call::new("interval", vec![value], environment).distinguished_by(unit as u8);
    if !(call.data_type(0).is_string() || call.data_type(0).is_numeric() || *call.data_type(0) == HiveType::Void) {
        return Err(call.wrong_type(0, "a number or a string"));
    }
    call.convert(0, &HiveType::String)?;
    let written = call.constant_text(0).map(str::to_owned);
    let interval = match unit {
        IntervalUnit::YearToMonth | IntervalUnit::Year | IntervalUnit::Month => {
            call.kernel(HiveType::IntervalYearMonth, move |args| args.map(|text: &str| months(text, unit)))
        }
        _ => call.kernel(HiveType::IntervalDayTime, move |args| args.map(|text: &str| nanos(text, unit))),
    }?;
    match written {
        Some(text) if interval.is_null() => {
            Err(Error::semantic(format!("Unable to convert interval literal '{text}' to interval value.")))
        }
        _ => Ok(interval),
    }
}

fn months(text: &str, unit: IntervalUnit) -> Option<i32> {
    match unit {
        IntervalUnit::Year => text.parse::<i32>().ok()?.checked_mul(12),
        IntervalUnit::Month => text.parse().ok(),
        _ => parse::interval_year_month(text.as_bytes()),
    }
}

fn nanos(text: &str, unit: IntervalUnit) -> Option<i128> {
    let count_of = |seconds: i128| Some(i128::from(text.parse::<i32>().ok()?) * seconds * NANOS_PER_SECOND);
    match unit {
        IntervalUnit::Day => count_of(86_400),
        IntervalUnit::Hour => count_of(3_600),
        IntervalUnit::Minute => count_of(60),
        IntervalUnit::Second => parse::decimal(text.as_bytes(), 19, 9),
        _ => parse::interval_day_time(text.as_bytes()),
    }
}
