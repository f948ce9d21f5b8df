//! The held side of a join, and the matching of each streamed batch against it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::{concat_batches, filter, take};
use arrow::datatypes::{FieldRef, SchemaRef};
use datafusion_common::error::Result;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::{Alone, JoinSpec, Pick, Picks};
use crate::exec::operators::flow::{BATCH_ROWS, Flow, batch_of, evaluate};
use crate::exec::operators::keys::{ABSENT, KeyTable};

pub(super) struct Table {
    spec: Arc<JoinSpec>,
    rows: RecordBatch,
    keys: KeyTable,
    /// `None` if no key repeats, so that a key's number is its row.
    runs: Option<Runs>,
    /// For each row, if any are given alone.
    matched: Vec<AtomicBool>,
    /// The last stream to end gives the held rows that are given alone.
    unfinished_streams: AtomicUsize,
}

/// The rows, ordered by key.
struct Runs {
    rows: Vec<u32>,
    /// Where each key's rows start, and then the end.
    starts: Vec<u32>,
}

/// Some rows of a batch. `None` stands for all of them.
type Chosen<'a> = (&'a RecordBatch, Option<&'a UInt32Array>);

impl Table {
    pub fn new(spec: Arc<JoinSpec>, schema: &SchemaRef, batches: Vec<RecordBatch>, streams: usize) -> Result<Self> {
        let types = spec.keys.iter().map(|key| key.held.data_type(schema)).collect::<Result<Vec<_>>>()?;
        let (mut keys, mut numbers) = (KeyTable::new(&types), Vec::new());
        for batch in &batches {
            let columns = spec.keys.iter().map(|key| evaluate(&key.held, batch)).collect::<Result<Vec<_>>>()?;
            numbers.extend(keys.number(&columns, batch.num_rows())?.numbers);
        }
        let tracked = if spec.yields.held == Alone::None { 0 } else { numbers.len() };
        Ok(Self {
            rows: concat_batches(batches.first().map_or(schema, RecordBatch::schema_ref), &batches)?,
            runs: (keys.len() < numbers.len()).then(|| Runs::new(&numbers, keys.len())),
            matched: std::iter::repeat_with(AtomicBool::default).take(tracked).collect(),
            unfinished_streams: AtomicUsize::new(streams),
            keys,
            spec,
        })
    }

    pub fn probed_by(self, streamed: Flow) -> Flow {
        let (schema, streams) = (Arc::clone(&self.spec.output.schema), streamed.streams());
        if self.rows.num_rows() == 0 && !self.spec.yields.streamed.gives(false) {
            return Flow::source(schema, streams, |_, _| Ok(stream::empty().boxed()));
        }
        // The flow lets go of the table once each stream has it, so that its memory is freed when they end.
        let shares = Mutex::new(Vec::from_iter(std::iter::repeat_n(Arc::new(self), streams)));
        streamed.pipe(schema, move |input, _| {
            let Some(table) = shares.lock().pop() else { return Ok(stream::empty().boxed()) };
            let held_alone = stream::once(std::future::ready(Arc::clone(&table)))
                .flat_map(|table| stream::iter(table.finish_stream()));
            let probes = input.map(move |batch| Probe::new(Arc::clone(&table), batch?).map(stream::iter));
            Ok(probes.try_flatten().chain(held_alone).boxed())
        })
    }

    fn finish_stream(self: Arc<Self>) -> impl Iterator<Item = Result<RecordBatch>> {
        let is_last = self.unfinished_streams.fetch_sub(1, AcqRel) == 1;
        let rows = if is_last { self.matched.len() } else { 0 };
        (0..rows).step_by(BATCH_ROWS).map(move |start| {
            let batch = self.rows.slice(start, BATCH_ROWS.min(rows - start));
            let matched = self.matched[start..][..batch.num_rows()].iter().map(|matched| matched.load(Relaxed));
            let (chosen, marks) = self.spec.yields.held.choose(matched);
            self.spec.output.gather(Some((&batch, Some(&chosen))), None, Some(marks), chosen.len())
        })
    }

    /// The positions, in the order by key, of the rows with this key.
    fn run(&self, number: u32) -> Range<u32> {
        match &self.runs {
            _ if number == ABSENT => 0..0,
            Some(runs) => runs.starts[number as usize]..runs.starts[number as usize + 1],
            None => number..number + 1,
        }
    }

    fn row_at(&self, position: u32) -> u32 {
        self.runs.as_ref().map_or(position, |runs| runs.rows[position as usize])
    }
}

impl Runs {
    fn new(numbers: &[u32], keys: usize) -> Self {
        let mut starts = vec![0_u32; keys + 1];
        numbers.iter().for_each(|&number| starts[number as usize] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut rows = vec![0; numbers.len()];
        for (row, &number) in numbers.iter().enumerate().rev() {
            starts[number as usize] -= 1;
            rows[starts[number as usize] as usize] = row as u32;
        }
        Self { rows, starts }
    }
}

/// The output for one streamed batch: its pairs, a limited number at a time, and then its rows that are given alone.
struct Probe {
    table: Arc<Table>,
    batch: RecordBatch,
    numbers: Vec<u32>,
    matched: Vec<bool>,
    /// The next row to pair, and how many of its candidates have been tried.
    row: usize,
    tried: u32,
}

impl Probe {
    fn new(table: Arc<Table>, batch: RecordBatch) -> Result<Self> {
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
        if self.table.runs.is_none() {
            let (mut held, mut streamed, mut count) = (vec![0; self.numbers.len()], vec![0; self.numbers.len()], 0);
            for (row, &number) in self.numbers.iter().enumerate() {
                (held[count], streamed[count]) = (number, row as u32);
                count += usize::from(number != ABSENT);
            }
            self.row = self.numbers.len();
            held.truncate(count);
            streamed.truncate(count);
            return (held, streamed);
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
            let is_every_row = table.runs.is_none() && streamed.len() == self.batch.num_rows();
            picks.gather(
                Some((&table.rows, Some(held))),
                Some((&self.batch, (!is_every_row).then_some(streamed))),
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
            .then(|| spec.output.gather(None, Some((&self.batch, Some(&chosen))), Some(marks), chosen.len()))
    }
}

impl Alone {
    fn gives(self, matched: bool) -> bool {
        self == Self::All || self == if matched { Self::Matched } else { Self::Unmatched }
    }

    /// The rows to give, and whether each of those has a match.
    fn choose(self, matched: impl Iterator<Item = bool>) -> (UInt32Array, ArrayRef) {
        let (rows, marks): (Vec<u32>, Vec<bool>) =
            (0..).zip(matched).filter(|(_, matched)| self.gives(*matched)).unzip();
        (rows.into(), Arc::new(BooleanArray::from(marks)))
    }
}

impl Picks {
    /// The columns of a side that is absent are NULL.
    fn gather(
        &self,
        held: Option<Chosen<'_>>,
        streamed: Option<Chosen<'_>>,
        marks: Option<ArrayRef>,
        rows: usize,
    ) -> Result<RecordBatch> {
        let column = |(pick, field): (&Pick, &FieldRef)| match (*pick, held, streamed, &marks) {
            (Pick::Held(column), Some((batch, chosen)), ..) | (Pick::Streamed(column), _, Some((batch, chosen)), _) => {
                chosen.map_or_else(
                    || Ok(Arc::clone(batch.column(column))),
                    |chosen| take(batch.column(column), chosen, None),
                )
            }
            (Pick::Mark, .., Some(marks)) => Ok(Arc::clone(marks)),
            _ => Ok(new_null_array(field.data_type(), rows)),
        };
        batch_of(
            &self.schema,
            self.columns.iter().zip(self.schema.fields()).map(column).collect::<Result<_, _>>()?,
            rows,
        )
    }
}
