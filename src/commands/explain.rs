//! `EXPLAIN`, which plans a statement and changes nothing.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::insert::{self, Branch, Mode, Target};
use super::modify::{Change, Modification};
use super::{Context, Rows};
use crate::error::{Error, Result};
use crate::plan::explain::Explanation;
use crate::plan::{Query, Scan};
use crate::syntax::ast::{self, ExplainOption, Statement};
use crate::warehouse::{self, Claims, Table};

/// One query of a statement, and where its rows go.
struct Job {
    query: Query,
    sink: Sink,
}

enum Sink {
    Client,
    Table(Box<Target>),
    NewTable(String),
    Directory(String),
}

pub(super) fn run(context: &Context, explain: &ast::Explain) -> Result<Rows> {
    let has = |option| explain.options.contains(&option);
    let (mut jobs, _locks) = context.read(|claims| {
        let jobs = jobs(context, &explain.statement)?;
        jobs.iter().for_each(|job| job.query.claim(claims));
        Ok(jobs)
    })?;
    let lines = if has(ExplainOption::Dependency) {
        vec![dependencies(&jobs).to_string()]
    } else if has(ExplainOption::Authorization) {
        authorization(&jobs, operation(&explain.statement))
    } else if has(ExplainOption::Locks) {
        locks(&jobs)
    } else {
        let mut explanation = Explanation::new(has(ExplainOption::Extended), context.settings.zone());
        describe(context, &mut jobs, has(ExplainOption::Analyze) && !context.check_only, &mut explanation)?;
        if jobs.is_empty() {
            let operator = format!("{} Operator", operation(&explain.statement));
            explanation.command(&operator, json!({}));
        }
        if has(ExplainOption::Formatted) { vec![explanation.json().to_string()] } else { explanation.lines() }
    };
    Ok(Rows::lines("Explain", lines))
}

/// What the statement would write is claimed nowhere, since it is not written.
fn jobs(context: &Context, statement: &Statement) -> Result<Vec<Job>> {
    let (planner, unused) = (context.planner(), &mut Claims::default());
    let creating = |name: &ast::TableName, query| {
        let name = format!("{}.{}", name.database_or(&context.database), name.name);
        Ok(vec![Job { query: planner.query(query)?, sink: Sink::NewTable(name) }])
    };
    match statement {
        Statement::Query(query) => Ok(vec![Job { query: planner.query(query)?, sink: Sink::Client }]),
        Statement::Insert(insert) => Ok(insert::resolve(context, &context.planner(), &insert.branches, unused)?
            .into_iter()
            .map(Job::from)
            .collect()),
        Statement::Update(update) => modification(context, &Change::update(update)),
        Statement::Delete(delete) => modification(context, &Change::delete(delete)),
        Statement::Merge(merge) => modification(context, &Change::merge(merge)),
        Statement::CreateTable(create) if let Some(query) = &create.query => creating(&create.name, query),
        Statement::CreateView(create) if create.materialized.is_some() => creating(&create.name, &create.query),
        Statement::CreateView(create) => planner.query(&create.query).map(|_| Vec::new()),
        Statement::Unsupported { what, span } => Err(Error::unsupported(what).at(*span)),
        _ => Ok(Vec::new()),
    }
}

fn modification(context: &Context, change: &Change<'_>) -> Result<Vec<Job>> {
    let Modification { search, matched_rows, rewrite } =
        Modification::resolve(context, change, &mut Claims::default())?;
    let searches = search.into_iter().chain(matched_rows).map(|query| Job { query, sink: Sink::Client });
    Ok(searches.chain([Branch::Table(rewrite).into()]).collect())
}

impl From<Branch> for Job {
    fn from(branch: Branch) -> Self {
        match branch {
            Branch::Table(insertion) => Self { query: insertion.query, sink: Sink::Table(Box::new(insertion.target)) },
            Branch::Directory(export) => Self { query: export.query, sink: Sink::Directory(export.folder.to_string()) },
        }
    }
}

fn describe(context: &Context, jobs: &mut [Job], analyze: bool, explanation: &mut Explanation) -> Result<()> {
    let planner = context.planner();
    for Job { query, sink } in jobs {
        query.open(&planner)?;
        let readings = analyze.then(|| query.analyze(&planner, &context.engine)).transpose()?;
        match sink.details() {
            Some(target) => explanation.write(query, readings.as_ref(), target),
            None => explanation.fetch(query, readings.as_ref()),
        }
    }
    Ok(())
}

impl Sink {
    /// Of Hive's `Move Operator`.
    fn details(&self) -> Option<Value> {
        Some(match self {
            Self::Client => return None,
            Self::Table(target) => {
                let storage = &target.table.storage;
                json!({ "tables:": {
                    "replace:": (target.mode == Mode::Overwrite).to_string(),
                    "table:": {
                        "input format:": storage.input_format,
                        "output format:": storage.output_format,
                        "serde:": storage.serde,
                        "name:": target.to_string(),
                    },
                } })
            }
            Self::NewTable(name) => json!({ "tables:": { "create:": name } }),
            Self::Directory(folder) => json!({ "files:": { "destination:": folder } }),
        })
    }

    fn name(&self) -> Option<String> {
        match self {
            Self::Client => None,
            Self::Table(target) => Some(target.table.full_name()),
            Self::NewTable(name) | Self::Directory(name) => Some(name.clone()),
        }
    }
}

fn scans(jobs: &[Job]) -> impl Iterator<Item = &Scan> {
    jobs.iter().flat_map(|job| job.query.root().scans())
}

/// As Hive's hooks name a table.
fn entity(table: &Table) -> String {
    format!("{}@{}", table.database, table.name)
}

fn partition_entities(jobs: &[Job]) -> impl Iterator<Item = String> {
    let names = scans(jobs)
        .flat_map(|scan| scan.partitions.iter().map(|partition| format!("{}@{}", entity(&scan.table), partition.name)));
    names.unique()
}

fn dependencies(jobs: &[Job]) -> Value {
    let tables = scans(jobs).map(|scan| &scan.table).unique_by(|table| entity(table));
    let tables = tables.map(|table| json!({ "tablename": entity(table), "tabletype": table.kind.name() }));
    let partitions = partition_entities(jobs).map(|name| json!({ "partitionName": name }));
    json!({ "input_tables": tables.collect_vec(), "input_partitions": partitions.collect_vec() })
}

fn authorization(jobs: &[Job], operation: &str) -> Vec<String> {
    let inputs = scans(jobs).map(|scan| entity(&scan.table)).unique().chain(partition_entities(jobs)).collect();
    let sections = [
        ("INPUTS", inputs),
        ("OUTPUTS", jobs.iter().filter_map(|job| job.sink.name()).collect()),
        ("CURRENT_USER", vec![warehouse::user_name()]),
        ("OPERATION", vec![operation.to_uppercase().replace(' ', "")]),
    ];
    let lines = |(title, items): (&str, Vec<String>)| {
        std::iter::once(format!("{title}: ")).chain(items.into_iter().map(|item| format!("  {item}")))
    };
    sections.into_iter().flat_map(lines).collect()
}

fn locks(jobs: &[Job]) -> Vec<String> {
    let written: BTreeSet<_> = jobs.iter().filter_map(|job| job.sink.name()).collect();
    let read: BTreeSet<_> = scans(jobs).map(|scan| scan.table.full_name()).collect();
    let shared = read.difference(&written).map(|name| format!("{name} -> SHARED_READ"));
    let exclusive = written.iter().map(|name| format!("{name} -> EXCLUSIVE"));
    std::iter::once("LOCK INFORMATION:".to_owned()).chain(shared).chain(exclusive).collect()
}

/// The kind of a statement, much as Hive's `HiveOperation` names it.
fn operation(statement: &Statement) -> &'static str {
    match statement {
        Statement::Query(_) | Statement::Insert(_) | Statement::Explain(_) | Statement::Unsupported { .. } => "Query",
        Statement::Update(_) | Statement::Delete(_) | Statement::Merge(_) => "Query",
        Statement::Load(_) => "Load",
        Statement::Export { .. } => "Export",
        Statement::Import(_) => "Import",
        Statement::CreateDatabase(_) => "Create Database",
        Statement::AlterDatabase { .. } => "Alter Database",
        Statement::DropDatabase { .. } => "Drop Database",
        Statement::Use(_) => "Switch Database",
        Statement::CreateTable(_) => "Create Table",
        Statement::CreateView(_) => "Create View",
        Statement::AlterTable(_) => "Alter Table",
        Statement::DropTable { .. } => "Drop Table",
        Statement::Truncate { .. } => "Truncate Table",
        Statement::Msck(_) => "Msck",
        Statement::Analyze { .. } => "Analyze Table",
        Statement::CreateFunction(_) => "Create Function",
        Statement::DropFunction { .. } => "Drop Function",
        Statement::ReloadFunctions => "Reload Function",
        Statement::CreateMacro(_) => "Create Macro",
        Statement::DropMacro { .. } => "Drop Macro",
        Statement::Show(_) => "Show",
        Statement::Describe(_) => "Describe",
        Statement::Undo => "Undo",
    }
}
