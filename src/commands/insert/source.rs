//! The `FROM` of a multi-insert. Each branch reads it afresh, unless it could then give other rows: branches that split
//! a table on `rand()` must neither share a row nor miss one.

use super::Loader;
use crate::error::Result;
use crate::exec::write;
use crate::formats::Layout;
use crate::formats::registry::ORC;
use crate::plan::{Planner, Query};
use crate::syntax::ast::{self, QueryBody, Relation};
use crate::syntax::lexer::backquoted;
use crate::syntax::parse_query;
use crate::warehouse::{Location, Storage, Table};

/// Stores each part of the source that is not repeatable, and makes `branches` and `planner` read the stored rows.
pub(super) fn fix_rows(loader: &mut Loader, planner: &mut Planner, branches: &mut [ast::InsertBranch]) -> Result<()> {
    let mut first = branches[0].query.clone();
    let (with, span) = (first.with.clone(), first.span);
    for (position, source) in sources(&mut first).into_iter().enumerate() {
        let Some((query, alias)) = query_of(source, &with) else { continue };
        let query = ast::Query { with: with.clone(), ..ast::Query::new(QueryBody::Nested(Box::new(query)), span) };
        let query = planner.query(&query)?;
        if !query.is_volatile() {
            continue;
        }
        let name = ast::Ident::new(format!("shared source {position}"), alias.span);
        planner.stand_ins.push(store(loader, query, &name.name)?);
        let name = ast::TableName { database: None, name };
        let stored = ast::TableSource { name, properties: Vec::new(), sample: None, alias: Some(alias) };
        for source in branches.iter_mut().filter_map(|branch| sources(&mut branch.query).into_iter().nth(position)) {
            *source = Relation::Table(Box::new(stored.clone()));
        }
    }
    Ok(())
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

/// The query behind a subquery or a name from `WITH`, and what the branches call it.
fn query_of(source: &Relation, with: &[ast::Cte]) -> Option<(ast::Query, ast::Ident)> {
    match source {
        Relation::Subquery { query, alias, columns } if columns.is_empty() => Some((*query.clone(), alias.clone())),
        Relation::Table(table) if table.name.database.is_none() && table.sample.is_none() => {
            let definition = with.iter().find(|definition| definition.name.name == table.name.name.name)?;
            let star = format!("SELECT * FROM {}", backquoted(&definition.name.name));
            Some((parse_query(&star).ok()?, table.alias.as_ref().unwrap_or(&table.name.name).clone()))
        }
        _ => None,
    }
}

/// A table that is in no catalog, with the query's rows in a staging folder.
fn store(loader: &mut Loader, query: Query, name: &str) -> Result<Table> {
    let layout = Layout::new(ORC, query.columns(), &loader.context.settings);
    let near = loader.transaction.namespace().database_location(name)?;
    let mut table = Table { name: name.to_owned(), temporary: true, ..Table::default() };
    if let Some(destination) = loader.destination(&layout, &near)? {
        write::write(loader.start(query)?, &destination)?;
        table.location = Some(Location::local(&destination.staging));
    }
    let Layout { columns, input_format, serde, .. } = layout;
    Ok(Table { storage: Storage { columns, input_format, serde, ..Storage::default() }.into(), ..table })
}
