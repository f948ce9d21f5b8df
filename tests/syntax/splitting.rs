//! Where scripts are cut.

use hivesh::syntax::split::{Splitter, split};

fn texts(script: &str) -> Vec<String> {
    split(script).into_iter().map(|piece| piece.text).collect()
}

#[test]
fn quotes_and_comments_hide_semicolons_in_sql() {
    let statement = "select 'a;\\';', \"it's;\", `b;` -- it's;\n/* ; */ from t";
    assert_eq!(texts(&format!("{statement};;\n-- a; b\nselect 2")), [statement, "select 2"]);
}

#[test]
fn commands_have_no_comments_and_may_have_a_lone_quote() {
    let commands = ["dfs -cat dir/*", "!echo a --b 'c;d'", "set owner=it's", "DELETE JAR lib/*", "select 1"];
    assert_eq!(texts(&commands.join(";\n")), commands);
}

#[test]
fn an_escaped_semicolon_ends_nothing() {
    assert_eq!(texts(r"set a=x\;y\;z; !a\; b"), ["set a=x;y;z", "!a; b"]);
}

#[test]
fn a_remark_may_follow_the_semicolon() {
    assert_eq!(texts("select 'http://a'; // one; it's two\nselect 2; -- three"), ["select 'http://a'", "select 2"]);
}

#[test]
fn pieces_know_their_place() {
    let places: Vec<_> =
        split("-- a\nuse b; use\nc;\n\n  use d").iter().map(|piece| (piece.offset, piece.line)).collect();
    assert_eq!(places, [(5, 2), (12, 2), (22, 5)]);
}

#[test]
fn only_a_statement_or_an_open_comment_waits_for_more() {
    for (line, unfinished) in [("use a; -- b\n", false), ("/* a */\n", false), ("/* a;\n", true), ("select ';\n", true)]
    {
        let mut splitter = Splitter::default();
        splitter.push(line);
        assert_eq!(splitter.is_unfinished(), unfinished, "{line}");
    }
}
