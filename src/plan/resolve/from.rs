//! `FROM`: tables, views, `WITH` queries and subqueries.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::scope::Visibility;
use super::{Resolver, Scope, Selection, Source};
use crate::error::{Error, Result};
use crate::exec::scan::scan_columns;
use crate::plan::{Node, Operator, Output, Scan};
use crate::syntax::{ast, parse_query};
use crate::warehouse::{Table, TableKind, View};

impl Resolver<'_> {
    pub(super) fn relation(&mut self, relation: &ast::Relation) -> Result<Source> {
        match relation {
            ast::Relation::Table(table) => self.table_source(table),
            ast::Relation::Subquery { query, alias, columns } => {
                let mut selection = self.query(query)?;
                rename(&mut selection.outputs, columns)?;
                Ok(selection.called(&alias.name))
            }
            ast::Relation::Join(join) => self.join(join),
            ast::Relation::LateralView(view) => self.lateral_view(view),
            ast::Relation::UniqueJoin(sources) => self.unique_join(sources),
            ast::Relation::TableFunction(function) => {
                Err(Error::unsupported(format_args!("The table function {}", function.name)).at(function.name.span))
            }
        }
    }

    pub(super) fn table_source(&mut self, source: &ast::TableSource) -> Result<Source> {
        let alias = &source.alias.as_ref().unwrap_or(&source.name.name).name;
        if let Some(selection) = self.cte(&source.name)? {
            return self.sample(selection.called(alias), source, None);
        }
        let mut table = self.planner.table_in(&self.frame.database, &source.name)?;
        self.note_table(source.name.span(), &table);
        table.properties.extend(source.properties.iter().cloned());
        let table = Arc::new(table);
        let rows = match table.view.as_ref().filter(|_| table.kind == TableKind::View) {
            Some(view) => self.view(&table, view).map_err(|error| error.relocated(source.name.span()))?.called(alias),
            None => self.scan(Arc::clone(&table), alias),
        };
        self.sample(rows, source, Some(&table))
    }

    /// Each use of a `WITH` query is resolved, and run, by itself.
    fn cte(&mut self, name: &ast::TableName) -> Result<Option<Selection>> {
        let named = self.frame.ctes.iter().rfind(|(cte, _)| name.database.is_none() && cte.name.name == name.name.name);
        let Some((cte, depth)) = named.cloned() else { return Ok(None) };
        // It sees the others of its own clause and of those around it, but not itself.
        let visible = self.frame.ctes.iter().filter(|(other, level)| *level <= depth && !Rc::ptr_eq(other, &cte));
        let visible = visible.cloned().collect();
        let saved = (std::mem::replace(&mut self.frame.ctes, visible), std::mem::take(&mut self.frame.outer));
        let selection = self.query(&cte.query);
        (self.frame.ctes, self.frame.outer) = saved;
        selection.map(Some)
    }

    fn view(&mut self, table: &Table, view: &View) -> Result<Selection> {
        let name = table.full_name();
        if self.expanding.contains(&name) {
            return Err(Error::semantic(format!("Recursive view {name} detected")));
        }
        let database = if view.current_database.is_empty() { &table.database } else { &view.current_database };
        let selection = self.within(&name, database, |resolver| resolver.query(&parse_query(&view.expanded_text)?));
        let mut selection = selection.map_err(|error| error.context(format_args!("In the view {name}")))?;
        if selection.outputs.len() != table.all_columns().count() {
            return Err(Error::semantic(format!("The query of the view {name} no longer fits its columns")));
        }
        selection
            .outputs
            .iter_mut()
            .zip(table.all_columns())
            .for_each(|(output, column)| output.name.clone_from(&column.name));
        Ok(selection)
    }

    pub fn whole_table(&mut self, table: Table) -> Selection {
        let alias = table.name.clone();
        let Source { node, scope } = self.scan(Arc::new(table), &alias);
        Selection { node, outputs: scope.star(None).cloned().collect() }
    }

    fn scan(&mut self, table: Arc<Table>, alias: &str) -> Source {
        let (mut scope, mut columns, name) = (Scope::default(), Vec::new(), Some(Arc::<str>::from(alias)));
        for column in scan_columns(&table) {
            let visibility = match columns.len().checked_sub(table.storage.columns.len()) {
                None => Visibility::Plain,
                Some(index) if index < table.partition_keys.len() => Visibility::PartitionKey,
                Some(_) => Visibility::Virtual,
            };
            let id = self.columns.add(&column.name, column.data_type);
            scope.add(Output { name: column.name, table: name.clone(), value: self.columns.value(id) }, visibility);
            columns.push(id);
        }
        let scan = Scan {
            table,
            alias: alias.to_owned(),
            columns,
            filters: Vec::new(),
            partition_filters: Vec::new(),
            partitions: Vec::new(),
            portion: None,
            only_files: None,
            given_files: None,
            files: None,
        };
        Source { node: Node::leaf(Operator::Scan(Box::new(scan))), scope }
    }
}

impl Selection {
    pub(super) fn called(self, alias: &str) -> Source {
        Source { node: self.node, scope: Scope::of_table(alias, self.outputs) }
    }
}

pub(super) fn check_unique<'n>(names: impl IntoIterator<Item = &'n ast::Ident>) -> Result<()> {
    match names.into_iter().duplicates_by(|name| &name.name).next() {
        Some(name) => Err(Error::numbered(10074, format!("Column alias already exists: {name}")).at(name.span)),
        None => Ok(()),
    }
}

/// Applies the names of an `AS` clause, if there are any.
pub(super) fn rename(outputs: &mut [Output], names: &[ast::Ident]) -> Result<()> {
    let Some(first) = names.first() else { return Ok(()) };
    if names.len() != outputs.len() {
        let message = format!(
            "The number of aliases supplied in the AS clause does not match the number of columns output by the UDTF: \
             expected {} aliases but got {}",
            outputs.len(),
            names.len()
        );
        return Err(Error::numbered(10083, message).at(first.span));
    }
    check_unique(names)?;
    outputs.iter_mut().zip(names).for_each(|(output, name)| output.name.clone_from(&name.name));
    Ok(())
}
