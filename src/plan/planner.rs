//! What the commands ask of this module.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use super::resolve::{Resolver, Scope, Selection};
use super::{Catalog, Columns, Query, Recipe, recipe};
use crate::error::{Error, Result};
use crate::formats::registry::Serde;
use crate::formats::{Layout, avro};
use crate::functions::{self, Environment, Function, Typed};
use crate::monitor::Monitor;
use crate::settings::Settings;
use crate::syntax::ast;
use crate::types::HiveType;
use crate::warehouse::{Table, Warehouse};

/// The session, as one statement sees it.
pub struct Planner<'a> {
    pub warehouse: &'a Warehouse,
    pub catalog: Catalog,
    pub environment: Environment,
    pub macros: &'a BTreeMap<String, ast::CreateMacro>,
    /// From `CREATE TEMPORARY FUNCTION`: each name's class.
    pub java_functions: &'a BTreeMap<String, String>,
    /// From `ADD FILE`.
    pub added_files: &'a [PathBuf],
    pub monitor: &'a Monitor,
    /// Tables that only this statement knows.
    pub stand_ins: Vec<Table>,
}

impl Planner<'_> {
    pub fn query(&self, query: &ast::Query) -> Result<Query> {
        self.query_for(query, &[])
    }

    /// As [`Self::query`], but each cell of `VALUES` converts straight to the type of the column that it fills.
    pub fn query_for(&self, query: &ast::Query, targets: &[HiveType]) -> Result<Query> {
        let planned = self.plan(|resolver| match &query.body {
            ast::QueryBody::Values(rows) if !targets.is_empty() => resolver.values(rows, targets),
            _ => resolver.query(query),
        })?;
        Ok(planned.made_by(Recipe::of(query, targets, self)?))
    }

    /// All the rows of a table, which need not be in the catalog.
    pub fn scan(&self, table: Table) -> Result<Query> {
        self.plan(|resolver| Ok(resolver.whole_table(table)))
    }

    /// A view's query, and its text with every star expanded and every name qualified.
    pub fn view(&self, name: &str, query: &ast::Query, text: &str) -> Result<(Query, String)> {
        let mut columns = Columns::default();
        let (selection, expanded) = Resolver::new(self, &mut columns).expand(name, query, text)?;
        Ok((Query::new(selection, columns, self)?, expanded))
    }

    /// The value of an expression that reads no column.
    pub fn constant(&self, expr: &ast::Expr) -> Result<Typed> {
        self.bind_over(expr, &[])?.folded()
    }

    /// Binds an expression in which the names of `values` stand for them.
    pub fn bind_over(&self, expr: &ast::Expr, values: &[(String, Typed)]) -> Result<Typed> {
        Resolver::new(self, &mut Columns::default()).bind(expr, &Scope::of_values(values.iter().cloned()))
    }

    /// Checks a macro's body, and gives its type.
    pub fn macro_type(&self, definition: &ast::CreateMacro) -> Result<HiveType> {
        let mut columns = Columns::default();
        let parameter = |parameter: &ast::ColumnDefinition| {
            let id = columns.add(&parameter.name.name, parameter.data_type.clone());
            (parameter.name.name.clone(), columns.value(id))
        };
        let parameters: Vec<_> = definition.parameters.iter().map(parameter).collect();
        Ok(self.bind_over(&definition.body, &parameters)?.data_type)
    }

    pub(super) fn table_in(&self, current_database: &str, name: &ast::TableName) -> Result<Table> {
        if let Some(table) = self.stand_ins.iter().find(|table| table.name == name.name.name) {
            return Ok(table.clone());
        }
        let key = (name.database_or(current_database).to_owned(), name.name.name.clone());
        match &self.catalog {
            Catalog::Recorded(answers) => answers.tables.get(&key).cloned().ok_or_else(recipe::incomplete),
            Catalog::Live(answers) => {
                let shown = format_args!("'{}'", name.name.written);
                let table = table_named(self.warehouse, self.settings(), current_database, name, shown)?;
                answers.lock().tables.insert(key, table.clone());
                Ok(table)
            }
        }
    }

    /// The function that a name stands for: a temporary one, a built-in one, or else one of the metastore's.
    pub(super) fn function(&self, name: &str) -> Result<&'static Function> {
        if let Some(class) = self.java_functions.get(name) {
            return functions::of_class(name, class);
        }
        functions::lookup(name).or_else(|unknown| {
            let (database, own_name) = name.split_once('.').unwrap_or((&self.environment.database, name));
            let class = match &self.catalog {
                Catalog::Recorded(answers) => answers.classes.get(name).ok_or(unknown)?.clone(),
                Catalog::Live(answers) => {
                    let mut declared = self.warehouse.metastore()?.functions(database)?.into_iter();
                    let class = declared.find(|function| function.name == own_name).ok_or(unknown)?.class_name;
                    answers.lock().classes.insert(name.to_owned(), class.clone());
                    class
                }
            };
            functions::of_class(own_name, &class)
        })
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.environment.settings
    }

    fn plan(&self, resolve: impl FnOnce(&mut Resolver<'_>) -> Result<Selection>) -> Result<Query> {
        let mut columns = Columns::default();
        let selection = resolve(&mut Resolver::new(self, &mut columns))?;
        Query::new(selection, columns, self)
    }
}

/// A table or view, or else Error 10001 with what was likely meant. `shown` is the name as the message spells it.
pub fn table_named(
    warehouse: &Warehouse,
    settings: &Settings,
    current_database: &str,
    name: &ast::TableName,
    shown: impl Display,
) -> Result<Table> {
    let (metastore, database, wanted) = (warehouse.metastore()?, name.database_or(current_database), &name.name.name);
    if let Some(table) = metastore.table(database, wanted)? {
        return with_serde_columns(table, warehouse, settings);
    }
    let error = Error::numbered(10001, format!("Table not found {shown}")).at(name.span());
    for other in metastore.database_names()? {
        if let Some(table) = metastore.table(&other, wanted)? {
            return Err(error.hint(format!("Did you mean '{}'?", table.full_name())));
        }
    }
    Err(error.suggest(wanted, metastore.table_names(database)?.iter().map(|(name, _)| name)))
}

/// The columns that a SerDe imposes outrank the catalog's. If an Avro schema cannot be read the table can still be
/// altered or dropped, and reading its rows gives the cause.
pub fn with_serde_columns(mut table: Table, warehouse: &Warehouse, settings: &Settings) -> Result<Table> {
    if avro::schema_property(&table).is_some() || table.storage.serde == Serde::OpenCsv.class() {
        let layout = Layout::of(&table, None, settings, &warehouse.namespace(settings)?);
        Arc::make_mut(&mut table.storage).columns = layout.with_own_columns().columns;
    }
    Ok(table)
}
