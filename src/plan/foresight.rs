//! Prunes a table of many partitions by the small side of a join, before the table's folders are listed.
//!
//! A join tells a scan its keys in any case, but only after the listing, which then takes most of the time.

use arrow::array::ArrayRef;
use datafusion_expr::Expr;
use itertools::Itertools;

use super::exprs::{Equality, columns_in, reads_only};
use super::lower::{Layout, origin};
use super::{Columns, Node, Operator, Planner, Query, Scan};
use crate::error::Result;
use crate::exec::Engine;
use crate::exec::operators::evaluate;
use crate::exec::scan::{Sieve, partition_values};
use crate::formats::batch;

/// Fewer are listed in no time.
const MANY_PARTITIONS: usize = 200;
/// The small side is read again for the join, so it may cost only a part of what listing a partition does.
const SMALL_BYTES_PER_PARTITION: u64 = 2 << 10;

/// A join's demand that `key`, over the partition keys of a scan, equal `wanted` in some row of `other`.
struct Demand {
    /// The scan's address, since the copy of a subquery has the same columns.
    scan: usize,
    key: Expr,
    other: Node,
    wanted: Expr,
}

impl Query {
    /// The query's claims must be locked.
    pub(super) fn prune_by_joins(&mut self, planner: &Planner<'_>, engine: &Engine) -> Result<()> {
        if !self.root().scans().any(has_many_partitions) {
            return Ok(());
        }
        // Both readings of a small side must see the same files.
        self.root_mut()
            .try_each_scan(&mut |scan| if has_many_partitions(scan) { Ok(()) } else { scan.list(planner).map(drop) })?;
        for demand in self.root().descendants().flat_map(demands).collect_vec() {
            let labels = self.labels().clone();
            let values = demand.values(&labels, planner, engine)?;
            self.root_mut().try_each_scan(&mut |scan| match address(scan) == demand.scan {
                true => demand.prune(scan, &values, &labels, planner),
                false => Ok(()),
            })?;
        }
        Ok(())
    }
}

impl Demand {
    /// Reads the small side.
    fn values(&self, labels: &Columns, planner: &Planner<'_>, engine: &Engine) -> Result<Vec<ArrayRef>> {
        let columns = columns_in([&self.wanted]).into_iter().collect_vec();
        let wanted = Layout::new(labels.schema(&columns))?.compile(&self.wanted)?;
        let batches = Query::of_columns(self.other.clone(), labels.clone(), &columns).start(planner, engine)?;
        batches.map(|rows| Ok(evaluate(&wanted, &rows?)?)).collect()
    }

    fn prune(&self, scan: &mut Scan, values: &[ArrayRef], labels: &Columns, planner: &Planner<'_>) -> Result<()> {
        let layout = Layout::new(labels.schema(scan.partition_keys()))?;
        let keys = partition_values(&scan.table, &scan.partitions, planner.settings())?;
        let keys = batch(layout.schema(), keys, scan.partitions.len())?;
        let (sieve, mut numbers) = (Sieve::new(layout.compile(&self.key)?.as_ref(), &keys)?, 0..);
        sieve.admit(values)?;
        scan.partitions.retain(|_| numbers.next().is_some_and(|number| sieve.passes(number)));
        Ok(())
    }
}

fn has_many_partitions(scan: &Scan) -> bool {
    scan.partitions.len() >= MANY_PARTITIONS && scan.files.is_none() && scan.portion.is_none()
}

fn address(scan: &Scan) -> usize {
    std::ptr::from_ref(scan).addr()
}

fn demands(join: &Node) -> Vec<Demand> {
    let Operator::Join { kind, conditions } = &join.operator else { return Vec::new() };
    let sides = (0..2).filter(|&side| kind.drops_unmatched()[side]);
    let demand = |(side, condition): (usize, &Expr)| {
        let (own, other) = (&join.inputs[side], &join.inputs[1 - side]);
        let equality = Equality::of(condition, &own.output_set()).filter(|_| !condition.is_volatile())?;
        let (_, scan, key) = origin(own, equality.left).filter(|(_, scan, _)| has_many_partitions(scan))?;
        let is_on_partitions =
            key.any_column_refs() && reads_only(key, &scan.partition_keys().iter().copied().collect());
        let most_bytes = scan.partitions.len() as u64 * SMALL_BYTES_PER_PARTITION;
        (is_on_partitions && other.descendants().all(|node| is_cheap_to_repeat(node, most_bytes))).then(|| Demand {
            scan: address(scan),
            key: key.clone(),
            other: other.clone(),
            wanted: equality.right.clone(),
        })
    };
    sides.cartesian_product(conditions).filter_map(demand).collect()
}

/// Whether the operator quickly gives the same rows each time, if its input does.
fn is_cheap_to_repeat(node: &Node, most_bytes: u64) -> bool {
    let is_steady = || !node.operator.clone().exprs_mut().iter().any(|expr| expr.is_volatile());
    let ignores_order =
        |call: &Expr| matches!(call, Expr::AggregateFunction(it) if matches!(it.func.name(), "min" | "max" | "count"));
    match &node.operator {
        Operator::Scan(scan) => {
            let is_small = scan.files.as_ref().is_some_and(|files| files.scan.bytes() <= most_bytes);
            is_small && !scan.table.is_system() && !scan.filters.iter().any(Expr::is_volatile)
        }
        Operator::Values { .. } | Operator::Union { .. } => true,
        Operator::Compute(_) | Operator::Filter(_) | Operator::Generate { .. } => is_steady(),
        Operator::Aggregate(aggregate) => is_steady() && aggregate.calls.iter().all(|(_, call)| ignores_order(call)),
        _ => false,
    }
}
