//! `JOIN`.

use datafusion_expr::Expr;
use itertools::Itertools;

use super::expr::unknown;
use super::{Resolver, Scope, Source};
use crate::error::{Error, Result, Span};
use crate::functions::Typed;
use crate::plan::JoinKind;
use crate::plan::exprs::{all_of, any_of};
use crate::syntax::ast;
use crate::types::HiveType;

impl Resolver<'_> {
    pub(super) fn join(&mut self, join: &ast::Join) -> Result<Source> {
        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
            ast::JoinKind::LeftSemi => JoinKind::Semi,
        };
        let (mut left, mut right) = (self.relation(&join.left)?, self.relation(&join.right)?);
        check_aliases(&left.scope, &right.scope, alias_span(&join.right))?;
        for (side, padded) in [&mut left, &mut right].into_iter().zip(kind.pads()) {
            if padded {
                self.make_constants_columns(side);
            }
        }
        let (mut merged, mut definitions, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        if let ast::JoinCondition::Using(names) = &join.condition {
            for name in names {
                let (condition, value) = self.using(name, kind, &mut left.scope, &mut right.scope)?;
                conditions.push(condition);
                merged.push((name.name.clone(), self.simple(&name.name, value, &mut definitions)));
            }
        }
        let mut scope = Scope::of_values(merged);
        scope.append(left.scope);
        let left_only = (kind == JoinKind::Semi).then(|| scope.clone());
        scope.append(right.scope);
        if let ast::JoinCondition::On(condition) = &join.condition {
            conditions.push(self.predicate(condition, &scope)?);
        }
        let node = left.node.join(kind, right.node, conditions).compute(definitions);
        Ok(Source { node, scope: left_only.unwrap_or(scope) })
    }

    /// The condition for one column of `USING`, and the value of the merged column.
    fn using(
        &mut self,
        name: &ast::Ident,
        kind: JoinKind,
        left: &mut Scope,
        right: &mut Scope,
    ) -> Result<(Expr, Typed)> {
        let take = |scope: &mut Scope| {
            let found = scope.column(None, name)?.map(|column| column.value.clone());
            let value = found.ok_or_else(|| unknown(10002, "Invalid column reference", name, scope, None))?;
            scope.mark_merged(&name.name);
            Ok::<_, Error>(value)
        };
        let (left, right) = (take(left)?, take(right)?);
        let condition = self.call("=", vec![left.clone(), right.clone()]).map_err(|error| error.at(name.span))?;
        let value = match kind {
            JoinKind::Right => right,
            JoinKind::Full => self.call("coalesce", vec![left, right])?,
            _ => left,
        };
        Ok((condition.expr, value))
    }

    /// A constant of a subquery has to become NULL where an outer join finds no row of that subquery.
    fn make_constants_columns(&mut self, source: &mut Source) {
        let mut definitions = Vec::new();
        for (name, value) in source.scope.values_mut().filter(|(_, value)| value.constant().is_some()) {
            let id = self.define(name, value.clone(), &mut definitions);
            *value = self.columns.value(id);
        }
        source.node.update(|node| node.compute(definitions));
    }

    /// A full join of all the tables, kept where a preserved table has the key, or else where all have it.
    pub(super) fn unique_join(&mut self, sources: &[ast::UniqueJoinSource]) -> Result<Source> {
        let (mut joined, mut keys, mut present) = (Source::default(), Vec::<Typed>::new(), Vec::new());
        for (index, source) in sources.iter().enumerate() {
            let mut side = self.table_source(&source.table)?;
            let span = source.table.name.span();
            check_aliases(&joined.scope, &side.scope, span)?;
            let own_keys: Vec<_> = source.keys.iter().map(|key| self.bind(key, &side.scope)).try_collect()?;
            let mut definitions = Vec::new();
            let marker = Typed::literal(true, HiveType::Boolean);
            present.push((source.preserve, self.define("present", marker, &mut definitions).expr().is_not_null()));
            side.node = side.node.compute(definitions);
            if index == 0 {
                (joined, keys) = (side, own_keys);
                continue;
            }
            if own_keys.len() != keys.len() {
                return Err(Error::semantic("Unique join with different number of keys").at(span));
            }
            let pairs = || keys.iter().zip(&own_keys).map(|(left, right)| vec![left.clone(), right.clone()]);
            let conditions = pairs().map(|pair| self.call("=", pair).map(|equal| equal.expr)).try_collect()?;
            keys = pairs().map(|pair| self.call("coalesce", pair)).try_collect()?;
            joined.node = joined.node.join(JoinKind::Full, side.node, conditions);
            joined.scope.append(side.scope);
        }
        let preserved = present.iter().filter(|(preserve, _)| *preserve).map(|(_, test)| test.clone()).collect_vec();
        let kept = any_of(preserved.into_iter().chain([all_of(present.into_iter().map(|(_, test)| test))]));
        Ok(Source { node: joined.node.filter(vec![kept]), scope: joined.scope })
    }
}

pub(super) fn check_aliases(left: &Scope, right: &Scope, span: Span) -> Result<()> {
    match right.tables().find(|table| left.has_table(table)) {
        Some(table) => Err(ambiguous_alias(table, span).hint("Give each use of a table an alias of its own.")),
        None => Ok(()),
    }
}

pub(super) fn ambiguous_alias(alias: &str, span: Span) -> Error {
    Error::numbered(10008, format!("Ambiguous table alias '{alias}'")).at(span)
}

fn alias_span(relation: &ast::Relation) -> Span {
    match relation {
        ast::Relation::Table(table) => table.alias.as_ref().unwrap_or(&table.name.name).span,
        ast::Relation::Subquery { alias, .. } => alias.span,
        ast::Relation::Join(join) => alias_span(&join.right),
        ast::Relation::LateralView(view) => view.alias.span,
        ast::Relation::UniqueJoin(_) | ast::Relation::TableFunction(_) => Span::default(),
    }
}
