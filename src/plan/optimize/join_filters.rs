//! Shares out the predicates above a join, and its own conditions, between the join and its two sides.

use datafusion_expr::{BinaryExpr, Expr, Operator as Op};

use super::filters::conjuncts;
use crate::functions::Typed;
use crate::plan::exprs::{Equality, columns_in, constant_truth, implied, reads_only, substitute};
use crate::plan::{ColumnId, ColumnSet, Columns, JoinKind, Node, Operator};

/// Gives the predicates for the left and the right input, and leaves in `above` those that must stay there.
pub(super) fn distribute(join: &mut Node, above: &mut Vec<Expr>, columns: &Columns) -> [Vec<Expr>; 2] {
    let mut below = [Vec::new(), Vec::new()];
    let Operator::Join { kind, conditions } = &mut join.operator else { return below };
    let sides = [join.inputs[0].output_set(), join.inputs[1].output_set()];
    *above = conjuncts(std::mem::take(above));
    *kind = tightened(*kind, above, &sides, columns);
    if *kind == JoinKind::Inner {
        conditions.append(above);
    }
    *conditions = conjuncts(std::mem::take(conditions));
    let filtered = kind.drops_unmatched();
    for side in 0..2 {
        if !kind.pads()[side] && (side == 0 || kind.gives_right_columns()) {
            below[side].extend(take_for(above, &sides[side]));
        }
        if filtered[side] {
            below[side].extend(take_for(conditions, &sides[side]));
        }
    }
    let equalities = conditions.iter().filter_map(|condition| Equality::of(condition, &sides[0]));
    let pairs: Vec<[ColumnId; 2]> =
        equalities.filter_map(|equal| Some([ColumnId::of(equal.left)?, ColumnId::of(equal.right)?])).collect();
    for (from, to) in [(0, 1), (1, 0)].into_iter().filter(|(_, to)| filtered[*to] && !pairs.is_empty()) {
        let mut known = facts(&join.inputs[from]);
        known.extend(&below[from]);
        let carried: Vec<_> = pairs.iter().flat_map(|pair| carry(&known, pair[from], pair[to])).collect();
        below[to].extend(carried);
    }
    below
}

/// Takes the predicates on `side` alone, and adds what the others imply for it.
fn take_for(predicates: &mut Vec<Expr>, side: &ColumnSet) -> Vec<Expr> {
    let mut taken: Vec<_> = predicates.extract_if(.., |term| reads_only(term, side) && !term.is_volatile()).collect();
    taken.extend(predicates.iter().filter_map(|predicate| implied(predicate, side)));
    taken
}

/// An outer join need not make the padded rows that a predicate above it would drop.
fn tightened(kind: JoinKind, above: &[Expr], sides: &[ColumnSet; 2], columns: &Columns) -> JoinKind {
    if !kind.gives_right_columns() {
        return kind;
    }
    let pads = |side: usize| kind.pads()[side] && !above.iter().any(|term| rejects_nulls(term, &sides[side], columns));
    match (pads(0), pads(1)) {
        (false, false) => JoinKind::Inner,
        (false, true) => JoinKind::Left,
        (true, false) => JoinKind::Right,
        (true, true) => JoinKind::Full,
    }
}

/// Whether `predicate` is sure to fail when all the columns of `side` are NULL.
fn rejects_nulls(predicate: &Expr, side: &ColumnSet, columns: &Columns) -> bool {
    if let Expr::BinaryExpr(BinaryExpr { left, op: Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq, right }) =
        predicate
        && [left, right].into_iter().filter_map(|operand| ColumnId::of(operand)).any(|id| side.contains(&id))
    {
        return true;
    }
    let null = |id: ColumnId| Some(Typed::null(columns[id].data_type.clone()).ok()?.expr);
    reads_only(predicate, side) && constant_truth(&substitute(predicate.clone(), null)) == Some(false)
}

/// Predicates that hold for every row of `node`.
fn facts(node: &Node) -> Vec<&Expr> {
    match &node.operator {
        Operator::Filter(predicates) => predicates.iter().chain(facts(&node.inputs[0])).collect(),
        Operator::Join { kind, conditions } => {
            let sides = if kind.gives_right_columns() { 0..2 } else { 0..1 };
            let inputs = sides.filter(|side| !kind.pads()[*side]).flat_map(|side| facts(&node.inputs[side]));
            inputs.chain(conditions.iter().filter(|_| *kind == JoinKind::Inner)).collect()
        }
        Operator::Compute(_) | Operator::Window(_) | Operator::Sort { .. } | Operator::Limit { .. } => {
            facts(&node.inputs[0])
        }
        _ => Vec::new(),
    }
}

/// What is known of one column, restated for another that equals it.
fn carry(known: &[&Expr], from: ColumnId, to: ColumnId) -> Vec<Expr> {
    let about_it = known.iter().filter(|fact| columns_in([**fact]).into_iter().eq([from]) && !fact.is_volatile());
    about_it.map(|&fact| substitute(fact.clone(), |_| Some(to.expr()))).collect()
}
