//! A key as a few 64-bit words, so that hashing and comparing it take no branch. A short string is its own Arrow view,
//! and any longer value stands as its place in a dictionary.

use arrow::array::{Array, ArrayRef, AsArray, MAX_INLINE_VIEW_LEN, StringViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::*;
use arrow::row::{RowConverter, SortField};
use datafusion_common::error::Result;

use crate::formats::values::positions;

/// The keys of a batch.
pub struct Encoded {
    pub words: ScalarBuffer<u64>,
    /// For each row, a bit for each column that is NULL. Empty if there is no NULL.
    pub nulls: Vec<u32>,
}

/// Gives a number for each run of bytes.
type Lookup<'a> = &'a mut dyn FnMut(&[&[u8]]) -> Result<Vec<u32>>;

impl Encoded {
    pub fn new(columns: &[ArrayRef], rows: usize, width: usize, lookup: Lookup<'_>) -> Result<Self> {
        if let [column] = columns
            && let Some(words) = own_words(column)
        {
            return Ok(Self { words, nulls: Vec::new() });
        }
        let (mut words, mut nulls, mut offset) = (vec![0; rows * width], Vec::new(), 0);
        if columns.iter().map(|column| words_in(column.data_type())).sum::<usize>() > width {
            encode_as_bytes(columns, &mut words, 1, lookup)?;
            return Ok(Self { words: words.into(), nulls });
        }
        for (bit, column) in columns.iter().enumerate() {
            let (words, taken) = (&mut words[offset..], words_in(column.data_type()));
            encode(column, words, width, lookup)?;
            for row in column.logical_nulls().iter().flat_map(|nulls| Vec::from_iter((!nulls.inner()).set_indices())) {
                words[row * width..][..taken].fill(0);
                nulls.resize(rows, 0);
                nulls[row] |= 1 << bit;
            }
            offset += taken;
        }
        Ok(Self { words: words.into(), nulls })
    }

    pub fn keys<const WIDTH: usize>(&self) -> &[[u64; WIDTH]] {
        self.words.as_chunks().0
    }

    /// Equal keys have equal tags. Keys with equal words and tags have their NULLs in the same columns.
    pub fn tags<const WIDTH: usize>(&self) -> Vec<u32> {
        let mut tags = Vec::from_iter(self.keys::<WIDTH>().iter().map(tag));
        tags.iter_mut().zip(&self.nulls).for_each(|(tag, nulls)| *tag ^= nulls);
        tags
    }
}

/// Of a key that has no NULL.
#[inline(always)]
pub fn tag<const WIDTH: usize>(key: &[u64; WIDTH]) -> u32 {
    // One folded product takes in two words, as in wyhash.
    let mix = |hash: u64, pair: &[u64]| {
        let product = u128::from(hash ^ pair[0]) * u128::from(0x9e37_79b9_7f4a_7c15 ^ pair.get(1).unwrap_or(&0));
        (product >> 64) as u64 ^ product as u64
    };
    (key.chunks(2).fold(0x243f_6a88_85a3_08d3, mix) >> 32) as u32
}

pub fn words_in(data_type: &DataType) -> usize {
    if matches!(data_type, DataType::Utf8View | DataType::Decimal128(..)) { 2 } else { 1 }
}

/// Whether a value's word is a number, which is near those of near values.
pub fn is_countable(data_type: &DataType) -> bool {
    data_type.is_signed_integer() || *data_type == DataType::Date32
}

/// Strings that were taken from a dictionary or a page may keep its buffer without pointing into it.
fn has_long(strings: &StringViewArray) -> bool {
    !strings.data_buffers().is_empty() && strings.views().iter().any(|&view| view as u32 > MAX_INLINE_VIEW_LEN)
}

/// The words of a column whose memory holds them already.
fn own_words(column: &ArrayRef) -> Option<ScalarBuffer<u64>> {
    let buffer = match column.data_type() {
        _ if column.null_count() > 0 || cfg!(target_endian = "big") => return None,
        DataType::Int64 => column.as_primitive::<Int64Type>().values().inner(),
        DataType::Decimal128(..) => column.as_primitive::<Decimal128Type>().values().inner(),
        DataType::Utf8View if !has_long(column.as_string_view()) => column.as_string_view().views().inner(),
        _ => return None,
    };
    Some(buffer.clone().into())
}

/// Writes a column's values at every `width`th word.
fn encode(column: &ArrayRef, words: &mut [u64], width: usize, lookup: Lookup<'_>) -> Result<()> {
    fn narrow<T: ArrowPrimitiveType>(
        column: &ArrayRef,
        words: &mut [u64],
        width: usize,
        word: impl Fn(T::Native) -> u64,
    ) {
        words.chunks_mut(width).zip(column.as_primitive::<T>().values()).for_each(|(key, value)| key[0] = word(*value));
    }
    let wide = |key: &mut [u64], value: u128| key[..2].copy_from_slice(&[value as u64, (value >> 64) as u64]);
    // Adding zero makes minus zero equal to zero.
    let float = |value: f64| if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits();
    match column.data_type() {
        DataType::Int8 => narrow::<Int8Type>(column, words, width, |value| value as u64),
        DataType::Int16 => narrow::<Int16Type>(column, words, width, |value| value as u64),
        DataType::Int32 => narrow::<Int32Type>(column, words, width, |value| value as u64),
        DataType::Int64 => narrow::<Int64Type>(column, words, width, |value| value as u64),
        DataType::Date32 => narrow::<Date32Type>(column, words, width, |value| value as u64),
        DataType::Float32 => narrow::<Float32Type>(column, words, width, |value| float(value.into())),
        DataType::Float64 => narrow::<Float64Type>(column, words, width, float),
        DataType::Boolean => {
            words.chunks_mut(width).zip(column.as_boolean().values()).for_each(|(key, value)| key[0] = value.into())
        }
        DataType::Decimal128(..) => {
            let values = column.as_primitive::<Decimal128Type>().values();
            words.chunks_mut(width).zip(values).for_each(|(key, value)| wide(key, *value as u128));
        }
        DataType::Utf8View => {
            let strings = column.as_string_view();
            words.chunks_mut(width).zip(strings.views()).for_each(|(key, view)| wide(key, *view));
            if has_long(strings) {
                let long = positions(strings.views().iter().map(|&view| view as u32 > MAX_INLINE_VIEW_LEN));
                let numbers = lookup(&Vec::from_iter(long.iter().map(|&row| strings.value(row as usize).as_bytes())))?;
                long.iter().zip(numbers).for_each(|(&row, number)| words[row as usize * width + 1] = number.into());
            }
        }
        _ => encode_as_bytes(std::slice::from_ref(column), words, width, lookup)?,
    }
    Ok(())
}

fn encode_as_bytes(columns: &[ArrayRef], words: &mut [u64], width: usize, lookup: Lookup<'_>) -> Result<()> {
    let converter =
        RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect())?;
    let rows = converter.convert_columns(columns)?;
    let numbers = lookup(&Vec::from_iter(rows.iter().map(|row| row.data())))?;
    words.chunks_mut(width).zip(numbers).for_each(|(key, number)| key[0] = number.into());
    Ok(())
}
