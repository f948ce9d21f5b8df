//! Guesses how many rows an operator gives, from the sizes of files and nothing else.

use datafusion_expr::{BinaryExpr, Expr, Operator as Op};

use crate::plan::exprs::Equality;
use crate::plan::{JoinKind, Node, Operator};

const EQUAL_SHARE: f64 = 0.1;
const OTHER_SHARE: f64 = 0.4;
const ROWS_PER_GROUP: f64 = 4.0;
const ELEMENTS_PER_ARRAY: f64 = 3.0;

/// At least one. The query must be open.
pub fn estimated_rows(node: &Node) -> f64 {
    let input = |index: usize| estimated_rows(&node.inputs[index]);
    let rows = match &node.operator {
        Operator::Scan(scan) => unfiltered_rows(node) * share(&scan.filters),
        Operator::Values { rows, .. } => rows.num_rows() as f64,
        Operator::Filter(predicates) => input(0) * share(predicates),
        Operator::Join { kind: JoinKind::Semi, .. } => {
            input(0) * OTHER_SHARE.min(input(1) / unfiltered_rows(&node.inputs[1]))
        }
        Operator::Join { kind: JoinKind::Anti, .. } => input(0) * OTHER_SHARE,
        Operator::Join { kind: JoinKind::Mark(_), .. } => input(0),
        Operator::Join { kind, conditions } => {
            let (sides, left_columns) = ([input(0), input(1)], node.inputs[0].output_set());
            let matched = if conditions.iter().any(|condition| Equality::of(condition, &left_columns).is_some()) {
                // The smaller side is taken to be unique on the key.
                sides[0] * sides[1] / node.inputs.iter().map(unfiltered_rows).fold(f64::MAX, f64::min)
            } else {
                sides[0] * sides[1] * share(conditions)
            };
            (0..2).filter(|side| kind.pads()[1 - side]).map(|side| sides[side]).fold(matched, f64::max)
        }
        Operator::Aggregate(aggregate) if aggregate.keys.is_empty() => 1.0,
        Operator::Aggregate(_) => input(0) / ROWS_PER_GROUP,
        Operator::Generate { .. } => input(0) * ELEMENTS_PER_ARRAY,
        Operator::Union { .. } => node.inputs.iter().map(estimated_rows).sum(),
        Operator::Limit { count, .. } => input(0).min(*count as f64),
        Operator::Compute(_) | Operator::Window(_) | Operator::Transform { .. } | Operator::Sort { .. } => input(0),
    };
    rows.max(1.0)
}

/// The rows of the largest table behind `node`, which bounds how many values its keys have.
pub(super) fn unfiltered_rows(node: &Node) -> f64 {
    let largest = || node.inputs.iter().map(unfiltered_rows).fold(1.0, f64::max);
    match &node.operator {
        Operator::Scan(scan) => scan.files.as_ref().map_or(1, |files| files.rows().max(1)) as f64,
        Operator::Values { rows, .. } => rows.num_rows().max(1) as f64,
        Operator::Aggregate(_) => (largest() / ROWS_PER_GROUP).max(1.0),
        _ => largest(),
    }
}

/// The share of rows that pass all the predicates.
pub(super) fn share<'a>(predicates: impl IntoIterator<Item = &'a Expr>) -> f64 {
    let one = |predicate: &Expr| match predicate {
        Expr::BinaryExpr(BinaryExpr { left, op: Op::And, right }) => share([&**left, &**right]),
        Expr::BinaryExpr(BinaryExpr { left, op: Op::Or, right }) => (share([&**left]) + share([&**right])).min(1.0),
        Expr::BinaryExpr(BinaryExpr { op: Op::Eq, .. }) | Expr::IsNull(_) => EQUAL_SHARE,
        Expr::BinaryExpr(BinaryExpr { op: Op::NotEq, .. }) | Expr::IsNotNull(_) | Expr::Not(_) => 1.0 - EQUAL_SHARE,
        Expr::ScalarFunction(call) if call.name() == "like" => EQUAL_SHARE,
        _ => OTHER_SHARE,
    };
    predicates.into_iter().map(one).product()
}
