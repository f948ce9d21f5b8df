//! `GROUP BY`, grouping sets and aggregates.

use datafusion_expr::{Operator as Op, binary_expr, lit};
use foldhash::HashMap;
use itertools::Itertools;

use super::expr::{Level, find};
use super::order::position;
use super::scope::Groups;
use super::{Resolver, Scope, Source};
use crate::error::{Error, Result};
use crate::functions::{Kind, Typed};
use crate::plan::{Aggregate, ColumnId, GroupingSets, Operator};
use crate::settings::keys;
use crate::syntax::ast::{self, ExprKind, Grouping};
use crate::types::HiveType;

/// A mask has a bit for each key.
const MAX_SET_KEYS: usize = 64;
/// A cube has two to the power of this many sets.
const MAX_CUBE_KEYS: usize = 16;

fn subquery_filter(expr: &ast::Expr) -> Option<&ast::Expr> {
    let (ExprKind::InSubquery { query, .. } | ExprKind::Exists(query) | ExprKind::Subquery(query)) = &expr.kind else {
        return None;
    };
    let ast::QueryBody::Select(select) = &query.body else { return None };
    select.filter.as_ref()
}

impl Resolver<'_> {
    /// Groups `source`, if the query has `GROUP BY` or an aggregate. `listed` holds the select list and the sort keys.
    pub(super) fn group(&mut self, source: &mut Source, select: &ast::Select, listed: &[&ast::Expr]) -> Result<()> {
        let window_keys = select.windows.iter().flat_map(|(_, window)| window.keys());
        // No WHERE can have an aggregate of its own, so one in a subquery of HAVING belongs to this query.
        let subquery_filters =
            find(&select.having, &|expr| subquery_filter(expr).is_some()).into_iter().filter_map(subquery_filter);
        let exprs = listed.iter().copied().chain(&select.having).chain(window_keys).chain(subquery_filters);
        let calls = find(exprs, &|expr| self.call_of_kind(expr, Kind::Aggregate).is_some());
        if calls.is_empty() && select.group_by.is_none() {
            return Ok(());
        }
        let keys = select.group_by.iter().flat_map(|group_by| &group_by.keys);
        let keys: Vec<_> = keys.map(|key| self.positioned(key, &select.items)).try_collect()?;
        self.lift_subqueries(source, calls.iter().chain(&keys).copied())?;

        let (mut aggregate, mut groups) = (Aggregate::default(), Groups::default());
        for key in keys {
            let before = self.bind(key, &source.scope)?;
            if !groups.key_positions.contains_key(&before) {
                let id = self.define(&format!("_col{}", groups.keys.len()), before.clone(), &mut aggregate.keys);
                groups.has_computed_keys |= ColumnId::of(&before.expr).is_none();
                groups.key_positions.insert(before.clone(), groups.keys.len());
                groups.keys.push((before, self.columns.value(id)));
            }
        }
        if let Some(masks) = self.masks(select, &groups, &source.scope)? {
            let column = self.columns.add("grouping__id", HiveType::BigInt);
            groups.mask = Some(self.columns.value(column));
            aggregate.sets = Some(GroupingSets { column, masks });
        }
        self.lift_aggregates(&calls, &mut source.scope, &mut aggregate)?;
        source.scope.groups = Some(groups);
        source.node.update(|node| node.then(Operator::Aggregate(aggregate)));
        Ok(())
    }

    /// The select item that a key names by position, or else the key itself.
    fn positioned<'e>(&self, key: &'e ast::Expr, items: &'e [ast::SelectItem]) -> Result<&'e ast::Expr> {
        let settings = self.planner.settings();
        let by_position = || settings.get(&keys::GROUP_BY_POSITION) || settings.get(&keys::GROUP_AND_ORDER_BY_POSITION);
        let Some(position) = position(key).filter(|_| by_position()) else { return Ok(key) };
        let item = position.checked_sub(1).and_then(|index| items.get(index));
        let message = || format!("Invalid position alias in Group By: {position} is not from 1 to {}", items.len());
        item.map(|item| &item.expr).ok_or_else(|| Error::numbered(10220, message()).at(key.span))
    }

    fn lift_aggregates(&mut self, exprs: &[&ast::Expr], scope: &mut Scope, aggregate: &mut Aggregate) -> Result<()> {
        let (mut known, mut lifted) = (HashMap::default(), Vec::new());
        for &expr in exprs {
            let ExprKind::Call(call) = &expr.kind else { continue };
            let (function, arguments) = (self.function(&call.name)?, self.arguments(call, scope, Level::Rows)?);
            let bound = function.bind_aggregate(arguments, call.distinct, &self.planner.environment);
            let id = *known.entry(bound.map_err(|error| error.at(expr.span))?).or_insert_with_key(|bound| {
                let label = format!("_col{}", aggregate.keys.len() + aggregate.calls.len());
                self.define(&label, bound.clone(), &mut aggregate.calls)
            });
            lifted.push((expr, self.columns.value(id)));
        }
        lifted.into_iter().for_each(|(expr, value)| scope.lift(expr, value));
        Ok(())
    }

    fn masks(&mut self, select: &ast::Select, groups: &Groups, scope: &Scope) -> Result<Option<Vec<i64>>> {
        let count = groups.keys.len();
        let Some(group_by) = select.group_by.as_ref().filter(|_| count > 0) else { return Ok(None) };
        let lowest = |bits: usize| u64::MAX.checked_shr((MAX_SET_KEYS - bits) as u32).unwrap_or(0) as i64;
        let too_many = |limit| {
            Error::semantic(format!("Grouping sets cannot have more than {limit} keys")).at(group_by.keys[0].span)
        };
        Ok(Some(match &group_by.grouping {
            Grouping::Plain => return Ok(None),
            _ if count > MAX_SET_KEYS => return Err(too_many(MAX_SET_KEYS)),
            Grouping::Cube if count > MAX_CUBE_KEYS => return Err(too_many(MAX_CUBE_KEYS)),
            Grouping::Cube => (0..=lowest(count)).collect(),
            Grouping::Rollup => (0..=count).map(lowest).collect(),
            Grouping::Sets(sets) => {
                let mut masks = Vec::new();
                for set in sets {
                    let mut mask = lowest(count);
                    for key in set {
                        mask &= !(1 << self.key_bit(self.positioned(key, &select.items)?, groups, scope)?);
                    }
                    masks.push(mask);
                }
                masks.into_iter().unique().collect()
            }
        }))
    }

    /// Which bit of a mask stands for `key`.
    fn key_bit(&mut self, key: &ast::Expr, groups: &Groups, scope: &Scope) -> Result<usize> {
        let position = groups.key_positions.get(&self.bind_at(key, scope, Level::Rows)?);
        let missing = || Error::numbered(10213, "Grouping sets expression is not in GROUP BY key").at(key.span);
        position.map(|position| groups.keys.len() - 1 - position).ok_or_else(missing)
    }

    /// `grouping(a, b)` has a bit for each argument, set where the row's grouping set leaves that key out.
    pub(super) fn grouping(&mut self, call: &ast::Call, scope: &Scope) -> Result<Typed> {
        let Some(groups) = scope.groups.as_ref().filter(|_| !call.arguments.is_empty()) else {
            return Err(Error::semantic("grouping() needs GROUP BY, and one or more of its keys as arguments"));
        };
        let mask = groups.mask.as_ref().map_or(lit(0_i64), |mask| mask.expr.clone());
        let mut bits = lit(0_i64);
        for key in &call.arguments {
            let shifted =
                binary_expr(mask.clone(), Op::BitwiseShiftRight, lit(self.key_bit(key, groups, scope)? as i64));
            bits = bits * lit(2_i64) + (shifted & lit(1_i64));
        }
        Ok(Typed::new(bits, HiveType::BigInt))
    }
}
