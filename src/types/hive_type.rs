//! The types of Hive 3.1, and a named column of one.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// `Display` and `FromStr` use Hive's spelling, and [`HiveType::arrow`] says how values are held.
///
/// Integers, then floating point, are ordered from narrow to wide, and so are dates and timestamps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HiveType {
    /// The type of a bare `NULL`.
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Varchar(u32),
    /// Held without trailing spaces, so that values compare as in Hive; the text form pads them.
    Char(u32),
    Binary,
    Date,
    /// Nanoseconds since 1970-01-01 00:00:00, in no time zone.
    Timestamp,
    /// Nanoseconds since 1970-01-01 00:00:00 UTC, shown in the session's zone.
    TimestampLocalTz,
    /// Months.
    IntervalYearMonth,
    /// Nanoseconds.
    IntervalDayTime,
    Array(Box<HiveType>),
    Map(Box<HiveType>, Box<HiveType>),
    Struct(Vec<Column>),
    /// Held as a struct: a `tinyint` tag, then one field for each alternative, all NULL but the tagged one.
    Union(Vec<HiveType>),
}

impl HiveType {
    pub const MAX_PRECISION: u8 = 38;
    /// What `decimal` means with no precision.
    pub const DEFAULT_DECIMAL: Self = Self::Decimal(10, 0);
    /// The decimal that a value of unknown size converts to.
    pub const WIDEST_DECIMAL: Self = Self::Decimal(38, 18);
    pub const MAX_CHAR_LENGTH: u32 = 255;
    pub const MAX_VARCHAR_LENGTH: u32 = 65535;

    /// `decimal(precision,scale)`, if Hive allows it.
    pub fn decimal(precision: u64, scale: u64) -> Result<Self> {
        if !(1..=Self::MAX_PRECISION.into()).contains(&precision) {
            return Err(Error::semantic("Decimal precision out of allowed range [1,38]"));
        }
        if scale > Self::MAX_PRECISION.into() {
            return Err(Error::semantic("Decimal scale out of allowed range [0,38]"));
        }
        if scale > precision {
            return Err(Error::semantic("Decimal scale must be less than or equal to precision"));
        }
        Ok(Self::Decimal(precision as u8, scale as u8))
    }

    /// `char(length)`, if Hive allows it.
    pub fn char(length: u64) -> Result<Self> {
        checked_length("Char", length, Self::MAX_CHAR_LENGTH).map(Self::Char)
    }

    /// `varchar(length)`, if Hive allows it.
    pub fn varchar(length: u64) -> Result<Self> {
        checked_length("Varchar", length, Self::MAX_VARCHAR_LENGTH).map(Self::Varchar)
    }

    pub fn array(element: Self) -> Self {
        Self::Array(Box::new(element))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// This type, or `default` if it is that of a bare NULL.
    pub fn or(self, default: Self) -> Self {
        if self == Self::Void { default } else { self }
    }

    /// The same type, with new names for the fields of its structs at every depth.
    pub fn with_field_names(&self, rename: &dyn Fn(&str) -> String) -> Self {
        let within = |part: &Self| part.with_field_names(rename);
        match self {
            Self::Array(element) => Self::array(within(element)),
            Self::Map(key, value) => Self::map(within(key), within(value)),
            Self::Union(alternatives) => Self::Union(alternatives.iter().map(within).collect()),
            Self::Struct(fields) => Self::Struct(
                fields.iter().map(|field| Column::new(rename(&field.name), within(&field.data_type))).collect(),
            ),
            primitive => primitive.clone(),
        }
    }

    pub fn is_primitive(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    /// `string`, `varchar` or `char`.
    pub fn is_string(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    /// `date` or either timestamp.
    pub fn is_datetime(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampLocalTz)
    }

    pub fn is_interval(&self) -> bool {
        matches!(self, Self::IntervalYearMonth | Self::IntervalDayTime)
    }
}

fn checked_length(kind: &str, length: u64, max: u32) -> Result<u32> {
    u32::try_from(length)
        .ok()
        .filter(|length| (1..=max).contains(length))
        .ok_or_else(|| Error::semantic(format!("{kind} length {length} out of allowed range [1, {max}]")))
}

/// A column of a table or result, or a field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub data_type: HiveType,
    /// Always `None` in a struct, so that equal types compare equal.
    pub comment: Option<String>,
}

impl Column {
    pub fn new(name: impl Into<String>, data_type: HiveType) -> Self {
        Self { name: name.into(), data_type, comment: None }
    }

    /// The catalog keeps the letter case of a struct's fields, and a query sees them in lower case.
    pub fn with_lowercase_fields(&self) -> Self {
        Self { data_type: self.data_type.with_field_names(&str::to_lowercase), ..self.clone() }
    }
}
