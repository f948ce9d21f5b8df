//! What a mistake is told.

use hivesh::syntax::parse;

#[test]
fn messages_have_hives_shapes() {
    for (text, message, culprit) in [
        ("select from t", "cannot recognize input near 'from' 't' '<EOF>'", "from"),
        ("select a from t u v", "missing EOF at 'v' near 'u'", "v"),
        ("select a from t group a", "mismatched input 'a' expecting BY near 'group'", "a"),
        ("select 1 < 2 < 3", "missing EOF at '<' near '2'", "<"),
        ("select (1 + 2", "cannot recognize input near '<EOF>' '<EOF>' '<EOF>'", ""),
        ("select 1；", "character '；' not supported here", "；"),
        ("create table t (a varchar(0))", "Varchar length 0 out of allowed range [1, 65535]", "varchar(0)"),
    ] {
        let error = parse(text).unwrap_err();
        let span = error.span().unwrap();
        assert_eq!((error.message(), &text[span.start..span.end]), (message, culprit));
    }
}

#[test]
fn hints_give_the_fix() {
    for (text, hint) in [
        ("selct 1", "Did you mean SELECT instead of 'selct'?"),
        ("select * form t", "Did you mean FROM instead of 'form'?"),
        ("select a form t", "Did you mean FROM instead of 'form'?"),
        ("select a from t wehre a = 1", "Did you mean WHERE instead of 'wehre'?"),
        ("create table t (a strng)", "Did you mean STRING instead of 'strng'?"),
        ("show partition t", "Did you mean PARTITIONS instead of 'partition'?"),
        ("select a, from t", "Remove the comma before it."),
        ("create table t (date string)", "'date' is a reserved word. To use it as a name, write `date`."),
        ("select 1；", "This is a full-width character. Type ; instead."),
        ("select ‘a’", "This is a curly quote. Type ' instead."),
        ("select 'a", "Close it with '"),
        ("select ${day}", "The variable day is not defined. Define it with: set hivevar:day=VALUE;"),
        ("select * from (select 1)", "Expected an alias."),
        (
            "create table t (a whole)",
            "Expected a type, such as STRING, INT, BIGINT, DOUBLE, DECIMAL(10,2), DATE or TIMESTAMP.",
        ),
        ("select top 3 a from t", "Write LIMIT n at the end of the query."),
        ("select a::int from t", "Write CAST(value AS type)."),
        ("create table t (a TEXT)", "The type for text is STRING."),
        ("alter table t modify a int", "Write CHANGE old_name new_name type."),
        ("select a from t group by a where a > 1", "The order is FROM, WHERE, GROUP BY, HAVING, ORDER BY, LIMIT."),
        ("use d\nselect 1", "End the statement before it with ;"),
        ("insert t values (1)", "Expected INTO or OVERWRITE."),
    ] {
        assert_eq!(parse(text).unwrap_err().fix(), Some(hint), "{text}");
    }
}
