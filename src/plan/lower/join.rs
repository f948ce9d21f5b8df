//! Joins: which side is held in memory, and which conditions are keys.

use std::sync::Arc;

use arrow::datatypes::{Field, Schema};
use datafusion::common::{JoinType, NullEquality};
use datafusion::logical_expr::Expr;
use datafusion::physical_plan::joins::utils::{JoinFilter, build_join_schema};
use itertools::Itertools;

use super::{Layout, Lowering, Order, with_inputs};
use crate::error::Result;
use crate::exec::operators::{Flow, JoinSpec};
use crate::plan::exprs::{Equality, all_of, columns_in};
use crate::plan::{ColumnSet, JoinKind, Node, estimated_rows};

impl Lowering<'_> {
    pub(super) fn join(
        &mut self,
        node: &Node,
        kind: JoinKind,
        conditions: &[Expr],
        wanted: &ColumnSet,
    ) -> Result<Flow> {
        let [left, right] = [&node.inputs[0], &node.inputs[1]];
        let read = with_inputs(wanted, conditions);
        let right_read = if kind.gives_right_columns() { read.clone() } else { columns_in(conditions) };
        let demands = self.place_sieves(node, kind, conditions)?;
        let (left_flow, right_flow) = (self.node(left, &read, Order::Any)?, self.node(right, &right_read, Order::Any)?);
        // Streaming the left side keeps its order, which is what people expect of a small join.
        let holds_left = self.parallel && estimated_rows(left) < estimated_rows(right);
        let (held, streamed, held_node, join_type) = match holds_left {
            true => (left_flow, right_flow, left, join_type(kind)),
            false => (right_flow, left_flow, right, join_type(kind).swap()),
        };
        let sides = [Layout::of(&held)?, Layout::of(&streamed)?];
        let (keys, null_equality, others) = split_conditions(conditions, &held_node.output_set());
        let keys = keys.iter().map(|key| Ok((sides[0].compile(key.left)?, sides[1].compile(key.right)?)));

        let mut fields = build_join_schema(sides[0].schema(), sides[1].schema(), &join_type).0.fields().to_vec();
        if let (JoinKind::Mark(column), Some(mark)) = (kind, fields.last_mut()) {
            *mark = Arc::new(Field::new(column.field_name(), mark.data_type().clone(), true));
        }
        let output = Layout::new(Arc::new(Schema::new(fields)))?;
        let projection = output.positions(wanted);
        let schema = Arc::new(output.schema().project(&projection)?);
        let sieves = demands[usize::from(holds_left)].iter();
        let sieves = sieves.map(|demand| Ok((sides[0].compile(demand.other_key)?, demand.sieve.clone())));
        let spec = JoinSpec {
            sieves: sieves.collect::<Result<_>>()?,
            join_type,
            keys: keys.collect::<Result<_>>()?,
            null_equality,
            filter: (!others.is_empty()).then(|| join_filter(all_of(others), &sides)).transpose()?,
            projection,
            schema,
            memory: self.memory,
        };
        Ok(held.join(streamed, spec).interruptible(self.planner.monitor.clone()))
    }
}

fn join_type(kind: JoinKind) -> JoinType {
    match kind {
        JoinKind::Inner => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::Semi => JoinType::LeftSemi,
        JoinKind::Anti => JoinType::LeftAnti,
        JoinKind::Mark(_) => JoinType::LeftMark,
    }
}

/// The keys, whether their NULLs match, and the conditions that are left to check on each pair of rows.
fn split_conditions<'c>(conditions: &'c [Expr], held: &ColumnSet) -> (Vec<Equality<'c>>, NullEquality, Vec<Expr>) {
    let (keys, mut others): (Vec<_>, Vec<_>) = conditions
        .iter()
        .map(|condition| Equality::of(condition, held).ok_or_else(|| condition.clone()))
        .partition_result();
    if !keys.iter().any(|key| key.null_safe) {
        return (keys, NullEquality::NullEqualsNothing, others);
    }
    others.extend(keys.iter().filter(|key| !key.null_safe).map(|key| key.left.clone().is_not_null()));
    (keys, NullEquality::NullEqualsNull, others)
}

fn join_filter(condition: Expr, sides: &[Layout; 2]) -> Result<JoinFilter> {
    let read = columns_in([&condition]);
    let [left, right] = sides.each_ref().map(|side| side.positions(&read));
    let fields = sides.iter().zip([&left, &right]).flat_map(|(side, positions)| {
        positions.iter().map(|&position| side.schema().field(position).clone().with_nullable(true))
    });
    let layout = Layout::new(Arc::new(Schema::new(fields.collect_vec())))?;
    Ok(JoinFilter::new(
        layout.compile(&condition)?,
        JoinFilter::build_column_indices(left, right),
        Arc::clone(layout.schema()),
    ))
}
