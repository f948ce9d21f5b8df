//! Finds a key by its tag, with open addressing. The keys themselves are `stored` elsewhere, by number.

use datafusion_common::error::Result;

use super::encode::{Encoded, tag};
use super::{ABSENT, Numbered};
use crate::error::Error;
use crate::exec::operators::prefetch::{ROWS_AHEAD, prefetch};

/// While the table is no larger than this it is kept sparse, so that nearly every key is in the first slot tried.
const SPARSE_SLOTS: usize = 1 << 16;

#[derive(Default)]
pub struct Hashed {
    /// A slot is 0, or holds a key's tag above its number plus one.
    slots: Vec<u64>,
}

impl Hashed {
    /// Of keys that are one word each, none of them NULL, with room for `more`.
    pub fn of_integers(stored: &[u64], more: usize) -> Result<Self> {
        let mut table = Self::default();
        table.grow(stored.len(), more)?;
        stored.iter().zip(0..).for_each(|(&key, number)| table.put(slot(tag(&[key]), number)));
        Ok(table)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    pub fn has_room(&self, held: usize, more: usize) -> bool {
        slots_for(held, more) <= self.slots.len()
    }

    pub fn grow(&mut self, held: usize, more: usize) -> Result<()> {
        let needed = slots_for(held, more);
        u32::try_from(needed).map_err(|_| Error::execution("A grouping or join has too many keys for one thread"))?;
        let old = std::mem::replace(&mut self.slots, vec![0; needed.next_power_of_two()]);
        old.into_iter().filter(|slot| *slot != 0).for_each(|slot| self.put(slot));
        Ok(())
    }

    pub fn insert_all<const WIDTH: usize>(&mut self, encoded: &Encoded, stored: &mut Vec<u64>) -> Numbered {
        let (keys, tags, mut firsts) = (encoded.keys::<WIDTH>(), encoded.tags::<WIDTH>(), Vec::new());
        let mut numbers = self.look_up(keys, &tags, stored);
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
            *number = self.search(&keys[row], tags[row], stored).unwrap_or_else(|free| {
                let number = (stored.len() / WIDTH) as u32;
                self.slots[free] = slot(tags[row], number);
                stored.extend_from_slice(&keys[row]);
                firsts.push(row as u32);
                number
            });
        }
        Numbered { numbers, firsts }
    }

    pub fn find_all<const WIDTH: usize>(&self, encoded: &Encoded, stored: &[u64]) -> Vec<u32> {
        self.look_up(encoded.keys::<WIDTH>(), &encoded.tags::<WIDTH>(), stored)
    }

    /// A large table is searched in two passes, by tag and then by key, so that each can fetch ahead.
    fn look_up<const WIDTH: usize>(&self, keys: &[[u64; WIDTH]], tags: &[u32], stored: &[u64]) -> Vec<u32> {
        if self.slots.len() <= SPARSE_SLOTS {
            let mut numbers = tags.to_vec();
            for (entry, key) in numbers.iter_mut().zip(keys) {
                *entry = self.search(key, *entry, stored).unwrap_or(ABSENT);
            }
            return numbers;
        }
        let (mut numbers, by_number) = (self.first_with_tags(tags), stored.as_chunks::<WIDTH>().0);
        for (row, key) in keys.iter().enumerate() {
            numbers.get(row + ROWS_AHEAD).inspect(|&&later| prefetch(by_number, later as usize));
            if by_number.get(numbers[row] as usize).is_some_and(|candidate| !same(candidate, key)) {
                numbers[row] = self.search(key, tags[row], stored).unwrap_or(ABSENT);
            }
        }
        numbers
    }

    fn first_with_tags(&self, tags: &[u32]) -> Vec<u32> {
        let first = |(row, &tag): (usize, &u32)| {
            tags.get(row + ROWS_AHEAD).inspect(|&&later| prefetch(&self.slots, self.first_slot(later)));
            let mut index = self.first_slot(tag);
            while ((self.slots[index] >> 32) as u32 != tag) & (self.slots[index] != 0) {
                index = self.after(index);
            }
            (self.slots[index] as u32).wrapping_sub(1)
        };
        tags.iter().enumerate().map(first).collect()
    }

    /// The key's number, or else the free slot where it belongs.
    #[inline(always)]
    fn search<const WIDTH: usize>(&self, key: &[u64; WIDTH], tag: u32, stored: &[u64]) -> Result<u32, usize> {
        let mut index = self.first_slot(tag);
        loop {
            let slot = self.slots[index];
            let number = (slot as u32).checked_sub(1).ok_or(index)?;
            if (slot >> 32) as u32 == tag && same(&stored.as_chunks().0[number as usize], key) {
                return Ok(number);
            }
            index = self.after(index);
        }
    }

    fn put(&mut self, slot: u64) {
        let mut index = self.first_slot((slot >> 32) as u32);
        while self.slots[index] != 0 {
            index = self.after(index);
        }
        self.slots[index] = slot;
    }

    /// From the tag's high bits, so that growing the table reads no key and writes in order.
    #[inline]
    fn first_slot(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, index: usize) -> usize {
        (index + 1) & (self.slots.len() - 1)
    }
}

fn slots_for(held: usize, more: usize) -> usize {
    ((held + more) * 3 / 2 + 1).max((held * 8).min(SPARSE_SLOTS))
}

#[inline]
fn slot(tag: u32, number: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(number + 1)
}

/// Unlike `==`, never calls `memcmp` and never branches.
#[inline(always)]
fn same<const WIDTH: usize>(one: &[u64; WIDTH], other: &[u64; WIDTH]) -> bool {
    one.iter().zip(other).fold(0, |differences, (one, other)| differences | one ^ other) == 0
}
