//! What a function accepts, and what each argument is converted to.

use std::fmt::Write;

use crate::types::HiveType;

/// Hive's kinds of function refuse arguments with different errors.
#[derive(Debug)]
pub enum Signature {
    /// A `GenericUDF`: error 10015 for a wrong number of arguments, and 10016 for a wrong type.
    Generic(&'static [Param]),
    /// A `UDF`, whose Java method is found by implicit conversion: error 10014 for either.
    Method(&'static [Param]),
    /// A `GenericUDF` that checks types for itself: error 10015 for a wrong number, and 10014 for a wrong type.
    Counted(&'static [Param]),
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    /// Completes "takes …".
    pub(super) expected: &'static str,
    accepts: fn(&HiveType) -> bool,
    pub(super) converts_to: Option<&'static HiveType>,
    optional: bool,
    repeated: bool,
}

impl Param {
    /// Passed on as it is.
    pub const fn new(name: &'static str, expected: &'static str, accepts: fn(&HiveType) -> bool) -> Self {
        Self { name, expected, accepts, converts_to: None, optional: false, repeated: false }
    }

    /// Converts the argument before the body sees it.
    pub const fn to(self, data_type: &'static HiveType) -> Self {
        Self { converts_to: Some(data_type), ..self }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// One or more; with [`Self::optional`], any number. Only for the last parameter.
    pub const fn repeated(self) -> Self {
        Self { repeated: true, ..self }
    }

    /// A bare NULL fits everywhere.
    pub(super) fn accepts(&self, data_type: &HiveType) -> bool {
        *data_type == HiveType::Void || (self.accepts)(data_type)
    }
}

/// The usual parameters. Those named after one type convert to it, and the others convert nothing.
pub mod params {
    use super::{HiveType, Param};

    pub const fn any(name: &'static str) -> Param {
        Param::new(name, "any type", |_| true)
    }

    pub const fn primitive(name: &'static str) -> Param {
        Param::new(name, "a primitive type", HiveType::is_primitive)
    }

    pub const fn numeric(name: &'static str) -> Param {
        Param::new(name, "a number", HiveType::is_numeric)
    }

    pub const fn integer(name: &'static str) -> Param {
        Param::new(name, "an integer", HiveType::is_integer)
    }

    pub const fn array(name: &'static str) -> Param {
        Param::new(name, "an array", |found| matches!(found, HiveType::Array(_)))
    }

    pub const fn map(name: &'static str) -> Param {
        Param::new(name, "a map", |found| matches!(found, HiveType::Map(..)))
    }

    /// Any primitive, as a string.
    pub const fn printable(name: &'static str) -> Param {
        primitive(name).to(&HiveType::String)
    }

    /// What converts to a string implicitly: strings, numbers, dates and timestamps.
    pub const fn string(name: &'static str) -> Param {
        Param::new(name, "a string", |found| found.is_string() || found.is_numeric() || found.is_datetime())
            .to(&HiveType::String)
    }

    /// Only a `string`, `varchar` or `char`.
    pub const fn text(name: &'static str) -> Param {
        Param::new(name, "a string", HiveType::is_string).to(&HiveType::String)
    }

    /// Binary, or a string as its UTF-8 bytes.
    pub const fn bytes(name: &'static str) -> Param {
        Param::new(name, "a string or binary", |found| found.is_string() || *found == HiveType::Binary)
            .to(&HiveType::Binary)
    }

    pub const fn binary(name: &'static str) -> Param {
        Param::new(name, "binary", |found| *found == HiveType::Binary).to(&HiveType::Binary)
    }

    pub const fn boolean(name: &'static str) -> Param {
        Param::new(name, "a boolean", |found| *found == HiveType::Boolean).to(&HiveType::Boolean)
    }

    /// An `int` or a narrower integer.
    pub const fn int(name: &'static str) -> Param {
        Param::new(name, "an int", |found| found.is_integer() && *found != HiveType::BigInt).to(&HiveType::Int)
    }

    pub const fn bigint(name: &'static str) -> Param {
        integer(name).to(&HiveType::BigInt)
    }

    /// What converts to a double implicitly: numbers and strings.
    pub const fn double(name: &'static str) -> Param {
        Param::new(name, "a number", |found| found.is_numeric() || found.is_string()).to(&HiveType::Double)
    }
}

impl Signature {
    pub fn params(&self) -> &'static [Param] {
        let (Self::Generic(params) | Self::Method(params) | Self::Counted(params)) = self;
        params
    }

    /// The parameter that takes the argument at `index`.
    pub(super) fn param(&self, index: usize) -> Option<&'static Param> {
        self.params().get(index).or_else(|| self.params().last().filter(|last| last.repeated))
    }

    pub(super) fn allows(&self, count: usize) -> bool {
        let required = self.params().iter().filter(|param| !param.optional).count();
        count >= required && count.checked_sub(1).is_none_or(|last| self.param(last).is_some())
    }

    pub fn usage(&self, name: &str) -> String {
        let is_symbol = !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '$');
        match self.params() {
            [operand] if is_symbol => return format!("{name}{}", operand.name),
            [left, right] if is_symbol => return format!("{} {name} {}", left.name, right.name),
            _ => {}
        }
        let mut list = String::new();
        for (index, param) in self.params().iter().enumerate() {
            let (open, close) = if param.optional { ("[", "]") } else { ("", "") };
            let comma = if index == 0 { "" } else { ", " };
            let more = if param.repeated { ", ..." } else { "" };
            let _ = write!(list, "{open}{comma}{}{more}{close}", param.name);
        }
        format!("{name}({list})")
    }
}
