//! Expressions. Names are found here; every typing rule is in `functions`.

use datafusion_expr::Expr;
use itertools::Itertools;

use super::{Resolver, Scope};
use crate::error::{Error, Result, Span};
use crate::functions::{Typed, operators};
use crate::plan::Output;
use crate::syntax::ast::{self, ExprKind};
use crate::types::HiveType;

/// An error lists no more names than this.
const MAX_CANDIDATES: usize = 30;

/// Whether an expression sees the groups of its scope, or the rows that were grouped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Groups,
    Rows,
}

impl Resolver<'_> {
    pub fn bind(&mut self, expr: &ast::Expr, scope: &Scope) -> Result<Typed> {
        self.bind_at(expr, scope, Level::Groups)
    }

    pub(super) fn predicate(&mut self, expr: &ast::Expr, scope: &Scope) -> Result<Expr> {
        let value = self.bind(expr, scope)?;
        Ok(self.cast(value, &HiveType::Boolean).map_err(|error| error.at(expr.span))?.expr)
    }

    pub(super) fn bind_at(&mut self, expr: &ast::Expr, scope: &Scope, level: Level) -> Result<Typed> {
        if let Some(value) = self.frame.outer.iter().chain([scope]).find_map(|scope| scope.lifted(expr)) {
            return Ok(value.clone());
        }
        if level == Level::Groups
            && let Some(groups) = scope.groups.as_ref().filter(|groups| groups.has_computed_keys)
            && !matches!(expr.kind, ExprKind::Name(_) | ExprKind::Literal(_))
            && let Some(key) = self.bind_at(expr, scope, Level::Rows).ok().and_then(|value| groups.after(&value))
        {
            return Ok(key);
        }
        self.bind_parts(expr, scope, level).map_err(|error| error.at(expr.span))
    }

    fn bind_parts(&mut self, expr: &ast::Expr, scope: &Scope, level: Level) -> Result<Typed> {
        let environment = &self.planner.environment;
        let function = match &expr.kind {
            ExprKind::Literal(literal) => return operators::literal(literal, environment),
            ExprKind::Name(name) => return self.name(name, scope, level),
            ExprKind::Field { base, field } => return self.field(base, field, expr.span, scope, level),
            ExprKind::Call(call) => return self.function_call(call, scope, level),
            ExprKind::Cast { operand, data_type } => {
                return operators::cast(self.bind_at(operand, scope, level)?, data_type, environment);
            }
            ExprKind::Interval { value, unit } => {
                return operators::interval(self.bind_at(value, scope, level)?, *unit, environment);
            }
            ExprKind::Star(_) => return Err(Error::numbered(10002, "Invalid column reference '*'")),
            ExprKind::InSubquery { .. } | ExprKind::Exists(_) | ExprKind::Subquery(_) => {
                let error = Error::numbered(10249, "Unsupported SubQuery Expression");
                return Err(error.hint("A subquery may stand in WHERE, HAVING and the select list."));
            }
            ExprKind::Unary { operator, .. } => operator.name(),
            ExprKind::Binary { operator, .. } => operator.name(),
            ExprKind::Index { .. } => "index",
            ExprKind::Not(_) => "not",
            ExprKind::And(_) => "and",
            ExprKind::Or(_) => "or",
            ExprKind::Between { .. } => "between",
            ExprKind::InList { .. } => "in",
            ExprKind::Case { operand: Some(_), .. } => "case",
            ExprKind::Case { operand: None, .. } => "when",
        };
        let arguments = expr.children().into_iter().map(|child| self.bind_at(child, scope, level)).try_collect()?;
        self.call(function, arguments)
    }

    fn name(&mut self, name: &ast::Ident, scope: &Scope, level: Level) -> Result<Typed> {
        let alias = scope.alias(&name.name).filter(|_| level == Level::Groups);
        let column =
            scope.column(None, name).and_then(|column| column.map(|found| seen(found, scope, level)).transpose());
        match (alias, column) {
            (Some(alias), Ok(Some(_))) if scope.is_ordering() => Ok(alias),
            (_, Ok(Some(value))) => {
                self.note_columns(name.span, scope.column(None, name)?);
                Ok(value)
            }
            (Some(alias), _) => Ok(alias),
            (None, Err(error)) => scope.sole_key(&name.name).filter(|_| level == Level::Groups).ok_or(error),
            (None, Ok(None)) => {
                let mask = scope.groups.as_ref().and_then(|groups| groups.mask.clone());
                let found = mask.filter(|_| name.name == "grouping__id").or(self.outer_column(None, name)?);
                found.ok_or_else(|| unknown(10004, "Invalid table alias or column reference", name, scope, None))
            }
        }
    }

    fn outer_column(&self, table: Option<&str>, name: &ast::Ident) -> Result<Option<Typed>> {
        for scope in self.frame.outer.iter().rev() {
            if let Some(column) = scope.column(table, name)? {
                return seen(column, scope, Level::Groups).map(Some);
            }
        }
        Ok(None)
    }

    /// `table.column`, or else `value.field`.
    fn field(
        &mut self,
        base: &ast::Expr,
        field: &ast::Ident,
        span: Span,
        scope: &Scope,
        level: Level,
    ) -> Result<Typed> {
        if let ExprKind::Name(table) = &base.kind {
            if let Some(column) = scope.column(Some(&table.name), field)? {
                self.note_columns(span, [column]);
                return seen(column, scope, level);
            }
            let is_struct = |column: &Output| !column.value.data_type.is_primitive();
            if !scope.column(None, table).is_ok_and(|column| column.is_some_and(is_struct)) {
                if let Some(value) = self.outer_column(Some(&table.name), field)? {
                    return Ok(value);
                }
                if let Some(owner) = self.frame.outer.iter().chain([scope]).rfind(|scope| scope.has_table(&table.name))
                {
                    return Err(unknown(10002, "Invalid column reference", field, owner, Some(&table.name)));
                }
            }
        }
        let value = self.bind_at(base, scope, level)?;
        operators::field(value, &field.name, &self.planner.environment).map_err(|error| error.at(field.span))
    }
}

/// A column's value at `level`.
pub(super) fn seen(column: &Output, scope: &Scope, level: Level) -> Result<Typed> {
    let Some(groups) = scope.groups.as_ref().filter(|_| level == Level::Groups) else {
        return Ok(column.value.clone());
    };
    groups.after(&column.value).or_else(|| column.value.constant().map(|_| column.value.clone())).ok_or_else(|| {
        let (number, title) = if scope.is_ordering() {
            (10004, "Invalid table alias or column reference")
        } else {
            (10025, "Expression not in GROUP BY key")
        };
        Error::numbered(number, format!("{title} '{}'", column.name))
            .hint(format!("Add {0} to GROUP BY, or aggregate it, as in max({0}).", column.name))
    })
}

pub(super) fn unknown(number: u32, title: &str, name: &ast::Ident, scope: &Scope, table: Option<&str>) -> Error {
    let candidates = scope.candidates(table).collect_vec();
    let more = if candidates.len() > MAX_CANDIDATES { ", …" } else { "" };
    let listed = candidates.iter().take(MAX_CANDIDATES).join(", ");
    let message = format!("{title} '{}': (possible column names are: {listed}{more})", name.written);
    let tables = scope.tables().filter(|_| table.is_none());
    Error::numbered(number, message).at(name.span).suggest(&name.name, candidates.into_iter().chain(tables))
}

/// The outermost parts of `exprs` that are `wanted`.
pub(super) fn find<'e>(
    exprs: impl IntoIterator<Item = &'e ast::Expr>,
    wanted: &impl Fn(&ast::Expr) -> bool,
) -> Vec<&'e ast::Expr> {
    let (mut pending, mut found) = (exprs.into_iter().collect_vec(), Vec::new());
    pending.reverse();
    while let Some(expr) = pending.pop() {
        if wanted(expr) { found.push(expr) } else { pending.extend(expr.children().into_iter().rev()) }
    }
    found
}
