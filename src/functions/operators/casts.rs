//! `CAST`, and the functions named after types.

use datafusion_expr::{Cast, Expr};

use super::literals::narrowed;
use crate::functions::Environment;
use crate::functions::framework::prelude::*;
use crate::settings::keys::INTEGER_TIMESTAMPS_IN_SECONDS;
use crate::types::{self, can_cast};

/// `CAST(value AS to)`, and every implicit conversion.
pub fn cast(value: Typed, to: &HiveType, environment: &Environment) -> Result<Typed> {
    if value.data_type == *to || keeps_text(&value.data_type, to) {
        return Ok(Typed::new(value.expr, to.clone()));
    }
    if !can_cast(&value.data_type, to) {
        return Err(Error::numbered(10014, format!("Wrong arguments: cannot convert {} to {to}", value.data_type)));
    }
    if value.is_null() {
        return Typed::null(to.clone());
    }
    let value = match to {
        HiveType::Timestamp
            if value.data_type.is_integer() && environment.settings.get(&INTEGER_TIMESTAMPS_IN_SECONDS) =>
        {
            cast(value, &HiveType::Decimal(19, 0), environment)?
        }
        _ if to.is_string() => narrowed(value),
        _ => value,
    };
    if value.constant().is_none() && widens(&value.data_type, to) {
        return Ok(Typed::new(Expr::Cast(Cast::new(Box::new(value.expr), to.arrow())), to.clone()));
    }
    let (from, target, zone) = (value.data_type.clone(), to.clone(), environment.zone);
    Call::new("cast", vec![value], environment)
        .kernel(to.clone(), move |args| types::cast(&args.array(0)?, &from, &target, zone))
}

/// Whether every value is held the same way in both types.
fn keeps_text(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::{Char, String, Varchar};
    match (from, to) {
        (Varchar(_) | Char(_), String) => true,
        (Varchar(from) | Char(from), Varchar(to)) | (Char(from), Char(to)) => from <= to,
        _ => false,
    }
}

/// Whether Arrow's own cast gives Hive's answer.
fn widens(from: &HiveType, to: &HiveType) -> bool {
    (from.is_integer() || from.is_floating()) && (to.is_integer() || to.is_floating()) && from < to
}

macro_rules! conversions {
    ($($name:literal => $type:expr, $example:literal = $result:literal;)*) => {
        &[$(Function {
            names: &[$name],
            signature: Method(&[primitive("value")]),
            doc: concat!("The same as `cast(value as ", $name, ")`."),
            examples: &[(concat!($name, "(", $example, ")"), $result)],
            body: Scalar(|mut call| cast(call.args.remove(0), &$type, call.environment)),
        }),*]
    };
}

pub static FUNCTIONS: &[Function] = conversions! {
    "boolean" => HiveType::Boolean, "1" = "true";
    "tinyint" => HiveType::TinyInt, "300" = "44";
    "smallint" => HiveType::SmallInt, "'12'" = "12";
    "int" => HiveType::Int, "'12.9'" = "12";
    "bigint" => HiveType::BigInt, "3.9" = "3";
    "float" => HiveType::Float, "1" = "1.0";
    "double" => HiveType::Double, "'1e7'" = "1.0E7";
    "string" => HiveType::String, "true" = "TRUE";
    "binary" => HiveType::Binary, "'a'" = "a";
    "date" => HiveType::Date, "'2024-1-2'" = "2024-01-02";
    "timestamp" => HiveType::Timestamp, "'2024-01-02'" = "2024-01-02 00:00:00";
    "interval_year_month" => HiveType::IntervalYearMonth, "'1-2'" = "1-2";
    "interval_day_time" => HiveType::IntervalDayTime, "'1 2:3:4'" = "1 02:03:04.000000000";
};
