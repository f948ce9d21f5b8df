//! Finds the tables that an unfinished statement names, where the parser would only find an error.

use crate::commands::Context;
use crate::syntax::lexer::{Token, TokenKind};
use crate::warehouse::Table;

const BEFORE_TABLE: &[&str] = &[
    "from",
    "join",
    "into",
    "table",
    "update",
    "using",
    "view",
    "exists",
    "describe",
    "desc",
    "formatted",
    "extended",
    "partitions",
    "tblproperties",
    "truncate",
    "warehouse",
];
/// These end a `FROM` clause, after which a comma no longer precedes a table.
const AFTER_TABLES: &[&str] = &[
    "select",
    "where",
    "group",
    "having",
    "order",
    "sort",
    "cluster",
    "distribute",
    "on",
    "lateral",
    "limit",
    "(",
    ")",
];

pub struct Mention {
    pub alias: String,
    pub table: Table,
}

pub fn is_word(token: &Token<'_>, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(token.text))
}

/// Whether a table's name would follow these tokens.
pub fn expects_table(before: &[Token<'_>]) -> bool {
    match before {
        [.., last] if last.text == "," => {
            let clause = before.iter().rfind(|token| is_word(token, &["from"]) || is_word(token, AFTER_TABLES));
            clause.is_some_and(|token| is_word(token, &["from"]))
        }
        // After `ORDER BY a`, `desc` is a direction.
        [_, .., last] if is_word(last, &["desc"]) => false,
        [.., last] => is_word(last, BEFORE_TABLE),
        [] => false,
    }
}

pub fn name(token: &Token<'_>) -> Option<String> {
    matches!(token.kind, TokenKind::Word | TokenKind::QuotedName).then(|| token.text.trim_matches('`').to_lowercase())
}

pub fn find(tokens: &[Token<'_>], context: &Context) -> Vec<Mention> {
    let starts = (0..tokens.len()).filter(|&start| name(&tokens[start]).is_some() && expects_table(&tokens[..start]));
    starts.filter_map(|start| mention(&tokens[start..], context)).collect()
}

fn mention(tokens: &[Token<'_>], context: &Context) -> Option<Mention> {
    let (database, table, rest) = match tokens {
        [database, dot, table, rest @ ..] if dot.text == "." => (name(database)?, name(table)?, rest),
        [table, rest @ ..] => (context.database.clone(), name(table)?, rest),
        [] => return None,
    };
    let alias = rest.iter().find(|token| !is_word(token, &["as"])).and_then(name).unwrap_or_else(|| table.clone());
    Some(Mention { alias, table: context.metastore().ok()?.table(&database, &table).ok()?? })
}
