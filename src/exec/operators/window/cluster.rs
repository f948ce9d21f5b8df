//! Brings each partition's rows together by hashing, so that only the rows within a partition need sorting.

use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, interleave_record_batch};
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use datafusion::physical_plan::spill::get_record_batch_memory_size;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use super::WindowSpec;
use crate::exec::operators::flow::{BATCH_ROWS, Flow, Stream, evaluate, evaluate_all};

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
    converter: RowConverter,
    batches: Vec<RecordBatch>,
    batch_bytes: usize,
    /// For each row held, its partition's number and its sort key.
    numbers: Vec<u32>,
    sort_keys: Rows,
}

impl Clusters {
    fn new(spec: Arc<WindowSpec>, schema: SchemaRef) -> Result<Self> {
        let keys = spec.partition.iter().map(|key| Ok(Field::new("", key.data_type(&schema)?, true)));
        let keys = Arc::new(Schema::new(keys.collect::<Result<Vec<_>>>()?));
        let order =
            spec.order.iter().map(|key| Ok(SortField::new_with_options(key.expr.data_type(&schema)?, key.options)));
        let converter = RowConverter::new(order.collect::<Result<_>>()?)?;
        Ok(Self {
            partitions: new_group_values(keys, &GroupOrdering::None)?,
            sort_keys: converter.empty_rows(0, 0),
            converter,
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
            self.hold(batch)?;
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

    fn hold(&mut self, batch: RecordBatch) -> Result<()> {
        if !self.spec.order.is_empty() {
            let keys = self.spec.order.iter().map(|key| evaluate(&key.expr, &batch)).collect::<Result<Vec<_>>>()?;
            self.converter.append(&mut self.sort_keys, &keys)?;
        }
        self.batch_bytes += get_record_batch_memory_size(&batch);
        self.batches.push(batch);
        Ok(())
    }

    fn size(&self) -> usize {
        // Ordering the rows takes three more numbers for each.
        self.batch_bytes + self.partitions.size() + self.sort_keys.size() + 4 * size_of_val(self.numbers.as_slice())
    }

    /// The rows that are wanted, by partition and then in order.
    fn order(&self) -> Vec<u32> {
        let mut ends = vec![0; self.partitions.len()];
        self.numbers.iter().for_each(|&number| ends[number as usize] += 1);
        ends.iter_mut().fold(0, |start, count: &mut u32| start + std::mem::replace(count, start));
        let mut rows = vec![0; self.numbers.len()];
        for (row, &number) in self.numbers.iter().enumerate() {
            rows[ends[number as usize] as usize] = row as u32;
            ends[number as usize] += 1;
        }
        let (mut start, mut kept) = (0, 0);
        for end in ends {
            let wanted = self.sort_partition(&mut rows[start..end as usize]);
            rows.copy_within(start..start + wanted, kept);
            (start, kept) = (end as usize, kept + wanted);
        }
        rows.truncate(kept);
        rows
    }

    /// Moves the rows that are wanted to the front, in order, and counts them.
    fn sort_partition(&self, rows: &mut [u32]) -> usize {
        let leaders = self.spec.leaders.filter(|leaders| leaders.rows < rows.len());
        if self.spec.order.is_empty() {
            return leaders.filter(|leaders| !leaders.with_ties).map_or(rows.len(), |leaders| leaders.rows);
        }
        let key = |row: &u32| (self.sort_keys.row(*row as usize), *row);
        let mut wanted = rows.len();
        if let Some(leaders) = leaders {
            let (_, last, rest) = rows.select_nth_unstable_by_key(leaders.rows - 1, key);
            let ties = if leaders.with_ties { itertools::partition(rest, |row| key(row).0 == key(last).0) } else { 0 };
            wanted = leaders.rows + ties;
        }
        rows[..wanted].sort_unstable_by_key(key);
        wanted
    }

    fn trim(&mut self) -> Result<()> {
        let mut keep = vec![false; self.numbers.len()];
        self.order().into_iter().for_each(|row| keep[row as usize] = true);
        let mut flags = keep.iter();
        self.numbers.retain(|_| flags.next() == Some(&true));
        self.sort_keys.clear();
        self.batch_bytes = 0;
        let (keep, mut start) = (BooleanArray::from(keep), 0);
        for batch in std::mem::take(&mut self.batches) {
            let kept = filter_record_batch(&batch, &keep.slice(start, batch.num_rows()))?;
            start += batch.num_rows();
            if kept.num_rows() > 0 {
                self.hold(kept)?;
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
