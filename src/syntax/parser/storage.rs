//! How a table is laid out and stored: row and file formats, buckets, skew and location.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::delimited;

use super::combinators::{after, clause, column_names, flag, list, list_clause, name, parenthesized, words};
use super::input::{Parsed, Tokens};
use super::literal::{constant, properties, string, text, whole_number};
use super::window::direction;
use crate::syntax::ast::{
    Buckets, Delimiters, Expr, FileFormat, Properties, RowFormat, Skew, SortColumn, StorageClauses, Text,
};

pub fn storage_clauses(input: Tokens<'_>) -> Parsed<'_, StorageClauses> {
    let handler = (text, serde_properties).map(|(class, properties)| FileFormat::Handler { class, properties });
    let stored = alt((after("stored as", file_format), after("stored by", handler)));
    let (input, (row_format, file_format)) = (opt(row_format), opt(stored)).parse(input)?;
    Ok((input, StorageClauses { row_format, file_format }))
}

pub fn row_format(input: Tokens<'_>) -> Parsed<'_, RowFormat> {
    let serde = (text, serde_properties).map(|(class, properties)| RowFormat::Serde { class, properties });
    after("row format", alt((after("delimited", delimiters).map(RowFormat::Delimited), after("serde", serde))))
        .parse(input)
}

fn delimiters(input: Tokens<'_>) -> Parsed<'_, Delimiters> {
    let (input, (fields, collection, map_key, line, null)) = (
        clause("fields terminated by", (string, clause("escaped by", string))),
        clause("collection items terminated by", string),
        clause("map keys terminated by", string),
        clause("lines terminated by", text),
        clause("null defined as", string),
    )
        .parse(input)?;
    let (field, escape) = fields.unzip();
    Ok((input, Delimiters { field, escape: escape.flatten(), collection, map_key, line, null }))
}

pub fn serde_properties(input: Tokens<'_>) -> Parsed<'_, Properties> {
    list_clause("with serdeproperties", properties).parse(input)
}

pub fn table_properties(input: Tokens<'_>) -> Parsed<'_, Properties> {
    list_clause("tblproperties", properties).parse(input)
}

/// Hive parses the names of HCatalog's old drivers, and ignores them.
pub fn file_format(input: Tokens<'_>) -> Parsed<'_, FileFormat> {
    let drivers = clause("inputdriver", (text, after("outputdriver", text)));
    let classes = after("inputformat", (text, after("outputformat", text), clause("serde", text), drivers))
        .map(|(input, output, serde, _)| FileFormat::Classes { input, output, serde });
    alt((classes, name.map(FileFormat::Named))).parse(input)
}

pub fn location(input: Tokens<'_>) -> Parsed<'_, Option<Text>> {
    clause("location", text).parse(input)
}

/// What follows `CLUSTERED BY`.
pub fn buckets(input: Tokens<'_>) -> Parsed<'_, Buckets> {
    let column =
        (name, direction).map(|(name, (descending, nulls_first))| SortColumn { name, descending, nulls_first });
    let count = delimited(words("into"), whole_number, words("buckets"));
    let (input, (columns, sorted_by, count)) =
        (column_names, list_clause("sorted by", parenthesized(list(column))), count).parse(input)?;
    Ok((input, Buckets { columns, sorted_by, count }))
}

/// What follows `SKEWED BY`.
pub fn skew(input: Tokens<'_>) -> Parsed<'_, Skew> {
    let (input, (columns, values, as_directories)) =
        (column_names, after("on", parenthesized(list(skewed_value))), flag("stored as directories")).parse(input)?;
    Ok((input, Skew { columns, values, as_directories }))
}

pub fn skewed_value(input: Tokens<'_>) -> Parsed<'_, Vec<Expr>> {
    alt((parenthesized(list(constant)), constant.map(|value| vec![value]))).parse(input)
}
