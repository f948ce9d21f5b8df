//! Brings each partition's rows together by hashing, so that only the rows within a partition need sorting.

use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{filter_record_batch, interleave_record_batch};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::aggregates::group_values::GroupValues;
use datafusion::physical_plan::spill::get_record_batch_memory_size;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use super::WindowSpec;
use super::sort_keys::{Key, SortKeys, retain};
use crate::exec::operators::flow::{BATCH_ROWS, Flow, Stream, evaluate_all};
use crate::exec::operators::numbering::numbering;

/// Rows beyond the leaders are dropped when this many have gathered, and then whenever their number has doubled.
const FIRST_TRIM: usize = 1 << 16;

/// The first rows of each partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaders {
    /// At least one.
    pub rows: usize,
    /// Whether rows that tie with the last of them lead too.
    pub with_ties: bool,
}

impl Flow {
    /// Within each stream, puts a partition's rows side by side and in order.
    pub(super) fn cluster(self, spec: Arc<WindowSpec>) -> Self {
        let (schema, memory) = (self.schema(), spec.memory / self.streams());
        self.pipe(Arc::clone(&schema), move |input, context| {
            let clusters = Clusters::new(Arc::clone(&spec), Arc::clone(&schema))?;
            Ok(clusters.arrange(input, memory, Arc::clone(context)).try_flatten_stream().boxed())
        })
    }
}

struct Clusters {
    spec: Arc<WindowSpec>,
    schema: SchemaRef,
    partitions: Box<dyn GroupValues>,
    batches: Vec<RecordBatch>,
    batch_bytes: usize,
    /// For each row held, its partition's number and its sort key.
    numbers: Vec<u32>,
    sort_keys: SortKeys,
}

impl Clusters {
    fn new(spec: Arc<WindowSpec>, schema: SchemaRef) -> Result<Self> {
        let types = spec.partition.iter().map(|key| key.data_type(&schema));
        Ok(Self {
            partitions: numbering(types.collect::<Result<_>>()?)?,
            sort_keys: SortKeys::new(&spec.order, &schema)?,
            spec,
            schema,
            batches: Vec::new(),
            batch_bytes: 0,
            numbers: Vec::new(),
        })
    }

    async fn arrange(mut self, mut input: Stream, memory: usize, context: Arc<TaskContext>) -> Result<Stream> {
        let (mut trim_at, mut numbers) = (FIRST_TRIM, Vec::new());
        while let Some(batch) = input.try_next().await? {
            self.partitions.intern(&evaluate_all(&self.spec.partition, &batch)?, &mut numbers)?;
            self.numbers.extend(numbers.iter().map(|&number| number as u32));
            self.sort_keys.append(&batch)?;
            self.hold(batch);
            if self.spec.leaders.is_some() && self.numbers.len() >= trim_at {
                self.trim()?;
                trim_at = trim_at.max(self.numbers.len() * 3);
            }
            if self.size() > memory {
                let rows = Flow::from_stream(self.schema, stream::iter(self.batches).map(Ok).chain(input).boxed());
                return Ok(rows.sort_each(self.spec.sort_keys(), None).open(0, context)?.boxed());
            }
        }
        Ok(self.into_stream())
    }

    fn hold(&mut self, batch: RecordBatch) {
        self.batch_bytes += get_record_batch_memory_size(&batch);
        self.batches.push(batch);
    }

    fn size(&self) -> usize {
        let per_row = 2 * size_of::<u32>() + size_of::<Key>();
        self.batch_bytes + self.partitions.size() + self.sort_keys.size() + per_row * self.numbers.len()
    }

    /// The rows that are wanted, by partition and then in order.
    fn order(&self) -> Vec<u32> {
        if self.spec.leaders == Some(Leaders { rows: 1, with_ties: false }) {
            return self.winners();
        }
        let mut ends = vec![0; self.partitions.len()];
        self.numbers.iter().for_each(|&number| ends[number as usize] += 1);
        ends.iter_mut().fold(0, |start, count: &mut u32| start + std::mem::replace(count, start));
        let mut keys = vec![Key::NONE; self.numbers.len()];
        for (row, &number) in self.numbers.iter().enumerate() {
            keys[ends[number as usize] as usize] = self.sort_keys.key(row as u32);
            ends[number as usize] += 1;
        }
        let (mut rows, mut start) = (Vec::new(), 0);
        for end in ends {
            let partition = &mut keys[std::mem::replace(&mut start, end as usize)..end as usize];
            let wanted = self.sort_partition(partition);
            rows.extend(partition[..wanted].iter().map(|key| key.row));
        }
        rows
    }

    /// The first row of each partition, which is what is most often wanted, and needs no sorting.
    fn winners(&self) -> Vec<u32> {
        let mut winners = vec![Key::NONE; self.partitions.len()];
        for (row, &number) in self.numbers.iter().enumerate() {
            let (key, winner) = (self.sort_keys.key(row as u32), &mut winners[number as usize]);
            if winner.row == Key::NONE.row || self.sort_keys.compare(&key, winner).is_lt() {
                *winner = key;
            }
        }
        winners.iter().map(|key| key.row).collect()
    }

    /// Moves the rows that are wanted to the front, in order, and counts them.
    fn sort_partition(&self, keys: &mut [Key]) -> usize {
        let leaders = self.spec.leaders.filter(|leaders| leaders.rows < keys.len());
        let compare = |a: &Key, b: &Key| self.sort_keys.compare(a, b).then(a.row.cmp(&b.row));
        let mut wanted = keys.len();
        if let Some(leaders) = leaders {
            let (_, last, rest) = keys.select_nth_unstable_by(leaders.rows - 1, compare);
            let is_tie = |key: &Key| self.sort_keys.compare(key, last).is_eq();
            wanted = leaders.rows + if leaders.with_ties { itertools::partition(rest, is_tie) } else { 0 };
        }
        keys[..wanted].sort_unstable_by(compare);
        wanted
    }

    fn trim(&mut self) -> Result<()> {
        let mut keep = vec![false; self.numbers.len()];
        self.order().into_iter().for_each(|row| keep[row as usize] = true);
        retain(&mut self.numbers, &keep);
        self.sort_keys.retain(&keep);
        self.batch_bytes = 0;
        let (keep, mut start) = (BooleanArray::from(BooleanBuffer::from(keep)), 0);
        for batch in std::mem::take(&mut self.batches) {
            let kept = filter_record_batch(&batch, &keep.slice(start, batch.num_rows()))?;
            start += batch.num_rows();
            if kept.num_rows() > 0 {
                self.hold(kept);
            }
        }
        Ok(())
    }

    fn into_stream(self) -> Stream {
        let (order, batches) = (self.order(), self.batches);
        let places = batches
            .iter()
            .enumerate()
            .flat_map(|(index, batch)| (0..batch.num_rows() as u32).map(move |row| (index as u32, row)));
        let places: Vec<(u32, u32)> = places.collect();
        let output = (0..order.len()).step_by(BATCH_ROWS).map(move |start| {
            let rows = order[start..].iter().take(BATCH_ROWS).map(|&row| places[row as usize]);
            let rows: Vec<_> = rows.map(|(batch, row)| (batch as usize, row as usize)).collect();
            Ok(interleave_record_batch(&batches.iter().collect::<Vec<_>>(), &rows)?)
        });
        stream::iter(output).boxed()
    }
}
