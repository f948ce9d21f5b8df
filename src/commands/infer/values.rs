//! The narrowest type that reads every one of some texts without losing anything.

use crate::types::{Column, HiveType, parse};

/// Room for values larger than those of the sample.
const DECIMAL_PRECISION: usize = 18;
/// More digits after the point suggest a measurement, not an amount.
const DECIMAL_MAX_SCALE: usize = 6;

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "\\N" | "NULL" | "null" | "NA" | "N/A")
}

pub(super) fn type_of<'a>(texts: impl Iterator<Item = &'a str>) -> HiveType {
    storable(texts.filter(|text| !is_null(text)).map(type_of_one).fold(HiveType::Void, widen))
}

fn type_of_one(text: &str) -> HiveType {
    let bytes = text.as_bytes();
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain_number = !whole.is_empty() && is_digits(whole) && is_digits(fraction);
    match text {
        // A code such as 007 would lose its zeros.
        _ if is_plain_number && whole.len() > 1 && whole.starts_with('0') => HiveType::String,
        _ if is_plain_number && text.parse::<i32>().is_ok() => HiveType::Int,
        _ if is_plain_number && text.parse::<i64>().is_ok() => HiveType::BigInt,
        _ if is_plain_number && fraction.is_empty() => HiveType::String,
        _ if is_plain_number
            && fraction.len() <= DECIMAL_MAX_SCALE
            && whole.len() + DECIMAL_MAX_SCALE <= DECIMAL_PRECISION =>
        {
            HiveType::Decimal(DECIMAL_PRECISION as u8, fraction.len() as u8)
        }
        _ if (is_plain_number || text.contains('.')) && text.parse::<f64>().is_ok() => HiveType::Double,
        _ if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => HiveType::Boolean,
        _ if text.len() == "2021-09-18".len() && parse::date(bytes).is_some() => HiveType::Date,
        _ if bytes.get("2021-09-18".len()) == Some(&b' ') && parse::timestamp(bytes).is_some() => HiveType::Timestamp,
        _ => HiveType::String,
    }
}

/// A type that holds the values of both. `Void` stands for none at all.
pub(super) fn widen(one: HiveType, other: HiveType) -> HiveType {
    use HiveType::*;
    match (one, other) {
        (Void, known) | (known, Void) => known,
        (Int, wider) | (wider, Int) if wider.is_numeric() => wider,
        (Double, number) | (number, Double) if number.is_numeric() => Double,
        (BigInt, Decimal(_, scale)) | (Decimal(_, scale), BigInt) => Decimal(HiveType::MAX_PRECISION, scale),
        (Decimal(precision, scale), Decimal(other_precision, other_scale)) => {
            Decimal(precision.max(other_precision), scale.max(other_scale))
        }
        (Array(one), Array(other)) => HiveType::array(widen(*one, *other)),
        (Struct(one), Struct(other)) => Struct(merge(one, other)),
        (one, other) if one == other => one,
        _ => String,
    }
}

fn merge(mut fields: Vec<Column>, more: Vec<Column>) -> Vec<Column> {
    for field in more {
        match fields.iter_mut().find(|known| known.name == field.name) {
            Some(known) => known.data_type = widen(known.data_type.clone(), field.data_type),
            None => fields.push(field),
        }
    }
    fields
}

/// Gives a type to the parts for which no value was seen.
pub(super) fn storable(data_type: HiveType) -> HiveType {
    match data_type {
        HiveType::Void => HiveType::String,
        HiveType::Array(element) => HiveType::array(storable(*element)),
        HiveType::Map(key, value) => HiveType::map(storable(*key), storable(*value)),
        HiveType::Struct(fields) if fields.is_empty() => HiveType::map(HiveType::String, HiveType::String),
        HiveType::Struct(fields) => HiveType::Struct(
            fields.into_iter().map(|field| Column::new(field.name, storable(field.data_type))).collect(),
        ),
        known => known,
    }
}
