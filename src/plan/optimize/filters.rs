//! Moves each predicate as close to the tables as it can go.

use datafusion_common::ScalarValue;
use datafusion_expr::{BinaryExpr, Expr, Operator as Op};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use super::join_filters;
use crate::exec::operators::Leaders;
use crate::plan::exprs::{all_of, any_of, columns_in, constant_truth, reads_any, reads_only, substitute, terms, walk};
use crate::plan::{Aggregate, ColumnId, ColumnSet, Columns, Definition, Node, Operator, Window};

/// A predicate takes in the expressions that it reads only while they add no more parts than this, since nested
/// subqueries could otherwise double it at each level.
const MAX_INLINED_PARTS: usize = 64;
/// An `OR` of fewer branches is left as it is.
const FEWEST_LISTED: usize = 16;

/// `node`, filtered by `predicates`.
pub fn push_filters(mut node: Node, mut predicates: Vec<Expr>, columns: &Columns) -> Node {
    if let Operator::Filter(own) = node.operator {
        let (volatile, mut movable): (Vec<_>, Vec<_>) = conjuncts(own).into_iter().partition(Expr::is_volatile);
        movable.append(&mut predicates);
        return push_filters(node.inputs.remove(0), movable, columns).filter(volatile);
    }
    let mut below = vec![Vec::new(); node.inputs.len()];
    match &mut node.operator {
        Operator::Scan(scan) => scan.filters.extend(conjuncts(std::mem::take(&mut predicates))),
        Operator::Compute(definitions) => below[0] = take_through(&mut predicates, definitions, |_| true),
        Operator::Join { .. } => below = join_filters::distribute(&mut node, &mut predicates, columns).into(),
        Operator::Aggregate(aggregate) => below[0] = below_aggregate(&mut predicates, aggregate),
        Operator::Window(window) => {
            window.leaders = predicates.iter().find_map(|predicate| leaders(predicate, window));
            let keys: ColumnSet = window.partition.iter().filter_map(ColumnId::of).collect();
            below[0] = predicates.extract_if(.., |predicate| reads_only(predicate, &keys)).collect();
        }
        Operator::Generate { arrays, .. } => {
            let generated = arrays.iter().map(|(id, _)| *id).collect();
            below[0] = predicates.extract_if(.., |predicate| !reads_any(predicate, &generated)).collect();
        }
        Operator::Union { columns, sources } => {
            for (below, source) in below.iter_mut().zip(sources) {
                let renamed = columns.iter().copied().zip(source.iter().map(|id| id.expr())).collect_vec();
                *below = take_through(&mut predicates.clone(), &renamed, |_| true);
            }
            predicates.clear();
        }
        Operator::Sort { .. } => below[0].append(&mut predicates),
        Operator::Filter(_) | Operator::Values { .. } | Operator::Transform { .. } | Operator::Limit { .. } => {}
    }
    node.inputs =
        node.inputs.into_iter().zip(below).map(|(input, below)| push_filters(input, below, columns)).collect();
    node.filter(conjuncts(predicates))
}

/// Splits predicates at their ANDs, and drops those that repeat or always hold.
pub(super) fn conjuncts(predicates: Vec<Expr>) -> Vec<Expr> {
    let split = predicates.into_iter().flat_map(|predicate| terms(predicate, Op::And)).flat_map(factored);
    let mut seen = HashSet::default();
    split
        .filter(|term| term.is_volatile() || (constant_truth(term) != Some(true) && seen.insert(term.clone())))
        .collect()
}

/// `(a AND b) OR (a AND c)` is `a` and `b OR c`, of which `a` may be a join's key.
fn factored(predicate: Expr) -> Vec<Expr> {
    if !matches!(predicate, Expr::BinaryExpr(BinaryExpr { op: Op::Or, .. })) || predicate.is_volatile() {
        return vec![predicate];
    }
    let branches = terms(predicate, Op::Or).into_iter().map(|branch| terms(branch, Op::And)).collect_vec();
    let mut common = branches[0].clone();
    common.retain(|term| branches.iter().all(|branch| branch.contains(term)));
    let rest = branches.into_iter().map(|branch| all_of(branch.into_iter().filter(|term| !common.contains(term))));
    let rest = any_of(with_lists(rest.collect()));
    common.push(rest);
    common
}

/// Turns many branches such as `id = 7` into one `IN`, which looks a value up where they would try each.
fn with_lists(branches: Vec<Expr>) -> Vec<Expr> {
    if branches.len() < FEWEST_LISTED {
        return branches;
    }
    let (mut lists, mut others) = (IndexMap::<Expr, Vec<Expr>>::new(), Vec::new());
    for branch in branches {
        match branch {
            Expr::BinaryExpr(BinaryExpr { left, op: Op::Eq, right }) if right.as_literal().is_some() => {
                lists.entry(*left).or_default().push(*right);
            }
            other => others.push(other),
        }
    }
    lists.into_iter().map(|(value, list)| value.in_list(list, false)).chain(others).collect()
}

/// Removes the predicates that are `allowed` and can be restated in terms of what `definitions` read, and restates them.
fn take_through(predicates: &mut Vec<Expr>, definitions: &[Definition], allowed: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    if predicates.is_empty() {
        return Vec::new();
    }
    let values: HashMap<ColumnId, &Expr> = definitions.iter().map(|(id, value)| (*id, value)).collect();
    let can_inline = |predicate: &Expr| {
        let mut added = 0;
        walk(predicate, |part| {
            if let Some(value) = ColumnId::of(part).and_then(|id| values.get(&id)) {
                walk(value, |_| added += 1);
                added -= 1;
            }
        });
        let volatile = columns_in([predicate]).iter().filter_map(|id| values.get(id)).any(|value| value.is_volatile());
        added <= MAX_INLINED_PARTS && !volatile
    };
    let movable = predicates.extract_if(.., |predicate| allowed(predicate) && can_inline(predicate));
    movable.map(|predicate| substitute(predicate, |id| values.get(&id).copied().cloned())).collect()
}

fn below_aggregate(predicates: &mut Vec<Expr>, aggregate: &Aggregate) -> Vec<Expr> {
    let masks = aggregate.sets.iter().flat_map(|sets| &sets.masks);
    let in_every_set = |index: &usize| masks.clone().all(|mask| aggregate.groups_by(*mask, *index));
    let keys: ColumnSet = (0..aggregate.keys.len()).filter(in_every_set).map(|index| aggregate.keys[index].0).collect();
    // With no keys there is a row even for no input.
    take_through(predicates, &aggregate.keys, |predicate| !keys.is_empty() && reads_only(predicate, &keys))
}

/// The rows of each partition that can pass a test such as `row_number <= 3`.
fn leaders(predicate: &Expr, window: &Window) -> Option<Leaders> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = predicate else { return None };
    let (column, op, limit) = if left.as_literal().is_some() { (right, op.swap()?, left) } else { (left, *op, right) };
    let &ScalarValue::Int32(Some(limit)) = limit.as_literal()? else { return None };
    let rows = match op {
        Op::Eq | Op::LtEq => limit,
        Op::Lt => limit.checked_sub(1)?,
        _ => return None,
    };
    let name = |call: &Expr| match call {
        Expr::WindowFunction(call) => {
            ["row_number", "rank", "dense_rank"].into_iter().find(|name| *name == call.fun.name())
        }
        _ => None,
    };
    let tested = name(&window.calls.iter().find(|(id, _)| Some(*id) == ColumnId::of(column))?.1)?;
    let only_ranks = window.calls.iter().all(|(_, call)| name(call).is_some());
    (only_ranks && tested != "dense_rank" && rows > 0)
        .then(|| Leaders { rows: rows as usize, with_ties: tested == "rank" })
}
