//! What people write who know another SQL, and how HiveQL says it.

use crate::syntax::lexer::{Token, TokenKind};

/// The statement's first word, the token before the one that failed, and that one. `|` separates choices, and an empty
/// pattern fits anything. The first entry that fits is used.
const HABITS: &[([&str; 3], &str)] = &[
    (["", "top", ""], "Write LIMIT n at the end of the query."),
    (["", "", "fetch"], "Write LIMIT n."),
    (["select|with|insert|from", "", ":"], "Write CAST(value AS type)."),
    (["", "select|,|(|=|<|>|*|+|-|/", "."], "A number begins with a digit, as in 0.5."),
    (["", "as", "<string>"], "Put a name in backquotes, as in `total sales`."),
    (["", "as", "signed|unsigned"], "Cast to INT or BIGINT."),
    (["", "as", "array|map|struct"], "CAST converts only to a primitive type."),
    (["", "varchar|char", ""], "Give a length, as in VARCHAR(20), or use STRING."),
    (
        ["create|alter|select", "<name>|as", "text|longtext|mediumtext|varchar2|nvarchar|clob"],
        "The type for text is STRING.",
    ),
    (["create|alter|select", "<name>|as", "long"], "The type for large integers is BIGINT."),
    (
        ["create", "", "auto_increment|serial|identity"],
        "There are no counters. Number the rows with row_number() as they are inserted.",
    ),
    (["", "filter", "("], "Move the condition inside, as in count(if(condition, 1, NULL))."),
    (["", "left", "anti"], "Write WHERE NOT EXISTS (subquery)."),
    (["", "", "escape"], "In a LIKE pattern, a backslash is always the escape."),
    (["", "", "ilike"], "Write lower(text) LIKE pattern."),
    (["", "select|,|(", "left|right"], "Write substr(text, 1, n) for the start, and substr(text, -n) for the end."),
    (["", "qualify", ""], "Compute the window function in a subquery, and filter on it outside."),
    (["insert", "", "with"], "Put the WITH clause before INSERT."),
    (["update|merge", "<name>", "."], "In SET, name the column without its table."),
    (["values", "", "values"], "Write SELECT * FROM TABLE (VALUES …) AS t (columns)."),
    (["create", "replace", "table"], "Run DROP TABLE IF EXISTS first."),
    (["alter", "add", "column"], "Write ADD COLUMNS (name type)."),
    (["alter", "drop", "column"], "List the columns that stay in REPLACE COLUMNS (name type, …)."),
    (["alter", "rename", "column"], CHANGE),
    (["alter", "", "modify|alter"], CHANGE),
    (["show", "table", "<end>"], "Write SHOW TABLES."),
    (["show", "create", "view"], "SHOW CREATE TABLE also shows a view."),
    (["create|drop|use|alter", "<name>", "-"], "A name may have underscores, but no hyphen."),
];

/// The same, for a token that follows what would have been a whole statement.
const LEFTOVERS: &[([&str; 3], &str)] = &[
    (["", "", "union|intersect|except"], "Put a query that has its own ORDER BY or LIMIT in parentheses."),
    (["", "", "where|group|having|order"], "The order is FROM, WHERE, GROUP BY, HAVING, ORDER BY, LIMIT."),
    (
        ["create", "", "comment|partitioned|clustered|skewed|row|stored|location"],
        "The order is COMMENT, PARTITIONED BY, CLUSTERED BY, SKEWED BY, ROW FORMAT, STORED AS, LOCATION, TBLPROPERTIES.",
    ),
    (["", "", "select|insert|create|drop|alter|show|describe|load|use|set"], "End the statement before it with ;"),
];

const CHANGE: &str = "Write CHANGE old_name new_name type.";

/// The hint for a failure at `tokens[position]`, where the statement may have been able to end.
pub fn habit_hint(tokens: &[Token<'_>], position: usize, could_end: bool) -> Option<&'static str> {
    let around = [tokens.first(), tokens[..position].last(), tokens.get(position)];
    let fits_all = |patterns: &[&str; 3]| patterns.iter().zip(around).all(|(pattern, token)| fits(pattern, token));
    let leftovers = if could_end { LEFTOVERS } else { &[] };
    HABITS.iter().chain(leftovers).find(|(patterns, _)| fits_all(patterns)).map(|(_, hint)| *hint)
}

fn fits(pattern: &str, token: Option<&Token<'_>>) -> bool {
    let kind = token.map(|token| token.kind);
    pattern.split('|').any(|choice| match choice {
        "" => true,
        "<end>" => kind.is_none(),
        "<name>" => kind == Some(TokenKind::Word),
        "<string>" => kind == Some(TokenKind::String),
        word => token.is_some_and(|token| word.eq_ignore_ascii_case(token.text)),
    })
}
