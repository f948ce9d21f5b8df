//! Turns one stripe of a column into ORC's streams. Only values that are not NULL reach a stream or a child column.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringViewArray};
use arrow::compute::{cast, filter};
use arrow::datatypes::{DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int64Type};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;

use super::runs;
use super::statistics::{Statistics, Values, bounds};
use super::streams::{Groups, Stream};
use crate::error::Result;
use crate::formats::columnar::padded;
use crate::formats::orc::integers::Sign::{Signed, Unsigned};
use crate::formats::orc::timestamp;
use crate::types::HiveType;

/// A dictionary is used while at most this many values in ten are distinct, as in Hive.
const DISTINCT_IN_TEN: usize = 8;
const DICTIONARY_TRIAL_ROWS: usize = 10_000;

/// One node of the type tree in one stripe.
pub struct EncodedColumn {
    pub encoding: Encoding,
    pub dictionary_size: Option<u32>,
    /// In the order of their positions in the row index.
    pub streams: Vec<Stream>,
    /// For each row group.
    pub statistics: Vec<Statistics>,
}

impl EncodedColumn {
    pub fn new(
        encoding: Encoding,
        streams: Vec<Stream>,
        groups: &Groups,
        values: impl Fn(Range<usize>) -> Values,
    ) -> Self {
        let summary = |group: &Range<usize>| Statistics {
            count: group.len() as u64,
            has_null: false,
            values: values(group.clone()),
        };
        Self { encoding, dictionary_size: None, streams, statistics: groups.iter().map(summary).collect() }
    }

    pub fn opaque(encoding: Encoding, streams: Vec<Stream>, groups: &Groups) -> Self {
        Self::new(encoding, streams, groups, |_| Values::Opaque)
    }
}

/// Appends the column, then those inside it.
pub fn encode(array: &ArrayRef, data_type: &HiveType, groups: &Groups, out: &mut Vec<EncodedColumn>) -> Result<()> {
    let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) else {
        return encode_values(array, data_type, groups, out);
    };
    let position = out.len();
    let (values, value_groups) = select(array, &BooleanArray::from(nulls.inner().clone()), groups)?;
    encode_values(&values, data_type, &value_groups, out)?;
    let column = &mut out[position];
    column.streams.insert(0, Stream::booleans(Kind::Present, nulls.inner(), groups));
    for (statistics, group) in column.statistics.iter_mut().zip(groups) {
        statistics.has_null = statistics.count < group.len() as u64;
    }
    Ok(())
}

/// The chosen values, and where each group now lies.
fn select(array: &ArrayRef, chosen: &BooleanArray, groups: &Groups) -> Result<(ArrayRef, Vec<Range<usize>>)> {
    let mut end = 0;
    let narrow = |group: &Range<usize>| {
        let start = end;
        end += chosen.slice(group.start, group.len()).true_count();
        start..end
    };
    Ok((filter(array, chosen)?, groups.iter().map(narrow).collect()))
}

fn encode_values(array: &ArrayRef, data_type: &HiveType, groups: &Groups, out: &mut Vec<EncodedColumn>) -> Result<()> {
    match data_type {
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            collection(list.offsets(), &[(list.values(), element)], groups, out)
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            collection(map.offsets(), &[(map.keys(), key), (map.values(), value)], groups, out)
        }
        HiveType::Struct(fields) => {
            out.push(EncodedColumn::opaque(Encoding::Direct, Vec::new(), groups));
            let mut columns = array.as_struct().columns().iter().zip(fields);
            columns.try_for_each(|(column, field)| encode(column, &field.data_type, groups, out))
        }
        HiveType::Union(alternatives) => union(array.as_struct().columns(), alternatives, groups, out),
        _ => primitive(array, data_type, groups).map(|column| out.push(column)),
    }
}

fn collection(
    offsets: &[i32],
    children: &[(&ArrayRef, &HiveType)],
    groups: &Groups,
    out: &mut Vec<EncodedColumn>,
) -> Result<()> {
    let lengths: Vec<i64> = offsets.windows(2).map(|pair| (pair[1] - pair[0]).into()).collect();
    out.push(EncodedColumn::opaque(
        Encoding::DirectV2,
        vec![Stream::integers(Kind::Length, &lengths, Unsigned, groups)],
        groups,
    ));
    let start_of = |row: usize| (offsets[row] - offsets[0]) as usize;
    let child_groups: Vec<_> = groups.iter().map(|group| start_of(group.start)..start_of(group.end)).collect();
    children.iter().try_for_each(|(child, data_type)| {
        encode(&child.slice(offsets[0] as usize, start_of(lengths.len())), data_type, &child_groups, out)
    })
}

fn union(fields: &[ArrayRef], alternatives: &[HiveType], groups: &Groups, out: &mut Vec<EncodedColumn>) -> Result<()> {
    let tags = fields[0].as_primitive::<Int8Type>().values().inner();
    out.push(EncodedColumn::opaque(Encoding::Direct, vec![Stream::bytes(Kind::Data, tags, groups)], groups));
    for (tag, (field, data_type)) in fields[1..].iter().zip(alternatives).enumerate() {
        let chosen: Vec<bool> = tags.iter().map(|&other| usize::from(other) == tag).collect();
        let (values, value_groups) = select(field, &chosen.into(), groups)?;
        encode(&values, data_type, &value_groups, out)?;
    }
    Ok(())
}

fn primitive(array: &ArrayRef, data_type: &HiveType, groups: &Groups) -> Result<EncodedColumn> {
    Ok(match data_type {
        HiveType::Boolean => {
            let values = array.as_boolean().values();
            EncodedColumn::new(Encoding::Direct, vec![Stream::booleans(Kind::Data, values, groups)], groups, |group| {
                Values::Boolean { trues: values.slice(group.start, group.len()).count_set_bits() as u64 }
            })
        }
        HiveType::Float | HiveType::Double => floating(array, groups)?,
        HiveType::Decimal(_, scale) => decimal(array.as_primitive::<Decimal128Type>().values(), *scale, groups),
        HiveType::String | HiveType::Varchar(_) => text(array.as_string_view(), groups),
        HiveType::Char(length) => text(&padded(array.as_string_view(), *length), groups),
        HiveType::Binary => {
            let values: Vec<&[u8]> = array.as_binary_view().bytes_iter().collect();
            EncodedColumn::new(Encoding::DirectV2, byte_strings(Kind::Data, &values, groups), groups, |group| {
                Values::Binary(total_bytes(&values[group]))
            })
        }
        HiveType::Date => {
            let days = array.as_primitive::<Date32Type>().values();
            let stream =
                Stream::integers(Kind::Data, &Vec::from_iter(days.iter().map(|&day| day.into())), Signed, groups);
            EncodedColumn::new(Encoding::DirectV2, vec![stream], groups, |group| {
                Values::Date(bounds(days[group].iter().copied()))
            })
        }
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            timestamps(array.as_primitive::<Decimal128Type>().values(), groups)
        }
        _ => integer(array, groups)?,
    })
}

fn integer(array: &ArrayRef, groups: &Groups) -> Result<EncodedColumn> {
    let wide = cast(array, &DataType::Int64)?;
    let values = wide.as_primitive::<Int64Type>().values();
    let (encoding, stream) = match array.as_primitive_opt::<Int8Type>() {
        Some(bytes) => (Encoding::Direct, Stream::bytes(Kind::Data, bytes.values().inner(), groups)),
        None => (Encoding::DirectV2, Stream::integers(Kind::Data, values, Signed, groups)),
    };
    Ok(EncodedColumn::new(encoding, vec![stream], groups, |group| {
        let values = values[group].iter().copied();
        Values::Integer(bounds(values.clone()), values.map(i128::from).sum())
    }))
}

fn floating(array: &ArrayRef, groups: &Groups) -> Result<EncodedColumn> {
    let wide = cast(array, &DataType::Float64)?;
    let values = wide.as_primitive::<Float64Type>().values();
    let stream = Stream::plain(Kind::Data, groups, |group, out| match array.as_primitive_opt::<Float32Type>() {
        Some(floats) => out.extend(floats.values()[group].iter().flat_map(|value| value.to_le_bytes())),
        None => out.extend(values[group].iter().flat_map(|value| value.to_le_bytes())),
    });
    Ok(EncodedColumn::new(Encoding::Direct, vec![stream], groups, |group| {
        let values = values[group].iter().copied();
        Values::Double(bounds(values.clone()), values.sum())
    }))
}

fn decimal(values: &[i128], scale: u8, groups: &Groups) -> EncodedColumn {
    let digits = Stream::plain(Kind::Data, groups, |group, out| {
        values[group].iter().for_each(|value| runs::varint(((value << 1) ^ (value >> 127)) as u128, out));
    });
    let scales = Stream::integers(Kind::Secondary, &vec![scale.into(); values.len()], Signed, groups);
    EncodedColumn::new(Encoding::DirectV2, vec![digits, scales], groups, |group| {
        Values::Decimal(bounds(values[group].iter().copied()), scale)
    })
}

fn timestamps(values: &[i128], groups: &Groups) -> EncodedColumn {
    let (seconds, nanos): (Vec<_>, Vec<_>) = values.iter().copied().map(timestamp::split).unzip();
    let streams = vec![
        Stream::integers(Kind::Data, &seconds, Signed, groups),
        Stream::integers(Kind::Secondary, &nanos, Unsigned, groups),
    ];
    EncodedColumn::new(Encoding::DirectV2, streams, groups, |group| {
        Values::Timestamp(bounds(values[group].iter().copied()))
    })
}

fn text(array: &StringViewArray, groups: &Groups) -> EncodedColumn {
    let values: Vec<&[u8]> = array.bytes_iter().collect();
    let summary = |group: Range<usize>| {
        let owned = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let values = &values[group];
        Values::Text(bounds(values.iter().copied()).map(|(min, max)| (owned(min), owned(max))), total_bytes(values))
    };
    let Some((words, indices)) = dictionary(&values) else {
        return EncodedColumn::new(Encoding::DirectV2, byte_strings(Kind::Data, &values, groups), groups, summary);
    };
    let mut streams = vec![Stream::integers(Kind::Data, &indices, Unsigned, groups)];
    let whole = std::slice::from_ref(&(0..words.len())).to_vec();
    streams.extend(byte_strings(Kind::DictionaryData, &words, &whole).into_iter().map(Stream::unindexed));
    let column = EncodedColumn::new(Encoding::DictionaryV2, streams, groups, summary);
    EncodedColumn { dictionary_size: Some(words.len() as u32), ..column }
}

/// The distinct values, and each value's place among them; or nothing if too few repeat.
fn dictionary<'a>(values: &[&'a [u8]]) -> Option<(Vec<&'a [u8]>, Vec<i64>)> {
    let mut words = IndexSet::with_capacity_and_hasher(values.len().min(DICTIONARY_TRIAL_ROWS), RandomState::default());
    let mut indices = Vec::with_capacity(values.len());
    for chunk in values.chunks(DICTIONARY_TRIAL_ROWS) {
        indices.extend(chunk.iter().map(|&value| words.insert_full(value).0 as i64));
        if words.len() * 10 > indices.len() * DISTINCT_IN_TEN {
            return None;
        }
    }
    (!values.is_empty()).then(|| (words.into_iter().collect(), indices))
}

fn byte_strings(kind: Kind, values: &[&[u8]], groups: &Groups) -> Vec<Stream> {
    let lengths: Vec<i64> = values.iter().map(|value| value.len() as i64).collect();
    vec![
        Stream::plain(kind, groups, |group, out| values[group].iter().for_each(|value| out.extend_from_slice(value))),
        Stream::integers(Kind::Length, &lengths, Unsigned, groups),
    ]
}

fn total_bytes(values: &[&[u8]]) -> i64 {
    values.iter().map(|value| value.len() as i64).sum()
}
