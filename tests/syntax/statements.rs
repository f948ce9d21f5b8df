//! The shapes of statements, where the grammar could be read in two ways.

use hivesh::syntax::ast::{Destination, Limit, Query, QueryBody, Relation, Select, Statement};
use hivesh::syntax::split::split;
use hivesh::syntax::{parse, parse_query};

pub const SAMPLES: &str = include_str!("statements.hql");

fn select(query: &Query) -> &Select {
    let QueryBody::Select(select) = &query.body else { panic!("not a plain select: {query:?}") };
    select
}

#[test]
fn every_form_parses() {
    for piece in split(SAMPLES) {
        let statement = parse(&piece.text).unwrap_or_else(|error| panic!("{}: {error}", piece.text));
        assert!(!matches!(statement, Statement::Unsupported { .. }), "{}", piece.text);
    }
}

#[test]
fn a_word_that_begins_a_clause_is_no_alias() {
    let query = parse_query("select a sort, b limit from t limit 5 offset 2").unwrap();
    let aliases: Vec<_> = select(&query).items.iter().map(|item| item.aliases[0].name.as_str()).collect();
    assert_eq!(aliases, ["sort", "limit"]);
    assert!(matches!(&select(&query).from, Some(Relation::Table(table)) if table.alias.is_none()));
    assert_eq!(query.limit, Some(Limit { offset: 2, count: 5 }));
}

#[test]
fn ordering_applies_to_the_whole_union_and_spares_an_inner_limit() {
    let union = parse_query("select 1 union select 2 order by 1").unwrap();
    assert!(matches!(&union.body, QueryBody::SetOperations { rest, .. } if rest[0].query.order_by.is_empty()));
    assert_eq!(union.order_by.len(), 1);

    let outer = parse_query("(select a from t limit 3) order by a").unwrap();
    assert!(matches!(&outer.body, QueryBody::Nested(inner) if inner.limit.is_some()));
}

#[test]
fn each_branch_of_a_multi_insert_is_a_whole_query() {
    let text = "with c as (select 1 x) from c insert into a select x insert overwrite directory '/b' select x limit 1";
    let Statement::Insert(insert) = parse(text).unwrap() else { panic!() };
    assert!(matches!(insert.branches[1].destination, Destination::Directory { local: false, .. }));
    for branch in &insert.branches {
        assert_eq!(branch.query.with[0].name.name, "c");
        assert!(select(&branch.query).from.is_some());
    }
}

#[test]
fn a_views_span_is_its_whole_query() {
    let query = "with a as (select 1) (select * from a) union select 2 limit 1";
    let text = format!("create view v as {query} -- done");
    let Statement::CreateView(view) = parse(&text).unwrap() else { panic!() };
    assert_eq!(&text[view.query.span.start..view.query.span.end], query);
}

#[test]
fn administration_is_recognised_so_that_it_can_be_refused() {
    for text in ["grant select on t to user u", "show current roles", "start transaction", "create resource plan p"] {
        assert!(matches!(parse(text), Ok(Statement::Unsupported { .. })), "{text}");
    }
}
