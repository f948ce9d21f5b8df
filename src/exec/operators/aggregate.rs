//! Grouping: each stream reduces its own rows, and the partial results then meet by key.
//!
//! Large groupings run here, for the sake of [`numbering`]. DataFusion's operator takes the small ones, those with no key,
//! and whatever outgrows memory, since it can spill.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::aggregates::group_values::GroupValues;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use super::flow::{BATCH_ROWS, Flow, Formula, Stream, batch_of, evaluate_all};
use super::numbering::numbering;

/// A stream hands on its partial results when it has this many, since a larger table would only miss the cache more.
const MOST_PARTIAL_GROUPS: usize = 1 << 20;

struct Grouping {
    keys: PhysicalGroupBy,
    functions: Vec<Arc<AggregateFunctionExpr>>,
    input: SchemaRef,
}

impl Flow {
    /// The named keys of each group, then its aggregates. With no keys there is exactly one row.
    pub fn aggregate(
        self,
        keys: Vec<(Formula, String)>,
        functions: Vec<Arc<AggregateFunctionExpr>>,
        threads: usize,
    ) -> Result<Self> {
        let keyless = keys.is_empty();
        let keys = if keyless { PhysicalGroupBy::default() } else { PhysicalGroupBy::new_single(keys) };
        let grouping = Arc::new(Grouping { keys, functions, input: self.schema() });
        if self.streams() == 1 {
            return grouping.stage(AggregateMode::Single, self);
        }
        let partial = grouping.stage(AggregateMode::Partial, self.clone())?;
        if keyless {
            return grouping.stage(AggregateMode::Final, partial.gather(threads));
        }
        let final_keys = grouping.keys.as_final().input_exprs();
        if !grouping.functions.iter().all(|function| function.groups_accumulator_supported()) {
            return grouping.stage(AggregateMode::FinalPartitioned, partial.shuffle(final_keys, threads)?);
        }
        let (states, shared) = (partial.schema(), Arc::clone(&grouping));
        let results = grouping.stage(AggregateMode::FinalPartitioned, partial)?.schema();
        let partial = self
            .pipe(Arc::clone(&states), move |input, context| Ok(Groups::new(&shared, &states, context)?.reduce(input)));
        let states = partial.schema();
        Ok(partial.shuffle(final_keys, threads)?.pipe(Arc::clone(&results), move |input, context| {
            let groups = Groups::new(&grouping, &states, context)?;
            Ok(groups.finish(input, Arc::clone(&results), Arc::clone(context)).try_flatten_stream().boxed())
        }))
    }
}

impl Grouping {
    /// DataFusion's operator.
    fn stage(&self, mode: AggregateMode, input: Flow) -> Result<Flow> {
        let takes_rows = matches!(mode, AggregateMode::Single | AggregateMode::Partial);
        let keys = if takes_rows { self.keys.clone() } else { self.keys.as_final() };
        let (functions, filters) = (self.functions.clone(), vec![None; self.functions.len()]);
        Ok(Flow(Arc::new(AggregateExec::try_new(mode, keys, functions, filters, input.0, Arc::clone(&self.input))?)))
    }
}

/// The groups of one stream.
struct Groups {
    grouping: Arc<Grouping>,
    /// The keys, then each function's state.
    states: SchemaRef,
    keys: Box<dyn GroupValues>,
    accumulators: Vec<Box<dyn GroupsAccumulator>>,
    /// The group of each row of the latest batch.
    numbers: Vec<usize>,
    rows_added: usize,
    /// Set once it is plain that nearly every row is a group by itself.
    passes_rows_on: bool,
    memory: MemoryReservation,
}

impl Groups {
    fn new(grouping: &Arc<Grouping>, states: &SchemaRef, context: &TaskContext) -> Result<Self> {
        let key_fields = &states.fields()[..grouping.keys.expr().len()];
        let accumulators = grouping.functions.iter().map(|function| function.create_groups_accumulator());
        Ok(Self {
            grouping: Arc::clone(grouping),
            states: Arc::clone(states),
            keys: numbering(key_fields.iter().map(|field| field.data_type().clone()).collect())?,
            accumulators: accumulators.collect::<Result<_>>()?,
            numbers: Vec::new(),
            rows_added: 0,
            passes_rows_on: false,
            memory: MemoryConsumer::new("GROUP BY").with_can_spill(true).register(context.memory_pool()),
        })
    }

    /// Turns rows into partial results, of which a key may have several.
    fn reduce(self, input: Stream) -> Stream {
        let step = async |state: Option<(Self, Stream)>| {
            let Some((mut groups, mut input)) = state else { return Ok::<_, DataFusionError>(None) };
            while let Some(batch) = input.try_next().await? {
                if let Some(states) = groups.add(&batch)? {
                    return Ok(Some((in_pieces(states), Some((groups, input)))));
                }
            }
            Ok(Some((in_pieces(groups.take_states()?), None)))
        };
        stream::try_unfold(Some((self, input)), step).try_flatten().boxed()
    }

    /// Returns partial results if it is time to hand some on.
    fn add(&mut self, batch: &RecordBatch) -> Result<Option<RecordBatch>> {
        if batch.num_rows() == 0 {
            return Ok(None);
        }
        let mut columns = evaluate_all(&self.grouping.keys.input_exprs(), batch)?;
        let arguments = self.grouping.functions.iter().map(|function| evaluate_all(&function.expressions(), batch));
        if self.passes_rows_on {
            for (accumulator, arguments) in self.accumulators.iter().zip(arguments) {
                columns.extend(accumulator.convert_to_state(&arguments?, None)?);
            }
            return batch_of(&self.states, columns, batch.num_rows()).map(Some);
        }
        self.keys.intern(&columns, &mut self.numbers)?;
        for (accumulator, arguments) in self.accumulators.iter_mut().zip(arguments) {
            accumulator.update_batch(&arguments?, &self.numbers, None, self.keys.len())?;
        }
        self.rows_added += batch.num_rows();
        if self.keys.len() < MOST_PARTIAL_GROUPS && self.fits() {
            return Ok(None);
        }
        self.passes_rows_on = self.keys.len() > std::mem::take(&mut self.rows_added) / 5 * 4;
        self.take_states().map(Some)
    }

    /// Turns partial results into final ones.
    async fn finish(mut self, mut input: Stream, results: SchemaRef, context: Arc<TaskContext>) -> Result<Stream> {
        let widths = self.grouping.functions.iter().map(|function| Ok(function.state_fields()?.len()));
        let widths = widths.collect::<Result<Vec<_>>>()?;
        while let Some(batch) = input.try_next().await? {
            let (keys, mut states) = batch.columns().split_at(self.grouping.keys.expr().len());
            self.keys.intern(keys, &mut self.numbers)?;
            for (accumulator, &width) in self.accumulators.iter_mut().zip(&widths) {
                accumulator.merge_batch(&states[..width], &self.numbers, self.keys.len())?;
                states = &states[width..];
            }
            if !self.fits() {
                let all = in_pieces(self.take_states()?).chain(input).boxed();
                let spilling = self.grouping.stage(AggregateMode::Final, Flow::from_stream(self.states, all))?;
                return Ok(spilling.open(0, context)?.boxed());
            }
        }
        Ok(in_pieces(self.take(&results, |accumulator| Ok(vec![accumulator.evaluate(EmitTo::All)?]))?))
    }

    fn fits(&self) -> bool {
        let bytes = self.keys.size() + self.accumulators.iter().map(|accumulator| accumulator.size()).sum::<usize>();
        self.memory.try_resize(bytes).is_ok()
    }

    fn take_states(&mut self) -> Result<RecordBatch> {
        self.take(&Arc::clone(&self.states), |accumulator| accumulator.state(EmitTo::All))
    }

    /// Empties the groups into a batch of their keys and of what `read` gives.
    fn take(
        &mut self,
        schema: &SchemaRef,
        read: fn(&mut dyn GroupsAccumulator) -> Result<Vec<ArrayRef>>,
    ) -> Result<RecordBatch> {
        let rows = self.keys.len();
        if rows == 0 {
            return Ok(RecordBatch::new_empty(Arc::clone(schema)));
        }
        let mut columns = self.keys.emit(EmitTo::All)?;
        self.keys.clear_shrink(0);
        for accumulator in &mut self.accumulators {
            columns.extend(read(accumulator.as_mut())?);
        }
        self.memory.free();
        batch_of(schema, columns, rows)
    }
}

fn in_pieces(batch: RecordBatch) -> Stream {
    let starts = (0..batch.num_rows()).step_by(BATCH_ROWS);
    stream::iter(starts.map(move |start| Ok(batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start))))).boxed()
}
