//! Finds values by their rank within each of a series of ranges, without sorting each range.

use std::ops::Range;

/// The values of one range. Ranks count from 0.
pub enum Ranks<'a> {
    /// A copy, for a range that shares no row with another.
    Apart(&'a mut [i64]),
    Tallied(&'a Tallies),
}

/// Visits the ranges in order. Neither end of one may come before the same end of the one before it.
pub fn for_each_range<E>(
    values: &[i64],
    ranges: &[Range<usize>],
    mut visit: impl FnMut(&Range<usize>, Ranks) -> Result<(), E>,
) -> Result<(), E> {
    let mut copy = Vec::new();
    for overlapping in ranges.chunk_by(|earlier, later| later.start < earlier.end) {
        if let [only] = overlapping {
            values[only.clone()].clone_into(&mut copy);
            visit(only, Ranks::Apart(&mut copy))?;
            continue;
        }
        let first = overlapping[0].start;
        let (mut tallies, numbers) = Tallies::numbering(&values[first..overlapping[overlapping.len() - 1].end]);
        let mut held = first..first;
        for range in overlapping {
            (held.end..range.end).for_each(|row| tallies.change(numbers[row - first], 1));
            (held.start..range.start).for_each(|row| tallies.change(numbers[row - first], -1));
            held = range.clone();
            visit(range, Ranks::Tallied(&tallies))?;
        }
    }
    Ok(())
}

impl Ranks<'_> {
    pub fn value(&mut self, rank: usize) -> i64 {
        match self {
            Self::Apart(values) => *values.select_nth_unstable(rank).1,
            Self::Tallied(tallies) => tallies.values[tallies.find(rank).0],
        }
    }

    /// The value of that rank, and all the ranks that it has.
    pub fn ties(&mut self, rank: usize) -> (i64, Range<usize>) {
        match self {
            Self::Apart(values) => {
                let (below, &mut value, above) = values.select_nth_unstable(rank);
                let count = |others: &[i64]| others.iter().filter(|other| **other == value).count();
                (value, rank - count(below)..rank + 1 + count(above))
            }
            Self::Tallied(tallies) => {
                let (number, below) = tallies.find(rank);
                (tallies.values[number], below..below + tallies.counts[number] as usize)
            }
        }
    }
}

/// How often each value is in a range.
pub struct Tallies {
    /// The different values, in order. A value's number is its place here.
    values: Vec<i64>,
    counts: Vec<u32>,
    /// A Fenwick tree of the counts.
    sums: Vec<u32>,
}

impl Tallies {
    /// With every count at zero; also gives the number of each of `all`.
    fn numbering(all: &[i64]) -> (Self, Vec<usize>) {
        let mut sorted: Vec<_> = all.iter().copied().zip(0_usize..).collect();
        sorted.sort_unstable_by_key(|(value, _)| *value);
        let (mut values, mut numbers) = (Vec::new(), vec![0; all.len()]);
        for equal in sorted.chunk_by(|left, right| left.0 == right.0) {
            equal.iter().for_each(|(_, row)| numbers[*row] = values.len());
            values.push(equal[0].0);
        }
        (Self { counts: vec![0; values.len()], sums: vec![0; values.len().next_power_of_two()], values }, numbers)
    }

    fn change(&mut self, mut number: usize, by: i32) {
        self.counts[number] = self.counts[number].wrapping_add_signed(by);
        while let Some(sum) = self.sums.get_mut(number) {
            *sum = sum.wrapping_add_signed(by);
            number |= number + 1;
        }
    }

    /// The number of the value that has this rank, and how many rows have a lesser one.
    fn find(&self, rank: usize) -> (usize, usize) {
        (0..self.sums.len().ilog2()).rev().fold((0, 0), |(number, below), bit| {
            let more = below + self.sums[number + (1 << bit) - 1] as usize;
            std::hint::select_unpredictable(more <= rank, (number + (1 << bit), more), (number, below))
        })
    }
}
