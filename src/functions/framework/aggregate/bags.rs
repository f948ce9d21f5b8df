//! Grouping for aggregates that need the rows themselves, which are kept as bytes.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, LargeBinaryBuilder};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::packing::Packing;
use super::{Groups, Reduce};
use crate::error::Result;

/// Which of a group's rows an aggregate needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    All,
    /// The first of each set of equal rows.
    Distinct,
    /// The one that compares so with all the others.
    Best(Ordering),
}

pub(super) struct Bags {
    bags: Vec<Bag>,
    keep: Keep,
    packing: Packing,
    reduce: Arc<Reduce>,
    /// False if `reduce` only counts the rows.
    reads_values: bool,
    /// What the bags hold on the heap.
    held: usize,
}

/// Under [`Keep::Distinct`], repeats are let in, and weeded out whenever the bag has grown [`GROWTH`] times. One bag's table
/// then stays in cache while it is used, whereas a table for each bag would miss at nearly every row.
#[derive(Default)]
struct Bag {
    /// Each row after its length: one byte, or [`LONG`] and then a `u64`.
    bytes: Vec<u8>,
    /// How long `bytes` was when it last had no repeats, or when another stream's bag filled it.
    settled: usize,
    may_repeat: bool,
}

const LONG: u8 = u8::MAX;
const GROWTH: usize = 4;
const SMALLEST_WEEDED: usize = 1 << 10;

/// Where the row whose length is at `at` lies.
#[inline]
fn row_at(bytes: &[u8], at: usize) -> Option<Range<usize>> {
    match bytes.get(at..)? {
        [LONG, rest @ ..] => Some(at + 9..at + 9 + u64::from_le_bytes(*rest.first_chunk()?) as usize),
        [length, ..] => Some(at + 1..at + 1 + usize::from(*length)),
        [] => None,
    }
}

fn rows(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(row_at(bytes, 0), |row| row_at(bytes, row.end)).map(|row| &bytes[row])
}

impl Bag {
    #[inline]
    fn insert(&mut self, row: &[u8], keep: Keep) {
        match keep {
            Keep::Best(order) if rows(&self.bytes).all(|best| row.cmp(best) == order) => self.bytes.clear(),
            Keep::Best(_) => return,
            Keep::All | Keep::Distinct => {}
        }
        self.may_repeat = !self.bytes.is_empty();
        if row.len() < LONG.into() {
            self.bytes.push(row.len() as u8);
        } else {
            self.bytes.push(LONG);
            self.bytes.extend((row.len() as u64).to_le_bytes());
        }
        self.bytes.extend_from_slice(row);
    }

    fn merge(&mut self, other: &[u8], keep: Keep) {
        if let Keep::Best(_) = keep {
            return rows(other).for_each(|row| self.insert(row, keep));
        }
        if self.bytes.is_empty() {
            self.settled = other.len();
        }
        self.may_repeat = true;
        self.bytes.extend_from_slice(other);
    }

    /// Gives how much more of the heap the bag holds once `add` has run.
    #[inline]
    fn fill(&mut self, keep: Keep, add: impl FnOnce(&mut Self)) -> usize {
        let before = self.bytes.capacity();
        add(self);
        if keep == Keep::Distinct && self.bytes.len() >= SMALLEST_WEEDED.max(GROWTH * self.settled) {
            self.weed();
        }
        self.bytes.capacity() - before
    }

    /// Keeps the first of each set of equal rows, and returns how many there are.
    fn weed(&mut self) -> usize {
        let count = rows(&self.bytes).count();
        if !std::mem::take(&mut self.may_repeat) || count < 2 {
            return count;
        }
        let bytes = self.bytes.as_mut_slice();
        let mut seen = HashTable::<usize>::with_capacity(count);
        let (mut at, mut kept) = (0, 0);
        while let Some(row) = row_at(bytes, at) {
            let hash = FixedState::default().hash_one(&bytes[row.clone()]);
            let stored = at..row.end;
            if seen.find(hash, |&earlier| bytes[earlier..].starts_with(&bytes[stored.clone()])).is_none() {
                // The table never grows, so it never needs to hash again.
                seen.insert_unique(hash, kept, |_| 0);
                if kept != at {
                    bytes.copy_within(stored.clone(), kept);
                }
                kept += stored.len();
            }
            at = row.end;
        }
        self.bytes.truncate(kept);
        self.settled = kept;
        seen.len()
    }
}

impl Bags {
    pub fn new(types: &[DataType], keep: Keep, reduce: Arc<Reduce>, reads_values: bool) -> Result<Self> {
        let packing = Packing::new(types, matches!(keep, Keep::Best(_)))?;
        Ok(Self { bags: Vec::new(), keep, packing, reduce, reads_values, held: 0 })
    }
}

impl Groups for Bags {
    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::LargeBinary]
    }

    fn grow(&mut self, groups: usize) {
        self.bags.resize_with(groups, Bag::default);
    }

    fn len(&self) -> usize {
        self.bags.len()
    }

    fn add(&mut self, args: &[ArrayRef], groups: &[usize], valid: Option<&NullBuffer>) -> Result<()> {
        self.packing.pack(args, |row, bytes| {
            if valid.is_none_or(|valid| valid.is_valid(row)) {
                self.held += self.bags[groups[row]].fill(self.keep, |bag| bag.insert(bytes, self.keep));
            }
        })
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize]) -> Result<()> {
        for (state, &group) in states[0].as_binary::<i64>().iter().zip(groups) {
            self.held += self.bags[group].fill(self.keep, |bag| bag.merge(state.unwrap_or_default(), self.keep));
        }
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<Vec<ArrayRef>> {
        // A lone group's states all go to one thread, which should be left as little to do as can be.
        if let ([only], Keep::Distinct) = (self.bags.as_mut_slice(), self.keep) {
            only.weed();
        }
        let bags = &self.bags[..count];
        let mut states = LargeBinaryBuilder::with_capacity(count, bags.iter().map(|bag| bag.bytes.len()).sum());
        bags.iter().for_each(|bag| states.append_value(&bag.bytes));
        Ok(vec![Arc::new(states.finish())])
    }

    fn results(&mut self, count: usize) -> Result<ArrayRef> {
        let mut end = 0;
        let ranges = Vec::from_iter(self.bags[..count].iter_mut().map(|bag| {
            let start = end;
            end += if self.keep == Keep::Distinct { bag.weed() } else { rows(&bag.bytes).count() };
            start..end
        }));
        if !self.reads_values {
            return (self.reduce)(&[], &ranges);
        }
        let all = self.bags[..count].iter().flat_map(|bag| rows(&bag.bytes));
        (self.reduce)(&self.packing.unpack(all, end)?, &ranges)
    }

    fn discard(&mut self, count: usize) {
        self.held -= self.bags.drain(..count).map(|bag| bag.bytes.capacity()).sum::<usize>();
        self.bags.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        self.held + self.bags.capacity() * size_of::<Bag>()
    }
}
