//! Joins: which side is held in memory, and which conditions are keys.

use std::mem::take;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema};
use datafusion_expr::Expr;
use itertools::{Itertools, izip};

use super::layout::project;
use super::stages::{Side, Uncut};
use super::{Layout, Lowering, Order, with_inputs};
use crate::error::Result;
use crate::exec::operators::{Alone, Flow, JoinKey, JoinSpec, Pick, Picks, Yields};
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
        let [on_left, on_right] = [0, 1].map(|side| self.sift(node, side, kind, conditions));
        let left_flow = (self.node(left, &read, Order::Any)?, take(&mut self.stage), left);
        let right_flow = (self.node(right, &right_read, Order::Any)?, take(&mut self.stage), right);
        // Streaming the left side keeps its order, which is what people expect of a small join.
        let holds_left = self.parallel && estimated_rows(left) < estimated_rows(right);
        let (held, streamed) = if holds_left { (left_flow, right_flow) } else { (right_flow, left_flow) };
        let (held_columns, yields) = (held.2.output_set(), yields(kind, holds_left));
        let equalities = conditions.iter().map(|condition| Equality::of(condition, &held_columns).ok_or(condition));
        let (keys, others): (Vec<_>, Vec<_>) = equalities.partition_result();
        let held = with_keys(held, &read, keys.iter().map(|key| key.left))?;
        let streamed = with_keys(streamed, &read, keys.iter().map(|key| key.right))?;
        let (held_keys, streamed_keys) = (held.keys.clone(), streamed.keys.clone());
        let (held, streamed) = self.meet(held, streamed, yields.held == Alone::None)?;
        let sides = [Layout::of(&held)?, Layout::of(&streamed)?];
        let keys = izip!(held_keys, streamed_keys, &keys).map(|(held, streamed, key)| JoinKey {
            held,
            streamed,
            null_safe: key.null_safe,
        });
        let filter = || -> Result<_> {
            let picks = picks(&sides, &columns_in(others.iter().copied()), None);
            Ok((Layout::new(Arc::clone(&picks.schema))?.compile(&all_of(others.iter().copied().cloned()))?, picks))
        };
        let mark =
            if let JoinKind::Mark(mark) = kind { Some(self.columns.schema(&[mark]).field(0).clone()) } else { None };
        let listeners = if holds_left { on_right } else { on_left }?.into_iter();
        let listeners = listeners.map(|(key, listener)| Ok((sides[0].compile(key)?, listener)));
        let spec = JoinSpec {
            yields,
            keys: keys.collect(),
            filter: (!others.is_empty()).then(filter).transpose()?,
            output: picks(&sides, wanted, mark),
            listeners: listeners.collect::<Result<_>>()?,
        };
        Ok(held.join(streamed, Arc::new(spec), self.budget.clone()).interruptible(self.planner.monitor.clone()))
    }
}

/// Compiles one side's keys. A random one becomes a column, since a join that spills reads its keys twice.
fn with_keys<'e, 'n>(
    (flow, stage, node): (Flow, Uncut, &'n Node),
    read: &ColumnSet,
    keys: impl Iterator<Item = &'e Expr> + Clone,
) -> Result<Side<'n>> {
    let mut next = flow.schema().fields().len()..;
    let random = keys.clone().filter(|key| key.is_volatile()).enumerate();
    let flow = project(flow, read, random.map(|(index, key)| (format!("key{index}"), key)))?;
    let layout = Layout::of(&flow)?;
    let compile = |key: &Expr| match key.is_volatile().then(|| next.next()).flatten() {
        Some(position) => Ok(layout.column(position)),
        None => layout.compile(key),
    };
    Ok(Side { flow, stage, keys: keys.map(compile).try_collect()?, node })
}

fn yields(kind: JoinKind, holds_left: bool) -> Yields {
    let (left, right) = match kind {
        JoinKind::Inner => (Alone::None, Alone::None),
        JoinKind::Left | JoinKind::Anti => (Alone::Unmatched, Alone::None),
        JoinKind::Right => (Alone::None, Alone::Unmatched),
        JoinKind::Full => (Alone::Unmatched, Alone::Unmatched),
        JoinKind::Semi => (Alone::Matched, Alone::None),
        JoinKind::Mark(_) => (Alone::All, Alone::None),
    };
    let (held, streamed) = if holds_left { (left, right) } else { (right, left) };
    Yields { pairs: kind.gives_right_columns(), held, streamed }
}

/// Those of `columns` that the held and the streamed side have, and then the mark.
fn picks([held, streamed]: &[Layout; 2], columns: &ColumnSet, mark: Option<Field>) -> Picks {
    let side = |layout: &Layout, pick: fn(usize) -> Pick| {
        let picked = |position| (pick(position), layout.schema().field(position).clone().with_nullable(true));
        layout.positions(columns).into_iter().map(picked).collect_vec()
    };
    let all = side(held, Pick::Held).into_iter().chain(side(streamed, Pick::Streamed));
    let (columns, fields): (_, Vec<_>) = all.chain(mark.map(|field| (Pick::Mark, field))).unzip();
    Picks { columns, schema: Arc::new(Schema::new(fields)) }
}
