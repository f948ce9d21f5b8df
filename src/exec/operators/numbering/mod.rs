//! Numbers the distinct keys of a grouping, in the order in which they first appear.
//!
//! Each key column becomes one 128-bit [`codes`] word, so that keys hash and compare without a branch. A batch then probes
//! the table in separate passes, whose loads do not depend on each other, and so overlap when they miss the cache.

mod codes;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;

use self::codes::Coder;

const FEWEST_SLOTS: usize = 1 << 10;

/// Ours if it can code all the types, and otherwise DataFusion's.
pub fn numbering(types: Vec<DataType>) -> Result<Box<dyn GroupValues>> {
    if let Some(coders) = types.iter().map(Coder::new).collect() {
        return Ok(Box::new(Numbering::new(coders)));
    }
    let fields = Vec::from_iter(types.into_iter().map(|data_type| Field::new("", data_type, true)));
    new_group_values(Arc::new(Schema::new(fields)), &GroupOrdering::None)
}

struct Numbering {
    coders: Vec<Coder>,
    /// The codes of entry 0, then of entry 1, and so on. Key `n` is entry `n + 1`.
    entries: Vec<u128>,
    /// Open addressing. Entry 0, which is no key, marks a free slot.
    slots: Vec<u32>,
    count: usize,
}

impl Numbering {
    fn new(coders: Vec<Coder>) -> Self {
        Self { entries: vec![0; coders.len()], coders, slots: vec![0; FEWEST_SLOTS], count: 0 }
    }

    /// The entry in each row's first slot if it has the row's key, and otherwise 0.
    fn first_probes(&self, columns: &[impl AsRef<[u128]>], hashes: &[u64], found: &mut Vec<usize>) {
        let (slots, entries, width) = (self.slots.as_slice(), self.entries.as_slice(), columns.len());
        found.clear();
        found.extend(hashes.iter().map(|&hash| slots[slot_of(hash, slots.len())] as usize));
        for (index, column) in columns.iter().enumerate() {
            for (entry, &code) in found.iter_mut().zip(column.as_ref()) {
                *entry *= usize::from(entries[*entry * width + index] == code);
            }
        }
    }

    #[inline]
    fn find_or_add(&mut self, hash: u64, key: impl Iterator<Item = u128> + Clone) -> usize {
        let width = self.coders.len();
        let mut slot = slot_of(hash, self.slots.len());
        while let entry @ 1.. = self.slots[slot] as usize {
            if self.entries[entry * width..].iter().zip(key.clone()).all(|(&known, code)| known == code) {
                return entry;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        self.count += 1;
        self.entries.extend(key);
        self.slots[slot] = self.count as u32;
        // The emptier the table, the more rows the first probe finds; and a small table can afford to be very empty.
        if self.count * if self.count < 1 << 14 { 8 } else { 3 } > self.slots.len() {
            self.grow();
        }
        self.count
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![0; self.slots.len() * 2];
        let size = self.slots.len();
        for (entry, key) in self.entries.chunks_exact(self.coders.len()).enumerate().skip(1) {
            let mut slot = slot_of(key.iter().fold(0, |hash, &code| mix(hash, code)), size);
            while self.slots[slot] != 0 {
                slot = (slot + 1) & (size - 1);
            }
            self.slots[slot] = entry as u32;
        }
    }
}

impl GroupValues for Numbering {
    fn intern(&mut self, keys: &[ArrayRef], numbers: &mut Vec<usize>) -> Result<()> {
        let columns = Vec::from_iter(self.coders.iter_mut().zip(keys).map(|(coder, array)| coder.encode(array)));
        let mut hashes = vec![0; keys[0].len()];
        for column in &columns {
            hashes.iter_mut().zip(column.iter()).for_each(|(hash, &code)| *hash = mix(*hash, code));
        }
        self.first_probes(&columns, &hashes, numbers);
        for (row, number) in numbers.iter_mut().enumerate() {
            if *number == 0 {
                *number = self.find_or_add(hashes[row], columns.iter().map(|column| column[row]));
            }
            *number -= 1;
        }
        if self.count > i32::MAX as usize {
            return Err(DataFusionError::ResourcesExhausted("more than two billion groups in one thread".into()));
        }
        Ok(())
    }

    fn size(&self) -> usize {
        let texts: usize = self.coders.iter().map(Coder::size).sum();
        texts + self.entries.capacity() * size_of::<u128>() + size_of_val(self.slots.as_slice())
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn len(&self) -> usize {
        self.count
    }

    fn emit(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        if emit != EmitTo::All {
            return Err(DataFusionError::Internal("only all groups can be emitted".into()));
        }
        let width = self.coders.len();
        let keys = self.entries[width..].chunks_exact(width);
        let column = |(index, coder): (usize, &mut Coder)| coder.decode(keys.clone().map(|key| key[index]).collect());
        let columns = self.coders.iter_mut().enumerate().map(column).collect();
        self.clear_shrink(0);
        columns
    }

    fn clear_shrink(&mut self, _: usize) {
        *self = Self::new(self.coders.iter().map(Coder::emptied).collect());
    }
}

/// A folded multiplication, as in wyhash.
#[inline(always)]
fn mix(hash: u64, code: u128) -> u64 {
    let (low, high) = (code as u64 ^ hash ^ 0x243F_6A88_85A3_08D3, (code >> 64) as u64 ^ 0x1319_8A2E_0370_7345);
    let product = u128::from(low) * u128::from(high);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// `slots` is a power of two. The high bits of a hash are the better ones.
#[inline(always)]
fn slot_of(hash: u64, slots: usize) -> usize {
    (hash >> 32) as usize & (slots - 1)
}
