//! One `SELECT`, with its clauses in the order that they apply.

use std::sync::Arc;

use itertools::Itertools;

use super::calls::starred;
use super::expr::{Level, find};
use super::order::ordering_exprs;
use super::scope::Aliases;
use super::window::windowed;
use super::{Resolver, Scope, Selection, Source};
use crate::error::{Error, Result};
use crate::functions::Kind;
use crate::java_regex::JavaRegex;
use crate::plan::Output;
use crate::settings::keys;
use crate::syntax::ast::{self, ExprKind};

impl Resolver<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, query: &ast::Query) -> Result<Selection> {
        let mut source = select.from.as_ref().map(|from| self.relation(from)).transpose()?.unwrap_or_default();
        if let Some(condition) = &select.filter {
            self.filter(&mut source, condition)?;
        }
        source.scope.refuses_repeats = true;
        let listed = select.items.iter().map(|item| &item.expr).chain(ordering_exprs(query)).collect_vec();
        self.group(&mut source, select, &listed)?;
        if let Some(condition) = &select.having {
            self.having(&mut source, condition, &select.items)?;
        }
        self.lift_subqueries(&mut source, listed.iter().copied())?;
        self.lift_windows(&mut source, &listed, &select.windows)?;
        // In Hive the aliases that `HAVING` could name stay in view of the windows.
        source.scope.aliases = None;

        if let Some((call, item)) = self.generator_item(&select.items)? {
            let outputs = self.generate(&mut source, call, &item.aliases, false)?;
            let mut selection = Selection { node: source.node, outputs };
            if select.distinct {
                selection = self.distinct(selection);
            }
            return self.order_outputs(selection, query);
        }
        let outputs = self.select_list(&select.items, &source.scope)?;
        match &select.transform {
            Some(transform) => {
                let transformed = self.transform(Selection { node: source.node, outputs }, transform)?;
                self.order_outputs(transformed, query)
            }
            None => self.finish(source, outputs, select.distinct, query),
        }
    }

    fn having(&mut self, source: &mut Source, condition: &ast::Expr, items: &[ast::SelectItem]) -> Result<()> {
        // An item that cannot be bound yet, such as a window function, cannot be named here.
        let aliased = |item: &ast::SelectItem| {
            Some(Output::new(&item.aliases.first()?.name, self.bind(&item.expr, &source.scope).ok()?))
        };
        let outputs = items.iter().filter_map(aliased).collect();
        source.scope.aliases = Some(Aliases { outputs, for_ordering: false });
        self.filter(source, condition)
    }

    fn generator_item<'e>(&self, items: &'e [ast::SelectItem]) -> Result<Option<(&'e ast::Call, &'e ast::SelectItem)>> {
        let Some(item) = items.first() else { return Ok(None) };
        let Some(call) = self.call_of_kind(&item.expr, Kind::Generator) else { return Ok(None) };
        if let Some(other) = items.get(1) {
            let error = Error::semantic("Only a single expression in the SELECT clause is supported with UDTF's");
            return Err(error
                .at(other.expr.span)
                .hint(format!("To select other columns too, use LATERAL VIEW {}(…).", call.name)));
        }
        Ok(Some((call, item)))
    }

    fn select_list(&mut self, items: &[ast::SelectItem], scope: &Scope) -> Result<Vec<Output>> {
        let windows = find(items.iter().map(|item| &item.expr), &|expr| windowed(expr).is_some());
        let (mut outputs, label) = (Vec::new(), self.planner.settings().get(&keys::ALIAS_PREFIX));
        for (index, ast::SelectItem { expr, aliases }) in items.iter().enumerate() {
            if let Some(columns) = self.several_columns(expr, scope)? {
                outputs.extend(columns);
                continue;
            }
            let value = self.bind(expr, scope)?;
            outputs.push(match (aliases.as_slice(), &expr.kind) {
                ([_, extra, ..], _) => {
                    return Err(Error::numbered(10088, "AS clause has an invalid number of aliases").at(extra.span));
                }
                ([name], _) | ([], ExprKind::Name(name)) => Output::new(&name.name, value),
                ([], ExprKind::Field { base, field }) => {
                    let table = qualifier(base).filter(|table| scope.has_table(table)).map(Arc::from);
                    Output { name: field.name.clone(), table, value }
                }
                ([], ExprKind::Call(call)) if call.over.is_some() => {
                    let earlier = windows.iter().take_while(|window| !std::ptr::eq(**window, expr)).count();
                    Output::new(format!("{}_window_{earlier}", call.name), value)
                }
                ([], _) => Output::new(format!("{label}{index}"), value),
            });
        }
        Ok(outputs)
    }

    /// The columns that a star or a regular expression stands for.
    fn several_columns(&mut self, expr: &ast::Expr, scope: &Scope) -> Result<Option<Vec<Output>>> {
        let (table, pattern) = match &expr.kind {
            ExprKind::Star(table) => {
                return self
                    .columns_seen(&starred(table.as_deref(), expr, scope)?, expr, scope, Level::Groups)
                    .map(Some);
            }
            ExprKind::Name(name) => (None, name),
            ExprKind::Field { base, field } if qualifier(base).is_some() => (qualifier(base), field),
            _ => return Ok(None),
        };
        let is_plain = pattern.name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_plain || self.planner.settings().get(&keys::QUOTED_IDENTIFIERS) != "none" {
            return Ok(None);
        }
        let invalid =
            || Error::numbered(10002, format!("Invalid column reference '`{}`'", pattern.written)).at(expr.span);
        let regex = JavaRegex::whole(&format!("(?i){}", pattern.written)).map_err(|error| invalid().hint(error))?;
        let columns = scope.star(table).filter(|column| regex.is_found(&column.name).unwrap_or(false)).collect_vec();
        if columns.is_empty() {
            return Err(invalid().hint("No column's name matches this regular expression."));
        }
        self.columns_seen(&columns, expr, scope, Level::Groups).map(Some)
    }

    pub(super) fn distinct(&mut self, Selection { node, mut outputs }: Selection) -> Selection {
        let mut keys = Vec::new();
        for output in &mut outputs {
            let id = self.define(&output.name, output.value.clone(), &mut keys);
            output.value = self.columns.value(id);
        }
        Selection { node: node.distinct(keys), outputs }
    }
}

fn qualifier(base: &ast::Expr) -> Option<&str> {
    match &base.kind {
        ExprKind::Name(table) => Some(&table.name),
        _ => None,
    }
}
