//! Configuration. Any key may be set; those that we act on are declared once, in [`keys`].

pub mod keys;
pub mod secrets;
mod value;

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::error::{Error, Result};
pub use value::{ByteSize, Value};

/// What `set`, completion and the reference page know of a key.
#[derive(Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
    /// The only values allowed, if not empty.
    pub choices: &'static [&'static str],
    expected: &'static str,
    parses: fn(&str) -> bool,
}

impl Declaration {
    /// The values to offer in completion.
    pub fn suggestions(&self) -> &'static [&'static str] {
        if self.expected == bool::EXPECTED { &["false", "true"] } else { self.choices }
    }

    fn check(&self, value: &str) -> Result<()> {
        let chosen = self.choices.is_empty() || self.choices.iter().any(|choice| choice.eq_ignore_ascii_case(value));
        if chosen && (self.parses)(value) {
            return Ok(());
        }
        let expected = if chosen { self.expected.to_owned() } else { format!("one of {}", self.choices.join(", ")) };
        Err(Error::command(format!("'SET {0}={value}' FAILED because {0} expects {expected}.", self.name)))
    }
}

/// A declared key whose values are of type `T`.
#[derive(Debug)]
pub struct Key<T> {
    pub declaration: Declaration,
    value: PhantomData<T>,
}

impl<T: Value> Key<T> {
    const fn new(
        name: &'static str,
        default: &'static str,
        choices: &'static [&'static str],
        help: &'static str,
    ) -> Self {
        let parses = |text: &str| T::parse(text).is_some();
        Self {
            declaration: Declaration { name, default, help, choices, expected: T::EXPECTED, parses },
            value: PhantomData,
        }
    }

    pub fn name(&self) -> &'static str {
        self.declaration.name
    }
}

/// The values that have been set. Cloning is cheap, so a statement can keep its own snapshot.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    values: Arc<BTreeMap<String, String>>,
}

impl Settings {
    pub fn get<T: Value>(&self, key: &Key<T>) -> T {
        let text = self.values.get(key.name()).map_or(key.declaration.default, String::as_str);
        T::parse(text).expect("`set` checks values, and a test checks defaults")
    }

    /// The value of any key as text: the one set, or else its default.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).or_else(|| keys::find(name).map(|key| key.default))
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let mut value = value.to_owned();
        if let Some(declaration) = keys::find(name) {
            declaration.check(&value)?;
            if !declaration.choices.is_empty() {
                value.make_ascii_lowercase();
            }
        }
        Arc::make_mut(&mut self.values).insert(name.to_owned(), value);
        Ok(())
    }

    pub fn unset(&mut self, name: &str) {
        Arc::make_mut(&mut self.values).remove(name);
    }

    /// The keys that have been set, by name.
    pub fn changed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
