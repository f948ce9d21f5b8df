//! A result column that a filter holds equal to a constant is that constant, and need not be carried from the scan.

use datafusion_expr::{BinaryExpr, Expr, Operator as Op};

use crate::plan::{ColumnId, Node, Operator, Output};

pub fn propagate_constants(root: &Node, outputs: &mut [Output]) {
    let mut node = root;
    let scan = loop {
        node = match &node.operator {
            Operator::Scan(scan) => break scan,
            Operator::Compute(_) | Operator::Filter(_) | Operator::Sort { .. } | Operator::Limit { .. } => {
                &node.inputs[0]
            }
            _ => return,
        };
    };
    for (column, constant) in scan.filters.iter().chain(&scan.partition_filters).filter_map(fixed_column) {
        // -0.0 equals 0.0, but does not print like it.
        let is_exact =
            |output: &&mut Output| output.value.data_type.is_primitive() && !output.value.data_type.is_floating();
        for output in outputs.iter_mut().filter(is_exact).filter(|output| output.value.expr == *column) {
            output.value.expr = constant.clone();
        }
    }
}

fn fixed_column(condition: &Expr) -> Option<(&Expr, &Expr)> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Op::Eq, right }) = condition else { return None };
    let is_fixed =
        |(column, constant): &(&Expr, &Expr)| ColumnId::of(column).is_some() && constant.as_literal().is_some();
    [(&**left, &**right), (right, left)].into_iter().find(is_fixed)
}
