//! Runs parsed statements, with one file for each family of them.
//!
//! A statement that changes anything resolves its names inside [`Context::write`], which locks them, and then plans
//! every change in the transaction that it is given. Nothing happens before the commit.

mod alter;
mod analyze;
mod context;
mod databases;
mod describe;
pub mod dfs;
mod explain;
mod functions;
pub mod history;
mod infer;
pub mod insert;
mod json_output;
mod load;
mod modify;
mod msck;
mod part;
mod partition_lookup;
mod partition_spec;
mod query;
mod quoting;
mod rewrite;
mod rows;
mod show;
mod statistics;
mod storage;
mod tables;
mod transfer;

pub use context::Context;
use modify::Change;
pub use rows::Rows;

use crate::error::{Error, Result};
use crate::syntax::ast::Statement;

/// Runs the statement that was parsed from `text`. If it fails, it has changed nothing.
pub fn run(context: &mut Context, statement: &Statement, text: &str) -> Result<Rows> {
    context.statement = text.into();
    match statement {
        Statement::Query(query) => return query::run(context, query),
        Statement::Explain(explain) => return explain::run(context, explain),
        Statement::Show(show) => return show::run(context, show),
        Statement::Describe(describe) => return describe::run(context, describe),
        Statement::AlterTable(alter) => return alter::run(context, alter),
        Statement::Undo => return history::undo(context),
        Statement::Msck(msck) => return msck::run(context, msck),

        Statement::Insert(insert) => insert::run(context, insert),
        Statement::Update(update) => modify::run(context, &Change::update(update)),
        Statement::Delete(delete) => modify::run(context, &Change::delete(delete)),
        Statement::Merge(merge) => modify::run(context, &Change::merge(merge)),
        Statement::Load(load) => load::run(context, load),
        Statement::Export { source, path } => transfer::export(context, source, path),
        Statement::Import(import) => transfer::import(context, import),
        Statement::CreateDatabase(create) => databases::create(context, create),
        Statement::AlterDatabase { name, action } => databases::alter(context, name, action),
        Statement::DropDatabase { name, if_exists, cascade } => databases::drop(context, name, *if_exists, *cascade),
        Statement::Use(name) => databases::switch_to(context, name),
        Statement::CreateTable(create) => tables::create(context, create),
        Statement::CreateView(create) => tables::views::create(context, create),
        Statement::DropTable { kind, name, if_exists, purge } => tables::drop(context, *kind, name, *if_exists, *purge),
        Statement::Truncate { target, columns, force } => tables::truncate(context, target, columns, *force),
        Statement::Analyze { target, kind } => analyze::run(context, target, kind),
        Statement::CreateFunction(create) => functions::create(context, create),
        Statement::DropFunction { name, temporary, if_exists } => {
            functions::drop(context, name, *temporary, *if_exists)
        }
        Statement::ReloadFunctions => Ok(()),
        Statement::CreateMacro(create) => functions::create_macro(context, create),
        Statement::DropMacro { name, if_exists } => functions::drop_macro(context, name, *if_exists),
        Statement::Unsupported { what, span } => Err(Error::unsupported(what).at(*span)),
    }?;
    Ok(Rows::none())
}
