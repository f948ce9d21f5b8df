//! Looks into bound expressions, and puts them together.

use datafusion_common::ScalarValue;
use datafusion_common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion_expr::{BinaryExpr, Expr, Operator, binary_expr, lit};

use super::{ColumnId, ColumnSet};
use crate::functions::Typed;
use crate::types::HiveType;

/// Calls `visit` on `expr` and everything in it.
pub fn walk(expr: &Expr, mut visit: impl FnMut(&Expr)) {
    let walked = expr.apply(|part| {
        visit(part);
        Ok(TreeNodeRecursion::Continue)
    });
    walked.expect("the visitor cannot fail");
}

pub fn columns_in<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> ColumnSet {
    let mut columns = ColumnSet::default();
    exprs.into_iter().for_each(|expr| walk(expr, |part| columns.extend(ColumnId::of(part))));
    columns
}

pub fn reads_only(expr: &Expr, columns: &ColumnSet) -> bool {
    columns_in([expr]).is_subset(columns)
}

pub fn reads_any(expr: &Expr, columns: &ColumnSet) -> bool {
    !columns_in([expr]).is_disjoint(columns)
}

/// Replaces the largest parts of `expr` for which `replacement` has something.
pub fn replace(expr: Expr, replacement: impl Fn(&Expr) -> Option<Expr>) -> Expr {
    let replaced = expr.transform_down(|part| {
        Ok(match replacement(&part) {
            Some(new) => Transformed::new(new, true, TreeNodeRecursion::Jump),
            None => Transformed::no(part),
        })
    });
    replaced.expect("the replacement cannot fail").data
}

pub fn substitute(expr: Expr, value: impl Fn(ColumnId) -> Option<Expr>) -> Expr {
    replace(expr, |part| value(ColumnId::of(part)?))
}

/// The terms of a chain of `operator`, or else `expr` alone.
pub fn terms(expr: Expr, operator: Operator) -> Vec<Expr> {
    let (mut pending, mut terms) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if op == operator => pending.extend([*right, *left]),
            term => terms.push(term),
        }
    }
    terms
}

/// Joins the terms in a balanced tree, whose depth stays small however many there are.
fn chain(terms: impl IntoIterator<Item = Expr>, operator: Operator) -> Option<Expr> {
    itertools::Itertools::tree_reduce(terms.into_iter(), |left, right| binary_expr(left, operator, right))
}

pub fn all_of(terms: impl IntoIterator<Item = Expr>) -> Expr {
    chain(terms, Operator::And).unwrap_or_else(|| lit(true))
}

pub fn any_of(terms: impl IntoIterator<Item = Expr>) -> Expr {
    chain(terms, Operator::Or).unwrap_or_else(|| lit(false))
}

/// Whether a predicate holds, if that does not depend on the row.
pub fn constant_truth(predicate: &Expr) -> Option<bool> {
    if predicate.any_column_refs() || predicate.is_volatile() {
        return None;
    }
    let folded = Typed::new(predicate.clone(), HiveType::Boolean).folded().ok()?;
    Some(folded.constant() == Some(&ScalarValue::Boolean(Some(true))))
}

/// The strongest condition on `columns` alone that follows from `predicate` by its ANDs and ORs.
pub fn implied(predicate: &Expr, columns: &ColumnSet) -> Option<Expr> {
    match predicate {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            chain([left, right].into_iter().filter_map(|term| implied(term, columns)), Operator::And)
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some(implied(left, columns)?.or(implied(right, columns)?))
        }
        term => (reads_only(term, columns) && !term.is_volatile()).then(|| term.clone()),
    }
}

/// `left = right` or `left <=> right`, between a value of one side of a join and a value of the other.
pub struct Equality<'a> {
    pub left: &'a Expr,
    pub right: &'a Expr,
    pub null_safe: bool,
}

impl<'a> Equality<'a> {
    /// Reads `condition` as an equality whose `left` reads only `left_columns`, and whose `right` reads only others.
    pub fn of(condition: &'a Expr, left_columns: &ColumnSet) -> Option<Self> {
        let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) =
            condition
        else {
            return None;
        };
        [(left, right), (right, left)]
            .into_iter()
            .find(|(left, right)| {
                let sides = reads_only(left, left_columns) && !reads_any(right, left_columns);
                sides && left.any_column_refs() && right.any_column_refs()
            })
            .map(|(left, right)| Self { left, right, null_safe: *op != Operator::Eq })
    }
}

pub fn null_safe_equal(left: Expr, right: Expr) -> Expr {
    binary_expr(left, Operator::IsNotDistinctFrom, right)
}

pub fn if_else(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let branches = vec![(Box::new(condition), Box::new(then))];
    Expr::Case(datafusion_expr::Case::new(None, branches, Some(Box::new(otherwise))))
}
