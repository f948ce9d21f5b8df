//! `UNION`, `INTERSECT` and `EXCEPT`.

use itertools::Itertools;

use super::window::row_number;
use super::{Resolver, Selection};
use crate::error::{Error, Result, Span};
use crate::plan::exprs::null_safe_equal;
use crate::plan::{ColumnId, JoinKind, Node, Operator, Output};
use crate::syntax::ast::{self, SetOperator};
use crate::types::{HiveType, union_type};

/// The alias that Hive gives the rows of a set operation, which shows in headers.
const ALIAS: &str = "_u1";

impl Resolver<'_> {
    pub(super) fn set_operations(&mut self, first: &ast::Query, rest: &[ast::SetOperation]) -> Result<Selection> {
        let mut result = self.query(first)?;
        // A run of unions is one operator, however long it is.
        let is_union = |operation: &ast::SetOperation| operation.operator == SetOperator::Union;
        for run in rest.chunk_by(|one, next| is_union(one) && is_union(next) && one.all == next.all) {
            let mut types = result.outputs.iter().map(|output| output.value.data_type.clone()).collect_vec();
            let names = result.outputs.iter().map(|output| output.name.clone()).collect_vec();
            let mut operands = vec![result];
            for operation in run {
                let operand = self.query(&operation.query)?;
                widen(&mut types, &operand.outputs, operation.query.span)?;
                operands.push(operand);
            }
            let operands = operands.into_iter().map(|operand| self.converted(operand, &types)).try_collect()?;
            let (node, columns) = match run[0].operator {
                SetOperator::Union => self.union(operands),
                SetOperator::Intersect => self.match_rows(operands, JoinKind::Semi, run[0].all)?,
                SetOperator::Except => self.match_rows(operands, JoinKind::Anti, run[0].all)?,
            };
            let output = |(name, id)| Output { name, table: Some(ALIAS.into()), value: self.columns.value(id) };
            result = Selection { node, outputs: names.into_iter().zip(columns).map(output).collect() };
            if !run[0].all {
                result = self.distinct(result);
            }
        }
        Ok(result)
    }

    fn converted(&mut self, operand: Selection, types: &[HiveType]) -> Result<Operand> {
        let (mut definitions, mut columns) = (Vec::new(), Vec::new());
        for (output, data_type) in operand.outputs.into_iter().zip(types) {
            let value = self.cast(output.value, data_type)?;
            columns.push(self.define(&output.name, value, &mut definitions));
        }
        Ok((operand.node.compute(definitions), columns))
    }

    fn union(&mut self, operands: Vec<Operand>) -> Operand {
        let (inputs, sources): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
        let columns = sources[0].iter().map(|&id| self.columns.copy(id)).collect_vec();
        (Node { operator: Operator::Union { columns: columns.clone(), sources }, inputs }, columns)
    }

    /// Keeps the first operand's rows by whether the second has them. With `ALL`, the nth copy matches the nth copy.
    fn match_rows(&mut self, mut operands: Vec<Operand>, kind: JoinKind, all: bool) -> Result<Operand> {
        let columns = operands[0].1.clone();
        for (node, keys) in operands.iter_mut().filter(|_| all) {
            let partition = keys.iter().map(|id| id.expr()).collect();
            let (window, number) = row_number(self.columns, &self.planner.environment, partition, Vec::new())?;
            keys.push(number);
            node.update(|node| node.then(window));
        }
        let joined = operands.into_iter().reduce(|(left, left_keys), (right, right_keys)| {
            let equal =
                left_keys.iter().zip(right_keys).map(|(left, right)| null_safe_equal(left.expr(), right.expr()));
            (left.join(kind, right, equal.collect()), left_keys)
        });
        Ok((joined.unwrap_or_default().0, columns))
    }
}

type Operand = (Node, Vec<ColumnId>);

fn widen(types: &mut [HiveType], outputs: &[Output], span: Span) -> Result<()> {
    let mismatch =
        |detail: String| Error::semantic(format!("Schema of both sides of union should match: {detail}")).at(span);
    if outputs.len() != types.len() {
        return Err(mismatch(format!("one has {} columns and the other {}", types.len(), outputs.len())));
    }
    for (data_type, Output { name, value, .. }) in types.iter_mut().zip(outputs) {
        let other = &value.data_type;
        let differ = || {
            mismatch(format!("Column {name} is of type {data_type} on first table and type {other} on second table"))
        };
        *data_type = union_type(data_type, other).ok_or_else(|| differ().hint("Cast one of them."))?;
    }
    Ok(())
}
