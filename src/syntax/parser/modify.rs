//! Statements that read or change rows: queries, `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::{many0, many1};
use nom::sequence::separated_pair;

use super::combinators::{after, alias, clause, flag, list, name, optional_column_names, spanned, table_name, words};
use super::expr::{expr, expr_list};
use super::input::{Parsed, Tokens};
use super::literal::{table_or_partition, text};
use super::query::{from_first_body, from_first_query, select_statement, under_with, values_query, with_clause};
use super::relation::{from_source, join_operand};
use super::storage::storage_clauses;
use crate::syntax::ast::{
    Assignment, Delete, Destination, Insert, InsertBranch, Merge, MergeAction, MergeClause, Query, Relation, Statement,
    Update,
};

/// Either may begin with `WITH` and `FROM`, so those are parsed once for both.
pub fn query_or_insert(start: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (with, source)) = (with_clause, clause("from", from_source)).parse(start)?;
    let (rest, mut branches) = match &source {
        Some(source) => many0(|input| multi_insert_branch(input, source)).parse(input)?,
        None => opt(single_insert).map(Vec::from_iter).parse(input)?,
    };
    if !branches.is_empty() {
        for branch in &mut branches {
            branch.query.with.splice(..0, with.clone());
        }
        return Ok((rest, Statement::Insert(Insert { branches })));
    }
    let (rest, query) = match source {
        Some(source) => from_first_query(input, source)?,
        None => select_statement(input)?,
    };
    Ok((rest, Statement::Query(Box::new(under_with(with, Query { span: start.span_to(rest), ..query })))))
}

fn single_insert(input: Tokens<'_>) -> Parsed<'_, InsertBranch> {
    let (input, (destination, query)) = (destination, cut(alt((values_query, select_statement)))).parse(input)?;
    Ok((input, InsertBranch { destination, query }))
}

fn multi_insert_branch<'a>(input: Tokens<'a>, source: &Relation) -> Parsed<'a, InsertBranch> {
    let (input, (destination, query)) =
        (destination, cut(|input| from_first_body(input, source.clone()))).parse(input)?;
    Ok((input, InsertBranch { destination, query }))
}

fn destination(input: Tokens<'_>) -> Parsed<'_, Destination> {
    let directory = (flag("local"), after("directory", (text, storage_clauses)))
        .map(|(local, (path, storage))| Destination::Directory { path, local, storage });
    let overwrite = after("table", (table_or_partition, flag("if not exists"))).map(|(target, if_not_exists)| {
        Destination::Table { target, overwrite: true, if_not_exists, columns: Vec::new() }
    });
    after("insert", alt((after("into", append), after("overwrite", alt((overwrite, directory)))))).parse(input)
}

fn append(input: Tokens<'_>) -> Parsed<'_, Destination> {
    let (input, (_, target)) = (flag("table"), table_or_partition).parse(input)?;
    let is_query = matches!(input.peek_at(1), "select" | "(");
    let (input, columns) = if is_query { (input, Vec::new()) } else { optional_column_names(input)? };
    Ok((input, Destination::Table { target, overwrite: false, if_not_exists: false, columns }))
}

pub fn update(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (table, assignments, filter)) = (table_name, assignments, clause("where", expr)).parse(input)?;
    Ok((input, Statement::Update(Box::new(Update { table, assignments, filter }))))
}

fn assignments(input: Tokens<'_>) -> Parsed<'_, Vec<Assignment>> {
    let assignment = separated_pair(name, words("="), expr).map(|(column, value)| Assignment { column, value });
    after("set", list(assignment)).parse(input)
}

pub fn delete(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (table, filter)) = (table_name, clause("where", expr)).parse(input)?;
    Ok((input, Statement::Delete(Box::new(Delete { table, filter }))))
}

pub fn merge(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (table, alias, source, on)) =
        (table_name, opt(alias), after("using", join_operand), after("on", expr)).parse(input)?;
    let (input, clauses) = many1(merge_clause).parse(input)?;
    Ok((input, Statement::Merge(Box::new(Merge { table, alias, source, on, clauses }))))
}

fn merge_clause(input: Tokens<'_>) -> Parsed<'_, MergeClause> {
    let change =
        alt((after("update", assignments).map(MergeAction::Update), words("delete").map(|()| MergeAction::Delete)));
    let insert = (optional_column_names, after("values", expr_list))
        .map(|(columns, values)| MergeAction::Insert { columns, values });
    let matched = after("when matched", (clause("and", expr), after("then", change)));
    let unmatched = after("when not matched", (clause("and", expr), after("then insert", insert)));
    spanned(alt((matched, unmatched)))
        .map(|((condition, action), span)| MergeClause { condition, action, span })
        .parse(input)
}
