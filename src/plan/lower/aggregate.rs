//! Groupings. Grouping sets become one grouping, of a copy of each row for each set.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, lit};
use datafusion::physical_expr::PhysicalSortExpr;
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use itertools::Itertools;

use super::layout::project;
use super::{Layout, Lowering, Order, only_wanted, with_inputs};
use crate::error::{Error, Result};
use crate::exec::operators::Flow;
use crate::formats::batch;
use crate::plan::exprs::columns_in;
use crate::plan::{Aggregate, ColumnId, ColumnSet, Columns, Definition, GroupingSets, Node};

impl Lowering<'_> {
    pub(super) fn aggregate(&mut self, input: &Node, aggregate: &Aggregate, wanted: &ColumnSet) -> Result<Flow> {
        let calls = only_wanted(&aggregate.calls, wanted);
        if calls.is_empty() && aggregate.keys.is_empty() {
            let schema = self.columns.schema(&[]);
            return Ok(Flow::from_batches(Arc::clone(&schema), vec![batch(&schema, Vec::new(), 1)?]));
        }
        let arguments = columns_in(calls.iter().map(|(_, call)| call));
        let read = with_inputs(&arguments, aggregate.keys.iter().map(|(_, key)| key));
        let flow = self.node(input, &read, Order::Any)?;
        let mut flow = project(flow, &arguments, aggregate.keys.iter().map(|(id, key)| (id.field_name(), key)))?;
        let mut keys = aggregate.keys.iter().map(|(id, _)| *id).collect_vec();
        if let Some(sets) = &aggregate.sets {
            flow = copy_for_sets(flow, aggregate, sets)?;
            keys.push(sets.column);
        }
        let threads = self.threads(&flow);
        let grouped = self.group(flow, &keys, &calls)?;
        match &aggregate.sets {
            Some(sets) => self.with_grand_total(grouped, aggregate, sets, &calls, threads),
            None => Ok(grouped),
        }
    }

    fn group(&self, flow: Flow, keys: &[ColumnId], calls: &[&Definition]) -> Result<Flow> {
        let (layout, threads) = (Layout::of(&flow)?, self.threads(&flow));
        let named =
            keys.iter().map(|key| Ok((layout.compile(&key.expr())?, key.field_name()))).collect::<Result<_>>()?;
        let functions = calls.iter().map(|(id, call)| compile_call(call, &id.field_name(), &layout)).try_collect()?;
        let grouped = flow.aggregate(named, functions, threads)?;
        if self.parallel {
            return Ok(grouped);
        }
        // Hive groups by sorting, and people rely on that order where the data is small enough to look at.
        let layout = Layout::of(&grouped)?;
        let order = keys.iter().positions(|key| self.columns[*key].data_type.is_primitive());
        let order = order.map(|position| PhysicalSortExpr::new_default(layout.column(position))).collect();
        Ok(grouped.sort(order, None))
    }

    /// The set with no keys has a row even if there is no input.
    fn with_grand_total(
        &self,
        flow: Flow,
        aggregate: &Aggregate,
        sets: &GroupingSets,
        calls: &[&Definition],
        threads: usize,
    ) -> Result<Flow> {
        let is_empty = |mask: &&i64| (0..aggregate.keys.len()).all(|index| !aggregate.groups_by(**mask, index));
        let Some(mask) = sets.masks.iter().find(is_empty) else { return Ok(flow) };
        let schema = flow.schema();
        let nulls =
            schema.fields().iter().take(aggregate.keys.len()).map(|key| Ok(ScalarValue::try_from(key.data_type())?));
        let values =
            nulls.chain([Ok((*mask).into())]).chain(calls.iter().map(|(_, call)| value_of_no_rows(call, self.columns)));
        let arrays = values.map(|value| Ok(value?.to_array()?)).collect::<Result<_>>()?;
        Ok(flow.gather(threads).or_else(batch(&schema, arrays, 1)?))
    }
}

/// `flow` ends with the keys. Each copy has NULL for the keys that its set leaves out, and then its mask.
fn copy_for_sets(flow: Flow, aggregate: &Aggregate, sets: &GroupingSets) -> Result<Flow> {
    let layout = Layout::of(&flow)?;
    let fields = layout.schema().fields();
    let first_key = fields.len() - aggregate.keys.len();
    let copy = |&mask: &i64| {
        let value = |position: usize| match position.checked_sub(first_key) {
            Some(key) if !aggregate.groups_by(mask, key) => {
                layout.compile(&lit(ScalarValue::try_from(fields[position].data_type())?))
            }
            _ => Ok(layout.column(position)),
        };
        (0..fields.len()).map(value).chain([layout.compile(&lit(mask))]).collect::<Result<Vec<_>>>()
    };
    let copies: Vec<_> = sets.masks.iter().map(copy).try_collect()?;
    let names = fields.iter().map(|field| field.name().clone()).chain([sets.column.field_name()]);
    Ok(flow.expand(layout.schema_of(names.zip(&copies[0]))?, copies))
}

fn compile_call(call: &Expr, name: &str, layout: &Layout) -> Result<Arc<AggregateFunctionExpr>> {
    let Expr::AggregateFunction(call) = call else { return Err(Error::internal("An aggregate was bound to no call")) };
    let builder = AggregateExprBuilder::new(Arc::clone(&call.func), layout.compile_all(&call.params.args)?);
    Ok(Arc::new(builder.schema(Arc::clone(layout.schema())).alias(name).with_distinct(call.params.distinct).build()?))
}

/// Such as 0 for `count`, and NULL for `sum`.
pub fn value_of_no_rows(call: &Expr, columns: &Columns) -> Result<ScalarValue> {
    let layout = Layout::new(columns.schema(&columns_in([call]).into_iter().collect_vec()))?;
    Ok(compile_call(call, "empty", &layout)?.create_accumulator()?.evaluate()?)
}
