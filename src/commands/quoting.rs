//! Writes strings and types as HiveQL that reads back the same.

use itertools::Itertools;

use crate::syntax::lexer::quote_name;
use crate::types::HiveType;

/// A string literal. It stays on one line, and neither ends a statement nor names a variable in Hive's own shell.
pub(super) fn literal(text: &str) -> String {
    let mut quoted = String::from('\'');
    for c in text.chars() {
        match c {
            '\'' | ';' | '\\' => quoted.extend(['\\', c]),
            '{' if quoted.ends_with('$') => quoted.push_str("\\{"),
            '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            c if c.is_control() => quoted.push_str(&format!("\\u{:04X}", u32::from(c))),
            c => quoted.push(c),
        }
    }
    quoted + "'"
}

/// A type's name, with backquotes around the struct fields that need them.
pub(super) fn type_text(data_type: &HiveType) -> String {
    match data_type {
        HiveType::Array(element) => format!("array<{}>", type_text(element)),
        HiveType::Map(key, value) => format!("map<{},{}>", type_text(key), type_text(value)),
        HiveType::Union(choices) => format!("uniontype<{}>", choices.iter().map(type_text).format(",")),
        HiveType::Struct(fields) => {
            let fields =
                fields.iter().map(|field| format!("{}:{}", quote_name(&field.name), type_text(&field.data_type)));
            format!("struct<{}>", fields.format(","))
        }
        primitive => primitive.to_string(),
    }
}
