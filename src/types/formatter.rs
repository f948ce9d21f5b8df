//! A column's values as the screen shows them: nested ones in Hive's JSON.

use arrow::array::{Array, AsArray, BinaryViewArray, BooleanArray, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::*;

use super::{HiveType, Zone, decimal, print};

pub struct Formatter<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Void,
    Boolean(&'a BooleanArray),
    TinyInt(&'a [i8]),
    SmallInt(&'a [i16]),
    Int(&'a [i32]),
    BigInt(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Decimal(&'a [i128], u8),
    String(&'a StringViewArray),
    Char(&'a StringViewArray, u32),
    Binary(&'a BinaryViewArray),
    Date(&'a [i32]),
    Timestamp(&'a [i128]),
    TimestampLocalTz(&'a [i128], Zone),
    IntervalYearMonth(&'a [i32]),
    IntervalDayTime(&'a [i128]),
    Array(&'a [i32], Box<Formatter<'a>>),
    Map(&'a [i32], Box<[Formatter<'a>; 2]>),
    Struct(Vec<(String, Formatter<'a>)>),
    Union(&'a [i8], Vec<Formatter<'a>>),
}

fn values<T: ArrowPrimitiveType>(array: &dyn Array) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

impl<'a> Formatter<'a> {
    /// `array` must have the layout of `data_type`.
    pub fn new(array: &'a dyn Array, data_type: &HiveType, zone: Zone) -> Self {
        let values = match data_type {
            HiveType::Void => Values::Void,
            HiveType::Boolean => Values::Boolean(array.as_boolean()),
            HiveType::TinyInt => Values::TinyInt(values::<Int8Type>(array)),
            HiveType::SmallInt => Values::SmallInt(values::<Int16Type>(array)),
            HiveType::Int => Values::Int(values::<Int32Type>(array)),
            HiveType::BigInt => Values::BigInt(values::<Int64Type>(array)),
            HiveType::Float => Values::Float(values::<Float32Type>(array)),
            HiveType::Double => Values::Double(values::<Float64Type>(array)),
            HiveType::Decimal(_, scale) => Values::Decimal(values::<Decimal128Type>(array), *scale),
            HiveType::String | HiveType::Varchar(_) => Values::String(array.as_string_view()),
            HiveType::Char(length) => Values::Char(array.as_string_view(), *length),
            HiveType::Binary => Values::Binary(array.as_binary_view()),
            HiveType::Date => Values::Date(values::<Date32Type>(array)),
            HiveType::Timestamp => Values::Timestamp(values::<Decimal128Type>(array)),
            HiveType::TimestampLocalTz => Values::TimestampLocalTz(values::<Decimal128Type>(array), zone),
            HiveType::IntervalYearMonth => Values::IntervalYearMonth(values::<Int32Type>(array)),
            HiveType::IntervalDayTime => Values::IntervalDayTime(values::<Decimal128Type>(array)),
            HiveType::Array(element) => {
                let list = array.as_list::<i32>();
                Values::Array(list.value_offsets(), Box::new(Self::new(list.values(), element, zone)))
            }
            HiveType::Map(key, value) => {
                let map = array.as_map();
                let entries = [Self::new(map.keys(), key, zone), Self::new(map.values(), value, zone)];
                Values::Map(map.value_offsets(), Box::new(entries))
            }
            HiveType::Struct(fields) => {
                let fields = fields.iter().zip(array.as_struct().columns());
                Values::Struct(
                    fields
                        .map(|(field, array)| (field.name.clone(), Self::new(array, &field.data_type, zone)))
                        .collect(),
                )
            }
            HiveType::Union(alternatives) => {
                let columns = array.as_struct().columns();
                let fields = columns[1..].iter().zip(alternatives).map(|(array, field)| Self::new(array, field, zone));
                Values::Union(values::<Int8Type>(&columns[0]), fields.collect())
            }
        };
        Self { nulls: array.nulls(), values }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row)) || matches!(self.values, Values::Void)
    }

    /// Appends the row's text, or `NULL`. It is valid UTF-8 unless the value holds binary.
    #[inline]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) { out.extend_from_slice(b"NULL") } else { self.write_value(row, out) }
    }

    /// Appends the text of a row that is not NULL.
    #[inline]
    pub fn write_value(&self, row: usize, out: &mut Vec<u8>) {
        match &self.values {
            Values::Void => {}
            Values::Boolean(values) => print::boolean(values.value(row), out),
            Values::TinyInt(values) => print::integer(values[row], out),
            Values::SmallInt(values) => print::integer(values[row], out),
            Values::Int(values) => print::integer(values[row], out),
            Values::BigInt(values) => print::integer(values[row], out),
            Values::Float(values) => print::float(values[row], out),
            Values::Double(values) => print::double(values[row], out),
            Values::Decimal(values, scale) => print::decimal(values[row], *scale, out),
            Values::String(values) => write_string(values, row, out),
            Values::Char(values, length) => print::char(values.value(row), *length, out),
            Values::Binary(values) => out.extend_from_slice(values.value(row)),
            Values::Date(values) => print::date(values[row], out),
            Values::Timestamp(values) => print::timestamp(values[row], out),
            Values::TimestampLocalTz(values, zone) => print::timestamp_local_tz(values[row], *zone, out),
            Values::IntervalYearMonth(values) => print::interval_year_month(values[row], out),
            Values::IntervalDayTime(values) => print::interval_day_time(values[row], out),
            Values::Array(..) | Values::Map(..) | Values::Struct(_) | Values::Union(..) => self.write_json(row, out),
        }
    }

    /// The row's text, or `None` for NULL.
    pub fn text(&self, row: usize) -> Option<String> {
        (!self.is_null(row)).then(|| {
            let mut out = Vec::new();
            self.write_value(row, &mut out);
            String::from_utf8_lossy(&out).into_owned()
        })
    }

    /// Appends the row as it appears inside a nested value (`SerDeUtils.buildJSONString`). This is not always valid
    /// JSON: map keys keep their own type, and binary is bare.
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            return out.extend_from_slice(b"null");
        }
        let range = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.values {
            Values::String(values) => print::json_string(values.value(row), out),
            Values::Char(values, length) => {
                print::json_string(&format!("{:1$}", values.value(row), *length as usize), out)
            }
            Values::Date(_) | Values::Timestamp(_) | Values::TimestampLocalTz(..) => {
                enclosed(b"\"\"", [row], out, |row, out| self.write_value(row, out));
            }
            Values::Decimal(values, scale) => {
                let (value, scale) = decimal::normalize(values[row], *scale);
                print::decimal(value, scale, out);
            }
            Values::Array(offsets, elements) => {
                enclosed(b"[]", range(offsets), out, |at, out| elements.write_json(at, out))
            }
            Values::Map(offsets, entries) => enclosed(b"{}", range(offsets), out, |at, out| {
                entries[0].write_json(at, out);
                out.push(b':');
                entries[1].write_json(at, out);
            }),
            Values::Struct(fields) => enclosed(b"{}", fields, out, |(name, field), out| {
                print::json_string(name, out);
                out.push(b':');
                field.write_json(row, out);
            }),
            Values::Union(tags, fields) => enclosed(b"{}", fields.get(tags[row] as usize), out, |field, out| {
                print::integer(tags[row], out);
                out.push(b':');
                field.write_json(row, out);
            }),
            _ => self.write_value(row, out),
        }
    }
}

/// Writes `items` between brackets, with commas.
fn enclosed<T>(
    brackets: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

/// A short string lies in its view, after the length. Copying all twelve bytes needs no call and no branch.
#[inline]
fn write_string(values: &StringViewArray, row: usize, out: &mut Vec<u8>) {
    let view = values.views()[row];
    let (length, end) = (view as u32, out.len() + view as u32 as usize);
    if length > arrow::array::MAX_INLINE_VIEW_LEN {
        return out.extend_from_slice(values.value(row).as_bytes());
    }
    out.extend_from_slice(&view.to_le_bytes()[4..]);
    out.truncate(end);
}
