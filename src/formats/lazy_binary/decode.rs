//! Decodes a column at a time: first where each value lies, then all the values of one type together.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, BooleanArray, NullArray, PrimitiveArray, StringViewArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::EMPTY_STRING;
use crate::error::Result;
use crate::formats::columnar::lossy_text;
use crate::formats::hadoop::{damaged, take, take_counted, take_length, take_sized};
use crate::formats::text::{Extent, verbatim};
use crate::types::calendar::{NANOS_PER_SECOND, checked_days, checked_timestamp};
use crate::types::writable::{read_big_integer, read_timestamp, read_vlong};
use crate::types::{Column, HiveType, decimal, fit_chars, list_array, map_array, struct_array};

/// Decodes the cells of one column of an RCFile.
pub fn decode_cells(data: &[u8], data_type: &HiveType, cells: &[Extent]) -> Result<ArrayRef> {
    let is_string = data_type.is_string();
    let value = |&cell: &Extent| match &data[cell.range()] {
        [] => Extent::NULL,
        [EMPTY_STRING] if is_string => Extent { len: 0, ..cell },
        _ => cell,
    };
    column(data, data_type, &Vec::from_iter(cells.iter().map(value)))
}

/// Decodes some of the columns of whole rows.
pub fn decode_rows(data: &[u8], columns: &[Column], projection: &[usize], rows: &[Extent]) -> Result<Vec<ArrayRef>> {
    let needed = projection.iter().max().map_or(0, |last| last + 1);
    let fields = fields(data, &columns[..needed], rows)?;
    projection.iter().map(|&position| column(data, &columns[position].data_type, &fields[position])).collect()
}

/// `values` are bare.
fn column(data: &[u8], data_type: &HiveType, values: &[Extent]) -> Result<ArrayRef> {
    let values = Values { data, data_type, extents: values };
    match data_type {
        HiveType::Void => Ok(Arc::new(NullArray::new(values.extents.len()))),
        HiveType::Boolean => {
            Ok(Arc::new(BooleanArray::from_iter(values.iter().map(|bytes| Some(*bytes?.first()? != 0)))))
        }
        HiveType::TinyInt => values.fixed::<Int8Type, 1>(i8::from_be_bytes),
        HiveType::SmallInt => values.fixed::<Int16Type, 2>(i16::from_be_bytes),
        HiveType::Float => values.fixed::<Float32Type, 4>(f32::from_be_bytes),
        HiveType::Double => values.fixed::<Float64Type, 8>(f64::from_be_bytes),
        HiveType::Int | HiveType::IntervalYearMonth => {
            values.read::<Int32Type>(|bytes| Some(Some(read_vlong(bytes)? as i32)))
        }
        HiveType::BigInt => values.read::<Int64Type>(|bytes| read_vlong(bytes).map(Some)),
        HiveType::Date => values.read::<Date32Type>(|bytes| read_vlong(bytes).map(checked_days)),
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            values.read::<Decimal128Type>(|bytes| read_timestamp(bytes).map(checked_timestamp))
        }
        HiveType::IntervalDayTime => values.read::<Decimal128Type>(|bytes| {
            Some(Some(i128::from(read_vlong(bytes)?) * NANOS_PER_SECOND + i128::from(read_vlong(bytes)?)))
        }),
        &HiveType::Decimal(precision, scale) => values.read::<Decimal128Type>(|bytes| {
            let stored_scale =
                u8::try_from(read_vlong(bytes)?).ok().filter(|scale| *scale <= HiveType::MAX_PRECISION)?;
            let unscaled = read_big_integer(take_counted(bytes).ok()?);
            Some(unscaled.and_then(|unscaled| decimal::rescale(unscaled, stored_scale, precision, scale)))
        }),
        HiveType::Binary => Ok(Arc::new(BinaryViewArray::from_iter(values.iter()))),
        HiveType::String => Ok(Arc::new(values.strings())),
        HiveType::Varchar(_) | HiveType::Char(_) => Ok(Arc::new(StringViewArray::from_iter(
            values.strings().iter().map(|text| Some(fit_chars(text?, data_type))),
        ))),
        HiveType::Array(element) => {
            let (offsets, [elements]) = values.items([element])?;
            list_array(offsets, elements?, values.nulls())
        }
        HiveType::Map(key, value) => {
            let (offsets, [keys, entries]) = values.items([key, value])?;
            map_array(offsets, keys?, entries?, values.nulls())
        }
        HiveType::Struct(members) => values.structs(members, &fields(data, members, values.extents)?),
        HiveType::Union(alternatives) => {
            values.structs(&HiveType::union_fields(alternatives), &values.tagged(alternatives)?)
        }
    }
}

/// The bare values of one column.
struct Values<'a> {
    data: &'a [u8],
    data_type: &'a HiveType,
    extents: &'a [Extent],
}

impl<'a> Values<'a> {
    fn iter(&self) -> impl Iterator<Item = Option<&'a [u8]>> {
        self.extents.iter().map(|extent| extent.get(self.data))
    }

    fn nulls(&self) -> Option<NullBuffer> {
        Some(NullBuffer::from_iter(self.extents.iter().map(|extent| !extent.is_null())))
            .filter(|nulls| nulls.null_count() > 0)
    }

    /// `read` gives `None` for bytes that are no value, and `Some(None)` for a value that the type cannot hold.
    fn read<T: ArrowPrimitiveType>(&self, read: impl Fn(&mut &[u8]) -> Option<Option<T::Native>>) -> Result<ArrayRef> {
        let mut is_sound = true;
        let array = PrimitiveArray::<T>::from_iter(self.iter().map(|bytes| {
            let value = read(&mut bytes?);
            is_sound &= value.is_some();
            value?
        }));
        if !is_sound {
            return Err(damaged(format!("a value is not of type {}", self.data_type)));
        }
        Ok(Arc::new(array.with_data_type(self.data_type.arrow())))
    }

    fn fixed<T: ArrowPrimitiveType, const N: usize>(&self, from_bytes: fn([u8; N]) -> T::Native) -> Result<ArrayRef> {
        self.read::<T>(|bytes| Some(Some(from_bytes(*bytes.first_chunk()?))))
    }

    fn strings(&self) -> StringViewArray {
        verbatim(self.data, self.extents).unwrap_or_else(|| lossy_text(&BinaryViewArray::from_iter(self.iter())))
    }

    /// The elements of arrays, or the keys and values of maps: a count, a bitmap of them all, then the items.
    fn items<const N: usize>(&self, types: [&HiveType; N]) -> Result<(OffsetBuffer<i32>, [Result<ArrayRef>; N])> {
        let mut parts = types.map(|_| Vec::new());
        let mut lengths = Vec::with_capacity(self.extents.len());
        for bytes in self.iter() {
            let mut bytes = bytes.unwrap_or(&[0]);
            let count = take_length(&mut bytes)?;
            let present = take(&mut bytes, (count * N).div_ceil(8))?;
            for item in 0..count * N {
                let is_present = present[item / 8] >> (item % 8) & 1 == 1;
                parts[item % N].push(next_value(self.data, &mut bytes, types[item % N], is_present)?);
            }
            lengths.push(count);
        }
        if i32::try_from(parts[0].len()).is_err() {
            return Err(damaged("a block has too many items"));
        }
        Ok((
            OffsetBuffer::from_lengths(lengths),
            std::array::from_fn(|part| column(self.data, types[part], &parts[part])),
        ))
    }

    fn structs(&self, members: &[Column], fields: &[Vec<Extent>]) -> Result<ArrayRef> {
        let arrays = members.iter().zip(fields).map(|(member, values)| column(self.data, &member.data_type, values));
        struct_array(members, arrays.collect::<Result<_>>()?, self.nulls())
    }

    /// Where each union's tag lies, and then its value of each alternative.
    fn tagged(&self, alternatives: &[HiveType]) -> Result<Vec<Vec<Extent>>> {
        let mut fields = vec![vec![Extent::NULL; self.extents.len()]; alternatives.len() + 1];
        for (row, bytes) in self.iter().enumerate() {
            let Some(mut bytes) = bytes else { continue };
            let tag = take(&mut bytes, 1)?;
            let alternative =
                alternatives.get(usize::from(tag[0])).ok_or_else(|| damaged("a union has no such tag"))?;
            let is_present = !bytes.is_empty();
            fields[0][row] = Extent::within(self.data, tag);
            fields[usize::from(tag[0]) + 1][row] = next_value(self.data, &mut bytes, alternative, is_present)?;
        }
        Ok(fields)
    }
}

/// Where each field of some structs lies. A byte of bitmap comes before each eight fields, and fields past the end are NULL.
fn fields(data: &[u8], members: &[Column], structs: &[Extent]) -> Result<Vec<Vec<Extent>>> {
    let mut fields = vec![Vec::with_capacity(structs.len()); members.len()];
    for whole in structs {
        let (mut bytes, mut present) = (whole.get(data).unwrap_or_default(), 0);
        for (index, (member, values)) in members.iter().zip(&mut fields).enumerate() {
            if index % 8 == 0 {
                present = bytes.split_off_first().copied().unwrap_or(0);
            }
            values.push(next_value(data, &mut bytes, &member.data_type, present >> (index % 8) & 1 == 1)?);
        }
    }
    Ok(fields)
}

/// Takes a value that lies inside another, and says where its bare form is.
fn next_value(data: &[u8], bytes: &mut &[u8], data_type: &HiveType, is_present: bool) -> Result<Extent> {
    if !is_present {
        return Ok(Extent::NULL);
    }
    let bare = match data_type {
        HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => take_counted(bytes)?,
        HiveType::Array(_) | HiveType::Map(..) | HiveType::Struct(_) | HiveType::Union(_) => take_sized(bytes)?,
        _ => {
            let size =
                scalar_size(bytes, data_type).ok_or_else(|| damaged(format!("a value is not of type {data_type}")))?;
            take(bytes, size)?
        }
    };
    Ok(Extent::within(data, bare))
}

/// The size of the value at the front of `bytes`, of a type whose values show where they end.
fn scalar_size(bytes: &[u8], data_type: &HiveType) -> Option<usize> {
    let mut rest = bytes;
    match data_type {
        HiveType::Void => return Some(0),
        HiveType::Boolean | HiveType::TinyInt => return Some(1),
        HiveType::SmallInt => return Some(2),
        HiveType::Float => return Some(4),
        HiveType::Double => return Some(8),
        HiveType::Timestamp | HiveType::TimestampLocalTz => read_timestamp(&mut rest).map(drop),
        HiveType::IntervalDayTime => read_vlong(&mut rest).and(read_vlong(&mut rest)).map(drop),
        HiveType::Decimal(..) => read_vlong(&mut rest).and(take_counted(&mut rest).ok()).map(drop),
        _ => read_vlong(&mut rest).map(drop),
    }?;
    Some(bytes.len() - rest.len())
}
