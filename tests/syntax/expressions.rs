//! Precedence and literals. The expected trees follow Hive 3.1's `IdentifiersParser.g`.

use hivesh::syntax::ast::{ExprKind, Literal, NumberSuffix};
use hivesh::syntax::{MAX_DEPTH, parse, parse_expression};

use super::{outline, with_large_stack};

#[track_caller]
fn assert_trees(cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        assert_eq!(outline(&parse_expression(text).unwrap()), *tree, "{text}");
    }
}

#[test]
fn operators_bind_as_in_hive() {
    assert_trees(&[
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("a or b and not c or d", "(or a (and b (not c)) d)"),
        ("not a = b", "(not (= a b))"),
        ("! a != b", "(not (<> a b))"),
        ("a = b < c", "(= a (< b c))"),
        ("a | b & c || d + e", "(| a (& b (concat c (+ d e))))"),
        ("a * b ^ c div d", "(div (* a (^ b c)) d)"),
        ("a + b is null", "(+ a (isnull b))"),
        ("-a is not null", "(isnotnull (negative a))"),
        ("-a[0].b", "(negative (.b (index a 0)))"),
        ("a not between 1 and 2 and b", "(and (not (between a 1 2)) b)"),
        ("a is distinct from b", "(not (<=> a b))"),
        ("a not like any ('x', 'y')", r#"(not (likeany a "x" "y"))"#),
        ("(a, b) in ((1, 2))", "(inlist (struct a b) (struct 1 2))"),
    ]);
}

#[test]
fn special_forms_are_calls() {
    assert_trees(&[
        ("extract(week from d)", "(weekofyear d)"),
        ("floor(t to day) + floor(x)", "(+ (floor_day t) (floor x))"),
        ("current_date < current_date()", "(< (current_date) (current_date))"),
        ("db.f(t.*, *)", "(db.f (star) (star))"),
        ("cast(a as double precision)", "(double a)"),
        ("d + 3 days - interval '1-2' year to month", r#"(- (+ d (Day 3)) (YearToMonth "1-2"))"#),
        ("interval (a + 1) hour", "(Hour (+ a 1))"),
    ]);
}

#[test]
fn a_parenthesis_may_hold_a_query_or_only_begin_with_one() {
    assert_trees(&[
        ("((select 1) + 2)", "(+ (subquery) 2)"),
        ("((select 1) union (select 2))", "(subquery)"),
        ("a in ((select 1), 2)", "(inlist a (subquery) 2)"),
        ("a in ((select 1))", "(insubquery a)"),
        ("(map(1, 2))", "(map 1 2)"),
    ]);
}

#[test]
fn unreserved_words_and_other_scripts_are_names() {
    assert_trees(&[
        ("Transaction + year.language", "(+ transaction (.language year))"),
        ("姓名 = `Select`", "(= 姓名 select)"),
        ("`a``b` + 1x + _c0", "(+ (+ a`b 1x) _c0)"),
        ("a /* one /* two */ ; */ + -- three\n b", "(+ a b)"),
    ]);
}

#[test]
fn strings_are_unescaped() {
    for (text, value) in [
        (r#"'it\'s' "\"" 'x''y'"#, "it's\"xy"),
        (r"'\t\n\r\0\b\Z\\\q'", "\t\n\r\0\u{8}\u{1a}\\q"),
        (r"'\001\177\200\01'", "\u{1}\u{7f}200\u{0}1"),
        (r"'\%\_'", r"\%\_"),
        (r"'\u4e2d\uD83D\uDE00\uD83D'", "中😀?"),
        ("_UTF-8 0xE4B8AD", "中"),
    ] {
        assert_eq!(parse_expression(text).unwrap().kind, ExprKind::Literal(Literal::String(value.into())), "{text}");
    }
}

#[test]
fn numbers_keep_their_digits_and_suffix() {
    for (text, digits, suffix) in [
        ("1.50", "1.50", NumberSuffix::None),
        ("1E-3", "1e-3", NumberSuffix::None),
        ("7Y", "7", NumberSuffix::TinyInt),
        ("7s", "7", NumberSuffix::SmallInt),
        ("7L", "7", NumberSuffix::BigInt),
        ("1.d", "1.", NumberSuffix::Double),
        ("1e2BD", "1e2", NumberSuffix::Decimal),
    ] {
        assert_eq!(parse_expression(text).unwrap().kind, ExprKind::Literal(Literal::Number(digits.into(), suffix)));
    }
}

#[test]
fn long_chains_are_flat() {
    let terms = vec!["n = 1"; 10_000].join(" or ");
    assert_eq!(parse_expression(&terms).unwrap().children().len(), 10_000);
    parse(&format!("insert into t values {}", vec!["(1, 'a')"; 100_000].join(", "))).unwrap();
}

/// A parser that tried two readings of any of these would never finish.
#[test]
fn nesting_is_parsed_up_to_the_limit_and_then_refused() {
    with_large_stack(|| {
        for (start, open, core, close) in [
            ("select ", "(", "1", ")"),
            ("select ", "f(", "1", ")"),
            ("select ", "not ", "a", ""),
            ("select ", "", "a", " + a"),
            ("select ", "", "a", "[0]"),
            ("select ", "case when ", "a", " then 1 end"),
            ("select ", "((select ", "1", ") + 1)"),
            ("", "(", "select 1", ")"),
            ("", "select * from (", "select 1", ") t"),
            ("", "select 1 sort by ((", "select 1", "))"),
            ("select 1 from ", "(", "t", ")"),
            ("select 1 from ", "", "t", " join t"),
        ] {
            let nested = |depth: usize| parse(&format!("{start}{}{core}{}", open.repeat(depth), close.repeat(depth)));
            nested(150).unwrap();
            let error = nested(5 * MAX_DEPTH).unwrap_err();
            assert_eq!(error.message(), "the statement is nested more than 1000 levels deep", "{open}{core}{close}");
        }
    });
}
