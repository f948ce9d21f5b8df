//! Connects a join to the scans that supply its keys, so that they skip the partitions and rows that cannot match.

use std::sync::Arc;

use datafusion_expr::Expr;

use super::{Layout, Lowering};
use crate::error::Result;
use crate::exec::operators::{KeyFilter, KeyListener};
use crate::exec::scan::Sieve;
use crate::functions::Typed;
use crate::functions::framework::Call;
use crate::plan::exprs::{Equality, reads_only};
use crate::plan::{ColumnId, Definition, JoinKind, Node, Operator, Scan, estimated_rows};
use crate::types::HiveType;

/// Testing a scan's rows pays only if there are this many times as many as the join holds.
const ROWS_PER_HELD_ROW: f64 = 2.0;

/// What joins have added to a scan.
#[derive(Default)]
pub(super) struct Sieves {
    pub partitions: Vec<Sieve>,
    pub filters: Vec<Expr>,
}

impl Lowering<'_> {
    /// Sifts the scans below one side of a join, if the join drops that side's unmatched rows. Call it before that side
    /// is lowered. Gives the values on the other side that the sieves wait for; until then they pass everything.
    pub(super) fn sift<'c>(
        &mut self,
        join: &Node,
        side: usize,
        kind: JoinKind,
        conditions: &'c [Expr],
    ) -> Result<Vec<(&'c Expr, KeyListener)>> {
        let (own, other, mut listeners) = (&join.inputs[side], &join.inputs[1 - side], Vec::new());
        let own_columns = own.output_set();
        let equalities = conditions.iter().filter(|condition| kind.drops_unmatched()[side] && !condition.is_volatile());
        for Equality { left: key, right: other_key, .. } in
            equalities.filter_map(|term| Equality::of(term, &own_columns))
        {
            let Some((leaf, scan, key)) = origin(own, key).filter(|(.., key)| key.any_column_refs()) else { continue };
            if reads_only(key, &scan.partition_keys().iter().copied().collect()) {
                listeners.extend(self.sift_partitions(scan, key)?.map(|listener| (other_key, listener)));
            } else if estimated_rows(leaf) > estimated_rows(other) * ROWS_PER_HELD_ROW {
                listeners.extend(self.sift_rows(scan, key)?.map(|listener| (other_key, listener)));
            }
        }
        Ok(listeners)
    }

    fn sift_partitions(&mut self, scan: &Scan, key: &Expr) -> Result<Option<KeyListener>> {
        let Some(files) = &scan.files else { return Ok(None) };
        let sieve =
            files.scan.sieve(Layout::new(self.columns.schema(scan.partition_keys()))?.compile(key)?.as_ref())?;
        self.sieves_on(scan).partitions.push(sieve.clone());
        Ok(Some(Box::new(move |keys| sieve.admit(keys))))
    }

    fn sift_rows(&mut self, scan: &Scan, key: &Expr) -> Result<Option<KeyListener>> {
        // Equal floats can have different bits.
        let hashes_exactly = |key: &Typed| key.data_type.is_primitive() && !key.data_type.is_floating();
        let Some(key) = ColumnId::of(key).map(|id| self.columns.value(id)).filter(hashes_exactly) else {
            return Ok(None);
        };
        let (filter, call) =
            (Arc::new(KeyFilter::default()), Call::new("may_match", vec![key], &self.planner.environment));
        let tester = Arc::clone(&filter);
        let test = call.kernel(HiveType::Boolean, move |args| Ok(Arc::new(tester.test(&args.array(0)?)?)))?;
        self.sieves_on(scan).filters.push(test.expr);
        Ok(Some(Box::new(move |keys| filter.fill(keys))))
    }

    /// By address, since the copy of a subquery has the same columns.
    pub(super) fn sieves_on(&mut self, scan: &Scan) -> &mut Sieves {
        self.sieves.entry(std::ptr::from_ref(scan).addr()).or_default()
    }
}

/// The scan that `key` comes from, and the key in that scan's terms.
///
/// It looks only through operators whose rows with one value of the key do not depend on the rows with another.
pub fn origin<'n>(node: &'n Node, key: &'n Expr) -> Option<(&'n Node, &'n Scan, &'n Expr)> {
    let defined = |definitions: &'n [Definition]| {
        definitions
            .iter()
            .find(|(id, value)| ColumnId::of(key) == Some(*id) && !value.is_volatile())
            .map(|(_, value)| value)
    };
    let (inputs, key) = match &node.operator {
        Operator::Scan(scan) => return reads_only(key, &node.output_set()).then_some((node, scan, key)),
        Operator::Join { kind: JoinKind::Full, .. } => return None,
        Operator::Join { kind: JoinKind::Right, .. } => (&node.inputs[1..], key),
        Operator::Join { kind: JoinKind::Inner, .. } => (&node.inputs[..], key),
        Operator::Join { .. } | Operator::Filter(_) | Operator::Generate { .. } => (&node.inputs[..1], key),
        Operator::Compute(definitions) => (&node.inputs[..], defined(definitions).unwrap_or(key)),
        Operator::Aggregate(aggregate) if aggregate.sets.is_none() => (&node.inputs[..], defined(&aggregate.keys)?),
        _ => return None,
    };
    inputs.iter().find_map(|input| origin(input, key))
}
