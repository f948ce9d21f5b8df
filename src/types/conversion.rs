//! Which types convert without a cast, and the type in which two meet. The rules are `FunctionRegistry`'s.

use super::{Column, HiveType, decimal};

type Rule = fn(&HiveType, &HiveType) -> Option<HiveType>;

/// A number converts to any of a higher rank.
fn numeric_rank(data_type: &HiveType) -> Option<u8> {
    Some(match data_type {
        HiveType::TinyInt => 1,
        HiveType::SmallInt => 2,
        HiveType::Int => 3,
        HiveType::BigInt => 4,
        HiveType::Decimal(..) => 5,
        HiveType::Float => 6,
        HiveType::Double => 7,
        _ => return None,
    })
}

/// Whether a function that takes `to` accepts `from`.
pub fn converts_implicitly(from: &HiveType, to: &HiveType) -> bool {
    match (numeric_rank(from), numeric_rank(to)) {
        (Some(from), Some(to)) => from <= to,
        _ if to.is_string() && (from.is_string() || from.is_numeric() || from.is_datetime()) => true,
        _ => from == to || *from == HiveType::Void || (from.is_string() && *to == HiveType::Double),
    }
}

/// The type of `if`, `case`, `coalesce` or `array` over both. Text wins over numbers and times.
pub fn common_type(left: &HiveType, right: &HiveType) -> Option<HiveType> {
    let is_printable = |other: &HiveType| other.is_numeric() || other.is_datetime();
    within_group(left, right, common_type).or_else(|| {
        let (text, other) = if left.is_string() { (left, right) } else { (right, left) };
        (text.is_string() && is_printable(other)).then(|| text.clone())
    })
}

/// The type in which two values are compared. Numbers and times win over text.
pub fn comparison_type(left: &HiveType, right: &HiveType) -> Option<HiveType> {
    let mixed = |one: &HiveType, other: &HiveType| match one {
        _ if one.is_string() && other.is_datetime() => Some(other.clone()),
        _ if (one.is_string() || *one == HiveType::Timestamp) && other.is_numeric() => Some(HiveType::Double),
        HiveType::Date | HiveType::TimestampLocalTz if other.is_numeric() => Some(HiveType::String),
        _ => None,
    };
    within_group(left, right, comparison_type).or_else(|| mixed(left, right)).or_else(|| mixed(right, left))
}

/// The type of a column of `UNION`, whose branches must both be numbers, both text or both times.
pub fn union_type(left: &HiveType, right: &HiveType) -> Option<HiveType> {
    within_group(left, right, union_type)
}

/// What all three rules share; `rule` joins the parts of nested types.
fn within_group(left: &HiveType, right: &HiveType, rule: Rule) -> Option<HiveType> {
    use HiveType::*;
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Void, other) | (other, Void) => other.clone(),
        (Char(left), Char(right)) => Char(*left.max(right)),
        (Varchar(left), Varchar(right)) => Varchar(*left.max(right)),
        _ if left.is_string() && right.is_string() => String,
        _ if left.is_datetime() && right.is_datetime() => left.max(right).clone(),
        _ if left.is_numeric() && right.is_numeric() => match std::cmp::max_by_key(left, right, |t| numeric_rank(t)) {
            Decimal(..) => decimal::common(left, right),
            wider => wider.clone(),
        },
        (Array(left), Array(right)) => HiveType::array(rule(left, right)?),
        (Map(left_key, left), Map(right_key, right)) => HiveType::map(rule(left_key, right_key)?, rule(left, right)?),
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let field = |(left, right): (&Column, &Column)| {
                let data_type = rule(&left.data_type, &right.data_type)?;
                left.name.eq_ignore_ascii_case(&right.name).then(|| Column::new(&left.name, data_type))
            };
            Struct(left.iter().zip(right).map(field).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
