//! Queries, and the planner as the other statements use it.

use super::{Context, Rows};
use crate::cluster;
use crate::error::Result;
use crate::formats::Batches;
use crate::functions::Environment;
use crate::plan::{Catalog, Edit, Planner, Query};
use crate::settings::{Settings, keys};
use crate::syntax::lexer::backquoted;
use crate::syntax::{self, ast};
use crate::warehouse::{self, Claims, Table};

pub(super) fn run(context: &Context, query: &ast::Query) -> Result<Rows> {
    let (query, locks) = context.read(|claims| context.plan(query, claims))?;
    let names = if context.settings.get(&keys::UNIQUE_COLUMN_NAMES) {
        query.headers()
    } else {
        query.columns().into_iter().map(|column| column.name).collect()
    };
    let query = query.edited(Edit::Print(names), &context.planner())?;
    let columns = query.columns();
    if context.check_only {
        return Ok(Rows::new(columns, std::iter::empty()));
    }
    Ok(Rows::new(columns, context.start(query)?).holding(locks))
}

impl Context {
    pub fn planner(&self) -> Planner<'_> {
        Planner {
            warehouse: &self.warehouse,
            catalog: Catalog::default(),
            environment: Environment::new(self.settings.clone(), self.database.clone(), warehouse::user_name()),
            macros: &self.macros,
            java_functions: &self.java_functions,
            added_files: &self.added_files,
            monitor: &self.monitor,
            stand_ins: Vec::new(),
        }
    }

    /// Resolves a query, and claims what it reads.
    pub(super) fn plan(&self, query: &ast::Query, claims: &mut Claims) -> Result<Query> {
        self.planner().query(query).inspect(|query| query.claim(claims))
    }

    /// The rows of a query in order, from the session's cluster if it has one.
    pub(super) fn start(&self, mut query: Query) -> Result<Batches> {
        let planner = self.planner();
        match query.is_for_cluster(&planner, &self.engine)? {
            true => cluster::rows(&query, &planner),
            false => Ok(Box::new(query.start(&planner, &self.engine)?)),
        }
    }

    /// For queries of our own, to which the guards on users' queries do not apply.
    pub(super) fn unguarded_planner(&self) -> Result<Planner<'_>> {
        let mut planner = self.planner();
        let settings = &mut planner.environment.settings;
        settings.set(keys::MAPRED_MODE.name(), "nonstrict")?;
        settings.restore(keys::PARTITION_LIMIT.name(), &Settings::default())?;
        settings.restore(keys::QUOTED_IDENTIFIERS.name(), &Settings::default())?;
        Ok(planner)
    }

    /// A query of our own over a table that the statement has locked, as yet reading none of its partitions.
    pub(super) fn select_from(&self, table: &Table, select_list: &str) -> Result<Query> {
        let text = format!("SELECT {select_list} FROM {}.{}", backquoted(&table.database), backquoted(&table.name));
        Ok(self.unguarded_planner()?.query(&syntax::parse_query(&text)?)?.of_partitions(&[]))
    }
}
