//! A call that is being bound: its arguments, the session, and Hive's three errors for bad arguments.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use datafusion_common::ScalarValue;
use datafusion_expr::Expr;
use itertools::Itertools;

use super::{Function, Signature};
use crate::error::{Error, Result};
use crate::functions::{Environment, Typed, operators};
use crate::types::{HiveType, common_type};

/// The body of a function may convert, remove or add arguments before it makes a kernel of the call.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub name: &'static str,
    pub args: Vec<Typed>,
    pub environment: &'a Environment,
    function: Option<&'static Function>,
    /// Stands for the original types and constants. A kernel may capture those, and DataFusion, which merges equal
    /// calls, cannot compare closures.
    fingerprint: u64,
}

impl<'a> Call<'a> {
    /// A call of something that is not in the registry, such as a cast.
    pub fn new(name: &'static str, args: Vec<Typed>, environment: &'a Environment) -> Self {
        let mut hasher = DefaultHasher::new();
        args.iter().for_each(|arg| (&arg.data_type, arg.constant()).hash(&mut hasher));
        Self { name, args, environment, function: None, fingerprint: hasher.finish() }
    }

    /// Checks and converts `args` as the function's signature says.
    pub(super) fn checked(function: &'static Function, args: Vec<Typed>, environment: &'a Environment) -> Result<Self> {
        let mut call = Self { function: Some(function), ..Self::new(function.name(), args, environment) };
        if !function.signature.allows(call.args.len()) {
            return Err(call.wrong_count());
        }
        let params = || (0..).map_while(|index| function.signature.param(index));
        for (index, (param, arg)) in params().zip(&call.args).enumerate() {
            if !param.accepts(&arg.data_type) {
                return Err(call.wrong_type(index, param.expected));
            }
        }
        for (index, param) in params().take(call.args.len()).enumerate() {
            match param.converts_to {
                Some(HiveType::Binary) => call.convert_to_bytes(index)?,
                Some(data_type) => call.convert(index, data_type)?,
                None => {}
            }
        }
        Ok(call)
    }

    /// Keeps this call apart from others of the same name, arguments and result type.
    pub fn distinguished_by(mut self, detail: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.fingerprint, detail).hash(&mut hasher);
        self.fingerprint = hasher.finish();
        self
    }

    pub fn data_type(&self, index: usize) -> &HiveType {
        &self.args[index].data_type
    }

    pub fn types(&self) -> impl Iterator<Item = &HiveType> + Clone {
        self.args.iter().map(|arg| &arg.data_type)
    }

    pub fn convert(&mut self, index: usize, to: &HiveType) -> Result<()> {
        if self.data_type(index) != to {
            let arg = mem::replace(&mut self.args[index], Typed::new(Expr::default(), HiveType::Void));
            self.args[index] = operators::cast(arg, to, self.environment)?;
        }
        Ok(())
    }

    /// Converts to binary by way of text, so that a number stands for its digits and a `char` loses its padding.
    pub fn convert_to_bytes(&mut self, index: usize) -> Result<()> {
        if *self.data_type(index) != HiveType::Binary {
            self.convert(index, &HiveType::String)?;
        }
        self.convert(index, &HiveType::Binary)
    }

    pub fn convert_all(&mut self, to: &HiveType) -> Result<()> {
        (0..self.args.len()).try_for_each(|index| self.convert(index, to))
    }

    /// The type in which `rule` joins the arguments at `indexes`.
    pub fn joined_type(
        &self,
        indexes: impl IntoIterator<Item = usize>,
        rule: fn(&HiveType, &HiveType) -> Option<HiveType>,
    ) -> Result<HiveType> {
        indexes.into_iter().try_fold(HiveType::Void, |joined, index| {
            rule(&joined, self.data_type(index))
                .ok_or_else(|| self.wrong_type(index, format!("compatible with {joined}")))
        })
    }

    /// Converts the arguments at `indexes` to their common type, and gives it.
    pub fn unify(&mut self, indexes: impl IntoIterator<Item = usize> + Clone) -> Result<HiveType> {
        let common = self.joined_type(indexes.clone(), common_type)?;
        indexes.into_iter().try_for_each(|index| self.convert(index, &common))?;
        Ok(common)
    }

    /// The arguments, of which the signature has ensured that there are `N`.
    pub fn operands<const N: usize>(self) -> Result<[Typed; N]> {
        self.args.try_into().map_err(|_| Error::internal(format!("{} has the wrong number of operands", self.name)))
    }

    /// `None` when the argument is absent or varies.
    pub fn constant(&self, index: usize) -> Option<&ScalarValue> {
        self.args.get(index)?.constant()
    }

    /// `None` when the argument is absent, varies, is NULL or is not a string.
    pub fn constant_text(&self, index: usize) -> Option<&str> {
        self.constant(index)?.try_as_str()?
    }

    /// `None` when the argument is absent, varies, is NULL or is not an integer.
    pub fn constant_integer(&self, index: usize) -> Option<i64> {
        match *self.constant(index)? {
            ScalarValue::Int8(value) => value.map(i64::from),
            ScalarValue::Int16(value) => value.map(i64::from),
            ScalarValue::Int32(value) => value.map(i64::from),
            ScalarValue::Int64(value) => value,
            _ => None,
        }
    }

    pub fn required_constant(&self, index: usize) -> Result<&ScalarValue> {
        self.constant(index).ok_or_else(|| self.wrong_type(index, "a constant"))
    }

    /// A constant integer of at least `least`; `None` if the argument is omitted.
    pub fn constant_count(&self, index: usize, least: usize) -> Result<Option<usize>> {
        let count = self.constant_integer(index).and_then(|count| usize::try_from(count).ok());
        match count.filter(|count| *count >= least) {
            None if index < self.args.len() => {
                Err(self.wrong_type(index, format_args!("a constant of at least {least}")))
            }
            count => Ok(count),
        }
    }

    pub fn into_exprs(self) -> Vec<Expr> {
        self.args.into_iter().map(|arg| arg.expr).collect()
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Error 10014.
    pub fn wrong_arguments(&self, reason: impl Display) -> Error {
        self.refusal(10014, "Wrong arguments", reason)
    }

    /// Error 10015.
    pub fn wrong_count(&self) -> Error {
        let count = self.args.len();
        let plural = if count == 1 { "" } else { "s" };
        self.refusal(10015, "Arguments length mismatch", format_args!("it cannot take {count} argument{plural}"))
    }

    /// Error 10016. `expected` completes "must be …".
    pub fn wrong_type(&self, index: usize, expected: impl Display) -> Error {
        let reason = format!("argument {} must be {expected}, but is {}", index + 1, self.data_type(index));
        self.refusal(10016, "Argument type mismatch", reason)
    }

    fn refusal(&self, number: u32, title: &str, reason: impl Display) -> Error {
        let (number, title) = match self.function.map(|function| &function.signature) {
            Some(Signature::Method(_)) => (10014, "Wrong arguments"),
            Some(Signature::Counted(_)) if number == 10016 => (10014, "Wrong arguments"),
            _ => (number, title),
        };
        let error = Error::numbered(number, format!("{title} in {}({}): {reason}", self.name, self.types().join(", ")));
        match self.function {
            Some(function) => error.hint(format!("Usage: {}", function.usage(self.name))),
            None => error,
        }
    }
}
