//! Type names, and columns declared with them.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::{delimited, separated_pair};

use super::combinators::{Branch, Rule, clause, dispatch, flag, list, name, parenthesized, words};
use super::input::{Parsed, Tokens};
use super::literal::{string, whole_number};
use crate::error::{Error, Result};
use crate::syntax::ast::{ColumnDefinition, Ident};
use crate::types::{Column, HiveType};

const PRIMITIVES: &[Branch<Result<HiveType>>] = &[
    ("string", |input| Ok((input, Ok(HiveType::String)))),
    ("int|integer", |input| Ok((input, Ok(HiveType::Int)))),
    ("bigint", |input| Ok((input, Ok(HiveType::BigInt)))),
    ("smallint", |input| Ok((input, Ok(HiveType::SmallInt)))),
    ("tinyint", |input| Ok((input, Ok(HiveType::TinyInt)))),
    ("boolean", |input| Ok((input, Ok(HiveType::Boolean)))),
    ("float", |input| Ok((input, Ok(HiveType::Float)))),
    ("double", |input| flag("precision").map(|_| Ok(HiveType::Double)).parse(input)),
    ("decimal|dec|numeric", decimal),
    ("varchar", |input| parenthesized(whole_number).map(HiveType::varchar).parse(input)),
    ("char", |input| parenthesized(whole_number).map(HiveType::char).parse(input)),
    ("binary", |input| Ok((input, Ok(HiveType::Binary)))),
    ("date", |input| Ok((input, Ok(HiveType::Date)))),
    ("timestamp with local time zone", |input| Ok((input, Ok(HiveType::TimestampLocalTz)))),
    ("timestamplocaltz", |input| Ok((input, Ok(HiveType::TimestampLocalTz)))),
    ("timestamp", |input| Ok((input, Ok(HiveType::Timestamp)))),
    ("datetime", |input| {
        Ok((
            input,
            Err(Error::numbered(10099, "DATETIME type isn't supported yet. Please use DATE or TIMESTAMP instead")),
        ))
    }),
];

const COMPLEX: &[Branch<HiveType>] = &[
    ("array", |input| angled(data_type).map(HiveType::array).parse(input)),
    ("map", |input| {
        let entry = separated_pair(primitive_type, words(","), data_type);
        angled(entry).map(|(key, value)| HiveType::map(key, value)).parse(input)
    }),
    ("struct", |input| angled(list(struct_field)).map(HiveType::Struct).parse(input)),
    ("uniontype", |input| angled(list(data_type)).map(HiveType::Union).parse(input)),
];

pub fn data_type(input: Tokens<'_>) -> Parsed<'_, HiveType> {
    input.nested(|input| alt((primitive_type, |input| dispatch(input, COMPLEX))).parse(input))
}

pub fn primitive_type(input: Tokens<'_>) -> Parsed<'_, HiveType> {
    let (rest, checked) = dispatch(input, PRIMITIVES)?;
    Ok((rest, checked.map_err(|error| error.at(input.span_to(rest)))?))
}

fn decimal(input: Tokens<'_>) -> Parsed<'_, Result<HiveType>> {
    let (input, size) = opt(parenthesized((whole_number, clause(",", whole_number)))).parse(input)?;
    let sized = size.map(|(precision, scale)| HiveType::decimal(precision, scale.unwrap_or(0)));
    Ok((input, sized.unwrap_or(Ok(HiveType::DEFAULT_DECIMAL))))
}

fn angled<'a, T>(rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    delimited(words("<"), rule, words(">"))
}

/// Hive accepts a field's comment, and keeps none.
fn struct_field(input: Tokens<'_>) -> Parsed<'_, Column> {
    let (input, (name, (), data_type, _)) = (name, words(":"), data_type, comment).parse(input)?;
    Ok((input, Column::new(name.written, data_type)))
}

pub fn comment(input: Tokens<'_>) -> Parsed<'_, Option<String>> {
    clause("comment", string).parse(input)
}

/// `name type [COMMENT '…']`.
pub fn column_definition(input: Tokens<'_>) -> Parsed<'_, ColumnDefinition> {
    let (input, (name, data_type, comment)) = (new_column_name, cut(data_type), comment).parse(input)?;
    Ok((input, ColumnDefinition { name, data_type, comment }))
}

pub fn new_column_name(input: Tokens<'_>) -> Parsed<'_, Ident> {
    let (input, name) = name(input)?;
    if name.name.contains(['.', ':']) {
        return Err(Error::parse("[., :] can not be used in column name in create table statement")
            .at(name.span)
            .into());
    }
    Ok((input, name))
}
