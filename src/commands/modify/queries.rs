//! The queries that carry out a change, built as syntax around the user's own expressions.

use super::change::{Addition, Change};
use crate::commands::insert::default_of;
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{
    Expr, ExprKind, GroupBy, Grouping, Ident, Join, JoinCondition, JoinKind, Literal, NumberSuffix, Query, QueryBody,
    Relation, Select, SelectItem, SetOperation, SetOperator, TableSource,
};
use crate::types::{Column, HiveType};
use crate::warehouse::Table;

/// Never NULL in a row of the table, so after an outer join it also shows whether there was one.
const FILE_NAME: &str = "input__file__name";
/// The same for a row of the source.
const IN_SOURCE: &str = "__in_source";
/// The position of the edit that applies to a row, or NULL.
const EDIT: &str = "__edit";

pub struct Queries<'a> {
    change: &'a Change<'a>,
    table: &'a Table,
    /// Errors in what we add point at the table's name.
    span: Span,
}

impl<'a> Queries<'a> {
    pub fn new(change: &'a Change<'a>, table: &'a Table) -> Self {
        Self { change, table, span: change.table.span() }
    }

    /// For each file with a chosen row: its name, the number of matches, and how many of them some edit applies to.
    pub fn search(&self) -> Option<Query> {
        self.change.edits.first()?;
        let file = self.of_table(FILE_NAME);
        let items = [file.clone(), self.call("count", []), self.call("count", [self.edit(None)])];
        let mut select = self.chosen_rows(JoinKind::Inner, items.map(item));
        select.group_by = Some(GroupBy { keys: vec![file], grouping: Grouping::Plain });
        Some(self.query(select))
    }

    /// For `MERGE`: how many rows of the table have a match.
    pub fn matched_rows(&self) -> Option<Query> {
        self.change.source.and(self.change.edits.first())?;
        Some(self.query(self.chosen_rows(JoinKind::LeftSemi, [item(self.call("count", []))])))
    }

    /// The table's rows as the edits leave them, then those to insert. If there are edits, the first scan is the table's.
    pub fn new_rows(&self) -> Result<Query> {
        let edited = self.change.edits.first().map(|_| self.edited_rows());
        let added = self.change.additions.iter().map(|addition| self.added_rows(addition));
        let mut parts = edited.into_iter().chain(added).collect::<Result<Vec<_>>>()?;
        let first = Box::new(parts.remove(0));
        let rest = parts.into_iter().map(|query| SetOperation { operator: SetOperator::Union, all: true, query });
        Ok(Query::new(QueryBody::SetOperations { first, rest: rest.collect() }, self.span))
    }

    fn chosen_rows(&self, kind: JoinKind, items: impl IntoIterator<Item = SelectItem>) -> Select {
        match self.change.source {
            Some(source) => select(items, self.join(self.target(), kind, source.clone()), None),
            None => select(items, self.target(), self.change.condition.cloned()),
        }
    }

    /// A subquery decides each row's edit once, and the outer query then picks the old or new value of each column.
    fn edited_rows(&self) -> Result<Query> {
        let (from, is_chosen) = match self.change.source {
            Some(source) => {
                (self.join(self.target(), JoinKind::Left, self.marked(source)?), Some(self.name(IN_SOURCE)))
            }
            None => (self.target(), self.change.condition.cloned()),
        };
        let edits = || self.change.edits.iter().enumerate();
        let is_edit = |position| self.call("<=>", [self.name(EDIT), self.number(position)]);
        let mut inner = vec![self.aliased(self.edit(is_chosen), EDIT)];
        let mut outer = Vec::new();
        for (index, column) in self.table.all_columns().enumerate() {
            let (old, new) = (format!("old{index}"), format!("new{index}"));
            inner.push(self.aliased(self.of_table(&column.name), &old));
            let assigned = edits().find_map(|(position, edit)| {
                Some((position, edit.assignments?.iter().rfind(|assignment| assignment.column.name == column.name)?))
            });
            outer.push(item(match assigned {
                Some((position, assignment)) => {
                    inner.push(self.aliased(self.value_for(column, Some(&assignment.value))?, &new));
                    self.call("if", [is_edit(position), self.name(&new), self.name(&old)])
                }
                None => self.name(&old),
            }));
        }
        let deletion = edits().find(|(_, edit)| edit.assignments.is_none());
        let is_kept = deletion.map(|(position, _)| self.expr(ExprKind::Not(Box::new(is_edit(position)))));
        Ok(self.query(select(outer, self.subquery(select(inner, from, None), self.change.alias.clone()), is_kept)))
    }

    fn added_rows(&self, addition: &Addition<'_>) -> Result<Query> {
        let value = |(index, column): (usize, &Column)| {
            let listed = || addition.columns.iter().position(|name| name.name == column.name);
            let position = if addition.columns.is_empty() { Some(index) } else { listed() };
            self.value_for(column, position.and_then(|position| addition.values.get(position))).map(item)
        };
        let items = self.table.all_columns().enumerate().map(value).collect::<Result<Vec<_>>>()?;
        let from = self
            .change
            .source
            .iter()
            .fold(self.target(), |target, source| self.join((*source).clone(), JoinKind::Left, target));
        let is_unmatched = self.call("isnull", [self.of_table(FILE_NAME)]);
        Ok(self.query(select(items, from, Some(self.all_of([Some(is_unmatched), addition.condition.cloned()])))))
    }

    /// The position of the first edit that applies to a row for which `is_chosen` holds, or else NULL.
    fn edit(&self, is_chosen: Option<Expr>) -> Expr {
        let edits = self.change.edits.iter().enumerate();
        let branches = edits
            .map(|(position, edit)| (self.all_of([is_chosen.clone(), edit.condition.cloned()]), self.number(position)));
        self.expr(ExprKind::Case { operand: None, branches: branches.collect(), otherwise: None })
    }

    /// The value in the column's type. One that is left out, or is `DEFAULT`, is the column's default.
    fn value_for(&self, column: &Column, value: Option<&Expr>) -> Result<Expr> {
        let given = value.filter(|value| !matches!(&value.kind, ExprKind::Name(name) if name.name == "default"));
        let default = || default_of(self.table, column).map(|default| self.expr(default.kind));
        Ok(cast(given.cloned().map_or_else(default, Ok)?, column.data_type.clone()))
    }

    fn target(&self) -> Relation {
        let (name, alias) = (self.change.table.clone(), Some(self.change.alias.clone()));
        Relation::Table(Box::new(TableSource { name, properties: Vec::new(), sample: None, alias }))
    }

    /// The source under its own alias, with the column [`IN_SOURCE`].
    fn marked(&self, source: &Relation) -> Result<Relation> {
        let alias = match source {
            Relation::Table(table) => table.alias.clone().unwrap_or_else(|| table.name.name.clone()),
            Relation::Subquery { alias, .. } => alias.clone(),
            _ => return Err(Error::unsupported("This source of MERGE").hint("Put it in a subquery.")),
        };
        let items = [item(self.expr(ExprKind::Star(None))), self.aliased(self.all_of([]), IN_SOURCE)];
        Ok(self.subquery(select(items, source.clone(), None), alias))
    }

    fn join(&self, left: Relation, kind: JoinKind, right: Relation) -> Relation {
        let condition = self.change.condition.cloned().map_or(JoinCondition::None, JoinCondition::On);
        Relation::Join(Box::new(Join { left, kind, right, condition }))
    }

    fn subquery(&self, select: Select, alias: Ident) -> Relation {
        Relation::Subquery { query: Box::new(self.query(select)), alias, columns: Vec::new() }
    }

    fn query(&self, select: Select) -> Query {
        Query::new(QueryBody::Select(Box::new(select)), self.span)
    }

    fn aliased(&self, expr: Expr, alias: &str) -> SelectItem {
        SelectItem { expr, aliases: vec![Ident::new(alias, self.span)] }
    }

    fn all_of<const N: usize>(&self, conditions: [Option<Expr>; N]) -> Expr {
        let as_boolean = |condition| cast(condition, HiveType::Boolean);
        let both = conditions
            .into_iter()
            .flatten()
            .map(as_boolean)
            .reduce(|left, right| self.expr(ExprKind::And(vec![left, right])));
        both.unwrap_or_else(|| self.expr(ExprKind::Literal(Literal::Boolean(true))))
    }

    fn call<const N: usize>(&self, function: &str, arguments: [Expr; N]) -> Expr {
        self.expr(ExprKind::call(function, self.span, arguments.into()))
    }

    fn of_table(&self, column: &str) -> Expr {
        self.expr(ExprKind::Field {
            base: Box::new(self.name(&self.change.alias.name)),
            field: Ident::new(column, self.span),
        })
    }

    fn name(&self, name: &str) -> Expr {
        self.expr(ExprKind::Name(Ident::new(name, self.span)))
    }

    fn number(&self, number: usize) -> Expr {
        self.expr(ExprKind::Literal(Literal::Number(number.to_string(), NumberSuffix::None)))
    }

    fn expr(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }
}

fn cast(operand: Expr, data_type: HiveType) -> Expr {
    Expr { span: operand.span, kind: ExprKind::Cast { operand: Box::new(operand), data_type } }
}

fn item(expr: Expr) -> SelectItem {
    SelectItem { expr, aliases: Vec::new() }
}

fn select(items: impl IntoIterator<Item = SelectItem>, from: Relation, filter: Option<Expr>) -> Select {
    Select { items: items.into_iter().collect(), from: Some(from), filter, ..Select::default() }
}
