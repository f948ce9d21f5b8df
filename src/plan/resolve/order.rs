//! The end of a query: `DISTINCT`, `ORDER BY`, `SORT BY`, `DISTRIBUTE BY`, `CLUSTER BY` and `LIMIT`.

use datafusion_expr::Expr;
use itertools::Itertools;

use super::scope::Aliases;
use super::{Resolver, Scope, Selection, Source};
use crate::error::{Error, Result};
use crate::functions::{SortKey, Typed};
use crate::plan::exprs::{reads_only, replace};
use crate::plan::{Node, Operator, Output};
use crate::settings::keys;
use crate::syntax::ast::{self, ExprKind, Literal, NumberSuffix};
use crate::types::HiveType;

pub(super) fn ordering_exprs(query: &ast::Query) -> impl Iterator<Item = &ast::Expr> {
    let sorted = query.order_by.iter().chain(&query.sort_by).map(|item| &item.expr);
    sorted.chain(&query.cluster_by).chain(&query.distribute_by)
}

/// The place in the select list that a plain number may stand for, counted from one.
pub(super) fn position(expr: &ast::Expr) -> Option<usize> {
    match &expr.kind {
        ExprKind::Literal(Literal::Number(digits, NumberSuffix::None)) => digits.parse().ok(),
        _ => None,
    }
}

impl Resolver<'_> {
    /// Orders a result of which nothing but its outputs can be seen.
    pub(super) fn order_outputs(&mut self, selection: Selection, query: &ast::Query) -> Result<Selection> {
        let mut scope =
            Scope::of_values(selection.outputs.iter().map(|output| (output.name.clone(), output.value.clone())));
        scope.refuses_repeats = true;
        self.finish(Source { node: selection.node, scope }, selection.outputs, false, query)
    }

    /// Computes the select list, and orders its rows.
    pub(super) fn finish(
        &mut self,
        source: Source,
        listed: Vec<Output>,
        distinct: bool,
        query: &ast::Query,
    ) -> Result<Selection> {
        check_clauses(query)?;
        let (Source { node, mut scope }, mut definitions) = (source, Vec::new());
        let simple = |output: &Output| Output {
            value: self.simple(&output.name, output.value.clone(), &mut definitions),
            ..output.clone()
        };
        let computed = listed.iter().map(simple).collect_vec();
        let mut selection = Selection { node: node.compute(definitions), outputs: computed.clone() };
        if distinct {
            selection = self.distinct(selection);
        }
        if ordering_exprs(query).next().is_some() {
            scope.aliases = Some(Aliases { outputs: computed.clone(), for_ordering: true });
            let earlier = listed.iter().zip(&selection.outputs).filter(|(listed, _)| !listed.value.expr.is_volatile());
            let forms = earlier.chain(computed.iter().zip(&selection.outputs));
            let forms = forms.map(|(form, output)| (&form.value.expr, &output.value.expr));
            let ordering = Ordering {
                scope,
                forms: forms.filter(|(form, _)| form.as_literal().is_none()).collect(),
                selection: &selection,
            };
            let (mut keys, distribute) = self.sort(&ordering, query)?;
            self.fix_random_keys(&mut selection.node, &mut [], &mut keys);
            selection.node = selection.node.then(Operator::Sort { keys, distribute });
        }
        if let Some(ast::Limit { offset, count }) = query.limit {
            selection.node = selection.node.then(Operator::Limit { offset: offset as usize, count: count as usize });
        } else if let Some(first) = query.order_by.first() {
            self.planner
                .settings()
                .allow(&keys::STRICT_ORDER_BY, "Order by-s without limit")
                .map_err(|error| error.at(first.expr.span))?;
        }
        Ok(selection)
    }

    /// Sorts and windows read their keys several times, and must see the same `rand()` each time.
    pub(super) fn fix_random_keys(&mut self, node: &mut Node, partition: &mut [Expr], order: &mut [SortKey]) {
        let order = order.iter_mut().map(|key| (&mut key.value.expr, key.value.data_type.clone()));
        let keys = partition.iter_mut().map(|key| (key, HiveType::Void)).chain(order);
        let mut definitions = Vec::new();
        for (key, data_type) in keys.filter(|(key, _)| key.is_volatile()) {
            *key = self.define("key", Typed::new(key.clone(), data_type), &mut definitions).expr();
        }
        node.update(|node| node.compute(definitions));
    }

    /// The keys to sort by, and those to distribute by.
    fn sort(&mut self, ordering: &Ordering<'_>, query: &ast::Query) -> Result<(Vec<SortKey>, Vec<Typed>)> {
        let settings = self.planner.settings();
        let by_position = settings.get(&keys::ORDER_BY_POSITION) || settings.get(&keys::GROUP_AND_ORDER_BY_POSITION);
        let mut keys = Vec::new();
        for item in query.order_by.iter().chain(&query.sort_by) {
            let value = match position(&item.expr).filter(|_| by_position && !query.order_by.is_empty()) {
                Some(position) => ordering.output(position).map_err(|error| error.at(item.expr.span))?,
                None => self.sort_key(&item.expr, ordering)?,
            };
            keys.push(SortKey { value, ascending: !item.descending, nulls_first: item.nulls_first });
        }
        let distribute = query.cluster_by.iter().chain(&query.distribute_by).map(|expr| self.sort_key(expr, ordering));
        let distribute: Vec<_> = distribute.try_collect()?;
        let clustered = distribute.iter().take(query.cluster_by.len()).cloned();
        keys.extend(clustered.map(|value| SortKey { value, ascending: true, nulls_first: true }));
        Ok((keys, distribute))
    }

    fn sort_key(&mut self, expr: &ast::Expr, ordering: &Ordering<'_>) -> Result<Typed> {
        let mut key = self.bind(expr, &ordering.scope)?;
        key.expr = replace(key.expr, |part| ordering.forms.get(part).copied().cloned());
        if self.frame.outer.is_empty() && !reads_only(&key.expr, &ordering.selection.node.output_set()) {
            let message =
                "Invalid table alias or column reference: with DISTINCT, rows are ordered only by what is selected";
            return Err(Error::numbered(10004, message).at(expr.span));
        }
        Ok(key)
    }
}

/// What the keys of an ordering are bound against.
struct Ordering<'a> {
    scope: Scope,
    /// For each form that an output had on its way, the form that it has in the end.
    forms: foldhash::HashMap<&'a Expr, &'a Expr>,
    selection: &'a Selection,
}

impl Ordering<'_> {
    fn output(&self, position: usize) -> Result<Typed> {
        let outputs = &self.selection.outputs;
        let output = position.checked_sub(1).and_then(|index| outputs.get(index));
        let message = || format!("Invalid position alias in Order By: {position} is not from 1 to {}", outputs.len());
        output.map(|output| output.value.clone()).ok_or_else(|| Error::numbered(10221, message()))
    }
}

fn check_clauses(query: &ast::Query) -> Result<()> {
    let order = ("ORDER BY", query.order_by.first().map(|item| &item.expr));
    let sort = ("SORT BY", query.sort_by.first().map(|item| &item.expr));
    let cluster = ("CLUSTER BY", query.cluster_by.first());
    let distribute = ("DISTRIBUTE BY", query.distribute_by.first());
    let clashes = [
        (10046, cluster, distribute),
        (10047, order, distribute),
        (10048, cluster, sort),
        (10049, order, sort),
        (10050, cluster, order),
    ];
    for (number, one, other) in clashes {
        if let (Some(_), Some(expr)) = (one.1, other.1) {
            return Err(
                Error::numbered(number, format!("Cannot have both {} and {} clauses", one.0, other.0)).at(expr.span)
            );
        }
    }
    Ok(())
}
