//! Casts to and from `string`, `varchar` and `char`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray, StringViewArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::*;

use super::typed;
use crate::error::Result;
use crate::types::calendar::day_of;
use crate::types::{Formatter, HiveType, TextBuilder, Zone, parse};

/// The part of `text` that a column of `data_type` keeps: a `varchar` cuts it, and a `char` drops its padding too.
#[inline]
pub fn fit_chars<'a>(text: &'a str, data_type: &HiveType) -> &'a str {
    let cut = |length: u32| match text.len() <= length as usize {
        true => text,
        false => text.char_indices().nth(length as usize).map_or(text, |(end, _)| &text[..end]),
    };
    match data_type {
        HiveType::Varchar(length) => cut(*length),
        HiveType::Char(length) => cut(*length).trim_end_matches(' '),
        _ => text,
    }
}

pub fn to_text(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    if from.is_string() {
        let texts = array.as_string_view();
        if *to == HiveType::String || texts.iter().flatten().all(|text| fit_chars(text, to).len() == text.len()) {
            return Ok(Arc::clone(array));
        }
        return Ok(Arc::new(texts.iter().map(|text| Some(fit_chars(text?, to))).collect::<StringViewArray>()));
    }
    let formatter = Formatter::new(array, from, zone);
    let mut texts = TextBuilder::with_capacity(array.len());
    let mut text = Vec::new();
    for row in 0..array.len() {
        if formatter.is_null(row) {
            texts.append_null();
            continue;
        }
        text.clear();
        formatter.write_value(row, &mut text);
        if *from == HiveType::Boolean {
            text.make_ascii_uppercase();
        }
        match simdutf8::basic::from_utf8(&text) {
            Ok(text) => texts.append(fit_chars(text, to))?,
            Err(_) => texts.append(fit_chars(&String::from_utf8_lossy(&text), to))?,
        }
    }
    Ok(texts.finish())
}

/// Unlike a field of a file, text that is cast may have blanks around it.
pub fn from_text(texts: &StringViewArray, from: &HiveType, to: &HiveType, zone: Zone) -> ArrayRef {
    match *to {
        HiveType::Boolean => Arc::new(BooleanArray::from_unary(texts, is_true)),
        HiveType::TinyInt => parsed::<Int8Type>(texts, to, parse::integer),
        HiveType::SmallInt => parsed::<Int16Type>(texts, to, parse::integer),
        HiveType::Int => parsed::<Int32Type>(texts, to, parse::integer),
        HiveType::BigInt => parsed::<Int64Type>(texts, to, parse::integer),
        HiveType::Float => parsed::<Float32Type>(texts, to, parse::float),
        HiveType::Double => parsed::<Float64Type>(texts, to, parse::double),
        HiveType::Decimal(precision, scale) => {
            parsed::<Decimal128Type>(texts, to, |text| parse::decimal(text, precision, scale))
        }
        HiveType::Date => parsed::<Date32Type>(texts, to, |text| match text.len() {
            ..=10 => parse::date(text),
            _ => parse::timestamp(text).map(day_of),
        }),
        HiveType::Timestamp => parsed::<Decimal128Type>(texts, to, parse::timestamp),
        HiveType::TimestampLocalTz => parsed::<Decimal128Type>(texts, to, |text| parse::timestamp_local_tz(text, zone)),
        HiveType::IntervalYearMonth => parsed::<Int32Type>(texts, to, parse::interval_year_month),
        HiveType::IntervalDayTime => parsed::<Decimal128Type>(texts, to, parse::interval_day_time),
        _ => Arc::new(padded(texts, from).to_binary_view()),
    }
}

fn is_true(text: &str) -> bool {
    !["", "0", "no", "off", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn padded(texts: &StringViewArray, data_type: &HiveType) -> StringViewArray {
    match *data_type {
        HiveType::Char(length) => texts.iter().map(|text| Some(format!("{:1$}", text?, length as usize))).collect(),
        _ => texts.clone(),
    }
}

fn parsed<T: ArrowPrimitiveType>(
    texts: &StringViewArray,
    to: &HiveType,
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> ArrayRef {
    let mut values = vec![T::Native::default(); texts.len()];
    let valid = BooleanBuffer::collect_bool(texts.len(), |row| {
        texts.is_valid(row)
            && parse(parse::trim(texts.value(row).as_bytes())).map(|value| values[row] = value).is_some()
    });
    let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
    typed(PrimitiveArray::<T>::new(values.into(), nulls), to)
}
