//! ORC's schema: a tree of types, numbered in preorder.

use orc_rust::proto::{self, r#type::Kind};

use super::damaged;
use crate::error::{Error, Result};
use crate::types::{Column, HiveType};

const MAX_DEPTH: usize = 100;

/// The types directly inside a type, in ORC's order.
pub fn children(data_type: &HiveType) -> Vec<&HiveType> {
    match data_type {
        HiveType::Array(element) => vec![element],
        HiveType::Map(key, value) => vec![key, value],
        HiveType::Struct(fields) => fields.iter().map(|field| &field.data_type).collect(),
        HiveType::Union(alternatives) => alternatives.iter().collect(),
        _ => Vec::new(),
    }
}

/// The types directly inside the type numbered `id`, each with its own number.
pub fn numbered_children(data_type: &HiveType, id: u32) -> Vec<(u32, &HiveType)> {
    let mut next = id + 1;
    let number = |child| {
        let id = next;
        next += size(child);
        (id, child)
    };
    children(data_type).into_iter().map(number).collect()
}

fn size(data_type: &HiveType) -> u32 {
    1 + children(data_type).into_iter().map(size).sum::<u32>()
}

/// Appends a type and all that is inside it.
pub fn flatten(data_type: &HiveType, types: &mut Vec<proto::Type>) -> Result<()> {
    let inside = numbered_children(data_type, types.len() as u32);
    let mut node = proto::Type { subtypes: inside.iter().map(|(id, _)| *id).collect(), ..Default::default() };
    node.set_kind(kind(data_type)?);
    match data_type {
        HiveType::Decimal(precision, scale) => {
            (node.precision, node.scale) = (Some((*precision).into()), Some((*scale).into()));
        }
        HiveType::Char(length) | HiveType::Varchar(length) => node.maximum_length = Some(*length),
        HiveType::Struct(fields) => node.field_names = fields.iter().map(|field| field.name.clone()).collect(),
        _ => {}
    }
    types.push(node);
    inside.into_iter().try_for_each(|(_, child)| flatten(child, types))
}

fn kind(data_type: &HiveType) -> Result<Kind> {
    Ok(match data_type {
        HiveType::Boolean => Kind::Boolean,
        HiveType::TinyInt => Kind::Byte,
        HiveType::SmallInt => Kind::Short,
        HiveType::Int => Kind::Int,
        HiveType::BigInt => Kind::Long,
        HiveType::Float => Kind::Float,
        HiveType::Double => Kind::Double,
        HiveType::Decimal(..) => Kind::Decimal,
        HiveType::String => Kind::String,
        HiveType::Varchar(_) => Kind::Varchar,
        HiveType::Char(_) => Kind::Char,
        HiveType::Binary => Kind::Binary,
        HiveType::Date => Kind::Date,
        HiveType::Timestamp => Kind::Timestamp,
        HiveType::TimestampLocalTz => Kind::TimestampInstant,
        HiveType::Array(_) => Kind::List,
        HiveType::Map(..) => Kind::Map,
        HiveType::Struct(_) => Kind::Struct,
        HiveType::Union(_) => Kind::Union,
        HiveType::Void | HiveType::IntervalYearMonth | HiveType::IntervalDayTime => {
            return Err(Error::unsupported(format!("The type {data_type} in ORC")));
        }
    })
}

/// The type of a file's rows.
pub fn parse(types: &[proto::Type]) -> Result<HiveType> {
    parse_node(types, &mut 0, 0)
}

fn parse_node(types: &[proto::Type], next: &mut u32, depth: usize) -> Result<HiveType> {
    let malformed = || damaged("its schema is malformed");
    let node = types.get(*next as usize).filter(|_| depth <= MAX_DEPTH).ok_or_else(malformed)?;
    *next += 1;
    let mut inside = Vec::new();
    for &id in &node.subtypes {
        if id != *next {
            return Err(malformed());
        }
        inside.push(parse_node(types, next, depth + 1)?);
    }
    let kind = Kind::try_from(node.kind.unwrap_or_default()).map_err(|_| malformed())?;
    Ok(match (kind, inside.as_slice()) {
        (Kind::Boolean, []) => HiveType::Boolean,
        (Kind::Byte, []) => HiveType::TinyInt,
        (Kind::Short, []) => HiveType::SmallInt,
        (Kind::Int, []) => HiveType::Int,
        (Kind::Long, []) => HiveType::BigInt,
        (Kind::Float, []) => HiveType::Float,
        (Kind::Double, []) => HiveType::Double,
        // Hive 0.11's decimals have no precision.
        (Kind::Decimal, []) if node.precision() == 0 => HiveType::WIDEST_DECIMAL,
        (Kind::Decimal, []) => {
            HiveType::decimal(node.precision().into(), node.scale().into()).map_err(|_| malformed())?
        }
        (Kind::String, []) => HiveType::String,
        (Kind::Varchar, []) => HiveType::varchar(node.maximum_length().into()).unwrap_or(HiveType::String),
        (Kind::Char, []) => HiveType::char(node.maximum_length().into()).unwrap_or(HiveType::String),
        (Kind::Binary, []) => HiveType::Binary,
        (Kind::Date, []) => HiveType::Date,
        (Kind::Timestamp, []) => HiveType::Timestamp,
        (Kind::TimestampInstant, []) => HiveType::TimestampLocalTz,
        (Kind::List, [element]) => HiveType::array(element.clone()),
        (Kind::Map, [key, value]) => HiveType::map(key.clone(), value.clone()),
        (Kind::Struct, _) if node.field_names.len() == inside.len() => HiveType::Struct(
            node.field_names.iter().zip(inside).map(|(name, field)| Column::new(name, field)).collect(),
        ),
        (Kind::Union, [_, ..]) => HiveType::Union(inside),
        _ => return Err(malformed()),
    })
}
