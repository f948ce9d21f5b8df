//! Finds functions by name. The tables are static, so start-up builds nothing.

use super::{
    Environment, Function, Typed, aggregates, codes, collections, conditional, dates, documents, generators, java,
    math, operators, patterns, session, strings, windows,
};
use crate::error::{Error, Result};

/// The declarations, under the headings of the reference page.
pub(super) static GROUPS: &[(&str, &[&[Function]])] = &[
    ("Operators and casts", operators::FUNCTIONS),
    ("Conditions", conditional::FUNCTIONS),
    ("Mathematics", math::FUNCTIONS),
    ("Dates and times", dates::FUNCTIONS),
    ("Arrays, maps, structs and unions", collections::FUNCTIONS),
    ("Strings", strings::FUNCTIONS),
    ("Patterns", patterns::FUNCTIONS),
    ("JSON, URLs and XML", documents::FUNCTIONS),
    ("Encodings, digests and ciphers", codes::FUNCTIONS),
    ("Formatting and Java methods", java::FUNCTIONS),
    ("The session", &[session::FUNCTIONS]),
    ("Aggregates", aggregates::FUNCTIONS),
    ("Window functions", windows::FUNCTIONS),
    ("Table-generating functions", generators::FUNCTIONS),
];

pub fn all() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().flat_map(|(_, tables)| *tables).copied().flatten()
}

/// Every name and alias, in no order.
pub fn names() -> impl Iterator<Item = &'static str> {
    all().flat_map(|function| function.names).copied()
}

pub fn find(name: &str) -> Option<&'static Function> {
    all().find(|function| function.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

pub fn lookup(name: &str) -> Result<&'static Function> {
    find(name).ok_or_else(|| Error::numbered(10011, format!("Invalid function {name}")).suggest(name, names()))
}

/// The built-in function that one of Hive's own classes implements. `name` is what the user declared it as.
pub fn of_class(name: &str, class: &str) -> Result<&'static Function> {
    let own = class.strip_prefix("org.apache.hadoop.hive.").and_then(|class| class.rsplit('.').next());
    let stem = own.and_then(|own| {
        ["UDAF", "UDTF", "UDF"].iter().find_map(|kind| own.trim_start_matches("Generic").strip_prefix(kind))
    });
    let is_named = |known: &&str| stem.is_some_and(|stem| known.replace('_', "").eq_ignore_ascii_case(stem));
    all().find(|function| function.names.iter().any(is_named)).ok_or_else(|| {
        Error::numbered(
            10011,
            format!("Invalid function {name}: it is the Java class {class}, and hivesh runs no Java"),
        )
        .hint(format!("A macro takes its place, for example: CREATE TEMPORARY MACRO {name}(s string) upper(s);"))
    })
}

/// Binds the scalar function or operator called `name`.
pub fn bind(name: &str, args: Vec<Typed>, environment: &Environment) -> Result<Typed> {
    lookup(name)?.bind(args, environment)
}
