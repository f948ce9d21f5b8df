//! Values that a page holds one after another.

use std::sync::Arc;

use arrow::array::{ArrayRef, FixedSizeBinaryArray, PrimitiveArray};
use arrow::datatypes::*;
use bytes::{Buf, Bytes};
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::formats::parquet::int96;
use crate::formats::text::{Extent, verbatim};

/// Takes `count` values from the bytes, and gives those at the rising positions `picks`, or else all. `None` if the
/// bytes do not hold such values.
pub type Decoder = Box<dyn Fn(&mut Bytes, usize, Option<&[u32]>) -> Option<ArrayRef> + Send>;

/// A decoder that gives `data_type`, as the crate would. Rare types have none.
pub fn decoder(column: &ColumnDescriptor, data_type: &DataType) -> Option<Decoder> {
    let (int, long) = (i32::from_le_bytes, i64::from_le_bytes);
    Some(match (column.physical_type(), data_type) {
        (Physical::INT32, DataType::Int8) => fixed::<Int8Type, 4>(data_type, move |bytes| int(bytes) as i8),
        (Physical::INT32, DataType::Int16) => fixed::<Int16Type, 4>(data_type, move |bytes| int(bytes) as i16),
        (Physical::INT32, DataType::Int32) => fixed::<Int32Type, 4>(data_type, int),
        (Physical::INT32, DataType::Date32) => fixed::<Date32Type, 4>(data_type, int),
        (Physical::INT32, DataType::Decimal128(..)) => {
            fixed::<Decimal128Type, 4>(data_type, move |bytes| int(bytes).into())
        }
        (Physical::INT64, DataType::Int64) => fixed::<Int64Type, 8>(data_type, long),
        (Physical::INT64, DataType::Decimal128(..)) => {
            fixed::<Decimal128Type, 8>(data_type, move |bytes| long(bytes).into())
        }
        (Physical::INT64, DataType::Timestamp(unit, _)) => match unit {
            TimeUnit::Second => return None,
            TimeUnit::Millisecond => fixed::<TimestampMillisecondType, 8>(data_type, long),
            TimeUnit::Microsecond => fixed::<TimestampMicrosecondType, 8>(data_type, long),
            TimeUnit::Nanosecond => fixed::<TimestampNanosecondType, 8>(data_type, long),
        },
        (Physical::FLOAT, DataType::Float32) => fixed::<Float32Type, 4>(data_type, f32::from_le_bytes),
        (Physical::DOUBLE, DataType::Float64) => fixed::<Float64Type, 8>(data_type, f64::from_le_bytes),
        (Physical::BYTE_ARRAY, DataType::Utf8View) => Box::new(strings),
        (Physical::FIXED_LEN_BYTE_ARRAY, DataType::FixedSizeBinary(int96::BYTES)) => Box::new(instants),
        (Physical::FIXED_LEN_BYTE_ARRAY, DataType::Decimal128(..)) => {
            big_endian_decimals(column.type_length(), data_type)?
        }
        _ => return None,
    })
}

#[inline]
fn gather<const SIZE: usize, T>(
    bytes: &mut Bytes,
    count: usize,
    picks: Option<&[u32]>,
    convert: impl Fn([u8; SIZE]) -> T,
) -> Option<Vec<T>> {
    let stored = bytes.as_chunks().0.get(..count)?;
    let values = match picks {
        Some(picks) => picks.iter().map(|&pick| convert(stored[pick as usize])).collect(),
        None => stored.iter().copied().map(convert).collect(),
    };
    bytes.advance(count * SIZE);
    Some(values)
}

fn fixed<T: ArrowPrimitiveType, const SIZE: usize>(
    data_type: &DataType,
    convert: impl Fn([u8; SIZE]) -> T::Native + Copy + Send + 'static,
) -> Decoder {
    let data_type = data_type.clone();
    Box::new(move |bytes, count, picks| {
        let values = gather(bytes, count, picks, convert)?;
        Some(Arc::new(PrimitiveArray::<T>::new(values.into(), None).with_data_type(data_type.clone())))
    })
}

fn big_endian_decimals(size: i32, data_type: &DataType) -> Option<Decoder> {
    fn extended<const SIZE: usize>(bytes: [u8; SIZE]) -> i128 {
        let mut wide = [0; size_of::<i128>()];
        wide[..SIZE].copy_from_slice(&bytes);
        i128::from_be_bytes(wide) >> (8 * (wide.len() - SIZE))
    }
    macro_rules! by_size {
        ($($size:literal)*) => {
            match size {
                $($size => Some(fixed::<Decimal128Type, $size>(data_type, extended::<$size>)),)*
                _ => None,
            }
        };
    }
    by_size!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
}

fn instants(bytes: &mut Bytes, count: usize, picks: Option<&[u32]>) -> Option<ArrayRef> {
    let values = gather::<{ int96::BYTES as usize }, _>(bytes, count, picks, |value| value)?;
    Some(Arc::new(FixedSizeBinaryArray::try_new(int96::BYTES, values.into_flattened().into(), None).ok()?))
}

/// Each follows its length.
fn strings(bytes: &mut Bytes, count: usize, picks: Option<&[u32]>) -> Option<ArrayRef> {
    const LENGTH_BYTES: usize = size_of::<u32>();
    let (page, mut end) = (&bytes[..], 0);
    if count > page.len() / LENGTH_BYTES {
        return None;
    }
    let mut fields = vec![Extent::NULL; count];
    for field in &mut fields {
        let length = u32::from_le_bytes(*page.get(end..)?.first_chunk()?) as usize;
        *field = Extent::new(end + LENGTH_BYTES..end + LENGTH_BYTES + length);
        end += LENGTH_BYTES + length;
    }
    if let Some(picks) = picks {
        fields = picks.iter().map(|&pick| fields[pick as usize]).collect();
    }
    let strings = verbatim(page.get(..end)?, &fields)?;
    bytes.advance(end);
    Some(Arc::new(strings))
}
