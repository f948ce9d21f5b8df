//! Window specifications, and the sort keys that they share with queries.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::combinators::{after, choice, list, list_clause, name, parenthesized, spanned};
use super::expr::expr;
use super::input::{Parsed, Tokens};
use super::literal::whole_number;
use super::operand::keys;
use crate::syntax::ast::{Expr, Frame, FrameBound, FrameUnits, OrderItem, Window};

pub fn window(input: Tokens<'_>) -> Parsed<'_, Window> {
    let named = name.map(|base| Window { base: Some(base), ..Window::default() });
    spanned(alt((named, parenthesized(specification)))).map(|(window, span)| Window { span, ..window }).parse(input)
}

fn specification(input: Tokens<'_>) -> Parsed<'_, Window> {
    let (input, base) = if input.peek_at(1) == "by" { (input, None) } else { opt(name).parse(input)? };
    let (input, ((partition_by, order_by), frame)) = (partitioning, opt(frame)).parse(input)?;
    Ok((input, Window { base, partition_by, order_by, frame, ..Window::default() }))
}

/// The partition keys and the sort keys, of which either may be empty.
pub fn partitioning(input: Tokens<'_>) -> Parsed<'_, (Vec<Expr>, Vec<OrderItem>)> {
    let ascending = |key: &Expr| OrderItem { expr: key.clone(), descending: false, nulls_first: true };
    let clustered = after("cluster by", keys).map(|keys| (keys.clone(), keys.iter().map(ascending).collect()));
    let order = opt(alt((after("order by", list(order_item)), after("sort by", sort_items))));
    alt((clustered, (list_clause("partition|distribute by", keys), order.map(Option::unwrap_or_default)))).parse(input)
}

/// After `SORT BY`, the whole list may be in parentheses.
pub fn sort_items(input: Tokens<'_>) -> Parsed<'_, Vec<OrderItem>> {
    alt((parenthesized(list(order_item)), list(order_item))).parse(input)
}

pub fn order_item(input: Tokens<'_>) -> Parsed<'_, OrderItem> {
    let (input, (expr, (descending, nulls_first))) = (expr, direction).parse(input)?;
    Ok((input, OrderItem { expr, descending, nulls_first }))
}

/// Whether the order is descending, and whether NULLs come first.
pub fn direction(input: Tokens<'_>) -> Parsed<'_, (bool, bool)> {
    let (input, descending) = opt(choice(&[("asc", false), ("desc", true)])).parse(input)?;
    let (input, nulls_first) = opt(choice(&[("nulls first", true), ("nulls last", false)])).parse(input)?;
    let descending = descending.unwrap_or(false);
    Ok((input, (descending, nulls_first.unwrap_or(!descending))))
}

fn frame(input: Tokens<'_>) -> Parsed<'_, Frame> {
    let (input, units) = choice(&[("rows", FrameUnits::Rows), ("range", FrameUnits::Range)]).parse(input)?;
    let between = after("between", (frame_bound, after("and", frame_bound)));
    let (input, (start, end)) =
        alt((between, frame_bound.map(|start| (start, FrameBound::CurrentRow)))).parse(input)?;
    Ok((input, Frame { units, start, end }))
}

fn frame_bound(input: Tokens<'_>) -> Parsed<'_, FrameBound> {
    const FIXED: &[(&str, FrameBound)] = &[
        ("unbounded preceding", FrameBound::UnboundedPreceding),
        ("unbounded following", FrameBound::UnboundedFollowing),
        ("current row", FrameBound::CurrentRow),
    ];
    type Side = fn(u64) -> FrameBound;
    const SIDES: &[(&str, Side)] = &[("preceding", FrameBound::Preceding), ("following", FrameBound::Following)];
    alt((choice(FIXED), (whole_number, choice(SIDES)).map(|(amount, side)| side(amount)))).parse(input)
}
