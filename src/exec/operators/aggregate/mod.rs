//! Grouping: each stream reduces its own rows to states, and the states then meet by key.

mod groups;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use datafusion_physical_expr::aggregate::AggregateFunctionExpr;
use datafusion_physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};

use self::groups::{Groups, Input, Stage};
use super::flow::{Flow, Formula, Stream, columns};
use super::spill::{Budget, Split};

/// A stream stops reducing its own rows if, by the time it has this many groups, most rows have begun one.
const TRIAL_GROUPS: usize = 1 << 19;

pub type Aggregation = Arc<AggregateFunctionExpr>;

/// On a cluster, brings states with equal keys from all the tasks to one.
pub type Exchange<'a> = dyn FnMut(Flow, Vec<Formula>) -> Result<Flow> + 'a;

pub struct GroupingSpec {
    pub keys: Vec<Formula>,
    pub aggregations: Vec<Aggregation>,
    /// The positions of aggregations that take the same arguments, and should see each value once in each group.
    pub distinct: Vec<usize>,
    /// The keys, then the aggregates.
    pub schema: SchemaRef,
    pub threads: usize,
    pub budget: Budget,
}

impl Flow {
    /// One row, with the aggregates of all the rows.
    pub fn total(
        self,
        aggregations: Vec<Aggregation>,
        threads: usize,
        exchange: Option<&mut Exchange>,
    ) -> Result<Self> {
        let schema = self.schema();
        let stage = |mode, input: Self| {
            let (groups, filters) = (PhysicalGroupBy::default(), vec![None; aggregations.len()]);
            let stage =
                AggregateExec::try_new(mode, groups, aggregations.clone(), filters, input.0, Arc::clone(&schema))?;
            Ok(Self(Arc::new(stage)))
        };
        match exchange {
            Some(exchange) => stage(AggregateMode::Final, exchange(stage(AggregateMode::Partial, self)?, Vec::new())?),
            None if self.streams() == 1 => stage(AggregateMode::Single, self),
            None => stage(AggregateMode::Final, stage(AggregateMode::Partial, self)?.gather(threads)),
        }
    }

    /// One row for each group.
    pub fn group(self, spec: GroupingSpec, mut exchange: Option<&mut Exchange>) -> Result<Self> {
        let GroupingSpec { keys, aggregations, distinct, schema, threads, budget } = spec;
        let inputs = aggregations.iter().map(Input::rows);
        let Some(&first) = distinct.first() else {
            let stage = Stage::new(keys, inputs.collect(), &self.schema())?;
            return self.reduce(stage, Some(schema), threads, &budget, exchange);
        };
        // Grouping by the arguments too leaves each value once. The other aggregates pass through as states.
        let (budget, arguments) = (budget.shared_by(2), aggregations[first].expressions());
        let others = inputs.enumerate().filter(|(index, _)| !distinct.contains(index)).map(|(_, input)| input);
        let by_value = Stage::new([&keys[..], &arguments].concat(), others.collect(), &self.schema())?;
        let (values, mut states) =
            (columns(&by_value.states, keys.len()..by_value.keys.len()), by_value.merging().inputs.into_iter());
        let input = |(index, aggregation)| match distinct.contains(&index) {
            true => Some(Input { values: values.clone(), ..Input::rows(aggregation) }),
            false => states.next(),
        };
        let inputs = aggregations.iter().enumerate().filter_map(input).collect();
        let by_key = Stage::new(columns(&by_value.states, 0..keys.len()), inputs, &by_value.states)?;
        let values = self.reduce(by_value, None, threads, &budget, exchange.as_deref_mut())?;
        values.reduce(by_key, Some(schema), threads, &budget, exchange)
    }

    /// Gives `results` if present, and else states.
    fn reduce(
        mut self,
        mut stage: Stage,
        results: Option<SchemaRef>,
        threads: usize,
        budget: &Budget,
        exchange: Option<&mut Exchange>,
    ) -> Result<Self> {
        // Half is for the groups, and half for the rows that they become.
        let budget = budget.shared_by(2 * self.streams());
        if self.streams() > 1 || exchange.is_some() {
            let (partial, bytes) = (Arc::new(stage), budget.bytes());
            stage = partial.merging();
            self =
                self.pipe(Arc::clone(&stage.states), move |input, _| reduce_partly(input, Arc::clone(&partial), bytes));
            self = match exchange {
                Some(exchange) => exchange(self, stage.keys.clone())?,
                None => self.shuffle(stage.keys.clone(), if stage.keys.is_empty() { 1 } else { threads })?,
            };
        }
        let stage = Arc::new(stage);
        Ok(self.pipe(Arc::clone(results.as_ref().unwrap_or(&stage.states)), move |input, _| {
            Ok(reduce_wholly(input, Arc::clone(&stage), results.clone(), budget.clone()).try_flatten_stream().boxed())
        }))
    }
}

/// Gives states in which a key may appear more than once.
fn reduce_partly(input: Stream, stage: Arc<Stage>, bytes: usize) -> Result<Stream> {
    let mut groups = Some(Groups::new(&stage)?);
    let mut step = move |batch: Option<RecordBatch>| -> Result<Vec<RecordBatch>> {
        let Some(mut open) = groups.take() else {
            return batch.iter().map(|batch| stage.states_of_rows(batch)).collect();
        };
        let Some(batch) = batch else { return open.finish(None) };
        open.add(&batch)?;
        let is_full = open.bytes() > bytes;
        if (is_full || open.len() > TRIAL_GROUPS) && open.len() * 4 > open.rows() * 3 {
            return open.finish(None);
        }
        if is_full {
            groups = Some(Groups::new(&stage)?);
            return open.finish(None);
        }
        groups = Some(open);
        Ok(Vec::new())
    };
    let steps = input.map_ok(Some).chain(stream::iter([Ok(None)])).map(move |batch| step(batch?));
    Ok(steps.map_ok(|batches| stream::iter(batches).map(Ok)).try_flatten().boxed())
}

/// Groups that outgrow the budget go to disk as states, split by key, and each part is then reduced by itself.
fn reduce_wholly(
    mut input: Stream,
    stage: Arc<Stage>,
    results: Option<SchemaRef>,
    budget: Budget,
) -> BoxFuture<'static, Result<Stream>> {
    let reduce = async move {
        let (mut groups, mut split, merging) = (Groups::new(&stage)?, None, Arc::new(stage.merging()));
        while let Some(batch) = input.try_next().await? {
            groups.add(&batch)?;
            if groups.len() > 1 && budget.calls_for_split(groups.bytes()) {
                let mut parts = split.map_or_else(|| Split::new(&stage.states, merging.keys.clone(), &budget), Ok)?;
                std::mem::replace(&mut groups, Groups::new(&stage)?)
                    .finish(None)?
                    .iter()
                    .try_for_each(|states| parts.write(states))?;
                split = Some(parts);
            }
        }
        let Some(mut split) = split else { return Ok(stream::iter(groups.finish(results.as_ref())?).map(Ok).boxed()) };
        groups.finish(None)?.iter().try_for_each(|states| split.write(states))?;
        let reduce = move |part| reduce_wholly(part, Arc::clone(&merging), results.clone(), budget.for_part());
        Ok(stream::iter(split.read()?).then(reduce).try_flatten().boxed())
    };
    reduce.boxed()
}
