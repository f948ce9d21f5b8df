//! Finds what the names in a query mean, a file for each clause, and builds the tree of operators.

mod calls;
mod decorrelate;
mod expansion;
mod expr;
mod from;
mod generate;
mod group;
mod join;
mod order;
mod sample;
mod scope;
mod select;
mod set_operations;
mod subquery;
mod transform;
mod values;
mod window;

use std::rc::Rc;

use datafusion_expr::Expr;
use itertools::Itertools;

use self::expansion::Edits;
pub(super) use self::scope::Scope;
use super::{ColumnId, Columns, Definition, Node, Output, Planner};
use crate::error::Result;
use crate::functions::{self, Typed};
use crate::syntax::ast;
use crate::types::HiveType;

/// Rows, and the names by which a clause sees their columns.
#[derive(Default)]
struct Source {
    node: Node,
    scope: Scope,
}

/// The result of a query. Each output is a column or a constant.
pub(super) struct Selection {
    pub node: Node,
    pub outputs: Vec<Output>,
}

pub(super) struct Resolver<'a> {
    planner: &'a Planner<'a>,
    columns: &'a mut Columns,
    frame: Frame,
    /// The views and macros that are being expanded.
    expanding: Vec<String>,
}

/// What the text being resolved can see. The text of a view starts afresh.
#[derive(Default)]
struct Frame {
    database: String,
    /// Each with the depth of its `WITH` clause.
    ctes: Vec<(Rc<ast::Cte>, usize)>,
    /// The scopes of the queries around a subquery, innermost last.
    outer: Vec<Scope>,
    /// Present while a view's text is being expanded.
    edits: Option<Edits>,
}

impl<'a> Resolver<'a> {
    pub fn new(planner: &'a Planner<'a>, columns: &'a mut Columns) -> Self {
        let frame = Frame { database: planner.environment.database.clone(), ..Frame::default() };
        Self { planner, columns, frame, expanding: Vec::new() }
    }

    pub fn query(&mut self, query: &ast::Query) -> Result<Selection> {
        self.planner.monitor.check_cancelled()?;
        if let Some(name) = query.with.iter().map(|cte| &cte.name).duplicates_by(|name| &name.name).next() {
            return Err(join::ambiguous_alias(&name.name, name.span).hint("Give each WITH query a name of its own."));
        }
        let before = self.frame.ctes.len();
        let depth = self.frame.ctes.last().map_or(0, |(_, depth)| depth + 1);
        self.frame.ctes.extend(query.with.iter().map(|cte| (Rc::new(cte.clone()), depth)));
        let selection = self.body(query);
        self.frame.ctes.truncate(before);
        selection
    }

    fn body(&mut self, query: &ast::Query) -> Result<Selection> {
        let selection = match &query.body {
            ast::QueryBody::Select(select) => return self.select(select, query),
            ast::QueryBody::SetOperations { first, rest } => self.set_operations(first, rest)?,
            ast::QueryBody::Values(rows) => self.values(rows, &[])?,
            ast::QueryBody::Nested(nested) => self.query(nested)?,
        };
        self.order_outputs(selection, query)
    }

    /// Resolves the text of the view or macro called `name`.
    fn within<T>(&mut self, name: &str, database: &str, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let frame = std::mem::replace(&mut self.frame, Frame { database: database.to_owned(), ..Frame::default() });
        self.expanding.push(name.to_owned());
        let resolved = resolve(self);
        self.expanding.pop();
        self.frame = frame;
        resolved
    }

    fn call(&self, function: &str, arguments: Vec<Typed>) -> Result<Typed> {
        functions::bind(function, arguments, &self.planner.environment)
    }

    fn cast(&self, value: Typed, to: &HiveType) -> Result<Typed> {
        if value.data_type == *to {
            Ok(value)
        } else {
            functions::operators::cast(value, to, &self.planner.environment)
        }
    }

    /// Adds a new column for `value` to `definitions`.
    fn define(&mut self, label: &str, value: Typed, definitions: &mut Vec<Definition>) -> ColumnId {
        let label = ColumnId::of(&value.expr).map_or(label, |id| &self.columns[id].name).to_owned();
        let id = self.columns.add(label, value.data_type);
        definitions.push((id, value.expr));
        id
    }

    /// `value` as a column or a constant, defining a column if it is neither.
    fn simple(&mut self, label: &str, value: Typed, definitions: &mut Vec<Definition>) -> Typed {
        if matches!(value.expr, Expr::Column(_) | Expr::Literal(..)) {
            return value;
        }
        let id = self.define(label, value, definitions);
        self.columns.value(id)
    }
}
