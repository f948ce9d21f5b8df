//! Type names as the metastore spells them, such as `map<string,decimal(10,2)>`.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::{Column, HiveType};
use crate::error::{Error, Result};

const MAX_DEPTH: usize = 100;

impl HiveType {
    /// The name without its parameters: `decimal`, `array`.
    pub fn base_name(&self) -> &'static str {
        match self {
            Self::Void => "void",
            Self::Boolean => "boolean",
            Self::TinyInt => "tinyint",
            Self::SmallInt => "smallint",
            Self::Int => "int",
            Self::BigInt => "bigint",
            Self::Float => "float",
            Self::Double => "double",
            Self::Decimal(..) => "decimal",
            Self::String => "string",
            Self::Varchar(_) => "varchar",
            Self::Char(_) => "char",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::TimestampLocalTz => "timestamp with local time zone",
            Self::IntervalYearMonth => "interval_year_month",
            Self::IntervalDayTime => "interval_day_time",
            Self::Array(_) => "array",
            Self::Map(..) => "map",
            Self::Struct(_) => "struct",
            Self::Union(_) => "uniontype",
        }
    }
}

impl fmt::Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.base_name())?;
        match self {
            Self::Decimal(precision, scale) => write!(f, "({precision},{scale})"),
            Self::Varchar(length) | Self::Char(length) => write!(f, "({length})"),
            Self::Array(element) => write!(f, "<{element}>"),
            Self::Map(key, value) => write!(f, "<{key},{value}>"),
            Self::Struct(fields) => {
                let fields =
                    fields.iter().format_with(",", |field, f| f(&format_args!("{}:{}", field.name, field.data_type)));
                write!(f, "<{fields}>")
            }
            Self::Union(alternatives) => write!(f, "<{}>", alternatives.iter().format(",")),
            _ => Ok(()),
        }
    }
}

impl FromStr for HiveType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { text, rest: text };
        let parsed = parser.data_type(0)?;
        if parser.rest.trim().is_empty() { Ok(parsed) } else { Err(parser.invalid()) }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn data_type(&mut self, depth: usize) -> Result<HiveType> {
        if depth > MAX_DEPTH {
            return Err(self.invalid());
        }
        let types = |parser: &mut Self| parser.list('<', '>', |parser| parser.data_type(depth + 1));
        Ok(match self.word().to_ascii_lowercase().as_str() {
            "void" => HiveType::Void,
            "boolean" => HiveType::Boolean,
            "tinyint" => HiveType::TinyInt,
            "smallint" => HiveType::SmallInt,
            "int" | "integer" => HiveType::Int,
            "bigint" => HiveType::BigInt,
            "float" => HiveType::Float,
            "double" | "double precision" => HiveType::Double,
            "string" => HiveType::String,
            "binary" => HiveType::Binary,
            "date" => HiveType::Date,
            "timestamp" => HiveType::Timestamp,
            "timestamp with local time zone" => HiveType::TimestampLocalTz,
            "interval_year_month" => HiveType::IntervalYearMonth,
            "interval_day_time" => HiveType::IntervalDayTime,
            name @ ("decimal" | "numeric" | "char" | "varchar") => match (name, self.numbers()?.as_slice()) {
                ("char", &[length]) => HiveType::char(length)?,
                ("varchar", &[length]) => HiveType::varchar(length)?,
                ("decimal" | "numeric", &[]) => HiveType::DEFAULT_DECIMAL,
                ("decimal" | "numeric", &[precision]) => HiveType::decimal(precision, 0)?,
                ("decimal" | "numeric", &[precision, scale]) => HiveType::decimal(precision, scale)?,
                _ => return Err(self.invalid()),
            },
            "array" => types(self)?.into_iter().exactly_one().map(HiveType::array).map_err(|_| self.invalid())?,
            "map" => {
                let (key, value) = types(self)?.into_iter().collect_tuple().ok_or_else(|| self.invalid())?;
                HiveType::map(key, value)
            }
            "struct" => HiveType::Struct(self.list('<', '>', |parser| parser.field(depth))?),
            "uniontype" => HiveType::Union(types(self)?),
            _ => return Err(self.invalid()),
        })
    }

    /// A field's name runs to its colon, so it may hold any other character.
    fn field(&mut self, depth: usize) -> Result<Column> {
        let (name, rest) = self.rest.split_once(':').ok_or_else(|| self.invalid())?;
        self.rest = rest;
        Ok(Column::new(name.trim().trim_matches('`'), self.data_type(depth + 1)?))
    }

    fn numbers(&mut self) -> Result<Vec<u64>> {
        if !self.rest.starts_with('(') {
            return Ok(Vec::new());
        }
        self.list('(', ')', |parser| parser.word().parse().map_err(|_| parser.invalid()))
    }

    fn list<T>(&mut self, open: char, close: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut separator = open;
        while self.eat(separator) {
            items.push(item(self)?);
            separator = ',';
        }
        if !items.is_empty() && self.eat(close) { Ok(items) } else { Err(self.invalid()) }
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(['<', '>', '(', ')', ',']).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn invalid(&self) -> Error {
        Error::semantic(format!("Invalid type name '{}'", self.text))
    }
}
