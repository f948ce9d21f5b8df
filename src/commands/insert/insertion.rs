//! Fits a query to a table: column lists, defaults, conversions and constraints.

use std::borrow::Cow;

use arrow::array::{Array, AsArray, RecordBatch};
use itertools::Itertools;

use super::reducers::with_reducers;
use super::{Loader, Target};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::functions::{Typed, operators};
use crate::plan::{Planner, Query};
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

/// A constraint, and the column of the query that shows whether a row meets it.
struct Rule {
    position: usize,
    kind: RuleKind,
}

enum RuleKind {
    NotNull { column: String },
    Check { condition: String },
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
        let given = query.values();
        if given.len() != filled.len() {
            let counts =
                format!("Table insclause-0 has {} columns, but query has {} columns.", filled.len(), given.len());
            let columns = target.columns().collect_vec();
            let names = filled.iter().map(|&position| &columns[position].name).format(", ");
            return Err(mismatch(&target, &counts).hint(format!("Give one value for each of: {names}.")));
        }
        let mut values = vec![None; target.columns().count()];
        filled.iter().zip(given).for_each(|(&position, value)| values[position] = Some(value));
        let mut outputs = Vec::new();
        for (position, (column, value)) in target.columns().zip(values).enumerate() {
            let value = value.map_or_else(|| planner.bind_over(&default_of(&target.table, column)?, &[]), Ok)?;
            if !can_cast(&value.data_type, &column.data_type) {
                let types =
                    format!("Cannot convert column {position} from {} to {}.", value.data_type, column.data_type);
                return Err(mismatch(&target, &types));
            }
            let is_key = position >= target.table.storage.columns.len();
            let value = if is_key {
                as_key(planner, value, column)
            } else {
                operators::cast(value, &column.data_type, &planner.environment)
            };
            outputs.push((column.name.clone(), value?));
        }
        let rules = add_rules(planner, &target.table, &mut outputs)?;
        let (query, order) = (query.select(outputs), sort_order(&target.table));
        Ok(Self { query: if order.is_empty() { query } else { query.sorted_by(&order) }, target, rules })
    }

    /// Claims what the query reads.
    pub fn claim(&self, claims: &mut Claims) {
        self.query.claim(claims);
    }

    pub fn run(self, loader: &mut Loader) -> Result<()> {
        let Self { target, query, rules } = self;
        let keys = query.columns()[target.table.storage.columns.len()..target.columns().count()].to_vec();
        let (query, reducers) = with_reducers(query, &loader.context.settings);
        let checked = |batch: Result<RecordBatch>| {
            let batch = batch?;
            rules.iter().try_for_each(|rule| rule.check(&batch))?;
            Ok(batch)
        };
        let streams = loader.start(query)?.into_iter().map(|stream| stream.map(checked)).collect();
        loader.load(&target, keys, reducers, streams)
    }
}

/// The value whose text names a partition. As in Hive, `'09'` stays so under an integer key, and a boolean is not in
/// the capitals that a cast would give it.
fn as_key(planner: &Planner, value: Typed, key: &Column) -> Result<Typed> {
    let is_kept = match value.data_type {
        HiveType::Boolean => key.data_type.is_string(),
        ref given => given.is_string() && key.data_type.is_integer(),
    };
    if is_kept { Ok(value) } else { operators::cast(value, &key.data_type, &planner.environment) }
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

/// Finds the constraints that rows must meet, and adds a column to `outputs` for each condition.
fn add_rules(planner: &Planner, table: &Table, outputs: &mut Vec<(String, Typed)>) -> Result<Vec<Rule>> {
    let is_enforced = planner.environment.settings.get(&keys::ENFORCE_CONSTRAINTS);
    let (width, mut rules) = (outputs.len(), Vec::new());
    for constraint in table.constraints.iter().filter(|constraint| is_enforced && constraint.enable) {
        match &constraint.kind {
            ConstraintKind::NotNull => {
                let positions = outputs[..width].iter().positions(|(name, _)| constraint.columns.contains(name));
                let rule = |position: usize| Rule {
                    position,
                    kind: RuleKind::NotNull { column: outputs[position].0.clone() },
                };
                rules.extend(positions.map(rule));
            }
            ConstraintKind::Check(condition) => {
                let value = planner.bind_over(&syntax::parse_expression(condition)?, &outputs[..width])?;
                rules.push(Rule { position: outputs.len(), kind: RuleKind::Check { condition: condition.clone() } });
                outputs
                    .push((constraint.name.clone(), operators::cast(value, &HiveType::Boolean, &planner.environment)?));
            }
            _ => {}
        }
    }
    Ok(rules)
}

impl Rule {
    fn check(&self, batch: &RecordBatch) -> Result<()> {
        let values = batch.column(self.position);
        let breach = match &self.kind {
            RuleKind::NotNull { column } if values.logical_null_count() > 0 => format!("Column {column} would be NULL"),
            RuleKind::Check { condition } if values.as_boolean().false_count() > 0 => {
                format!("A row fails CHECK ({condition})")
            }
            _ => return Ok(()),
        };
        Err(Error::execution(format!("Either CHECK or NOT NULL constraint violated! {breach}")))
    }
}

/// The positions of the `SORTED BY` columns, and whether each ascends.
fn sort_order(table: &Table) -> Vec<(usize, bool)> {
    let sorted_by = table.storage.buckets.iter().flat_map(|buckets| &buckets.sorted_by);
    let position = |name: &str| table.storage.columns.iter().position(|column| column.name == name);
    sorted_by.filter_map(|key| Some((position(&key.name)?, key.ascending))).collect()
}
