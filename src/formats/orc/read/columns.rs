//! Decodes one column of a stripe, a batch at a time. Streams hold no NULLs, so values are spread out afterwards.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;

use super::cursor::Cursor;
use super::file::Stripe;
use super::runs::Runs;
use crate::error::Result;
use crate::formats::columnar::{from_julian, lossy_text};
use crate::formats::orc::integers::Sign::{self, Signed, Unsigned};
use crate::formats::orc::{damaged, schema, timestamp};
use crate::formats::values::{Dictionary, Values, spread};
use crate::types::{self, HiveType, NANOS_TYPE, Zone, calendar, decimal, list_array, map_array, struct_array};

/// Gives the next values, as many as it is asked for.
pub type Decoder<T = ArrayRef> = Box<dyn FnMut(usize) -> Result<T> + Send>;

/// The streams of one node of the type tree.
struct Node<'a> {
    stripe: &'a Stripe,
    cursor: Cursor<'a>,
    group: usize,
    id: u32,
    data_type: &'a HiveType,
    encoding: Encoding,
    dictionary_size: usize,
}

/// Decodes the column numbered `id`, from the start of a row group.
pub fn decoder(stripe: &Stripe, id: u32, data_type: &HiveType, group: usize) -> Result<Decoder> {
    let mut values = as_stored(stripe, id, data_type, group)?;
    Ok(Box::new(move |rows| values(rows)?.spell_out()))
}

pub fn plain(mut arrays: Decoder) -> Decoder<Values> {
    Box::new(move |rows| arrays(rows).map(Values::plain))
}

/// As [`decoder`], but strings are left as places in their dictionary.
pub fn as_stored(stripe: &Stripe, id: u32, data_type: &HiveType, group: usize) -> Result<Decoder<Values>> {
    let (encoding, dictionary_size) = stripe.encoding(id)?;
    let mut cursor = Cursor::at_group(stripe, id, group)?;
    let present = stripe.has(id, Kind::Present).then(|| cursor.booleans(Kind::Present));
    let mut node = Node { stripe, cursor, group, id, data_type, encoding, dictionary_size };
    let is_bytes = data_type.is_string() || *data_type == HiveType::Binary;
    let is_coded = is_bytes && matches!(encoding, Encoding::Dictionary | Encoding::DictionaryV2);
    let mut values = if is_coded { node.coded_strings()? } else { plain(node.values()?) };
    node.cursor.finish()?;
    let Some(mut present) = present else { return Ok(values) };
    Ok(Box::new(move |rows| {
        let present = present.read(rows)?;
        values(present.count_set_bits())?.map(|array| spread(array, present))
    }))
}

impl Node<'_> {
    fn runs(&mut self, kind: Kind, sign: Sign) -> Runs<i64> {
        self.cursor.integers(kind, sign, matches!(self.encoding, Encoding::DirectV2 | Encoding::DictionaryV2))
    }

    fn values(&mut self) -> Result<Decoder> {
        Ok(match self.data_type {
            HiveType::Boolean => {
                let mut data = self.cursor.booleans(Kind::Data);
                Box::new(move |count| Ok(Arc::new(BooleanArray::from(data.read(count)?))))
            }
            HiveType::TinyInt => {
                let mut data = self.cursor.bytes(Kind::Data);
                Box::new(move |count| Ok(Arc::new(signed_bytes(data.read(count)?))))
            }
            HiveType::SmallInt => self.integers(|values| {
                Arc::new(Int16Array::from_iter_values(values.into_iter().map(|value| value as i16)))
            }),
            HiveType::Int => self.integers(|values| {
                Arc::new(Int32Array::from_iter_values(values.into_iter().map(|value| value as i32)))
            }),
            HiveType::BigInt => self.integers(|values| Arc::new(Int64Array::from(values))),
            HiveType::Date => {
                let day = self.calendar();
                self.integers(move |values| {
                    Arc::new(Date32Array::from_iter(
                        values.into_iter().map(|days| calendar::checked_days(days).map(day)),
                    ))
                })
            }
            HiveType::Float => self.fixed(|values| {
                Arc::new(Float32Array::from_iter_values(values.iter().copied().map(f32::from_le_bytes)))
            }),
            HiveType::Double => self.fixed(|values| {
                Arc::new(Float64Array::from_iter_values(values.iter().copied().map(f64::from_le_bytes)))
            }),
            &HiveType::Decimal(precision, scale) => self.decimals(precision, scale),
            HiveType::Timestamp => self.timestamps(self.stripe.zone()?),
            HiveType::TimestampLocalTz => self.timestamps(Zone::UTC),
            _ if self.data_type.is_primitive() => self.byte_strings(Kind::Data),
            _ => self.nested()?,
        })
    }

    fn calendar(&self) -> fn(i32) -> i32 {
        if self.stripe.is_julian { from_julian } else { |days| days }
    }

    fn integers(&mut self, array: impl Fn(Vec<i64>) -> ArrayRef + Send + 'static) -> Decoder {
        let mut data = self.runs(Kind::Data, Signed);
        Box::new(move |count| data.read(count).map(&array))
    }

    fn fixed<const BYTES: usize>(&mut self, array: fn(&[[u8; BYTES]]) -> ArrayRef) -> Decoder {
        let mut data = self.cursor.plain(Kind::Data);
        Box::new(move |count| Ok(array(data.take(count * BYTES)?.as_chunks().0)))
    }

    /// Each value has a scale of its own.
    fn decimals(&mut self, precision: u8, scale: u8) -> Decoder {
        let (mut digits, mut scales) = (self.cursor.plain(Kind::Data), self.runs(Kind::Secondary, Signed));
        Box::new(move |count| {
            let value = |stored_scale: i64| {
                let stored = digits.varint()?;
                let value = (stored >> 1) as i128 ^ -((stored & 1) as i128);
                let stored_scale = u8::try_from(stored_scale).ok().filter(|&scale| scale <= HiveType::MAX_PRECISION);
                Ok(stored_scale.and_then(|from| {
                    decimal::rescale(decimal::fit(value, HiveType::MAX_PRECISION)?, from, precision, scale)
                }))
            };
            let values: Decimal128Array = scales.read(count)?.into_iter().map(value).collect::<Result<_>>()?;
            Ok(Arc::new(values.with_precision_and_scale(precision, scale as i8)?))
        })
    }

    /// A timestamp is what the writer's clock showed.
    fn timestamps(&mut self, zone: Zone) -> Decoder {
        let (mut seconds, mut nanos) = (self.runs(Kind::Data, Signed), self.runs(Kind::Secondary, Unsigned));
        let base = timestamp::BASE_SECONDS - i64::from(zone.offset_of_local(timestamp::BASE_SECONDS));
        let day = self.calendar();
        Box::new(move |count| {
            let value = |(seconds, nanos): (i64, i64)| {
                let local =
                    zone.to_local(calendar::checked_timestamp(timestamp::join(seconds.checked_add(base)?, nanos))?);
                let days = calendar::day_of(local);
                Some(local + calendar::midnight(day(days) - days))
            };
            let values: Decimal128Array = seconds.read(count)?.into_iter().zip(nanos.read(count)?).map(value).collect();
            Ok(Arc::new(values.with_data_type(NANOS_TYPE)))
        })
    }

    fn coded_strings(&mut self) -> Result<Decoder<Values>> {
        let mut whole = Node { cursor: Cursor::at_start(self.stripe, self.id), ..*self };
        let words = whole.byte_strings(Kind::DictionaryData)(self.dictionary_size)?;
        let (mut data, dictionary) = (self.runs(Kind::Data, Unsigned), Dictionary::new(words));
        Ok(Box::new(move |count| {
            let codes = data.read(count)?.into_iter().map(|code| u32::try_from(code).unwrap_or(u32::MAX)).collect();
            Values::coded(codes, &dictionary).ok_or_else(|| damaged("a string is missing from its dictionary"))
        }))
    }

    fn byte_strings(&mut self, kind: Kind) -> Decoder {
        let (mut data, mut lengths) = (self.cursor.plain(kind), self.runs(Kind::Length, Unsigned));
        let data_type = self.data_type.clone();
        Box::new(move |count| {
            let offsets = offsets(lengths.read(count)?)?;
            let bytes = Buffer::from(data.take(offsets[count] as usize)?);
            let values = BinaryArray::try_new(offsets, bytes, None)?;
            if data_type == HiveType::Binary {
                return Ok(Arc::new(BinaryViewArray::from(&values)));
            }
            let text = match StringArray::try_from_binary(values.clone()) {
                Ok(text) => StringViewArray::from(&text),
                Err(_) => lossy_text(&BinaryViewArray::from(&values)),
            };
            types::cast(&(Arc::new(text) as _), &HiveType::String, &data_type, Zone::UTC)
        })
    }

    fn nested(&mut self) -> Result<Decoder> {
        let children = schema::numbered_children(self.data_type, self.id).into_iter();
        let mut children: Vec<_> =
            children.map(|(id, child)| decoder(self.stripe, id, child, self.group)).collect::<Result<_>>()?;
        Ok(match self.data_type.clone() {
            HiveType::Struct(fields) if fields.is_empty() => {
                Box::new(|count| Ok(Arc::new(StructArray::new_empty_fields(count, None))))
            }
            HiveType::Struct(fields) => Box::new(move |count| {
                struct_array(&fields, children.iter_mut().map(|child| child(count)).collect::<Result<_>>()?, None)
            }),
            HiveType::Union(alternatives) => self.union(HiveType::union_fields(&alternatives), children),
            _ => self.collection(children),
        })
    }

    /// A list has one child, and a map two.
    fn collection(&mut self, mut children: Vec<Decoder>) -> Decoder {
        let mut lengths = self.runs(Kind::Length, Unsigned);
        Box::new(move |count| {
            let offsets = offsets(lengths.read(count)?)?;
            let items = offsets[count] as usize;
            let first = children[0](items)?;
            match children.get_mut(1) {
                None => list_array(offsets, first, None),
                Some(values) => map_array(offsets, first, values(items)?, None),
            }
        })
    }

    fn union(&mut self, fields: Vec<types::Column>, mut children: Vec<Decoder>) -> Decoder {
        let mut data = self.cursor.bytes(Kind::Data);
        Box::new(move |count| {
            let tags = data.read(count)?;
            if tags.iter().any(|&tag| usize::from(tag) >= children.len()) {
                return Err(damaged("a union has an unknown tag"));
            }
            let mut columns = vec![Arc::new(signed_bytes(tags.clone())) as ArrayRef];
            for (tag, child) in children.iter_mut().enumerate() {
                let chosen = BooleanBuffer::collect_bool(count, |row| usize::from(tags[row]) == tag);
                columns.push(spread(child(chosen.count_set_bits())?, chosen)?);
            }
            struct_array(&fields, columns, None)
        })
    }
}

fn signed_bytes(bytes: Vec<u8>) -> Int8Array {
    Int8Array::new(Buffer::from_vec(bytes).into(), None)
}

fn offsets(lengths: Vec<i64>) -> Result<OffsetBuffer<i32>> {
    let total = lengths.iter().fold(0_u64, |total, &length| total.saturating_add(length as u64));
    if total > i32::MAX as u64 {
        return Err(damaged("a value is impossibly long"));
    }
    Ok(OffsetBuffer::from_lengths(lengths.into_iter().map(|length| length as usize)))
}
