//! A grouping that a query has more than once, as when it names a `WITH` query or a view twice, is computed once.

use std::mem::{Discriminant, discriminant};

use datafusion_expr::Expr;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Layout, Lowering};
use crate::error::Result;
use crate::exec::operators::Flow;
use crate::plan::exprs::substitute;
use crate::plan::{Aggregate, ColumnId, ColumnSet, JoinKind, Node, Operator};

/// The groupings of a query that give the same rows as another.
#[derive(Default)]
pub(super) struct Twins {
    /// By the address of each: its family, and how many are in that.
    families: HashMap<usize, (usize, usize)>,
    /// By family, and by which of its columns are wanted.
    flows: HashMap<(usize, Vec<bool>), Flow>,
}

impl Twins {
    pub fn of(root: &Node) -> Self {
        let groupings = root.descendants().filter(|node| matches!(node.operator, Operator::Aggregate(_))).collect_vec();
        if groupings.len() < 2 {
            return Self::default();
        }
        let alike = groupings.into_iter().filter_map(|node| Some((steps_of(node)?, address(node)))).into_group_map();
        let families = alike.into_values().filter(|members| members.len() > 1);
        let numbered =
            families.flat_map(|members| members.iter().map(|&own| (own, (members[0], members.len()))).collect_vec());
        Self { families: numbered.collect(), flows: HashMap::default() }
    }
}

impl Lowering<'_> {
    pub(super) fn aggregate_once(&mut self, node: &Node, aggregate: &Aggregate, wanted: &ColumnSet) -> Result<Flow> {
        let family = self.twins.families.get(&address(node)).copied().filter(|_| self.spread.is_none());
        // A twin that a join prunes may read far less by itself.
        let family = family.filter(|_| node.scans().all(|scan| self.sieves_on(scan).partitions.is_empty()));
        let Some((family, members)) = family else { return self.aggregate(&node.inputs[0], aggregate, wanted) };
        let is_given = |id: &ColumnId| wanted.contains(id) || aggregate.calls.iter().all(|(call, _)| call != id);
        let defined = node.operator.defines();
        let key = (family, defined.iter().map(is_given).collect_vec());
        let given = defined.into_iter().filter(is_given).collect_vec();
        if !self.twins.flows.contains_key(&key) {
            // What one twin's join would drop, another may need.
            node.scans().for_each(|scan| self.sieves_on(scan).filters.clear());
            let flow = self.aggregate(&node.inputs[0], aggregate, wanted)?;
            self.twins.flows.insert(key.clone(), flow.shared(members, self.budget.clone()));
        }
        let flow = self.twins.flows[&key].clone();
        let layout = Layout::of(&flow)?;
        let values = (0..given.len()).map(|position| layout.column(position)).collect_vec();
        Ok(flow.project(layout.schema_of(given.iter().map(|id| id.field_name()).zip(&values))?, values))
    }
}

fn address(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

/// An operator, with its columns numbered in the order that they appear in.
#[derive(PartialEq, Eq, Hash)]
struct Step {
    detail: Detail,
    exprs: Vec<Expr>,
}

#[derive(PartialEq, Eq, Hash)]
enum Detail {
    Scan { table: String, partitions: Vec<String> },
    Compute,
    Filter,
    Join(Discriminant<JoinKind>),
    Aggregate { keys: usize, masks: Option<Vec<i64>> },
}

/// Equal for trees that give the same rows. `None` if the tree might give other rows each time.
fn steps_of(root: &Node) -> Option<Vec<Step>> {
    let ids = root.descendants().flat_map(|node| node.operator.defines()).collect_vec();
    // The copy of a subquery has the same columns as its original, which no numbering tells apart.
    let numbers: HashMap<ColumnId, usize> = ids.iter().copied().zip(0..).collect();
    let numbered = |expr: Expr| substitute(expr, |id| Some(datafusion_expr::col(format!("_{}", numbers.get(&id)?))));
    let step = |node: &Node| {
        let (detail, exprs) = describe(&node.operator).filter(|(_, exprs)| !exprs.iter().any(Expr::is_volatile))?;
        Some(Step { detail, exprs: exprs.into_iter().map(numbered).collect() })
    };
    root.descendants().map(step).collect::<Option<_>>().filter(|_| numbers.len() == ids.len())
}

fn describe(operator: &Operator) -> Option<(Detail, Vec<Expr>)> {
    let detail = match operator {
        Operator::Scan(scan) if scan.portion.is_none() && scan.only_files.is_none() => {
            let partitions = scan.partitions.iter().map(|partition| partition.name.clone()).collect();
            return Some((Detail::Scan { table: scan.table.full_name(), partitions }, scan.filters.clone()));
        }
        Operator::Compute(_) => Detail::Compute,
        Operator::Filter(_) => Detail::Filter,
        Operator::Join { kind, .. } => Detail::Join(discriminant(kind)),
        Operator::Aggregate(Aggregate { keys, sets, .. }) => {
            Detail::Aggregate { keys: keys.len(), masks: sets.as_ref().map(|sets| sets.masks.clone()) }
        }
        _ => return None,
    };
    Some((detail, operator.clone().exprs_mut().into_iter().map(|expr| expr.clone()).collect()))
}
