//! `WHERE` and `HAVING`, and subqueries in expressions, which all become joins.

use arrow::array::AsArray;
use datafusion_common::ScalarValue;
use datafusion_expr::{BinaryExpr, Expr, Operator as Op, lit};
use datafusion_functions_aggregate::count::count_udaf;
use datafusion_functions_aggregate::first_last::first_value_udaf;
use itertools::Itertools;

use super::decorrelate::Decorrelator;
use super::expr::find;
use super::{Resolver, Selection, Source};
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::functions::framework::Call;
use crate::plan::exprs::{columns_in, if_else, substitute};
use crate::plan::{Aggregate, JoinKind, Node, Operator};
use crate::syntax::ast::{self, ExprKind};
use crate::types::HiveType;

/// A subquery's rows, and the conditions under which one matches an outer row.
type Match = (Node, Vec<Expr>);

/// What `IN` or `EXISTS` comes to.
enum Test {
    /// The subquery's single row has been joined already.
    Value(Expr),
    /// True if there is a match. Otherwise it is NULL if there is one that is `unknown`, and else false.
    Matches { certain: Match, unknown: Option<Match> },
}

fn is_subquery(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ExprKind::InSubquery { .. } | ExprKind::Exists(_) | ExprKind::Subquery(_))
}

impl Resolver<'_> {
    pub(super) fn filter(&mut self, source: &mut Source, condition: &ast::Expr) -> Result<()> {
        let terms = find([condition], &|expr| !matches!(expr.kind, ExprKind::And(_)));
        let (plain, nested): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|term| find([*term], &is_subquery).is_empty());
        let predicates = plain.into_iter().map(|term| self.predicate(term, &source.scope)).try_collect()?;
        source.node.update(|node| node.filter(predicates));
        nested
            .into_iter()
            .try_for_each(|term| self.filter_by_subquery(source, term).map_err(|error| error.at(term.span)))
    }

    fn filter_by_subquery(&mut self, source: &mut Source, term: &ast::Expr) -> Result<()> {
        let (tested, negated) = match &term.kind {
            ExprKind::Not(operand) => (&**operand, true),
            _ => (term, false),
        };
        let predicate = match self.test(source, tested)? {
            Some(Test::Matches { certain, unknown }) => {
                let kind = if negated { JoinKind::Anti } else { JoinKind::Semi };
                for (rows, conditions) in std::iter::once(certain).chain(unknown.filter(|_| negated)) {
                    source.node.update(|node| node.join(kind, rows, conditions));
                }
                return Ok(());
            }
            Some(Test::Value(value)) if negated => !value,
            Some(Test::Value(value)) => value,
            None => {
                self.lift_subqueries(source, [term])?;
                self.predicate(term, &source.scope)?
            }
        };
        source.node.update(|node| node.filter(vec![predicate]));
        Ok(())
    }

    /// Joins the subqueries within `exprs` to `source`, so that the expressions can be bound.
    pub(super) fn lift_subqueries<'e>(
        &mut self,
        source: &mut Source,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<()> {
        let scope = &source.scope;
        let found = find(exprs, &|expr| is_subquery(expr) || scope.lifted(expr).is_some());
        for expr in found.into_iter().filter(|expr| scope.lifted(expr).is_none()).collect_vec() {
            let value = match &expr.kind {
                ExprKind::Subquery(query) => self.scalar(source, query),
                _ => self.truth(source, expr),
            };
            source.scope.lift(expr, value.map_err(|error| error.at(expr.span))?);
        }
        Ok(())
    }

    fn truth(&mut self, source: &mut Source, expr: &ast::Expr) -> Result<Typed> {
        let test = self.test(source, expr)?.ok_or_else(|| Error::internal("A subquery is of no known kind"))?;
        let mut mark = |(rows, conditions): Match| {
            let column = self.columns.add("matched", HiveType::Boolean);
            source.node.update(|node| node.join(JoinKind::Mark(column), rows, conditions));
            column.expr()
        };
        let value = match test {
            Test::Value(value) => value,
            Test::Matches { certain, unknown: None } => mark(certain),
            Test::Matches { certain, unknown: Some(unknown) } => {
                mark(certain).or(mark(unknown).and(lit(ScalarValue::Boolean(None))))
            }
        };
        Ok(Typed::new(value, HiveType::Boolean))
    }

    /// `None` if `expr` is neither `IN` nor `EXISTS`.
    fn test(&mut self, source: &mut Source, expr: &ast::Expr) -> Result<Option<Test>> {
        let (rows, equality) = match &expr.kind {
            ExprKind::Exists(query) => (self.subquery(source, query)?.node, None),
            ExprKind::InSubquery { operand, query } => {
                self.lift_subqueries(source, [&**operand])?;
                let operand = self.bind(operand, &source.scope)?;
                let (rows, value) = self.single_column(source, query)?;
                (rows, Some(self.call("=", vec![operand, value])?.expr))
            }
            _ => return Ok(None),
        };
        if rows.has_one_row_at_most() {
            let present = self.join_single_row(source, rows)?;
            return Ok(Some(Test::Value(present.and(equality.unwrap_or(lit(true))))));
        }
        let (rows, mut conditions) = Decorrelator::new(self, &source.node).pull(rows)?;
        let unknown = equality.as_ref().map(|equality| self.unknown_matches(&rows, &conditions, equality));
        conditions.extend(equality);
        Ok(Some(Test::Matches { certain: (rows, conditions), unknown }))
    }

    /// The rows for which `equality` is NULL. They are first reduced to the few that can differ in this.
    fn unknown_matches(&mut self, rows: &Node, correlation: &[Expr], equality: &Expr) -> Match {
        let (inner, mut keys, mut conditions) = (rows.output_set(), Vec::new(), correlation.to_vec());
        let mut flag = None;
        match equality {
            Expr::BinaryExpr(BinaryExpr { left, op: Op::Eq, right }) if columns_in([&**right]).is_subset(&inner) => {
                let is_null = Typed::new(right.clone().is_null(), HiveType::Boolean);
                let id = self.define("is_null", is_null, &mut keys);
                flag = Some(left.clone().is_null().or(id.expr()));
            }
            _ => conditions.push(equality.clone().is_null()),
        }
        let read = columns_in(&conditions).into_iter().filter(|id| inner.contains(id)).sorted();
        let renamed: foldhash::HashMap<_, _> =
            read.map(|id| (id, self.define("", self.columns.value(id), &mut keys))).collect();
        let conditions = conditions.into_iter().map(|term| substitute(term, |id| Some(renamed.get(&id)?.expr())));
        let rows = if keys.is_empty() { rows.clone() } else { rows.clone().distinct(keys) };
        (rows, conditions.chain(flag).collect())
    }

    fn scalar(&mut self, source: &mut Source, query: &ast::Query) -> Result<Typed> {
        let (mut rows, mut value) = self.single_column(source, query)?;
        if !rows.has_one_row_at_most() {
            (rows, value) = self.only_row(rows, value)?;
        }
        let present = self.join_single_row(source, rows)?;
        if present != lit(true) {
            value.expr = if_else(present, value.expr, Typed::null(value.data_type.clone())?.expr);
        }
        Ok(value)
    }

    /// Reduces `rows` to one, whose value it is an error to use if there were more.
    fn only_row(&mut self, rows: Node, value: Typed) -> Result<(Node, Typed)> {
        let count = self.columns.add("rows", HiveType::BigInt);
        let first = self.columns.add("value", value.data_type.clone());
        let calls = vec![(count, count_udaf().call(vec![lit(1)])), (first, first_value_udaf().call(vec![value.expr]))];
        let arguments = vec![self.columns.value(first), Typed::new(count.expr().gt(lit(1_i64)), HiveType::Boolean)];
        let checked =
            Call::new("sq_count_check", arguments, &self.planner.environment).kernel(value.data_type, |args| {
                if args.array(1)?.as_boolean().true_count() > 0 {
                    return Err(Error::execution("Scalar subquery expression returns more than one row"));
                }
                args.array(0)
            })?;
        Ok((rows.then(Operator::Aggregate(Aggregate { calls, ..Aggregate::default() })), checked))
    }

    /// Gives the condition under which the row exists.
    fn join_single_row(&mut self, source: &mut Source, rows: Node) -> Result<Expr> {
        let (node, present) = Decorrelator::new(self, &source.node).join_single_row(rows)?;
        source.node = node;
        Ok(present)
    }

    fn single_column(&mut self, source: &Source, query: &ast::Query) -> Result<(Node, Typed)> {
        let Selection { node, outputs } = self.subquery(source, query)?;
        let message = "Invalid SubQuery expression: SubQuery can contain only 1 item in Select List";
        let output = outputs.into_iter().exactly_one().map_err(|_| Error::numbered(10250, message).at(query.span))?;
        Ok((node, output.value))
    }

    fn subquery(&mut self, source: &Source, query: &ast::Query) -> Result<Selection> {
        self.frame.outer.push(source.scope.clone());
        let selection = self.query(query);
        self.frame.outer.pop();
        selection
    }
}
