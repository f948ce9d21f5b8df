//! Fits a query to a table: column lists, defaults, conversions and constraints.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Loader, Target};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::exec::write::{Rule, RuleKind};
use crate::plan::{Edit, Item, Planner, Query, Value};
use crate::settings::keys;
use crate::syntax::{self, ast};
use crate::types::{Column, HiveType, can_cast};
use crate::warehouse::{Claims, ConstraintKind, Table};

/// A query whose columns are those of its target, followed by the value of each `CHECK`.
pub struct Insertion {
    pub target: Target,
    pub query: Query,
    rules: Vec<Rule>,
}

impl Insertion {
    /// For a query that gives every column of the target, in order.
    pub fn new(context: &Context, target: Target, query: Query) -> Result<Self> {
        let filled = Vec::from_iter(0..target.columns().count());
        Self::filling(&context.planner(), target, &filled, query)
    }

    /// `names` is the statement's column list, which may be empty.
    pub(super) fn of_statement(
        planner: &Planner,
        target: Target,
        names: &[ast::Ident],
        query: &ast::Query,
    ) -> Result<Self> {
        let columns = target.columns().collect_vec();
        let filled = if names.is_empty() { (0..columns.len()).collect() } else { positions(&target, names)? };
        let listed = filled.iter().map(|&position| columns[position]).collect_vec();
        let is_spelled = |column: &Column| column.data_type.is_integer() && target.dynamic_keys().contains(column);
        let cell_type =
            |&column: &&Column| if is_spelled(column) { HiveType::String } else { column.data_type.clone() };
        let types = listed.iter().map(cell_type).collect_vec();
        let query = planner.query_for(&*with_defaults(query, &target.table, &listed)?, &types)?;
        Self::filling(planner, target, &filled, query)
    }

    /// `filled` has, for each column of the query, its position in the target.
    fn filling(planner: &Planner, target: Target, filled: &[usize], query: Query) -> Result<Self> {
        let given = query.columns();
        if given.len() != filled.len() {
            let counts =
                format!("Table insclause-0 has {} columns, but query has {} columns.", filled.len(), given.len());
            let columns = target.columns().collect_vec();
            let names = filled.iter().map(|&position| &columns[position].name).format(", ");
            return Err(mismatch(&target, &counts).hint(format!("Give one value for each of: {names}.")));
        }
        let mut items = Vec::new();
        for (position, column) in target.columns().enumerate() {
            let (value, from) = match filled.iter().position(|&filled| filled == position) {
                Some(source) => (Value::Column(source), given[source].data_type.clone()),
                None => {
                    let default = default_of(&target.table, column)?;
                    let data_type = planner.bind_over(&default, &[])?.data_type;
                    (Value::Expr(default), data_type)
                }
            };
            if !can_cast(&from, &column.data_type) {
                let types = format!("Cannot convert column {position} from {from} to {}.", column.data_type);
                return Err(mismatch(&target, &types));
            }
            let is_kept = position >= target.table.storage.columns.len() && names_partition_as_it_is(&from, column);
            items.push(Item { name: column.name.clone(), value, cast: (!is_kept).then(|| column.data_type.clone()) });
        }
        let (query, rules) = with_rules(planner, &target.table, query.edited(Edit::Select(items), planner)?)?;
        let order = sort_order(&target.table);
        let query = if order.is_empty() { query } else { query.edited(Edit::Sort(order), planner)? };
        Ok(Self { query, target, rules })
    }

    /// Claims what the query reads.
    pub fn claim(&self, claims: &mut Claims) {
        self.query.claim(claims);
    }

    pub fn run(self, loader: &mut Loader) -> Result<()> {
        loader.load(&self.target, self.query, self.rules)
    }
}

/// As in Hive, `'09'` stays so under an integer key, and a boolean is not in the capitals that a cast would give it.
fn names_partition_as_it_is(given: &HiveType, key: &Column) -> bool {
    match given {
        HiveType::Boolean => key.data_type.is_string(),
        _ => given.is_string() && key.data_type.is_integer(),
    }
}

fn mismatch(target: &Target, reason: &str) -> Error {
    let problem = "Cannot insert into target table because column number/types are different";
    Error::numbered(10044, format!("{problem} '{}': {reason}", target.table.name))
}

fn positions(target: &Target, names: &[ast::Ident]) -> Result<Vec<usize>> {
    let table = target.table.full_name();
    if let Some(name) = names.iter().duplicates_by(|name| &name.name).next() {
        return Err(Error::semantic(format!("Duplicate column name detected in {table} table schema specification"))
            .at(name.span));
    }
    let position = |name: &ast::Ident| {
        target.columns().position(|column| column.name == name.name).ok_or_else(|| {
            let message = format!(
                "'{name}' in insert schema specification is not found among regular columns of {table} nor dynamic partition columns."
            );
            Error::semantic(message).at(name.span).suggest(&name.name, target.columns().map(|column| &column.name))
        })
    };
    names.iter().map(position).collect()
}

/// What a column gets if an insert leaves it out.
pub fn default_of(table: &Table, column: &Column) -> Result<ast::Expr> {
    let text = table.constraints.iter().find_map(|constraint| match &constraint.kind {
        ConstraintKind::Default(text) if constraint.enable && constraint.columns.contains(&column.name) => {
            Some(text.as_str())
        }
        _ => None,
    });
    syntax::parse_expression(text.unwrap_or("null"))
}

/// Spells out each `DEFAULT` among `VALUES`.
fn with_defaults<'a>(query: &'a ast::Query, table: &Table, columns: &[&Column]) -> Result<Cow<'a, ast::Query>> {
    let is_default = |cell: &ast::Expr| matches!(&cell.kind, ast::ExprKind::Name(name) if name.name == "default");
    let mut query = Cow::Borrowed(query);
    if matches!(&query.body, ast::QueryBody::Values(rows) if rows.iter().flatten().any(is_default))
        && let ast::QueryBody::Values(rows) = &mut query.to_mut().body
    {
        for (cell, column) in
            rows.iter_mut().flat_map(|row| row.iter_mut().zip(columns)).filter(|(cell, _)| is_default(cell))
        {
            cell.kind = default_of(table, column)?.kind;
        }
    }
    Ok(query)
}

/// Finds the constraints that rows must meet, and adds a column to the query for each condition.
fn with_rules(planner: &Planner, table: &Table, query: Query) -> Result<(Query, Vec<Rule>)> {
    let is_enforced = planner.environment.settings.get(&keys::ENFORCE_CONSTRAINTS);
    let (columns, mut rules) = (query.columns(), Vec::new());
    let mut items =
        columns.iter().enumerate().map(|(position, column)| Item::column(&column.name, position)).collect_vec();
    for constraint in table.constraints.iter().filter(|constraint| is_enforced && constraint.enable) {
        match &constraint.kind {
            ConstraintKind::NotNull => {
                let positions = columns.iter().positions(|column| constraint.columns.contains(&column.name));
                let kind = |position: usize| RuleKind::NotNull { column: columns[position].name.clone() };
                rules.extend(positions.map(|position| Rule { position, kind: kind(position) }));
            }
            ConstraintKind::Check(condition) => {
                let value = Value::Expr(syntax::parse_expression(condition)?);
                rules.push(Rule { position: items.len(), kind: RuleKind::Check { condition: condition.clone() } });
                items.push(Item { name: constraint.name.clone(), value, cast: Some(HiveType::Boolean) });
            }
            _ => {}
        }
    }
    Ok((query.edited(Edit::Select(items), planner)?, rules))
}

/// The positions of the `SORTED BY` columns, and whether each ascends.
fn sort_order(table: &Table) -> Vec<(usize, bool)> {
    let sorted_by = table.storage.buckets.iter().flat_map(|buckets| &buckets.sorted_by);
    let position = |name: &str| table.storage.columns.iter().position(|column| column.name == name);
    sorted_by.filter_map(|key| Some((position(&key.name)?, key.ascending))).collect()
}
