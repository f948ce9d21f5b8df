//! The rows that one group keeps, as bytes.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow::array::MAX_INLINE_VIEW_LEN;
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Keep;
use crate::types::packed;

/// Under [`Keep::Distinct`], repeats are let in, and weeded out whenever the bag has grown [`GROWTH`] times.
/// One bag's table then stays in cache while it is used, whereas a table for each bag would miss at nearly every row.
#[derive(Default)]
pub(super) struct Bag {
    /// Each row after its length: one byte, or [`LONG`] and then a `u64`.
    pub bytes: Vec<u8>,
    pub count: usize,
    /// How long `bytes` was when it last had no repeats, or when another stream's bag filled it.
    settled: usize,
}

const LONG: u8 = u8::MAX;
const GROWTH: usize = 4;
const SMALLEST_WEEDED: usize = 1 << 10;
/// A row that takes no more than this, with its length, is moved and compared as one number.
const SHORT: usize = size_of::<u128>();

/// Where the row whose length is at `at` lies.
#[inline]
fn row_at(bytes: &[u8], at: usize) -> Option<Range<usize>> {
    match bytes.get(at..)? {
        [LONG, rest @ ..] => Some(at + 9..at + 9 + u64::from_le_bytes(*rest.first_chunk()?) as usize),
        [length, ..] => Some(at + 1..at + 1 + usize::from(*length)),
        [] => None,
    }
}

pub(super) fn rows(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(row_at(bytes, 0), |row| row_at(bytes, row.end)).map(|row| &bytes[row])
}

/// The first `length` bytes as a number. There are from 1 to [`SHORT`].
#[inline]
fn leading(bytes: &[u8], length: usize) -> u128 {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded)) & u128::MAX >> (8 * (SHORT - length))
}

impl Bag {
    #[inline]
    pub fn insert(&mut self, row: &[u8], keep: Keep) {
        match keep {
            Keep::Best(order) if rows(&self.bytes).all(|best| row.cmp(best) == order) => {
                self.bytes.clear();
                self.count = 0;
            }
            Keep::Best(_) => return,
            Keep::All | Keep::Distinct => {}
        }
        if row.len() <= MAX_INLINE_VIEW_LEN as usize {
            let end = self.bytes.len() + 1 + row.len();
            self.bytes.extend_from_slice(&(packed(row) << 8 | row.len() as u128).to_le_bytes());
            self.bytes.truncate(end);
        } else {
            self.append_long(row);
        }
        self.added(1, keep);
    }

    fn append_long(&mut self, row: &[u8]) {
        if row.len() < LONG.into() {
            self.bytes.push(row.len() as u8);
        } else {
            self.bytes.push(LONG);
            self.bytes.extend((row.len() as u64).to_le_bytes());
        }
        self.bytes.extend_from_slice(row);
    }

    /// Adds the bytes of another bag, which has `count` rows.
    pub fn merge(&mut self, other: &[u8], count: usize, keep: Keep) {
        if let Keep::Best(_) = keep {
            return rows(other).for_each(|row| self.insert(row, keep));
        }
        if self.bytes.is_empty() {
            self.settled = other.len();
        }
        self.bytes.extend_from_slice(other);
        self.added(count, keep);
    }

    #[inline]
    fn added(&mut self, count: usize, keep: Keep) {
        self.count += count;
        if keep == Keep::Distinct && self.bytes.len() >= SMALLEST_WEEDED.max(GROWTH * self.settled) {
            self.weed();
        }
    }

    /// Keeps the first of each set of equal rows.
    pub fn weed(&mut self) {
        if self.count < 2 {
            return;
        }
        let (mut seen, hasher) = (HashTable::<usize>::with_capacity(self.count + 1), FixedState::default());
        let (mut kept, mut end, mut at) = (vec![0; self.bytes.len() + SHORT], 0, 0);
        while let Some(row) = row_at(&self.bytes, at) {
            let stored = &self.bytes[at..row.end];
            let short = (stored.len() <= SHORT).then(|| leading(&self.bytes[at..], stored.len()));
            // The table never grows, so it never needs to hash again.
            let entry = match short {
                Some(short) => {
                    seen.entry(hasher.hash_one(short), |&it| leading(&kept[it..], stored.len()) == short, |_| 0)
                }
                None => seen.entry(hasher.hash_one(stored), |&it| kept[it..].starts_with(stored), |_| 0),
            };
            if let Entry::Vacant(entry) = entry {
                entry.insert(end);
                match short {
                    Some(short) => kept[end..][..SHORT].copy_from_slice(&short.to_le_bytes()),
                    None => kept[end..][..stored.len()].copy_from_slice(stored),
                }
                end += stored.len();
            }
            at = row.end;
        }
        kept[..end].clone_into(&mut self.bytes);
        (self.count, self.settled) = (seen.len(), end);
    }
}
