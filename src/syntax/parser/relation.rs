//! What follows `FROM`: tables, subqueries, joins, samples and lateral views.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many0;
use nom::sequence::preceded;

use super::combinators::{
    after, alias, choice, column_names, committed, flag, is_name, list, list_clause, name, optional_column_names,
    parenthesized, spanned, table_name, words,
};
use super::expr::{expr, expr_list};
use super::input::{Parsed, Tokens};
use super::literal::{is_string, properties, whole_number};
use super::operand::function_call;
use super::query::{is_subquery, subquery, values, values_query};
use super::window::partitioning;
use crate::error::Span;
use crate::syntax::ast::{
    Call, Expr, ExprKind, Ident, Join, JoinCondition, JoinKind, LateralView, Relation, Sample, SampleKind,
    TableFunction, TableSource, UniqueJoinSource,
};
use crate::syntax::lexer::TokenKind;

const JOINS: &[(&str, JoinKind)] = &[
    ("join|,", JoinKind::Inner),
    ("inner|cross join", JoinKind::Inner),
    ("left join", JoinKind::Left),
    ("left outer join", JoinKind::Left),
    ("left semi join", JoinKind::LeftSemi),
    ("right join", JoinKind::Right),
    ("right outer join", JoinKind::Right),
    ("full join", JoinKind::Full),
    ("full outer join", JoinKind::Full),
];

pub fn from_source(input: Tokens<'_>) -> Parsed<'_, Relation> {
    match input.peek() {
        "uniquejoin" => list(unique_join_source).map(Relation::UniqueJoin).parse(input.skip(1)),
        _ => input.nested(joins),
    }
}

fn joins(input: Tokens<'_>) -> Parsed<'_, Relation> {
    let (mut input, mut left) = join_operand(input)?;
    while let (rest, Some(kind)) = opt(choice(JOINS)).parse(input)? {
        input.push_down()?;
        let (rest, (right, condition)) = cut((join_operand, join_condition)).parse(rest)?;
        (input, left) = (rest, Relation::Join(Box::new(Join { left, kind, right, condition })));
    }
    Ok((input, left))
}

fn join_condition(input: Tokens<'_>) -> Parsed<'_, JoinCondition> {
    opt(alt((after("on", expr).map(JoinCondition::On), after("using", column_names).map(JoinCondition::Using))))
        .map(|condition| condition.unwrap_or(JoinCondition::None))
        .parse(input)
}

pub fn join_operand(input: Tokens<'_>) -> Parsed<'_, Relation> {
    input.nested(|input| {
        let (input, relation) = primary(input)?;
        lateral_views(input, relation)
    })
}

fn primary(input: Tokens<'_>) -> Parsed<'_, Relation> {
    match [0, 1, 2].map(|distance| input.peek_at(distance)) {
        ["(", "map", _] => aliased_subquery(input),
        ["(", ..] if is_subquery(input) => aliased_subquery(input),
        ["(", ..] => parenthesized(from_source).parse(input),
        ["table", "(", _] => (parenthesized(values_query), alias, optional_column_names)
            .map(|(query, alias, columns)| Relation::Subquery { query: Box::new(query), alias, columns })
            .parse(input.skip(1)),
        [_, "(", "on"] => input.nested(table_function),
        _ => table_source.map(|table| Relation::Table(Box::new(table))).parse(input),
    }
}

fn aliased_subquery(input: Tokens<'_>) -> Parsed<'_, Relation> {
    (subquery, cut(alias)).map(|(query, alias)| Relation::Subquery { query, alias, columns: Vec::new() }).parse(input)
}

fn table_source(input: Tokens<'_>) -> Parsed<'_, TableSource> {
    let (input, name) = table_name(input)?;
    let (input, properties) =
        if input.peek() == "(" && is_string(input.skip(1)) { properties(input)? } else { (input, Vec::new()) };
    let sample = spanned(after("tablesample", parenthesized(sample))).map(|(kind, span)| Sample { kind, span });
    let (input, (sample, alias)) = (opt(sample), opt(alias)).parse(input)?;
    Ok((input, TableSource { name, properties, sample, alias }))
}

fn sample(input: Tokens<'_>) -> Parsed<'_, SampleKind> {
    let bucket = after("bucket", (whole_number, after("out of", whole_number), list_clause("on", list(expr))))
        .map(|(bucket, buckets, on)| SampleKind::Bucket { bucket, buckets, on });
    let rows = (whole_number, words("rows")).map(|(rows, ())| SampleKind::Rows(rows));
    alt((bucket, rows, percent, byte_length)).parse(input)
}

fn percent(input: Tokens<'_>) -> Parsed<'_, SampleKind> {
    match input.peek().parse() {
        Ok(percent) if input.kind() == Some(TokenKind::Number) => {
            words("percent").map(|()| SampleKind::Percent(percent)).parse(input.skip(1))
        }
        _ => input.expected("<a percentage>"),
    }
}

fn byte_length(input: Tokens<'_>) -> Parsed<'_, SampleKind> {
    let bytes = ['b', 'k', 'm', 'g'].into_iter().zip(0..).find_map(|(unit, power)| {
        let count: u64 = input.peek().strip_suffix(unit)?.parse().ok()?;
        count.checked_mul(1024_u64.pow(power))
    });
    bytes.map_or_else(|| input.expected("<a size such as 100M>"), |bytes| Ok((input.skip(1), SampleKind::Bytes(bytes))))
}

fn unique_join_source(input: Tokens<'_>) -> Parsed<'_, UniqueJoinSource> {
    let (input, (preserve, table, keys)) = (flag("preserve"), table_source, expr_list).parse(input)?;
    Ok((input, UniqueJoinSource { preserve, table, keys }))
}

fn table_function(input: Tokens<'_>) -> Parsed<'_, Relation> {
    let argument = preceded((flag(","), name), parenthesized(expr));
    let body = parenthesized((after("on", primary), partitioning, many0(argument)));
    let (rest, (name, (input, (partition_by, order_by), arguments), alias)) = (name, body, opt(alias)).parse(input)?;
    let function = TableFunction { name, input, partition_by, order_by, arguments, alias };
    Ok((rest, Relation::TableFunction(Box::new(function))))
}

pub fn lateral_views(mut input: Tokens<'_>, mut relation: Relation) -> Parsed<'_, Relation> {
    while let Ok((rest, ())) = words("lateral").parse(input.skip(usize::from(input.peek() == ","))) {
        input.push_down()?;
        let (rest, view) = lateral_view(rest, relation).map_err(committed)?;
        (input, relation) = (rest, Relation::LateralView(Box::new(view)));
    }
    Ok((input, relation))
}

fn lateral_view(input: Tokens<'_>, source: Relation) -> Parsed<'_, LateralView> {
    let view = after("view", (flag("outer"), function_call, name, list_clause("as", view_columns)));
    let table = after("table", (spanned(parenthesized(values)), alias, optional_column_names))
        .map(|((rows, span), alias, columns)| (false, inline(rows, span), alias, columns));
    let (input, (outer, generator, alias, columns)) = alt((view, table)).parse(input)?;
    Ok((input, LateralView { input: source, outer, generator, alias, columns }))
}

/// A comma before anything but a name belongs to the `FROM` clause.
fn view_columns(input: Tokens<'_>) -> Parsed<'_, Vec<Ident>> {
    let (mut input, mut columns) = name.map(|first| vec![first]).parse(input)?;
    while input.peek() == "," && is_name(input.skip(1)) {
        let (rest, column) = name(input.skip(1))?;
        columns.push(column);
        input = rest;
    }
    Ok((input, columns))
}

fn inline(rows: Vec<Vec<Expr>>, span: Span) -> Call {
    let structs = rows.into_iter().map(|row| Expr { kind: ExprKind::call("struct", span, row), span }).collect();
    let array = Expr { kind: ExprKind::call("array", span, structs), span };
    Call { name: Ident::new("inline", span), distinct: false, arguments: vec![array], over: None }
}
