//! Calls of functions and macros, and the stars among their arguments.

use itertools::Itertools;

use super::expr::{Level, seen};
use super::{Resolver, Scope};
use crate::error::{Error, Result, Span};
use crate::functions::{Function, Kind, Typed};
use crate::plan::Output;
use crate::syntax::ast::{self, ExprKind};

impl Resolver<'_> {
    pub(super) fn function_call(&mut self, call: &ast::Call, scope: &Scope, level: Level) -> Result<Typed> {
        if call.over.is_some() {
            let error = Error::numbered(10128, format!("Not yet supported place for UDAF '{}'", call.name));
            return Err(error.hint("Compute the window function in a subquery's select list."));
        }
        if let Some(definition) = self.macro_named(&call.name) {
            let arguments = self.arguments(call, scope, level)?;
            return self.expand_macro(definition, arguments, call.name.span);
        }
        if call.name.name == "grouping" {
            return self.grouping(call, scope);
        }
        let function = self.function(&call.name)?;
        if call.distinct && function.kind() == Kind::Scalar {
            return Err(Error::semantic(format!(
                "DISTINCT is allowed only in an aggregate, and {} is none",
                call.name
            )));
        }
        let arguments = if function.kind() == Kind::Scalar { self.arguments(call, scope, level)? } else { Vec::new() };
        function.bind(arguments, &self.planner.environment)
    }

    pub(super) fn function(&self, name: &ast::Ident) -> Result<&'static Function> {
        self.planner.function(&name.name).map_err(|error| error.at(name.span))
    }

    /// The call that `expr` is, if it has no `OVER` and its function is of this kind.
    pub(super) fn call_of_kind<'e>(&self, expr: &'e ast::Expr, kind: Kind) -> Option<&'e ast::Call> {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let is_builtin = call.over.is_none() && self.macro_named(&call.name).is_none();
        (is_builtin && self.planner.function(&call.name.name).ok()?.kind() == kind).then_some(call)
    }

    pub(super) fn arguments(&mut self, call: &ast::Call, scope: &Scope, level: Level) -> Result<Vec<Typed>> {
        if call.name.name == "count" && !call.distinct && call.arguments.len() > 1 {
            let error = Error::semantic("DISTINCT keyword must be specified").at(call.name.span);
            return Err(error.hint("count takes one value, or several after DISTINCT."));
        }
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            match &argument.kind {
                ExprKind::Star(None) if call.name.name == "count" && !call.distinct => {}
                ExprKind::Star(table) => {
                    let mut columns = starred(table.as_deref(), argument, scope)?;
                    columns.retain(|column| !scope.is_partition_key(column));
                    arguments.extend(
                        self.columns_seen(&columns, argument, scope, level)?.into_iter().map(|column| column.value),
                    );
                }
                _ => arguments.push(self.bind_at(argument, scope, level)?),
            }
        }
        Ok(arguments)
    }

    /// The columns that `expr` stands for, with their values at `level`.
    pub(super) fn columns_seen(
        &mut self,
        columns: &[&Output],
        expr: &ast::Expr,
        scope: &Scope,
        level: Level,
    ) -> Result<Vec<Output>> {
        self.note_columns(expr.span, columns.iter().copied());
        let output = |column: &&Output| Ok(Output { value: seen(column, scope, level)?, ..(*column).clone() });
        columns.iter().map(output).collect::<Result<_>>().map_err(|error| error.at(expr.span))
    }

    fn expand_macro(&mut self, definition: &ast::CreateMacro, arguments: Vec<Typed>, span: Span) -> Result<Typed> {
        let (name, parameters) = (&definition.name.name, &definition.parameters);
        if arguments.len() != parameters.len() {
            let (expected, given) = (parameters.len(), arguments.len());
            let message =
                format!("Arguments length mismatch: the macro {name} takes {expected}, but was given {given}");
            return Err(Error::numbered(10015, message));
        }
        let value = |(parameter, argument): (&ast::ColumnDefinition, Typed)| {
            Ok((parameter.name.name.clone(), self.cast(argument, &parameter.data_type)?))
        };
        let scope = Scope::of_values(parameters.iter().zip(arguments).map(value).collect::<Result<Vec<_>>>()?);
        let body = self.within(name, "", |resolver| resolver.bind(&definition.body, &scope));
        body.map_err(|error| error.context(format_args!("In the macro {name}")).relocated(span))
    }
}

/// The columns that `*` or `table.*` stands for.
pub(super) fn starred<'s>(
    table: Option<&'s ast::TableName>,
    star: &ast::Expr,
    scope: &'s Scope,
) -> Result<Vec<&'s Output>> {
    let table = table.map(|table| table.name.name.as_str());
    let columns = scope.star(table).collect_vec();
    let error = match table {
        _ if !columns.is_empty() => return Ok(columns),
        Some(table) => Error::numbered(10009, format!("Invalid table alias '{table}'")).suggest(table, scope.tables()),
        None => Error::numbered(10002, "Invalid column reference '*'").hint("Add a FROM clause."),
    };
    Err(error.at(star.span))
}

impl<'a> Resolver<'a> {
    /// A macro hides a function of its name, except within its own body.
    fn macro_named(&self, name: &ast::Ident) -> Option<&'a ast::CreateMacro> {
        let unqualified = name.name.rsplit('.').next()?;
        self.planner.macros.get(unqualified).filter(|definition| !self.expanding.contains(&definition.name.name))
    }
}
