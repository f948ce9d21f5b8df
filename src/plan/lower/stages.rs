//! Cuts a flow into stages for a cluster, wherever an operator needs rows that another task has.
//!
//! A stage runs as one task for each of its parts. Each task lowers the whole query for its own part, and keeps one
//! stage. On one machine everything is one part, and so nothing here has any effect.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion_physical_expr::expressions::Column;
use itertools::Itertools;

use super::layout::sorted_as;
use super::{Lowering, Order};
use crate::error::Result;
use crate::exec::operators::{Flow, Formula, evaluate};
use crate::exec::write::Buckets;
use crate::exec::{Job, Limits};
use crate::functions::SortKey;
use crate::plan::{Node, Operator, Output, Planner, Query, estimated_rows};
use crate::settings::keys;

/// More tasks than slots even out unequal parts, but each leaves a block for every task of the next stage.
const SCANS_PER_SLOT: usize = 4;
const KEYED_PARTS_PER_SLOT: usize = 2;

/// The cluster, as one task sees it.
pub struct Spread<'a> {
    /// How many tasks the cluster runs at once.
    pub slots: usize,
    pub part: usize,
    pub limits: Limits,
    /// The task's rows from an earlier stage, in one stream for each part of that stage.
    pub receive: &'a dyn Fn(usize, SchemaRef) -> Result<Flow>,
}

/// What becomes of the last stage's rows.
pub enum Ending {
    /// They are read one part after another.
    Rows,
    /// Each task writes its own, so those of one bucket must be in one part.
    Files(Option<Buckets>),
}

pub struct Stage {
    pub job: Job,
    pub parts: usize,
    /// The positions of the stages that it reads.
    pub inputs: Vec<usize>,
    /// With none, every task of the next stage reads all the rows.
    pub route: Option<Route>,
}

/// Sends rows with equal keys to the same one of the next stage's `parts`.
pub struct Route {
    pub parts: usize,
    pub keys: Box<Keys>,
    /// The keys in words, to show whether two processes planned alike.
    pub label: String,
}

type Keys = dyn Fn(&RecordBatch) -> Result<Vec<ArrayRef>>;

/// The stage that a flow is part of, until it is cut.
pub(super) struct Uncut {
    pub parts: usize,
    inputs: Vec<usize>,
}

impl Default for Uncut {
    fn default() -> Self {
        Self { parts: 1, inputs: Vec::new() }
    }
}

/// One input of a join.
pub(super) struct Side<'n> {
    pub flow: Flow,
    pub stage: Uncut,
    pub keys: Vec<Formula>,
    pub node: &'n Node,
}

pub fn lower_in_stages(query: &Query, planner: &Planner<'_>, spread: Spread<'_>, ending: Ending) -> Result<Vec<Stage>> {
    let mut lowering = Lowering::new(query, planner, spread.limits.clone());
    lowering.spread = Some(spread);
    let flow = match ending {
        Ending::Rows => lowering.result(query.root(), query.outputs(), Order::Kept)?,
        Ending::Files(None) => lowering.result(query.root(), query.outputs(), Order::Any)?,
        Ending::Files(Some(buckets)) => lowering.in_buckets(query, buckets)?,
    };
    lowering.end_stage(flow, None);
    Ok(lowering.stages)
}

impl Lowering<'_> {
    /// Whether the flow that was lowered last is in several parts.
    pub(super) fn is_spread(&self) -> bool {
        self.stage.parts > 1
    }

    /// Divides a scan of so many bytes among tasks. Gives this task's part and their number, if there are several.
    pub(super) fn divide(&mut self, bytes: u64) -> Option<(usize, usize)> {
        let (spread, settings) = (self.spread.as_ref()?, self.planner.settings());
        let worthwhile = (bytes / settings.get(&keys::TASK_SIZE).0.max(1)) as usize;
        self.stage.parts = worthwhile.clamp(1, spread.slots * SCANS_PER_SLOT);
        self.parallel |= self.is_spread() || bytes >= settings.get(&keys::PARALLEL_THRESHOLD).0;
        self.is_spread().then_some((spread.part, self.stage.parts))
    }

    /// Brings all the rows to one task, in one stream for each part that they were in.
    pub(super) fn parts_in_one_task(&mut self, flow: Flow) -> Result<Flow> {
        self.cut(flow, None)
    }

    /// Brings all the rows to one task, in order.
    pub(super) fn in_one_task(&mut self, flow: Flow) -> Result<Flow> {
        self.by_keys(flow, Vec::new())
    }

    /// Brings rows with equal keys to the same task.
    pub(super) fn by_keys(&mut self, flow: Flow, keys: Vec<Formula>) -> Result<Flow> {
        if self.is_spread() { self.exchange(flow, keys, self.keyed_parts(self.stage.parts)) } else { Ok(flow) }
    }

    /// Brings the rows of a join's sides that may match to the same task.
    ///
    /// The held side can be copied to every task only if the join gives none of its rows alone.
    pub(super) fn meet(&mut self, held: Side, streamed: Side, may_copy_held: bool) -> Result<(Flow, Flow)> {
        let (held_parts, streamed_parts) = (held.stage.parts, streamed.stage.parts);
        let is_cheaper_to_copy = || estimated_rows(held.node) * streamed_parts as f64 <= estimated_rows(streamed.node);
        let copies = may_copy_held && streamed_parts > 1 && (held.keys.is_empty() || is_cheaper_to_copy());
        let parts = if held.keys.is_empty() { 1 } else { self.keyed_parts(held_parts.max(streamed_parts)) };
        let mut stage = Uncut::default();
        let mut bring = |side: Side, is_held: bool| -> Result<Flow> {
            self.stage = side.stage;
            let flow = match (copies, is_held) {
                (true, true) => self.exchange(side.flow, Vec::new(), 1)?,
                (true, false) => side.flow,
                (false, _) if parts == 1 => self.in_one_task(side.flow)?,
                (false, _) => self.exchange(side.flow, side.keys, parts)?,
            };
            self.add_to(&mut stage);
            Ok(flow)
        };
        let flows = (bring(held, true)?, bring(streamed, false)?);
        self.stage = stage;
        Ok(flows)
    }

    /// Adds an input of a union to that union's stage, whose later tasks have no part of a smaller input.
    pub(super) fn unite(&mut self, flow: Flow, union: &mut Uncut, order: Order) -> Result<Flow> {
        let flow = if order.unlimited() == Order::Kept { self.in_one_task(flow)? } else { flow };
        let has_part = self.spread.as_ref().is_none_or(|spread| spread.part < self.stage.parts);
        self.add_to(union);
        Ok(if has_part { flow } else { Flow::from_batches(flow.schema(), Vec::new()) })
    }

    /// The result, with each bucket in one task. Only the rows within a file have an order, so a final sort comes after.
    fn in_buckets(&mut self, query: &Query, buckets: Buckets) -> Result<Flow> {
        let (root, keys) = match &query.root().operator {
            Operator::Sort { keys, .. } => (&query.root().inputs[0], keys.as_slice()),
            _ => (query.root(), &[][..]),
        };
        let key_columns = keys.iter().map(|key| Output::new("key", key.value.clone()));
        let mut flow =
            self.result(root, &query.outputs().iter().cloned().chain(key_columns).collect_vec(), Order::Any)?;
        if self.is_spread() {
            let parts = self.keyed_parts(self.stage.parts).min(buckets.count);
            let keys = Box::new(move |rows: &RecordBatch| Ok(vec![Arc::new(buckets.of_rows(rows)) as ArrayRef]));
            flow = self.cut(flow, Some(Route { parts, keys, label: "bucket".to_owned() }))?.in_streams(1);
        }
        let ordered = |(key, position): (&SortKey, _)| sorted_as(key, Arc::new(Column::new("key", position)));
        Ok(flow.sort(keys.iter().zip(query.outputs().len()..).map(ordered).collect(), None, 1, self.budget.clone()))
    }

    fn add_to(&mut self, stage: &mut Uncut) {
        let Uncut { parts, inputs } = std::mem::take(&mut self.stage);
        stage.parts = stage.parts.max(parts);
        stage.inputs.extend(inputs);
    }

    fn keyed_parts(&self, parts_before: usize) -> usize {
        self.spread.as_ref().map_or(1, |spread| parts_before.min(spread.slots * KEYED_PARTS_PER_SLOT))
    }

    /// With no keys, `parts` is ignored and the next stage gets all the rows.
    fn exchange(&mut self, flow: Flow, keys: Vec<Formula>, parts: usize) -> Result<Flow> {
        let route = (!keys.is_empty()).then(|| Route {
            parts,
            label: keys.iter().join(", "),
            keys: Box::new(move |rows| keys.iter().map(|key| Ok(evaluate(key, rows)?)).collect()),
        });
        Ok(self.cut(flow, route)?.in_streams(1))
    }

    /// Ends the stage with `flow`, and begins one that receives its rows.
    fn cut(&mut self, flow: Flow, route: Option<Route>) -> Result<Flow> {
        let Some(spread) = &self.spread else { return Ok(flow) };
        let received = (spread.receive)(self.stages.len(), flow.schema())?;
        let next = Uncut { parts: route.as_ref().map_or(1, |route| route.parts), inputs: vec![self.stages.len()] };
        self.end_stage(flow, route);
        self.stage = next;
        Ok(received)
    }

    fn end_stage(&mut self, flow: Flow, route: Option<Route>) {
        let Uncut { parts, inputs } = std::mem::take(&mut self.stage);
        self.stages.push(Stage { job: Job { parallel: false, ..self.job(flow) }, parts, inputs, route });
    }
}
