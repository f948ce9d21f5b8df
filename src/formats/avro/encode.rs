//! Writes the values of an array in Avro's binary encoding.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int32Type, Int64Type,
};

use super::binary::{write_bytes, write_count, write_items, write_long};
use super::schema::{Field, NANOS_PER_MILLI, Schema};
use crate::error::{Error, Result};
use crate::types::writable::big_integer_bytes;
use crate::types::{HiveType, Zone};

/// Appends the value in a row.
pub type Encoder<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Result<()> + 'a>;

/// Makes the encoders of one field's values.
#[derive(Clone, Copy)]
struct Encoders<'a> {
    field: &'a str,
    zone: Zone,
}

/// `arrays` have the Hive types of `fields`.
pub fn record_encoder<'a>(fields: &'a [Field], arrays: &'a [ArrayRef], zone: Zone) -> Encoder<'a> {
    let encoders: Vec<_> = std::iter::zip(fields, arrays)
        .map(|(field, array)| Encoders { field: &field.name, zone }.value(&field.schema, array))
        .collect();
    Box::new(move |row, out| encoders.iter().try_for_each(|encode| encode(row, out)))
}

impl<'a> Encoders<'a> {
    fn value(self, schema: &'a Schema, array: &'a dyn Array) -> Encoder<'a> {
        let is_union = matches!(schema, Schema::Union(_));
        let branches = if let Schema::Union(branches) = schema { &branches[..] } else { std::slice::from_ref(schema) };
        let null_branch = branches.iter().position(|branch| *branch == Schema::Null);
        let tags = schema.is_tagged().then(|| array.as_struct().column(0).as_primitive::<Int8Type>());
        let mut alternatives: Vec<_> =
            (branches.iter().enumerate().filter(|(_, branch)| **branch != Schema::Null).enumerate())
                .map(|(tag, (index, branch))| {
                    let values = if tags.is_some() { array.as_struct().column(tag + 1) } else { array };
                    (index, values.nulls(), self.plain(branch, values))
                })
                .collect();
        if tags.is_none()
            && array.logical_null_count() == 0
            && let Some((index, _, encode)) = alternatives.pop()
        {
            return if is_union { in_branch(index, encode) } else { encode };
        }
        let nulls = array.nulls();
        Box::new(move |row, out| {
            let is_valid = |nulls: Option<&NullBuffer>| nulls.is_none_or(|nulls| nulls.is_valid(row));
            let alternative = alternatives.get(tags.map_or(0, |tags| tags.value(row) as usize));
            let present = alternative.filter(|(_, own_nulls, _)| is_valid(nulls) && is_valid(*own_nulls));
            let branch = present.map(|(index, ..)| *index).or(null_branch).ok_or_else(|| self.refused("NULL"))?;
            if is_union {
                write_count(branch, out);
            }
            present.map_or(Ok(()), |(.., encode)| encode(row, out))
        })
    }

    /// The schema is no union, and the encoder is called only for values that are not NULL.
    fn plain(self, schema: &'a Schema, array: &'a dyn Array) -> Encoder<'a> {
        match (schema, schema.hive_type()) {
            (Schema::Enum(symbols), _) => self.symbol(symbols, array),
            (Schema::Bytes(Some(size)) | Schema::Decimal { size: Some(size), .. }, _) => self.fixed(*size, array),
            (Schema::Array(items), _) => {
                let list = array.as_list::<i32>();
                items_encoder(list.value_offsets(), vec![self.value(items, list.values())])
            }
            (Schema::Map(values), _) => {
                let map = array.as_map();
                items_encoder(map.value_offsets(), vec![text(map.keys()), self.value(values, map.values())])
            }
            (Schema::Record { fields, .. }, _) => record_encoder(fields, array.as_struct().columns(), self.zone),
            (_, data_type) => self.primitive(&data_type, array),
        }
    }

    fn primitive(self, data_type: &HiveType, array: &'a dyn Array) -> Encoder<'a> {
        match data_type {
            HiveType::Boolean => {
                let values = array.as_boolean();
                infallible(move |row, out| out.push(values.value(row).into()))
            }
            HiveType::Int => number::<Int32Type>(array, |value, out| write_long(value.into(), out)),
            HiveType::Date => number::<Date32Type>(array, |days, out| write_long(days.into(), out)),
            HiveType::BigInt => number::<Int64Type>(array, write_long),
            HiveType::Float => number::<Float32Type>(array, |value, out| out.extend(value.to_le_bytes())),
            HiveType::Double => number::<Float64Type>(array, |value, out| out.extend(value.to_le_bytes())),
            HiveType::Decimal(..) => number::<Decimal128Type>(array, write_unscaled),
            HiveType::Timestamp => number::<Decimal128Type>(array, move |nanos, out| {
                write_long(self.zone.to_utc(nanos).div_euclid(NANOS_PER_MILLI) as i64, out);
            }),
            HiveType::Binary => {
                let values = array.as_binary_view();
                infallible(move |row, out| write_bytes(values.value(row), out))
            }
            _ => text(array),
        }
    }

    fn symbol(self, symbols: &'a [String], array: &'a dyn Array) -> Encoder<'a> {
        let values = array.as_string_view();
        Box::new(move |row, out| {
            let value = values.value(row);
            let index = symbols.iter().position(|symbol| symbol == value);
            write_count(index.ok_or_else(|| self.refused(&format!("'{value}', which is not in its enum")))?, out);
            Ok(())
        })
    }

    fn fixed(self, size: usize, array: &'a dyn Array) -> Encoder<'a> {
        let values = array.as_binary_view();
        Box::new(move |row, out| {
            let value = values.value(row);
            if value.len() != size {
                return Err(self.refused(&format!("{} bytes, since its size is fixed at {size}", value.len())));
            }
            out.extend(value);
            Ok(())
        })
    }

    #[cold]
    fn refused(self, what: &str) -> Error {
        Error::execution(format!("The Avro field {} cannot hold {what}", self.field))
    }
}

fn in_branch(index: usize, encode: Encoder<'_>) -> Encoder<'_> {
    Box::new(move |row, out| {
        write_count(index, out);
        encode(row, out)
    })
}

fn infallible<'a>(write: impl Fn(usize, &mut Vec<u8>) + 'a) -> Encoder<'a> {
    Box::new(move |row, out| {
        write(row, out);
        Ok(())
    })
}

fn number<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut Vec<u8>) + 'a,
) -> Encoder<'a> {
    let values = array.as_primitive::<T>().values();
    infallible(move |row, out| write(values[row], out))
}

fn text(array: &dyn Array) -> Encoder<'_> {
    let values = array.as_string_view();
    infallible(move |row, out| write_bytes(values.value(row).as_bytes(), out))
}

fn items_encoder<'a>(offsets: &'a [i32], parts: Vec<Encoder<'a>>) -> Encoder<'a> {
    Box::new(move |row, out| {
        let items = offsets[row] as usize..offsets[row + 1] as usize;
        write_items(items, out, |item, out| parts.iter().try_for_each(|encode| encode(item, out)))
    })
}

/// The fewest bytes of big-endian two's complement.
fn write_unscaled(value: i128, out: &mut Vec<u8>) {
    write_bytes(big_integer_bytes(&value.to_be_bytes()), out);
}
