//! Grouping for aggregates that need the rows themselves, which are kept in Arrow's byte-comparable row format.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, LargeBinaryArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Groups, Reduce};
use crate::error::{Error, Result};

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
    converter: RowConverter,
    reduce: Arc<Reduce>,
    /// What the bags hold on the heap.
    held: usize,
}

#[derive(Default)]
struct Bag {
    /// Each row after its length, which is a `u32`.
    bytes: Vec<u8>,
    /// The hash and offset of each row, under [`Keep::Distinct`].
    seen: HashTable<(u32, u32)>,
}

fn rows(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (row, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        bytes = rest;
        Some(row)
    })
}

impl Bag {
    fn insert(&mut self, row: &[u8], keep: Keep) -> Result<()> {
        let narrow = |size| u32::try_from(size).map_err(|_| Error::execution("A group's values exceed 4 GB"));
        match keep {
            Keep::All => {}
            Keep::Best(order) if rows(&self.bytes).all(|best| row.cmp(best) == order) => self.bytes.clear(),
            Keep::Best(_) => return Ok(()),
            Keep::Distinct => {
                // The table takes both the low and the high bits of a hash.
                let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
                let hash = FixedState::default().hash_one(row) as u32;
                let same =
                    |&(other, at): &(u32, u32)| other == hash && rows(&self.bytes[at as usize..]).next() == Some(row);
                let Entry::Vacant(slot) = self.seen.entry(widen(hash), same, |&(hash, _)| widen(hash)) else {
                    return Ok(());
                };
                slot.insert((hash, narrow(self.bytes.len())?));
            }
        }
        self.bytes.extend_from_slice(&narrow(row.len())?.to_le_bytes());
        self.bytes.extend_from_slice(row);
        Ok(())
    }

    fn held(&self) -> usize {
        self.bytes.capacity() + self.seen.capacity() * size_of::<(u32, u32)>()
    }
}

impl Bags {
    pub fn new(types: &[DataType], keep: Keep, reduce: Arc<Reduce>) -> Result<Self> {
        let converter = RowConverter::new(types.iter().cloned().map(SortField::new).collect())?;
        Ok(Self { bags: Vec::new(), keep, converter, reduce, held: 0 })
    }

    fn insert(&mut self, group: usize, row: &[u8]) -> Result<()> {
        let bag = &mut self.bags[group];
        self.held -= bag.held();
        let inserted = bag.insert(row, self.keep);
        self.held += bag.held();
        inserted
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
        let rows = self.converter.convert_columns(args)?;
        (0..groups.len())
            .filter(|&row| valid.is_none_or(|valid| valid.is_valid(row)))
            .try_for_each(|row| self.insert(groups[row], rows.row(row).data()))
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize]) -> Result<()> {
        for (state, &group) in states[0].as_binary::<i64>().iter().zip(groups) {
            rows(state.unwrap_or_default()).try_for_each(|row| self.insert(group, row))?;
        }
        Ok(())
    }

    fn states(&self, count: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(LargeBinaryArray::from_iter_values(self.bags[..count].iter().map(|bag| &bag.bytes)))])
    }

    fn results(&self, count: usize) -> Result<ArrayRef> {
        let parser = self.converter.parser();
        let (mut all, mut ranges) = (Vec::new(), Vec::with_capacity(count));
        for bag in &self.bags[..count] {
            let start = all.len();
            all.extend(rows(&bag.bytes));
            ranges.push(start..all.len());
        }
        (self.reduce)(&self.converter.convert_rows(all.into_iter().map(|row| parser.parse(row)))?, &ranges)
    }

    fn discard(&mut self, count: usize) {
        self.held -= self.bags.drain(..count).map(|bag| bag.held()).sum::<usize>();
        self.bags.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        self.held + self.bags.capacity() * size_of::<Bag>()
    }
}
