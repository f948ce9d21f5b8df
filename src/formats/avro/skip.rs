//! Passes over the values that a query does not use. Rows have no index, so this is most of the work of most scans.

use super::binary::{Cursor, damaged};
use super::schema::Schema;
use crate::error::Result;

/// All that matters of a schema for finding where a value ends.
pub enum Skip {
    Plain(Plain),
    /// A union of `null` and one plain type, with the byte that selects each.
    Nullable {
        null: u8,
        present: u8,
        value: Plain,
    },
    Branches(Vec<Skip>),
    Items(Vec<Skip>),
    Fields(Vec<Skip>),
}

#[derive(Clone, Copy)]
pub enum Plain {
    Number,
    /// With a size, it has no length before it.
    Bytes(Option<usize>),
}

impl Skip {
    pub fn of(schema: &Schema) -> Self {
        let bytes = |size| Self::Plain(Plain::Bytes(size));
        match schema {
            Schema::Null => bytes(Some(0)),
            Schema::Boolean => bytes(Some(1)),
            Schema::Float => bytes(Some(4)),
            Schema::Double => bytes(Some(8)),
            Schema::Int | Schema::Date | Schema::Long | Schema::Timestamp { .. } | Schema::Enum(_) => {
                Self::Plain(Plain::Number)
            }
            Schema::Text(_) => bytes(None),
            Schema::Bytes(size) | Schema::Decimal { size, .. } => bytes(*size),
            Schema::Array(items) => Self::Items(vec![Self::of(items)]),
            Schema::Map(values) => Self::Items(vec![bytes(None), Self::of(values)]),
            Schema::Record { fields, .. } => Self::Fields(fields.iter().map(|field| Self::of(&field.schema)).collect()),
            Schema::Union(branches) => match (&branches[..], Vec::from_iter(branches.iter().map(Self::of))) {
                ([Schema::Null, _], skips) if let Self::Plain(value) = skips[1] => {
                    Self::Nullable { null: 0, present: 2, value }
                }
                ([_, Schema::Null], skips) if let Self::Plain(value) = skips[0] => {
                    Self::Nullable { null: 2, present: 0, value }
                }
                (_, skips) => Self::Branches(skips),
            },
        }
    }
}

/// Works on a copy of the cursor, which stays in registers.
#[inline]
pub fn skip_all(skips: &[Skip], input: &mut Cursor<'_>) -> Result<()> {
    let mut rest = *input;
    for skip in skips {
        let value = match (skip, rest.0) {
            (Skip::Plain(value), _) => value,
            (Skip::Nullable { present, value, .. }, [branch, after @ ..]) if branch == present => {
                rest.0 = after;
                value
            }
            _ => {
                rest = skip_other(skip, rest)?;
                continue;
            }
        };
        match value {
            Plain::Number => rest.long().map(drop)?,
            Plain::Bytes(size) => rest.bytes(*size).map(drop)?,
        }
    }
    *input = rest;
    Ok(())
}

#[inline(never)]
fn skip_other<'a>(skip: &Skip, mut input: Cursor<'a>) -> Result<Cursor<'a>> {
    match skip {
        Skip::Nullable { null, .. } if input.array()? == [*null] => {}
        Skip::Plain(_) | Skip::Nullable { .. } => return Err(damaged("a union has no such index")),
        Skip::Branches(branches) => skip_all(std::slice::from_ref(input.choice(branches)?), &mut input)?,
        Skip::Items(parts) => input.items(|input| skip_all(parts, input))?,
        Skip::Fields(fields) => skip_all(fields, &mut input)?,
    }
    Ok(input)
}
