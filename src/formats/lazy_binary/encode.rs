//! Encodes the values of a batch, one row at a time.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::EMPTY_STRING;
use crate::error::Error;
use crate::formats::hadoop::{write_counted, write_length};
use crate::formats::text::write::WriteRow;
use crate::types::calendar::NANOS_PER_SECOND;
use crate::types::writable::{big_integer_bytes, write_timestamp, write_vlong};
use crate::types::{Column, HiveType, decimal, print};

/// Appends the bare form of a row's value, which is not NULL.
type WriteBare<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// Writes one column's cells of an RCFile.
pub fn cell_encoder<'a>(array: &'a dyn Array, column: &'a Column) -> WriteRow<'a> {
    let encoder = Encoder::new(array, &column.data_type);
    Box::new(move |row, out| {
        if !encoder.is_present(row) {
            return Ok(());
        }
        let start = out.len();
        (encoder.bare)(row, out);
        if out.len() == start {
            if !column.data_type.is_string() {
                let message =
                    format!("LazyBinaryColumnarSerDe cannot hold the empty binary value in column {}", column.name);
                return Err(Error::execution(message).hint("Use ColumnarSerDe, or store the rows as ORC or Parquet."));
            }
            // Hive does this only for `string`, and so loses an empty `varchar`.
            out.push(EMPTY_STRING);
        }
        Ok(())
    })
}

/// Writes whole rows.
pub fn row_encoder<'a>(batch: &'a RecordBatch, columns: &'a [Column]) -> WriteRow<'a> {
    let write = structs(batch.columns(), columns);
    Box::new(move |row, out| {
        write(row, out);
        Ok(())
    })
}

struct Encoder<'a> {
    data_type: &'a HiveType,
    nulls: Option<NullBuffer>,
    bare: WriteBare<'a>,
}

impl<'a> Encoder<'a> {
    fn new(array: &'a dyn Array, data_type: &'a HiveType) -> Self {
        Self { data_type, nulls: array.logical_nulls(), bare: bare(array, data_type) }
    }

    fn is_present(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// Appends a value that lies inside another. NULL takes no bytes.
    fn write_inner(&self, row: usize, out: &mut Vec<u8>) {
        if !self.is_present(row) {
            return;
        }
        let start = out.len();
        (self.bare)(row, out);
        let (end, size) = (out.len(), out.len() - start);
        match self.data_type {
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => write_length(size, out),
            data_type if data_type.is_primitive() => return,
            _ => out.extend((size as u32).to_be_bytes()),
        }
        let prefix = out.len() - end;
        out[start..].rotate_right(prefix);
    }
}

fn bare<'a>(array: &'a dyn Array, data_type: &'a HiveType) -> WriteBare<'a> {
    match data_type {
        HiveType::Void => Box::new(|_, _| {}),
        HiveType::Boolean => each(array.as_boolean(), |values, row, out| out.push(values.value(row).into())),
        HiveType::TinyInt => numbers::<Int8Type>(array, |value, out| out.extend(value.to_be_bytes())),
        HiveType::SmallInt => numbers::<Int16Type>(array, |value, out| out.extend(value.to_be_bytes())),
        HiveType::Float => numbers::<Float32Type>(array, |value, out| out.extend(value.to_be_bytes())),
        HiveType::Double => numbers::<Float64Type>(array, |value, out| out.extend(value.to_be_bytes())),
        HiveType::Int | HiveType::IntervalYearMonth => {
            numbers::<Int32Type>(array, |value, out| write_vlong(value.into(), out))
        }
        HiveType::BigInt => numbers::<Int64Type>(array, write_vlong),
        HiveType::Date => numbers::<Date32Type>(array, |days, out| write_vlong(days.into(), out)),
        HiveType::Timestamp | HiveType::TimestampLocalTz => numbers::<Decimal128Type>(array, write_timestamp),
        HiveType::IntervalDayTime => numbers::<Decimal128Type>(array, |nanos, out| {
            write_vlong((nanos / NANOS_PER_SECOND) as i64, out);
            write_vlong((nanos % NANOS_PER_SECOND) as i64, out);
        }),
        &HiveType::Decimal(_, scale) => numbers::<Decimal128Type>(array, move |value, out| {
            let (unscaled, scale) = decimal::normalize(value, scale);
            write_length(scale.into(), out);
            write_counted(big_integer_bytes(&unscaled.to_be_bytes()), out);
        }),
        HiveType::String | HiveType::Varchar(_) => {
            each(array.as_string_view(), |values, row, out| out.extend_from_slice(values.value(row).as_bytes()))
        }
        &HiveType::Char(length) => {
            each(array.as_string_view(), move |values, row, out| print::char(values.value(row), length, out))
        }
        HiveType::Binary => each(array.as_binary_view(), |values, row, out| out.extend_from_slice(values.value(row))),
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            items(list.value_offsets(), vec![Encoder::new(list.values(), element)])
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            items(map.value_offsets(), vec![Encoder::new(map.keys(), key), Encoder::new(map.values(), value)])
        }
        HiveType::Struct(members) => structs(array.as_struct().columns(), members),
        HiveType::Union(alternatives) => unions(array.as_struct().columns(), alternatives),
    }
}

fn each<'a, A>(array: &'a A, write: impl Fn(&A, usize, &mut Vec<u8>) + 'a) -> WriteBare<'a> {
    Box::new(move |row, out| write(array, row, out))
}

fn numbers<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut Vec<u8>) + 'a,
) -> WriteBare<'a> {
    each(array.as_primitive::<T>(), move |values, row, out| write(values.value(row), out))
}

/// An array has one part, and a map two.
fn items<'a>(offsets: &'a [i32], parts: Vec<Encoder<'a>>) -> WriteBare<'a> {
    Box::new(move |row, out| {
        let entries: Range<usize> = offsets[row] as usize..offsets[row + 1] as usize;
        let items = || entries.clone().flat_map(|entry| parts.iter().map(move |part| (part, entry)));
        write_length(entries.len(), out);
        write_bitmap(items().map(|(part, entry)| part.is_present(entry)), out);
        items().for_each(|(part, entry)| part.write_inner(entry, out));
    })
}

fn structs<'a>(arrays: &'a [ArrayRef], members: &'a [Column]) -> WriteBare<'a> {
    let fields =
        Vec::from_iter(arrays.iter().zip(members).map(|(array, member)| Encoder::new(array, &member.data_type)));
    Box::new(move |row, out| {
        for eight in fields.chunks(8) {
            write_bitmap(eight.iter().map(|field| field.is_present(row)), out);
            eight.iter().for_each(|field| field.write_inner(row, out));
        }
    })
}

fn unions<'a>(arrays: &'a [ArrayRef], alternatives: &'a [HiveType]) -> WriteBare<'a> {
    let tags = arrays[0].as_primitive::<Int8Type>();
    let values =
        Vec::from_iter(arrays[1..].iter().zip(alternatives).map(|(array, data_type)| Encoder::new(array, data_type)));
    Box::new(move |row, out| {
        let tag = tags.value(row) as u8;
        out.push(tag);
        if let Some(value) = values.get(usize::from(tag)) {
            value.write_inner(row, out);
        }
    })
}

fn write_bitmap(bits: impl Iterator<Item = bool>, out: &mut Vec<u8>) {
    let start = out.len();
    for (index, bit) in bits.enumerate() {
        if index % 8 == 0 {
            out.push(0);
        }
        out[start + index / 8] |= u8::from(bit) << (index % 8);
    }
}
