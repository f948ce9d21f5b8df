//! Keeps the first row of each partition, which is Hive's commonest window, with no sorting.

use arrow::array::{BooleanArray, BooleanBufferBuilder, RecordBatch, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{BatchCoalescer, take_record_batch};
use arrow::datatypes::SchemaRef;
use arrow::row::{Row, RowConverter};
use datafusion_common::error::Result;
use datafusion_physical_expr::PhysicalSortExpr;
use futures::{StreamExt, stream};

use super::cluster::Arranger;
use crate::exec::operators::flow::{BATCH_ROWS, Stream, evaluate};
use crate::exec::operators::held::converter;
use crate::exec::operators::prefetch::{ROWS_AHEAD, prefetch};
use crate::exec::operators::spill::{bytes_of, compact};

/// Rows that have lost the lead are dropped when this many times the partitions are held, beyond a few.
const ROWS_PER_PARTITION: usize = 3;
const FEW_ROWS: usize = 1 << 16;
const PREFIX_WORDS: usize = 3;

pub(super) struct Firsts {
    order: Vec<PhysicalSortExpr>,
    converter: RowConverter,
    schema: SchemaRef,
    /// By partition.
    leaders: Vec<Leader>,
    /// What the leaders' keys have beyond their prefixes. Empty until some key is that long.
    rests: Vec<Box<[u8]>>,
    rest_bytes: usize,
    /// The rows that led their partition when they came.
    batches: Vec<RecordBatch>,
    rows: usize,
    batch_bytes: usize,
}

#[repr(align(32))]
struct Leader {
    prefix: Prefix,
    /// Its place among the rows held.
    row: usize,
}

/// The first bytes of a key. No key starts with another whole key, so padding changes no order.
type Prefix = [u64; PREFIX_WORDS];

impl Firsts {
    pub fn new(order: &[PhysicalSortExpr], schema: &SchemaRef) -> Result<Self> {
        Ok(Self {
            order: order.to_vec(),
            converter: converter(order, schema)?,
            schema: schema.clone(),
            leaders: Vec::new(),
            rests: Vec::new(),
            rest_bytes: 0,
            batches: Vec::new(),
            rows: 0,
            batch_bytes: 0,
        })
    }

    /// Makes a row the leader of its partition, if it is new or the key comes before its leader's.
    #[inline]
    fn challenge(&mut self, partition: usize, key: &[u8], row: usize) -> bool {
        let (prefix, rest) = split(key);
        match self.leaders.get_mut(partition) {
            None => self.leaders.push(Leader { prefix, row }),
            Some(leader) if prefix > leader.prefix => return false,
            Some(leader) if prefix == leader.prefix && self.rests.get(partition).is_none_or(|own| *rest >= **own) => {
                return false;
            }
            Some(leader) => *leader = Leader { prefix, row },
        }
        if !rest.is_empty() || !self.rests.is_empty() {
            self.rests.resize(self.leaders.len(), Box::default());
            self.rest_bytes += rest.len();
            self.rest_bytes -= std::mem::replace(&mut self.rests[partition], rest.into()).len();
        }
        true
    }

    fn hold(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = compact(batch)?;
        (self.rows, self.batch_bytes) = (self.rows + batch.num_rows(), self.batch_bytes + bytes_of(&batch));
        self.batches.push(batch);
        Ok(())
    }

    /// Drops the rows that no longer lead.
    fn trim(&mut self) -> Result<()> {
        let mut leads = BooleanBufferBuilder::new(self.rows);
        leads.advance(self.rows);
        self.leaders.iter().for_each(|leader| leads.set_bit(leader.row, true));
        let leads = leads.finish();
        self.renumber(&leads);
        let (mut kept, mut start) = (BatchCoalescer::new(self.schema.clone(), BATCH_ROWS), 0);
        for batch in std::mem::take(&mut self.batches) {
            let own = BooleanArray::new(leads.slice(start, batch.num_rows()), None);
            start += batch.num_rows();
            kept.push_batch_with_filter(batch, &own)?;
        }
        kept.finish_buffered_batch()?;
        (self.rows, self.batch_bytes) = (0, 0);
        std::iter::from_fn(|| kept.next_completed_batch()).try_for_each(|batch| self.hold(&batch))
    }

    /// A leader's new place is the number of leaders before it.
    fn renumber(&mut self, leads: &BooleanBuffer) {
        let count = |before: &mut usize, word: u64| {
            Some((std::mem::replace(before, *before + word.count_ones() as usize), word))
        };
        let words = Vec::from_iter(leads.bit_chunks().iter_padded().scan(0, count));
        for Leader { row, .. } in &mut self.leaders {
            let (before, word) = words[*row / 64];
            *row = before + (word & ((1 << (*row % 64)) - 1)).count_ones() as usize;
        }
    }
}

impl Arranger for Firsts {
    fn add(&mut self, batch: &RecordBatch, numbers: Vec<u32>, partitions: usize) -> Result<()> {
        let values = self.order.iter().map(|key| evaluate(&key.expr, batch)).collect::<Result<Vec<_>>>()?;
        let encoded = self.converter.convert_columns(&values)?;
        let (mut keys, mut winners) = (encoded.iter(), Vec::with_capacity(numbers.len()));
        for (row, &number) in numbers.iter().enumerate() {
            numbers.get(row + ROWS_AHEAD).inspect(|&&later| prefetch(&self.leaders, later as usize));
            let key = keys.next().map_or(&[][..], |key: Row<'_>| key.data());
            if self.challenge(number as usize, key, self.rows + winners.len()) {
                winners.push(row as u32);
            }
        }
        match winners.len() {
            0 => {}
            all if all == batch.num_rows() => self.hold(batch)?,
            _ => self.hold(&take_record_batch(batch, &UInt32Array::from(winners))?)?,
        }
        if self.rows > partitions * ROWS_PER_PARTITION + FEW_ROWS { self.trim() } else { Ok(()) }
    }

    fn outgrows(&self, bytes: usize) -> bool {
        let keys = self.leaders.capacity() * size_of::<Leader>() + size_of_val(&self.rests[..]) + self.rest_bytes;
        keys + self.batch_bytes > bytes
    }

    fn into_batches(self: Box<Self>) -> Vec<RecordBatch> {
        self.batches
    }

    fn arranged(mut self: Box<Self>) -> Result<Stream> {
        self.trim()?;
        Ok(stream::iter(self.batches).map(Ok).boxed())
    }
}

#[inline]
fn split(key: &[u8]) -> (Prefix, &[u8]) {
    let word = |index: usize| {
        let rest = key.get(index * 8..).unwrap_or_default();
        let short = || rest.iter().zip(1..).fold(0, |word, (&byte, place)| word | u64::from(byte) << (64 - 8 * place));
        rest.first_chunk().map_or_else(short, |bytes| u64::from_be_bytes(*bytes))
    };
    (std::array::from_fn(word), key.get(size_of::<Prefix>()..).unwrap_or_default())
}
