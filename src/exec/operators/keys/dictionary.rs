//! Numbers distinct runs of bytes.
//!
//! A run is looked up by its hash, a batch at a time, so that cache misses overlap. The few runs whose hash turns out to
//! be another's try again with the next seed.

use std::hash::BuildHasher;

use datafusion_common::error::Result;
use foldhash::quality::FixedState;

use super::ABSENT;
use super::encode::Encoded;
use super::hashed::Hashed;
use crate::exec::operators::prefetch::{ROWS_AHEAD, prefetch};

#[derive(Default)]
pub struct Dictionary {
    index: Hashed,
    /// By number, as are the entries.
    hashes: Vec<u64>,
    entries: Vec<Entry>,
    /// The new runs of each batch, which never have to move.
    chunks: Vec<Vec<u8>>,
    chunk_bytes: usize,
}

struct Entry {
    chunk: u32,
    length: u32,
    start: usize,
}

impl Dictionary {
    /// Adds the runs that are new.
    pub fn number(&mut self, runs: &[&[u8]]) -> Result<Vec<u32>> {
        self.number_with(runs, 0)
    }

    /// Each run's number, or [`ABSENT`].
    pub fn find(&self, runs: &[&[u8]]) -> Result<Vec<u32>> {
        if self.entries.is_empty() { Ok(vec![ABSENT; runs.len()]) } else { self.find_with(runs, 0) }
    }

    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.entries.capacity() * (size_of::<Entry>() + size_of::<u64>()) + self.chunk_bytes
    }

    fn number_with(&mut self, runs: &[&[u8]], seed: u64) -> Result<Vec<u32>> {
        if !self.index.has_room(self.entries.len(), runs.len()) {
            self.index.grow(self.entries.len(), runs.len())?;
        }
        let numbered = self.index.insert_all::<1>(&hashes(runs, seed), &mut self.hashes);
        self.keep(numbered.firsts.iter().map(|&row| runs[row as usize]));
        let mistaken = self.mistaken(runs, &numbered.numbers);
        corrected(numbered.numbers, runs, &mistaken, |runs| self.number_with(runs, seed + 1))
    }

    fn find_with(&self, runs: &[&[u8]], seed: u64) -> Result<Vec<u32>> {
        let numbers = self.index.find_all::<1>(&hashes(runs, seed), &self.hashes);
        let mistaken = self.mistaken(runs, &numbers);
        corrected(numbers, runs, &mistaken, |runs| self.find_with(runs, seed + 1))
    }

    fn keep<'r>(&mut self, runs: impl Iterator<Item = &'r [u8]> + Clone) {
        let mut chunk = Vec::with_capacity(runs.clone().map(<[u8]>::len).sum());
        let known = self.entries.len();
        for run in runs {
            self.entries.push(Entry { chunk: self.chunks.len() as u32, length: run.len() as u32, start: chunk.len() });
            chunk.extend_from_slice(run);
        }
        self.chunk_bytes += chunk.len();
        self.chunks.extend((self.entries.len() > known).then_some(chunk));
    }

    /// The rows that were given another run's number.
    fn mistaken(&self, runs: &[&[u8]], numbers: &[u32]) -> Vec<usize> {
        let run = |entry: &Entry| &self.chunks[entry.chunk as usize][entry.start..][..entry.length as usize];
        let kept = Vec::from_iter(numbers.iter().map(|&number| self.entries.get(number as usize).map(run)));
        let differs = |&row: &usize| {
            kept.get(row + ROWS_AHEAD).copied().flatten().inspect(|later| prefetch(later, 0));
            kept[row].is_some_and(|kept| kept != runs[row])
        };
        (0..runs.len()).filter(differs).collect()
    }
}

/// Only 32 bits, so that sharing one is common enough to be tested.
fn hashes(runs: &[&[u8]], seed: u64) -> Encoded {
    let hasher = FixedState::with_seed(seed);
    Encoded { words: runs.iter().map(|run| hasher.hash_one(run) >> u32::BITS).collect(), nulls: Vec::new() }
}

fn corrected(
    mut numbers: Vec<u32>,
    runs: &[&[u8]],
    mistaken: &[usize],
    try_again: impl FnOnce(&[&[u8]]) -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    if !mistaken.is_empty() {
        let again = try_again(&Vec::from_iter(mistaken.iter().map(|&row| runs[row])))?;
        mistaken.iter().zip(again).for_each(|(&row, number)| numbers[row] = number);
    }
    Ok(numbers)
}
