//! Dynamic partition pruning: connects a join to the scans whose partition keys it matches on.

use datafusion::logical_expr::Expr;

use super::{Layout, Lowering};
use crate::error::Result;
use crate::exec::scan::Sieve;
use crate::plan::exprs::{Equality, reads_only};
use crate::plan::{ColumnId, JoinKind, Node, Operator, Scan};

/// A sieve on one side of a join, and the value on the other side that should fill it.
pub(super) struct Demand<'c> {
    pub sieve: Sieve,
    pub other_key: &'c Expr,
}

impl Lowering<'_> {
    /// Puts sieves on the scans below each side of a join that drops that side's unmatched rows. Call it before the sides
    /// are lowered. A sieve that is never filled passes everything.
    pub(super) fn place_sieves<'c>(
        &mut self,
        join: &Node,
        kind: JoinKind,
        conditions: &'c [Expr],
    ) -> Result<[Vec<Demand<'c>>; 2]> {
        let drops_left = matches!(kind, JoinKind::Inner | JoinKind::Right | JoinKind::Semi);
        let drops_right = !matches!(kind, JoinKind::Right | JoinKind::Full);
        let mut demands = [Vec::new(), Vec::new()];
        for ((side, drops), demands) in join.inputs.iter().zip([drops_left, drops_right]).zip(&mut demands) {
            let own_columns = side.output_set();
            let equalities = conditions.iter().filter_map(|condition| Equality::of(condition, &own_columns));
            for Equality { left: key, right: other_key, .. } in equalities.filter(|_| drops) {
                if let Some(sieve) = self.place_sieve(side, key)?.filter(|_| !other_key.is_volatile()) {
                    demands.push(Demand { sieve, other_key });
                }
            }
        }
        Ok(demands)
    }

    fn place_sieve(&mut self, side: &Node, key: &Expr) -> Result<Option<Sieve>> {
        let Some(scan) = scan_partitioned_by(side, key).filter(|_| !key.is_volatile()) else { return Ok(None) };
        let Some(files) = &scan.files else { return Ok(None) };
        let keys = partition_keys(scan);
        let sieve = files.scan.sieve(Layout::new(self.columns.schema(keys))?.compile(key)?.as_ref())?;
        self.sieves.push((keys[0], sieve.clone()));
        Ok(Some(sieve))
    }

    pub(super) fn sieves_on(&self, scan: &Scan) -> Vec<Sieve> {
        let own = self.sieves.iter().filter(|(key, _)| partition_keys(scan).first() == Some(key));
        own.map(|(_, sieve)| sieve.clone()).collect()
    }
}

fn partition_keys(scan: &Scan) -> &[ColumnId] {
    &scan.columns[scan.table.storage.columns.len()..][..scan.table.partition_keys.len()]
}

/// Looks only through operators that treat each row by itself, so that skipping some rows changes no others.
fn scan_partitioned_by<'n>(node: &'n Node, key: &Expr) -> Option<&'n Scan> {
    let inputs = match &node.operator {
        Operator::Scan(scan) => {
            return reads_only(key, &partition_keys(scan).iter().copied().collect()).then_some(scan);
        }
        Operator::Join { kind: JoinKind::Full, .. } => return None,
        Operator::Join { kind: JoinKind::Right, .. } => &node.inputs[1..],
        Operator::Join { kind: JoinKind::Inner, .. } => &node.inputs[..],
        Operator::Join { .. } | Operator::Compute(_) | Operator::Filter(_) | Operator::Generate { .. } => {
            &node.inputs[..1]
        }
        _ => return None,
    };
    inputs.iter().find_map(|input| scan_partitioned_by(input, key))
}
