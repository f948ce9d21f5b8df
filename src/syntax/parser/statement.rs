//! Chooses a statement by its first words, and parses the short ones.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::many0;

use super::combinators::{
    Branch, after, choice, clause, column_names, dispatch, flag, list, list_clause, name, table_name, words,
};
use super::input::{Parsed, Tokens};
use super::literal::{partition_spec, table_or_partition, text};
use super::storage::location;
use super::{alter, create, inspect, modify};
use crate::syntax::ast::{AnalyzeKind, Explain, ExplainOption, Import, Load, Msck, Statement};

const STATEMENTS: &[Branch<Statement>] = &[
    ("create", create::create),
    ("drop", create::drop),
    ("alter", alter::alter),
    ("show", |input| inspect::show.map(Statement::Show).parse(input)),
    ("describe|desc", |input| inspect::describe.map(Statement::Describe).parse(input)),
    ("use", |input| name.map(Statement::Use).parse(input)),
    ("load data", load),
    ("update", modify::update),
    ("delete from", modify::delete),
    ("merge into", modify::merge),
    ("truncate table", truncate),
    ("msck", msck),
    ("analyze table", analyze),
    ("export table", |input| {
        (table_or_partition, after("to", text)).map(|(source, path)| Statement::Export { source, path }).parse(input)
    }),
    ("import", import),
    ("reload", |input| flag("function|functions").map(|_| Statement::ReloadFunctions).parse(input)),
    ("undo", |input| Ok((input, Statement::Undo))),
    ("", modify::query_or_insert),
];

const UNSUPPORTED: &[(&str, &str)] = &[
    ("grant|revoke", "Authorization"),
    ("create|drop|set role", "Authorization"),
    ("show grant|role|roles|current|principals", "Authorization"),
    ("lock|unlock table|database|schema", "Explicit locking"),
    ("start transaction", "A transaction of several statements"),
    ("commit|rollback", "A transaction of several statements"),
    ("set autocommit", "A transaction of several statements"),
    ("abort transactions", "Aborting another session's transaction"),
    ("kill query", "Killing another session's query"),
    ("repl dump|load|status", "Replication"),
    ("create|alter|drop|show resource|trigger|pool|user|group|application", "Workload management"),
    ("enable|disable workload", "Workload management"),
    ("replace active|resource", "Workload management"),
    ("create|alter|drop|show index|indexes", "An index, which Hive 3 removed,"),
];

const EXPLAIN_OPTIONS: &[(&str, ExplainOption)] = &[
    ("extended", ExplainOption::Extended),
    ("formatted", ExplainOption::Formatted),
    ("dependency", ExplainOption::Dependency),
    ("logical", ExplainOption::Logical),
    ("authorization", ExplainOption::Authorization),
    ("analyze", ExplainOption::Analyze),
    ("reoptimization", ExplainOption::Reoptimization),
    ("locks", ExplainOption::Locks),
    ("rewrite", ExplainOption::Rewrite),
    ("cbo cost|joincost", ExplainOption::Cbo),
    ("cbo", ExplainOption::Cbo),
    ("vectorization only summary|operator|expression|detail", ExplainOption::Vectorization),
    ("vectorization only|summary|operator|expression|detail", ExplainOption::Vectorization),
    ("vectorization", ExplainOption::Vectorization),
];

pub fn statement(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let explain = after("explain", (many0(explain_option), plain_statement))
        .map(|(options, statement)| Statement::Explain(Box::new(Explain { options, statement })));
    alt((explain, plain_statement)).parse(input)
}

fn explain_option(input: Tokens<'_>) -> Parsed<'_, ExplainOption> {
    match (input.peek(), input.peek_at(1)) {
        ("analyze", "table") => input.expected("<an option>"),
        _ => choice(EXPLAIN_OPTIONS).parse(input),
    }
}

fn plain_statement(input: Tokens<'_>) -> Parsed<'_, Statement> {
    match UNSUPPORTED.iter().find_map(|&(phrase, what)| Some((input.after_phrase(phrase).ok()?, what))) {
        Some((rest, what)) => Ok((rest.skip(usize::MAX), Statement::Unsupported { what, span: input.span_to(rest) })),
        None => dispatch(input, STATEMENTS),
    }
}

fn load(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (local, path, overwrite, target, input_format)) = (
        flag("local"),
        after("inpath", text),
        flag("overwrite"),
        after("into table", table_or_partition),
        clause("inputformat", (text, after("serde", text))),
    )
        .parse(input)?;
    Ok((input, Statement::Load(Box::new(Load { local, path, overwrite, target, input_format }))))
}

fn import(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (external, target, path, location)) =
        (flag("external"), clause("table", table_or_partition), after("from", text), location).parse(input)?;
    Ok((input, Statement::Import(Box::new(Import { external, target, path, location }))))
}

fn truncate(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (target, columns, force)) =
        (table_or_partition, list_clause("columns", column_names), flag("force")).parse(input)?;
    Ok((input, Statement::Truncate { target, columns, force }))
}

fn msck(input: Tokens<'_>) -> Parsed<'_, Statement> {
    const CHANGES: &[(&str, (bool, bool))] =
        &[("add partitions", (true, false)), ("drop partitions", (false, true)), ("sync partitions", (true, true))];
    let (input, (repair, table, partition, changes)) =
        (flag("repair"), clause("table", table_name), opt(partition_spec), opt(choice(CHANGES))).parse(input)?;
    let (add, drop) = changes.unwrap_or((true, false));
    Ok((input, Statement::Msck(Msck { repair, table, partition, add, drop })))
}

fn analyze(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let kind = alt((
        words("cache metadata").map(|()| AnalyzeKind::CacheMetadata),
        words("compute statistics noscan").map(|()| AnalyzeKind::NoScan),
        after("compute statistics for columns", opt(list(name)))
            .map(|names| AnalyzeKind::Columns(names.unwrap_or_default())),
        words("compute statistics").map(|()| AnalyzeKind::Table),
    ));
    (table_or_partition, kind).map(|(target, kind)| Statement::Analyze { target, kind }).parse(input)
}
