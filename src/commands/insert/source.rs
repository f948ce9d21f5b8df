//! The source of a multi-insert or a `MERGE`. Each branch reads it afresh, unless it could then give other rows: branches
//! that split a table on `rand()` must neither share a row nor miss one.

use itertools::Itertools;

use super::Loader;
use crate::commands::Context;
use crate::error::Result;
use crate::exec::write::Scheme;
use crate::formats::Layout;
use crate::formats::registry::ORC;
use crate::plan::{Planner, Query};
use crate::syntax::ast::{self, QueryBody, Relation};
use crate::syntax::lexer::backquoted;
use crate::syntax::parse_query;
use crate::warehouse::{Storage, Table};

/// Stores each part of the source that is not repeatable, and makes `branches` and `planner` read the stored rows.
pub(super) fn fix_rows(loader: &mut Loader, planner: &mut Planner, branches: &mut [ast::InsertBranch]) -> Result<()> {
    let mut first = branches[0].query.clone();
    let with = first.with.clone();
    for (position, source) in sources(&mut first).into_iter().enumerate() {
        let Some(stored) = fixed_source(loader, planner, source, &with)? else { continue };
        for source in branches.iter_mut().filter_map(|branch| sources(&mut branch.query).into_iter().nth(position)) {
            *source = stored.clone();
        }
    }
    Ok(())
}

/// If `source` is not repeatable, stores its rows and gives the relation by which `planner` reads them.
pub fn fixed_source(
    loader: &mut Loader,
    planner: &mut Planner,
    source: &Relation,
    with: &[ast::Cte],
) -> Result<Option<Relation>> {
    let Some((query, alias)) = query_of(loader.context, source, with)? else { return Ok(None) };
    let query = ast::Query { with: with.to_vec(), ..ast::Query::new(QueryBody::Nested(Box::new(query)), alias.span) };
    let query = planner.query(&query)?;
    if !query.is_volatile() {
        return Ok(None);
    }
    let name = ast::Ident::new(format!("shared source {}", planner.stand_ins.len()), alias.span);
    planner.stand_ins.push(store(loader, query, &name.name)?);
    let name = ast::TableName { database: None, name };
    let stored = ast::TableSource { name, properties: Vec::new(), sample: None, alias: Some(alias) };
    Ok(Some(Relation::Table(Box::new(stored))))
}

/// The tables and subqueries that a branch joins, from left to right.
fn sources(query: &mut ast::Query) -> Vec<&mut Relation> {
    fn leaves(relation: &mut Relation) -> Vec<&mut Relation> {
        match relation {
            Relation::Join(join) => leaves(&mut join.left).into_iter().chain(leaves(&mut join.right)).collect(),
            Relation::LateralView(view) => leaves(&mut view.input),
            leaf => vec![leaf],
        }
    }
    match &mut query.body {
        QueryBody::Select(select) => select.from.as_mut().map(leaves).unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// The query behind a subquery, a view or a name from `WITH`, and what the statement calls it.
fn query_of(context: &Context, source: &Relation, with: &[ast::Cte]) -> Result<Option<(ast::Query, ast::Ident)>> {
    Ok(match source {
        Relation::Subquery { query, alias, columns } if columns.is_empty() => Some((*query.clone(), alias.clone())),
        Relation::Table(table) if table.sample.is_none() => {
            let ast::TableName { database, name } = &table.name;
            let is_defined = database.is_none() && with.iter().any(|definition| definition.name.name == name.name);
            if !is_defined && context.table(&table.name)?.view.is_none() {
                return Ok(None);
            }
            let quoted = database.iter().chain([name]).map(|part| backquoted(&part.name)).join(".");
            Some((parse_query(&format!("SELECT * FROM {quoted}"))?, table.alias.as_ref().unwrap_or(name).clone()))
        }
        _ => None,
    })
}

/// A table that is in no catalog, with the query's rows in a staging folder.
fn store(loader: &mut Loader, query: Query, name: &str) -> Result<Table> {
    let layout = Layout::new(ORC, query.columns(), &loader.context.settings);
    let near = loader.transaction.namespace().database_location(name)?;
    let mut table = Table { name: name.to_owned(), temporary: true, ..Table::default() };
    if let Some(destination) = loader.destination(Scheme::plain(layout.clone()), &near)? {
        loader.write(query, &destination, true)?;
        table.location = Some(destination.staging.path.uri());
    }
    let Layout { columns, input_format, serde, .. } = layout;
    Ok(Table { storage: Storage { columns, input_format, serde, ..Storage::default() }.into(), ..table })
}
