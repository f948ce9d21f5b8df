//! `WITH`, `SELECT`, set operations and the clauses that end a query.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many0;

use super::combinators::{
    Rule, after, alias, choice, clause, column_names, list, list_clause, name, parenthesized, spanned, words,
};
use super::expr::{expr, expr_list};
use super::input::{Parsed, Tokens};
use super::literal::{text, whole_number};
use super::operand::{distinct, expr_or_star, keys, untupled};
use super::relation::{from_source, lateral_views};
use super::storage::row_format;
use super::types::data_type;
use super::window::{order_item, sort_items, window};
use crate::syntax::ast::{
    Cte, Expr, ExprKind, GroupBy, Grouping, Ident, Limit, Query, QueryBody, Relation, Select, SelectItem, SetOperation,
    SetOperator, Transform,
};
use crate::types::HiveType;

const SET_OPERATORS: &[(&str, SetOperator)] =
    &[("union", SetOperator::Union), ("intersect", SetOperator::Intersect), ("except|minus", SetOperator::Except)];

pub fn query(input: Tokens<'_>) -> Parsed<'_, Query> {
    input.nested(|start| {
        let (input, with) = with_clause(start)?;
        let (rest, query) = match clause("from", from_source).parse(input)? {
            (body, Some(source)) => from_first_query(body, source),
            (_, None) => select_statement(input),
        }?;
        Ok((rest, under_with(with, Query { span: start.span_to(rest), ..query })))
    })
}

pub fn with_clause(input: Tokens<'_>) -> Parsed<'_, Vec<Cte>> {
    let cte = (name, after("as", subquery)).map(|(name, query)| Cte { name, query: *query });
    list_clause("with", list(cte)).parse(input)
}

/// Puts `query` in the scope of `with`.
pub fn under_with(mut with: Vec<Cte>, mut query: Query) -> Query {
    with.append(&mut query.with);
    Query { with, ..query }
}

pub fn subquery(input: Tokens<'_>) -> Parsed<'_, Box<Query>> {
    parenthesized(query).map(Box::new).parse(input)
}

/// Whether the parenthesis here holds a query, as in `((select 1) union select 2)`, or only begins with one, as in
/// `((select 1) + 2)`. Looking ahead spares trying both, which would take exponential time.
pub fn is_subquery(input: Tokens<'_>) -> bool {
    let opened = (0..).take_while(|&distance| input.peek_at(distance) == "(").count();
    let mut input = input.skip(opened);
    match (input.peek(), input.peek_at(1)) {
        _ if opened == 0 => return false,
        ("map", "(") => return false,
        ("select" | "with" | "from" | "map" | "reduce", _) => {}
        _ => return false,
    }
    let (mut depth, mut unclosed) = (opened, opened);
    while unclosed > 1 && input.token().is_some() {
        match input.peek() {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        input = input.skip(1);
        if depth < unclosed {
            if !matches!(input.peek(), ")" | "union" | "intersect" | "except" | "minus" | "limit")
                && input.peek_at(1) != "by"
            {
                return false;
            }
            unclosed = depth;
        }
    }
    true
}

/// What follows `FROM source` in `FROM source SELECT … [UNION FROM other SELECT …]`.
pub fn from_first_query(input: Tokens<'_>, source: Relation) -> Parsed<'_, Query> {
    let (rest, first) = from_first_body(input, source)?;
    set_operations(rest, first, |input| {
        let (input, source) = after("from", from_source).parse(input)?;
        from_first_body(input, source)
    })
}

/// A `SELECT` whose `FROM` came before it.
pub fn from_first_body(start: Tokens<'_>, source: Relation) -> Parsed<'_, Query> {
    let (input, head) = select_head(start)?;
    let (input, source) = lateral_views(input, source)?;
    let (input, select) = select_tail(input, Select { from: Some(source), ..head })?;
    ordering(input, Query::new(QueryBody::Select(Box::new(select)), start.span_to(input)))
}

pub fn select_statement(input: Tokens<'_>) -> Parsed<'_, Query> {
    let (input, first) = select_atom(input)?;
    let (input, query) = set_operations(input, first, select_atom)?;
    ordering(input, query)
}

fn select_atom(start: Tokens<'_>) -> Parsed<'_, Query> {
    if start.peek() == "(" {
        return spanned(subquery).map(|(query, span)| Query { span, ..*query }).parse(start);
    }
    let (input, head) = select_head(start)?;
    let (input, from) = clause("from", from_source).parse(input)?;
    let (rest, select) = select_tail(input, Select { from, ..head })?;
    Ok((rest, Query::new(QueryBody::Select(Box::new(select)), start.span_to(rest))))
}

fn set_operations<'a>(input: Tokens<'a>, first: Query, operand: impl Rule<'a, Query>) -> Parsed<'a, Query> {
    let all = opt(choice(&[("all", true), ("distinct", false)])).map(|all| all == Some(true));
    let operation =
        (choice(SET_OPERATORS), all, cut(operand)).map(|(operator, all, query)| SetOperation { operator, all, query });
    let (input, rest) = many0(operation).parse(input)?;
    let Some(last) = rest.last() else { return Ok((input, first)) };
    let span = first.span.to(last.query.span);
    Ok((input, Query::new(QueryBody::SetOperations { first: Box::new(first), rest }, span)))
}

/// `ORDER BY` to `LIMIT`.
fn ordering(input: Tokens<'_>, query: Query) -> Parsed<'_, Query> {
    let (rest, (order_by, cluster_by, distribute_by, sort_by, limit)) = (
        list_clause("order by", list(order_item)),
        list_clause("cluster by", keys),
        list_clause("distribute by", keys),
        list_clause("sort by", sort_items),
        clause("limit", limit),
    )
        .parse(input)?;
    if rest.span() == input.span() {
        return Ok((rest, query));
    }
    let span = query.span.to(input.span_to(rest));
    let (with, body) =
        if is_ordered(&query) { (Vec::new(), QueryBody::Nested(Box::new(query))) } else { (query.with, query.body) };
    Ok((rest, Query { with, body, order_by, cluster_by, distribute_by, sort_by, limit, span }))
}

fn is_ordered(query: &Query) -> bool {
    let keys = query.order_by.len() + query.cluster_by.len() + query.distribute_by.len() + query.sort_by.len();
    keys > 0 || query.limit.is_some()
}

fn limit(input: Tokens<'_>) -> Parsed<'_, Limit> {
    let (input, first) = whole_number(input)?;
    let count_second = after(",", whole_number).map(|count| Limit { offset: first, count });
    let count_first = clause("offset", whole_number).map(|offset| Limit { offset: offset.unwrap_or(0), count: first });
    alt((count_second, count_first)).parse(input)
}

/// The `SELECT`, `MAP` or `REDUCE` clause alone.
fn select_head(input: Tokens<'_>) -> Parsed<'_, Select> {
    let (input, distinct, items, transform) = match (input.peek(), input.peek_at(1)) {
        ("map" | "reduce", _) => {
            let (rest, (items, transform)) = cut((script_input, transform)).parse(input.skip(1))?;
            (rest, false, items, Some(transform))
        }
        ("select", "transform") => {
            let (rest, (items, transform)) = cut((parenthesized(script_input), transform)).parse(input.skip(2))?;
            (rest, false, items, Some(transform))
        }
        _ => {
            let (rest, (distinct, items)) = after("select", (distinct, list(select_item))).parse(input)?;
            (rest, distinct, items, None)
        }
    };
    Ok((input, Select { distinct, items, transform, ..Select::default() }))
}

/// `WHERE` to `WINDOW`.
fn select_tail(input: Tokens<'_>, head: Select) -> Parsed<'_, Select> {
    let (input, (filter, group_by, having, windows)) = (
        clause("where", expr),
        clause("group by", group_by),
        clause("having", expr),
        list_clause("window", list((name, after("as", window)))),
    )
        .parse(input)?;
    Ok((input, Select { filter, group_by, having, windows, ..head }))
}

fn select_item(input: Tokens<'_>) -> Parsed<'_, SelectItem> {
    let (input, expr) = expr_or_star(input)?;
    let (input, aliases) = match (input.peek(), input.peek_at(1)) {
        _ if matches!(expr.kind, ExprKind::Star(_)) => (input, Vec::new()),
        ("as", "(") => column_names(input.skip(1))?,
        _ => opt(alias).map(Vec::from_iter).parse(input)?,
    };
    Ok((input, SelectItem { expr, aliases }))
}

fn script_input(input: Tokens<'_>) -> Parsed<'_, Vec<SelectItem>> {
    list(expr_or_star.map(|expr| SelectItem { expr, aliases: Vec::new() })).parse(input)
}

fn transform(input: Tokens<'_>) -> Parsed<'_, Box<Transform>> {
    let (input, (input_format, record_writer, script, columns, output_format, record_reader)) = (
        opt(row_format),
        clause("recordwriter", text),
        after("using", text),
        list_clause("as", alt((parenthesized(list(script_column)), list(script_column)))),
        opt(row_format),
        clause("recordreader", text),
    )
        .parse(input)?;
    Ok((input, Box::new(Transform { input_format, record_writer, script, columns, output_format, record_reader })))
}

fn script_column(input: Tokens<'_>) -> Parsed<'_, (Ident, HiveType)> {
    (name, opt(data_type).map(|data_type| data_type.unwrap_or(HiveType::String))).parse(input)
}

fn group_by(input: Tokens<'_>) -> Parsed<'_, GroupBy> {
    let (input, (keys, grouping)) = match (input.peek(), input.peek_at(1)) {
        ("(", ")") => (input.skip(2), (Vec::new(), Grouping::Plain)),
        ("rollup", _) => expr_list.map(|keys| (keys, Grouping::Rollup)).parse(input.skip(1))?,
        ("cube", _) => expr_list.map(|keys| (keys, Grouping::Cube)).parse(input.skip(1))?,
        _ => (keys, grouping_suffix).parse(input)?,
    };
    Ok((input, GroupBy { keys, grouping }))
}

fn grouping_suffix(input: Tokens<'_>) -> Parsed<'_, Grouping> {
    let grouping = alt((
        words("with rollup").map(|()| Grouping::Rollup),
        words("with cube").map(|()| Grouping::Cube),
        after("grouping sets", parenthesized(list(grouping_set))).map(Grouping::Sets),
    ));
    opt(grouping).map(|grouping| grouping.unwrap_or(Grouping::Plain)).parse(input)
}

fn grouping_set(input: Tokens<'_>) -> Parsed<'_, Vec<Expr>> {
    alt((words("( )").map(|()| Vec::new()), expr.map(|set| untupled(input, set)))).parse(input)
}

/// `VALUES (…), (…)`.
pub fn values(input: Tokens<'_>) -> Parsed<'_, Vec<Vec<Expr>>> {
    after("values", list(expr_list)).parse(input)
}

pub fn values_query(input: Tokens<'_>) -> Parsed<'_, Query> {
    spanned(values).map(|(rows, span)| Query::new(QueryBody::Values(rows), span)).parse(input)
}
