//! `CREATE` and `DROP`, with columns and constraints.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};

use super::combinators::{
    Branch, Rule, after, choice, clause, column_names, dispatch, flag, list, list_clause, name, parenthesized, spanned,
    table_name, words,
};
use super::expr::expr;
use super::input::{Parsed, Tokens};
use super::literal::{constant, properties, text};
use super::operand::operand;
use super::query::query;
use super::storage::{buckets, location, skew, storage_clauses, table_properties};
use super::types::{column_definition, comment, data_type, new_column_name};
use crate::syntax::ast::{
    Buckets, ColumnDefinition, Constraint, ConstraintKind, CreateDatabase, CreateFunction, CreateMacro, CreateTable,
    CreateView, Ident, Materialization, Skew, Statement, TableKind,
};

const CREATE: &[Branch<Statement>] = &[
    ("database|schema", create_database),
    ("view", |input| create_view(input, false, false)),
    ("or replace view", |input| create_view(input, true, false)),
    ("materialized view", |input| create_view(input, false, true)),
    ("function", |input| create_function(input, false)),
    ("temporary function", |input| create_function(input, true)),
    ("temporary macro", create_macro),
    ("", create_table),
];

const DROP: &[Branch<Statement>] = &[
    ("table", |input| drop_table(input, TableKind::Table)),
    ("view", |input| drop_table(input, TableKind::View)),
    ("materialized view", |input| drop_table(input, TableKind::MaterializedView)),
    ("database|schema", |input| {
        let (input, (if_exists, name, cascade)) = (flag("if exists"), name, cascade).parse(input)?;
        Ok((input, Statement::DropDatabase { name, if_exists, cascade }))
    }),
    ("function", |input| drop_function(input, false)),
    ("temporary function", |input| drop_function(input, true)),
    ("temporary macro", |input| {
        (flag("if exists"), name).map(|(if_exists, name)| Statement::DropMacro { name, if_exists }).parse(input)
    }),
];

pub fn create(input: Tokens<'_>) -> Parsed<'_, Statement> {
    dispatch(input, CREATE)
}

pub fn drop(input: Tokens<'_>) -> Parsed<'_, Statement> {
    dispatch(input, DROP)
}

/// `[RESTRICT | CASCADE]`.
pub fn cascade(input: Tokens<'_>) -> Parsed<'_, bool> {
    opt(choice(&[("cascade", true), ("restrict", false)])).map(Option::unwrap_or_default).parse(input)
}

fn drop_table(input: Tokens<'_>, kind: TableKind) -> Parsed<'_, Statement> {
    let (input, (if_exists, name, purge)) = (flag("if exists"), table_name, flag("purge")).parse(input)?;
    Ok((input, Statement::DropTable { kind, name, if_exists, purge }))
}

fn drop_function(input: Tokens<'_>, temporary: bool) -> Parsed<'_, Statement> {
    let (input, (if_exists, name)) = (flag("if exists"), table_name).parse(input)?;
    Ok((input, Statement::DropFunction { name, temporary, if_exists }))
}

fn create_database(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (if_not_exists, name, comment, location, properties)) =
        (flag("if not exists"), name, comment, location, list_clause("with dbproperties", properties)).parse(input)?;
    Ok((input, Statement::CreateDatabase(CreateDatabase { name, if_not_exists, comment, location, properties })))
}

fn create_function(input: Tokens<'_>, temporary: bool) -> Parsed<'_, Statement> {
    let resources = list_clause("using", list(after("jar|file|archive", text)));
    let (input, (name, class, resources)) = (table_name, after("as", text), resources).parse(input)?;
    Ok((input, Statement::CreateFunction(CreateFunction { name, temporary, class, resources })))
}

fn create_macro(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let parameters = parenthesized(opt(list(column_definition))).map(Option::unwrap_or_default);
    let (input, (name, parameters, body)) = (name, parameters, expr).parse(input)?;
    Ok((input, Statement::CreateMacro(Box::new(CreateMacro { name, parameters, body }))))
}

fn create_view(input: Tokens<'_>, or_replace: bool, is_materialized: bool) -> Parsed<'_, Statement> {
    let columns = opt(parenthesized(list((name, comment)))).map(Option::unwrap_or_default);
    let (input, (if_not_exists, name, columns)) = (flag("if not exists"), table_name, columns).parse(input)?;
    let (input, rewrite) = if is_materialized { opt(rewrite).parse(input)? } else { (input, None) };
    let (input, (comment, partitioned_on)) = (comment, list_clause("partitioned on", column_names)).parse(input)?;
    let (input, materialized) = if is_materialized {
        let (rest, (storage, location)) = (storage_clauses, location).parse(input)?;
        (rest, Some(Materialization { rewrite: rewrite.unwrap_or(true), storage, location }))
    } else {
        (input, None)
    };
    let (input, (properties, query)) = (table_properties, after("as", query)).parse(input)?;
    let view = CreateView {
        name,
        or_replace,
        if_not_exists,
        columns,
        comment,
        partitioned_on,
        properties,
        materialized,
        query,
    };
    Ok((input, Statement::CreateView(Box::new(view))))
}

pub fn rewrite(input: Tokens<'_>) -> Parsed<'_, bool> {
    choice(&[("enable rewrite", true), ("disable rewrite", false)]).parse(input)
}

fn create_table(input: Tokens<'_>) -> Parsed<'_, Statement> {
    let (input, (temporary, transactional, external, ())) =
        (flag("temporary"), flag("transactional"), flag("external"), words("table")).parse(input)?;
    let (input, (if_not_exists, name, like)) =
        (flag("if not exists"), table_name, clause("like", table_name)).parse(input)?;
    let (input, shape) = if like.is_some() { (input, Shape::default()) } else { shape(input)? };
    let (input, (storage, location, properties)) = (storage_clauses, location, table_properties).parse(input)?;
    let (input, query) = if like.is_some() { (input, None) } else { clause("as", query).parse(input)? };

    let Shape { columns, constraints, comment, partition_columns, partition_names, buckets, skew } = shape;
    let table = CreateTable {
        name,
        temporary,
        transactional,
        external,
        if_not_exists,
        like,
        columns,
        constraints,
        comment,
        partition_columns,
        partition_names,
        buckets,
        skew,
        storage,
        location,
        properties,
        query,
    };
    Ok((input, Statement::CreateTable(Box::new(table))))
}

/// The clauses that `LIKE` takes the place of.
#[derive(Default)]
struct Shape {
    columns: Vec<ColumnDefinition>,
    constraints: Vec<Constraint>,
    comment: Option<String>,
    partition_columns: Vec<ColumnDefinition>,
    partition_names: Vec<Ident>,
    buckets: Option<Buckets>,
    skew: Option<Skew>,
}

fn shape(input: Tokens<'_>) -> Parsed<'_, Shape> {
    let (input, (elements, comment)) = (opt(parenthesized(list(table_element))), comment).parse(input)?;
    let is_untyped = input.peek() == "partitioned" && matches!(input.peek_at(4), "," | ")");
    let (input, partition_names) =
        if is_untyped { after("partitioned by", column_names).parse(input)? } else { (input, Vec::new()) };
    let (input, (partitioning, buckets, skew)) = (
        list_clause("partitioned by", parenthesized(list(constrained_column))),
        clause("clustered by", buckets),
        clause("skewed by", skew),
    )
        .parse(input)?;

    let (columns, constraints): (Vec<_>, Vec<_>) = elements.into_iter().flatten().unzip();
    let (partition_columns, partition_constraints): (Vec<_>, Vec<_>) = partitioning.into_iter().unzip();
    let columns = columns.into_iter().flatten().collect();
    let constraints = constraints.into_iter().chain(partition_constraints).flatten().collect();
    Ok((input, Shape { columns, constraints, comment, partition_columns, partition_names, buckets, skew }))
}

fn table_element(input: Tokens<'_>) -> Parsed<'_, (Option<ColumnDefinition>, Option<Constraint>)> {
    match (input.peek(), input.peek_at(1)) {
        ("constraint" | "primary" | "unique" | "foreign", _) | ("check", "(") => {
            table_constraint.map(|constraint| (None, Some(constraint))).parse(input)
        }
        _ => constrained_column.map(|(column, constraint)| (Some(column), constraint)).parse(input),
    }
}

/// `name type [constraint] [COMMENT '…']`.
pub fn constrained_column(input: Tokens<'_>) -> Parsed<'_, (ColumnDefinition, Option<Constraint>)> {
    let (input, (name, data_type)) = (new_column_name, cut(data_type)).parse(input)?;
    let kind = |input| dispatch(input, COLUMN_CONSTRAINTS).map(|(rest, kind)| (rest, (kind, vec![name.clone()])));
    let (input, (constraint, comment)) = (opt(constraint(kind)), comment).parse(input)?;
    Ok((input, (ColumnDefinition { name, data_type, comment }, constraint)))
}

const COLUMN_CONSTRAINTS: &[Branch<ConstraintKind>] = &[
    ("not null", |input| Ok((input, ConstraintKind::NotNull))),
    ("default", |input| alt((operand, constant)).map(ConstraintKind::Default).parse(input)),
    ("check", check),
    ("primary key", |input| Ok((input, ConstraintKind::PrimaryKey))),
    ("unique", |input| Ok((input, ConstraintKind::Unique))),
    ("references", references),
];

const TABLE_CONSTRAINTS: &[Branch<(ConstraintKind, Vec<Ident>)>] = &[
    ("primary key", |input| column_names.map(|columns| (ConstraintKind::PrimaryKey, columns)).parse(input)),
    ("unique", |input| column_names.map(|columns| (ConstraintKind::Unique, columns)).parse(input)),
    ("foreign key", |input| {
        (column_names, after("references", references)).map(|(columns, kind)| (kind, columns)).parse(input)
    }),
    ("check", |input| check.map(|kind| (kind, Vec::new())).parse(input)),
];

pub fn table_constraint(input: Tokens<'_>) -> Parsed<'_, Constraint> {
    constraint(|input| dispatch(input, TABLE_CONSTRAINTS)).parse(input)
}

/// The name and options around what `body` reads: a constraint's kind and columns.
fn constraint<'a>(body: impl Rule<'a, (ConstraintKind, Vec<Ident>)>) -> impl Rule<'a, Constraint> {
    let enable = choice(&[("enable|enforced", true), ("disable", false), ("not enforced", false)]);
    let validate = choice(&[("validate", true), ("novalidate", false)]);
    let rely = choice(&[("rely", true), ("norely", false)]);
    spanned((clause("constraint", name), body, opt(enable), opt(validate), opt(rely))).map(
        |((name, (kind, columns), enable, validate, rely), span)| Constraint {
            name,
            kind,
            columns,
            enable,
            validate,
            rely,
            span,
        },
    )
}

fn check(input: Tokens<'_>) -> Parsed<'_, ConstraintKind> {
    parenthesized(expr).map(ConstraintKind::Check).parse(input)
}

fn references(input: Tokens<'_>) -> Parsed<'_, ConstraintKind> {
    (table_name, column_names).map(|(table, columns)| ConstraintKind::ForeignKey { table, columns }).parse(input)
}
