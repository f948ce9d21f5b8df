//! Matches one streamed batch against the held side of a join.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, AsArray, RecordBatch, UInt32Array};
use arrow::compute::filter;
use datafusion_common::error::Result;

use super::table::Table;
use super::{Alone, Picks};
use crate::exec::operators::flow::{BATCH_ROWS, evaluate};
use crate::exec::operators::keys::ABSENT;
use crate::formats::values::positions;

/// The output for one streamed batch: its pairs, a limited number at a time, and then its rows that are given alone.
pub(super) struct Probe {
    table: Arc<Table>,
    batch: RecordBatch,
    numbers: Vec<u32>,
    matched: Vec<bool>,
    /// The next row to pair, and how many of its candidates have been tried.
    row: usize,
    tried: u32,
}

impl Probe {
    pub fn new(table: Arc<Table>, batch: RecordBatch) -> Result<Self> {
        let (spec, rows) = (&table.spec, batch.num_rows());
        let keys = spec
            .keys
            .iter()
            .filter(|_| rows > 0)
            .map(|key| evaluate(&key.streamed, &batch))
            .collect::<Result<Vec<_>>>()?;
        let mut numbers = table.keys.find(&keys, rows)?;
        for nulls in keys
            .iter()
            .zip(&spec.keys)
            .filter(|(_, key)| !key.null_safe)
            .filter_map(|(values, _)| values.logical_nulls())
        {
            (!nulls.inner()).set_indices().for_each(|row| numbers[row] = ABSENT);
        }
        let tracked = if spec.yields.streamed == Alone::None { 0 } else { rows };
        let mut probe = Self { table, batch, numbers, matched: vec![false; tracked], row: 0, tried: 0 };
        if !probe.table.spec.yields.pairs && probe.table.spec.filter.is_none() {
            probe.match_by_key_alone();
        }
        Ok(probe)
    }

    /// Marks both sides without listing the pairs, of which there may be very many.
    fn match_by_key_alone(&mut self) {
        let table = &self.table;
        self.matched.iter_mut().zip(&self.numbers).for_each(|(matched, number)| *matched = *number != ABSENT);
        for &number in self.numbers.iter().filter(|_| !table.matched.is_empty()) {
            let flags = table.run(number).map(|position| &table.matched[table.row_at(position) as usize]);
            flags.take_while(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
        }
        self.row = self.numbers.len();
    }

    /// The next pairs with equal keys, as held rows and streamed rows.
    fn candidates(&mut self) -> (Vec<u32>, Vec<u32>) {
        if self.table.has_unique_keys() {
            let streamed = positions(self.numbers.iter().map(|&number| number != ABSENT));
            self.row = self.numbers.len();
            return (streamed.iter().map(|&row| self.numbers[row as usize]).collect(), streamed);
        }
        let (mut held, mut streamed) = (Vec::new(), Vec::new());
        while self.row < self.numbers.len() && held.len() < BATCH_ROWS {
            let run = self.table.run(self.numbers[self.row]);
            let start = run.start + self.tried;
            let end = run.end.min(start + (BATCH_ROWS - held.len()) as u32);
            held.extend((start..end).map(|position| self.table.row_at(position)));
            streamed.resize(held.len(), self.row as u32);
            (self.row, self.tried) = if end == run.end { (self.row + 1, 0) } else { (self.row, end - run.start) };
        }
        (held, streamed)
    }

    fn pairs(&mut self) -> Result<RecordBatch> {
        let (held, streamed) = self.candidates();
        let (mut held, mut streamed, table) = (UInt32Array::from(held), UInt32Array::from(streamed), &self.table);
        let gather = |picks: &Picks, held: &UInt32Array, streamed: &UInt32Array| {
            let is_every_row = table.has_unique_keys() && streamed.len() == self.batch.num_rows();
            picks.gather(
                Some((&table.columns[..], Some(held))),
                Some((self.batch.columns(), (!is_every_row).then_some(streamed))),
                None,
                held.len(),
            )
        };
        if let Some((predicate, picks)) = table.spec.filter.as_ref().filter(|_| !held.is_empty()) {
            let passes = evaluate(predicate, &gather(picks, &held, &streamed)?)?;
            held = filter(&held, passes.as_boolean())?.as_primitive().clone();
            streamed = filter(&streamed, passes.as_boolean())?.as_primitive().clone();
        }
        if !table.matched.is_empty() {
            held.values().iter().for_each(|&row| table.matched[row as usize].store(true, Relaxed));
        }
        if !self.matched.is_empty() {
            streamed.values().iter().for_each(|&row| self.matched[row as usize] = true);
        }
        match table.spec.yields.pairs {
            true => gather(&table.spec.output, &held, &streamed),
            false => Ok(RecordBatch::new_empty(Arc::clone(&table.spec.output.schema))),
        }
    }
}

impl Iterator for Probe {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.row < self.numbers.len() {
            return Some(self.pairs());
        }
        let (spec, matched) = (&self.table.spec, std::mem::take(&mut self.matched));
        let (chosen, marks) = spec.yields.streamed.choose(matched.into_iter());
        (!chosen.is_empty())
            .then(|| spec.output.gather(None, Some((self.batch.columns(), Some(&chosen))), Some(marks), chosen.len()))
    }
}
