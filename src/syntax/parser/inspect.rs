//! `SHOW` and `DESCRIBE`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::separated_list0;
use nom::sequence::preceded;

use super::combinators::{
    Branch, after, any_token, choice, clause, dispatch, flag, name, parenthesized, table_name, words,
};
use super::input::{Parsed, Tokens};
use super::literal::{is_string, partition_spec, string, table_or_partition, text};
use crate::error::Error;
use crate::syntax::ast::{Describe, Detail, Ident, Show, TableName};

const SHOW: &[Branch<Show>] = &[
    ("databases|schemas", |input| clause("like", pattern).map(|pattern| Show::Databases { pattern }).parse(input)),
    ("tables", |input| tables(input, false)),
    ("extended tables", |input| tables(input, true)),
    ("views", |input| views(input, false)),
    ("materialized views", |input| views(input, true)),
    ("columns from|in", columns),
    ("partitions", |input| table_or_partition.map(Show::Partitions).parse(input)),
    ("functions", |input| {
        (flag("like"), opt(pattern)).map(|(like, pattern)| Show::Functions { pattern, like }).parse(input)
    }),
    ("create table", |input| table_name.map(Show::CreateTable).parse(input)),
    ("create database|schema", |input| name.map(Show::CreateDatabase).parse(input)),
    ("table extended", |input| {
        let (input, (database, pattern, partition)) =
            (in_database, after("like", pattern), opt(partition_spec)).parse(input)?;
        Ok((input, Show::TableExtended { database, pattern, partition }))
    }),
    ("tblproperties", |input| {
        (table_name, opt(parenthesized(string))).map(|(table, key)| Show::TableProperties { table, key }).parse(input)
    }),
    ("locks", |input| {
        let (input, (database, target, extended)) =
            (clause("database|schema", name), opt(table_or_partition), flag("extended")).parse(input)?;
        Ok((input, Show::Locks { database, target, extended }))
    }),
    ("compactions", |input| Ok((input, Show::Compactions))),
    ("transactions", |input| Ok((input, Show::Transactions))),
    ("conf", |input| text.map(Show::Conf).parse(input)),
    ("history", |input| Ok((input, Show::History))),
    ("warehouse", |input| {
        let (input, names) = opt((name, clause(".", name))).parse(input)?;
        let (database, table) = names.unzip();
        Ok((input, Show::Warehouse { database, table: table.flatten() }))
    }),
];

pub fn show(input: Tokens<'_>) -> Parsed<'_, Show> {
    dispatch(input, SHOW)
}

fn in_database(input: Tokens<'_>) -> Parsed<'_, Option<Ident>> {
    clause("from|in", name).parse(input)
}

/// A string, or a name that may be qualified.
fn pattern(input: Tokens<'_>) -> Parsed<'_, String> {
    alt((string, table_name.map(|name| name.to_string()))).parse(input)
}

/// `[[LIKE] pattern]`.
fn optional_pattern(input: Tokens<'_>) -> Parsed<'_, Option<String>> {
    opt(alt((after("like", pattern), pattern))).parse(input)
}

fn tables(input: Tokens<'_>, extended: bool) -> Parsed<'_, Show> {
    let of_type = clause("where", preceded(alt((words("table_type ="), words("`table_type` ="))), text));
    let (input, (database, table_type, pattern)) = (in_database, of_type, optional_pattern).parse(input)?;
    Ok((input, Show::Tables { database, pattern, table_type, extended }))
}

fn views(input: Tokens<'_>, materialized: bool) -> Parsed<'_, Show> {
    let (input, (database, pattern)) = (in_database, optional_pattern).parse(input)?;
    Ok((input, Show::Views { database, pattern, materialized }))
}

fn columns(input: Tokens<'_>) -> Parsed<'_, Show> {
    let (input, (table, database, pattern)) = (table_name, in_database, optional_pattern).parse(input)?;
    if let (Some(_), Some(second)) = (&table.database, &database) {
        return Err(Error::semantic("Duplicates declaration for database name").at(second.span).into());
    }
    let table = TableName { database: table.database.or(database), ..table };
    Ok((input, Show::Columns { table, pattern }))
}

pub fn describe(input: Tokens<'_>) -> Parsed<'_, Describe> {
    let local = input.peek() == "local";
    match input.peek() {
        "database" | "schema" => {
            (flag("extended"), name).map(|(extended, name)| Describe::Database { name, extended }).parse(input.skip(1))
        }
        "function" => (flag("extended"), function_name)
            .map(|(extended, name)| Describe::Function { name, extended })
            .parse(input.skip(1)),
        word if local || word == "inpath" && is_string(input.skip(1)) => {
            after("inpath", text).map(|path| Describe::Path { path, local }).parse(input.skip(local.into()))
        }
        _ => describe_table(input),
    }
}

fn describe_table(input: Tokens<'_>) -> Parsed<'_, Describe> {
    let detail = opt(choice(&[("extended", Detail::Extended), ("formatted", Detail::Formatted)]));
    let (input, (detail, target, column)) =
        (detail, table_or_partition, separated_list0(words("."), name)).parse(input)?;
    Ok((input, Describe::Table { target, column, detail: detail.unwrap_or(Detail::Plain) }))
}

/// Operators and keywords such as `CASE` are functions too.
fn function_name(input: Tokens<'_>) -> Parsed<'_, String> {
    if is_string(input) || input.token().is_none() || input.peek_at(1) == "." {
        return pattern(input);
    }
    let (input, name) = any_token(input);
    Ok((input, name.written))
}
