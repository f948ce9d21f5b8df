//! Numbers the distinct keys of rows. Groupings, joins and windows all find equal keys with this one table.
//!
//! A key becomes a few 64-bit words, so that hashing and comparing it take no branch. A short string is its own Arrow
//! view, and any longer value stands as its place in a dictionary.

use std::hash::BuildHasher;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::*;
use arrow::row::{RowConverter, SortField};
use datafusion_common::error::Result;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::error::Error;

/// The number of a key that is not in the table.
pub(super) const ABSENT: u32 = u32::MAX;

/// The widths, in words, that code is compiled for. A wider key goes through the dictionary whole.
const WIDTHS: [usize; 6] = [1, 2, 3, 4, 6, 12];
/// While the table is no larger than this it is kept sparse, so that nearly every key is in the first slot tried.
const SPARSE_SLOTS: usize = 1 << 16;
const LONGEST_INLINE_STRING: u32 = 12;

macro_rules! with_width {
    ($table:ident.$method:ident($($argument:expr),*)) => {
        match $table.width {
            1 => $table.$method::<1>($($argument),*),
            2 => $table.$method::<2>($($argument),*),
            3 => $table.$method::<3>($($argument),*),
            4 => $table.$method::<4>($($argument),*),
            6 => $table.$method::<6>($($argument),*),
            _ => $table.$method::<12>($($argument),*),
        }
    };
}

/// NULL is a value like any other here.
pub(super) struct KeyTable {
    /// Words in a key.
    width: usize,
    /// Open addressing. A slot is 0, or holds a key's tag above its number plus one.
    slots: Vec<u64>,
    /// The keys, by number.
    words: Vec<u64>,
    dictionary: Dictionary,
}

pub(super) struct Numbered {
    /// For each row. Keys are numbered from 0 as they first appear.
    pub numbers: Vec<u32>,
    /// The rows in which a key appeared for the first time.
    pub firsts: Vec<u32>,
}

/// The keys of a batch.
struct Encoded {
    words: Vec<u64>,
    /// For each row, a bit for each column that is NULL. It is mixed into the tag, which equal keys must share.
    nulls: Vec<u32>,
}

impl KeyTable {
    pub fn new<'t>(types: impl IntoIterator<Item = &'t DataType>) -> Self {
        let words = types.into_iter().map(words_in).sum();
        let width = WIDTHS.into_iter().find(|width| *width >= words).unwrap_or(1);
        Self { width, slots: Vec::new(), words: Vec::new(), dictionary: Dictionary::default() }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn bytes(&self) -> usize {
        (self.slots.len() + self.words.capacity()) * size_of::<u64>() + self.dictionary.bytes()
    }

    /// Adds the keys that are new.
    pub fn number(&mut self, columns: &[ArrayRef], rows: usize) -> Result<Numbered> {
        let encoded = Encoded::new(columns, rows, self.width, &mut |bytes| self.dictionary.add(bytes))?;
        self.reserve(rows)?;
        Ok(with_width!(self.insert_all(&encoded)))
    }

    /// Each row's number, or [`ABSENT`].
    pub fn find(&self, columns: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        if self.words.is_empty() {
            return Ok(vec![ABSENT; rows]);
        }
        let encoded =
            Encoded::new(columns, rows, self.width, &mut |bytes| self.dictionary.find(bytes).unwrap_or(u64::MAX))?;
        Ok(with_width!(self.find_all(&encoded)))
    }

    fn insert_all<const WIDTH: usize>(&mut self, encoded: &Encoded) -> Numbered {
        let (keys, tags) = encoded.keys::<WIDTH>();
        let (mut numbers, differs) = self.guess(keys, &tags);
        let mut firsts = Vec::new();
        for row in 0..keys.len() {
            if !differs[row] && numbers[row] != ABSENT {
                continue;
            }
            let (key, tag) = (&keys[row], tags[row]);
            numbers[row] = self.search(key, tag).unwrap_or_else(|free_slot| {
                let number = (self.words.len() / WIDTH) as u32;
                self.slots[free_slot] = u64::from(tag) << 32 | u64::from(number + 1);
                self.words.extend_from_slice(key);
                firsts.push(row as u32);
                number
            });
        }
        Numbered { numbers, firsts }
    }

    fn find_all<const WIDTH: usize>(&self, encoded: &Encoded) -> Vec<u32> {
        let (keys, tags) = encoded.keys::<WIDTH>();
        let (mut numbers, differs) = self.guess(keys, &tags);
        for row in 0..keys.len() {
            if differs[row] & (numbers[row] != ABSENT) {
                numbers[row] = self.search(&keys[row], tags[row]).unwrap_or(ABSENT);
            }
        }
        numbers
    }

    /// For each row, the number of the first key with its tag, and whether that is not its key.
    ///
    /// The loads that miss the cache have tight loops of their own, in which the processor overlaps them.
    fn guess<const WIDTH: usize>(&self, keys: &[[u64; WIDTH]], tags: &[u32]) -> (Vec<u32>, Vec<bool>) {
        let stored = self.words.as_chunks::<WIDTH>().0;
        let first_slots: Vec<u64> = tags.iter().map(|&tag| self.slots[self.first_slot(tag)]).collect();
        let mut numbers = vec![ABSENT; tags.len()];
        for (row, number) in numbers.iter_mut().enumerate() {
            let (tag, mut slot) = (tags[row], first_slots[row]);
            let mut index = self.first_slot(tag);
            while ((slot >> 32) as u32 != tag) & (slot != 0) {
                index = (index + 1) & (self.slots.len() - 1);
                slot = self.slots[index];
            }
            *number = (slot as u32).wrapping_sub(1);
        }
        let Some(last) = stored.len().checked_sub(1) else { return (numbers, vec![true; tags.len()]) };
        let candidates: Vec<[u64; WIDTH]> = numbers.iter().map(|&number| stored[last.min(number as usize)]).collect();
        (numbers, candidates.iter().zip(keys).map(|(candidate, key)| candidate != key).collect())
    }

    /// The key's number, or else the free slot where it belongs.
    fn search<const WIDTH: usize>(&self, key: &[u64; WIDTH], tag: u32) -> Result<u32, usize> {
        let mut index = self.first_slot(tag);
        loop {
            let slot = self.slots[index];
            let number = (slot as u32).checked_sub(1).ok_or(index)?;
            if (slot >> 32) as u32 == tag && self.words.as_chunks().0[number as usize] == *key {
                return Ok(number);
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    /// From the tag's high bits, so that growing the table reads no key and writes in order.
    fn first_slot(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.slots.len() as u64) >> 32) as usize
    }

    fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = ((self.len() + more) * 3 / 2 + 1).max((self.len() * 8).min(SPARSE_SLOTS));
        if needed <= self.slots.len() {
            return Ok(());
        }
        u32::try_from(needed).map_err(|_| Error::execution("A grouping or join has too many keys for one thread"))?;
        let old = std::mem::replace(&mut self.slots, vec![0; needed.next_power_of_two()]);
        for slot in old.into_iter().filter(|slot| *slot != 0) {
            let mut index = self.first_slot((slot >> 32) as u32);
            while self.slots[index] != 0 {
                index = (index + 1) & (self.slots.len() - 1);
            }
            self.slots[index] = slot;
        }
        Ok(())
    }
}

fn words_in(data_type: &DataType) -> usize {
    if matches!(data_type, DataType::Utf8View | DataType::Decimal128(..)) { 2 } else { 1 }
}

type Lookup<'a> = &'a mut dyn FnMut(&[u8]) -> u64;

impl Encoded {
    fn new(columns: &[ArrayRef], rows: usize, width: usize, lookup: Lookup<'_>) -> Result<Self> {
        let mut encoded = Self { words: vec![0; rows * width], nulls: vec![0; rows] };
        if rows == 0 {
            return Ok(encoded);
        }
        if columns.iter().map(|column| words_in(column.data_type())).sum::<usize>() > width {
            encode_as_bytes(columns, &mut encoded.words, 1, lookup)?;
            return Ok(encoded);
        }
        let mut offset = 0;
        for (bit, column) in columns.iter().enumerate() {
            let (words, taken) = (&mut encoded.words[offset..], words_in(column.data_type()));
            encode(column, words, width, lookup)?;
            for row in column.logical_nulls().iter().flat_map(|nulls| Vec::from_iter((!nulls.inner()).set_indices())) {
                words[row * width..][..taken].fill(0);
                encoded.nulls[row] |= 1 << bit;
            }
            offset += taken;
        }
        Ok(encoded)
    }

    /// The keys, and their tags.
    fn keys<const WIDTH: usize>(&self) -> (&[[u64; WIDTH]], Vec<u32>) {
        let keys = self.words.as_chunks().0;
        let tag = |(key, nulls): (&[u64; WIDTH], &u32)| {
            let mut hash = 0;
            for word in key {
                let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
                hash = (product >> 64) as u64 ^ product as u64;
            }
            (hash >> 32) as u32 ^ nulls
        };
        (keys, keys.iter().zip(&self.nulls).map(tag).collect())
    }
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
            for (row, (key, &view)) in words.chunks_mut(width).zip(strings.views()).enumerate() {
                wide(key, view);
                if view as u32 > LONGEST_INLINE_STRING {
                    key[1] = lookup(strings.value(row).as_bytes());
                }
            }
        }
        _ => encode_as_bytes(std::slice::from_ref(column), words, width, lookup)?,
    }
    Ok(())
}

fn encode_as_bytes(columns: &[ArrayRef], words: &mut [u64], width: usize, lookup: Lookup<'_>) -> Result<()> {
    let converter =
        RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect())?;
    words
        .chunks_mut(width)
        .zip(&converter.convert_columns(columns)?)
        .for_each(|(key, row)| key[0] = lookup(row.data()));
    Ok(())
}

/// Distinct runs of bytes, each known by where it starts.
#[derive(Default)]
struct Dictionary {
    bytes: Vec<u8>,
    entries: HashTable<Entry>,
}

struct Entry {
    start: usize,
    length: usize,
    hash: u64,
}

impl Dictionary {
    fn find(&self, value: &[u8]) -> Option<u64> {
        self.find_hashed(value, FixedState::default().hash_one(value))
    }

    fn find_hashed(&self, value: &[u8], hash: u64) -> Option<u64> {
        let is_it = |entry: &Entry| entry.hash == hash && self.bytes[entry.start..][..entry.length] == *value;
        self.entries.find(hash, is_it).map(|entry| entry.start as u64)
    }

    fn add(&mut self, value: &[u8]) -> u64 {
        let hash = FixedState::default().hash_one(value);
        self.find_hashed(value, hash).unwrap_or_else(|| {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(value);
            self.entries.insert_unique(hash, Entry { start, length: value.len(), hash }, |entry| entry.hash);
            start as u64
        })
    }

    fn bytes(&self) -> usize {
        self.bytes.capacity() + self.entries.allocation_size()
    }
}
