//! Brings each partition's rows together by hashing, so that only the rows within a partition need sorting.

use std::sync::Arc;

use arrow::array::{BooleanArray, BooleanBufferBuilder};
use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use datafusion_execution::TaskContext;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use super::WindowSpec;
use crate::exec::operators::flow::{BATCH_ROWS, Flow, Stream, evaluate_all, types_of};
use crate::exec::operators::held::{Comparer, Held, Token};
use crate::exec::operators::keys::KeyTable;
use crate::exec::operators::spill::Budget;

/// Rows beyond the leaders are dropped when this many have gathered, and then when there are some times the leaders.
const FIRST_TRIM: usize = 1 << 16;
const ROWS_PER_LEADER: usize = 4;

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
        let (schema, budget) = (self.schema(), spec.budget.shared_by(self.streams()));
        self.pipe(Arc::clone(&schema), move |input, context| {
            let clusters = Clusters {
                partitions: KeyTable::new(&types_of(&spec.partition, &schema)?),
                held: Held::new(&spec.order, &schema)?,
                numbers: Vec::new(),
                spec: Arc::clone(&spec),
            };
            Ok(clusters
                .arrange(input, Arc::clone(&schema), budget.clone(), Arc::clone(context))
                .try_flatten_stream()
                .boxed())
        })
    }
}

struct Clusters {
    spec: Arc<WindowSpec>,
    partitions: KeyTable,
    held: Held,
    /// The partition of each row held.
    numbers: Vec<u32>,
}

impl Clusters {
    async fn arrange(
        mut self,
        mut input: Stream,
        schema: SchemaRef,
        budget: Budget,
        context: Arc<TaskContext>,
    ) -> Result<Stream> {
        let mut trim_at = FIRST_TRIM;
        while let Some(batch) = input.try_next().await? {
            let keys = evaluate_all(&self.spec.partition, &batch)?;
            self.numbers.extend(self.partitions.number(&keys, batch.num_rows())?.numbers);
            self.held.push(&batch)?;
            if self.spec.leaders.is_some() && self.held.rows() >= trim_at {
                self.trim()?;
                trim_at = trim_at.max(self.held.rows() * ROWS_PER_LEADER);
            }
            if self.held.bytes() + self.partitions.bytes() > budget.bytes() || self.held.is_full() {
                let rows =
                    Flow::from_stream(schema, stream::iter(self.held.into_batches()).map(Ok).chain(input).boxed());
                return Ok(rows.sort(self.spec.sort_keys(), None, 1, budget).open(0, context)?.boxed());
            }
        }
        let order = self.order();
        Ok(self.held.into_stream(order, BATCH_ROWS, 1))
    }

    /// The rows that are wanted, by partition and then in order.
    fn order(&self) -> Vec<Token> {
        let (tokens, comparer) = self.held.tokens();
        if self.spec.leaders == Some(Leaders { rows: 1, with_ties: false }) {
            return self.firsts(tokens, &comparer);
        }
        let mut ends = vec![0_u32; self.partitions.len()];
        self.numbers.iter().for_each(|&number| ends[number as usize] += 1);
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut placed = vec![Token::default(); tokens.len()];
        for (token, &number) in tokens.into_iter().zip(&self.numbers) {
            placed[ends[number as usize] as usize] = token;
            ends[number as usize] += 1;
        }
        let (mut start, mut kept) = (0, 0);
        for end in ends {
            let partition = &mut placed[start..end as usize];
            comparer.sort(partition);
            let wanted = self.spec.leaders.map_or(partition.len(), |leaders| leaders.count(partition, &comparer));
            placed.copy_within(start..start + wanted, kept);
            (start, kept) = (end as usize, kept + wanted);
        }
        placed.truncate(kept);
        placed
    }

    /// The first row of each partition, found in one pass.
    fn firsts(&self, tokens: Vec<Token>, comparer: &Comparer<'_>) -> Vec<Token> {
        let mut firsts = vec![Token::LAST; self.partitions.len()];
        for (token, &number) in tokens.into_iter().zip(&self.numbers) {
            let first = &mut firsts[number as usize];
            *first = comparer.earlier(*first, token);
        }
        firsts
    }

    fn trim(&mut self) -> Result<()> {
        let mut keep = BooleanBufferBuilder::new(self.held.rows());
        keep.advance(self.held.rows());
        self.order().into_iter().for_each(|token| keep.set_bit(token.row(), true));
        let keep = keep.finish();
        self.numbers = keep.set_indices().map(|row| self.numbers[row]).collect();
        self.held.retain(&BooleanArray::new(keep, None))
    }
}

impl Leaders {
    fn count(self, sorted: &[Token], comparer: &Comparer<'_>) -> usize {
        let Some(rest) = sorted.get(self.rows..) else { return sorted.len() };
        let ties = |token: &&Token| self.with_ties && comparer.compare(**token, sorted[self.rows - 1]).is_eq();
        self.rows + rest.iter().take_while(ties).count()
    }
}
