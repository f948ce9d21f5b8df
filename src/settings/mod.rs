//! Configuration. Any key may be set; those that we act on are declared once, in [`keys`].

pub mod keys;
pub mod references;
pub mod secrets;
pub mod site;
mod value;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    values: Arc<BTreeMap<String, String>>,
    /// The site files' values that refer to other keys, as written. As in Hadoop, they follow changes to those keys.
    templates: Arc<BTreeMap<String, String>>,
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
        let mut changed = self.clone();
        changed.store(name, value.to_owned())?;
        Arc::make_mut(&mut changed.templates).remove(name);
        changed.follow_references()?;
        *self = changed;
        Ok(())
    }

    /// Gives a key what it has in `original`, which may be nothing.
    pub fn restore(&mut self, name: &str, original: &Self) -> Result<()> {
        for (own, original) in [(&mut self.values, &original.values), (&mut self.templates, &original.templates)] {
            match original.get(name) {
                Some(value) => Arc::make_mut(own).insert(name.to_owned(), value.clone()),
                None => Arc::make_mut(own).remove(name),
            };
        }
        self.follow_references()
    }

    /// Takes a value from a site file.
    fn define(&mut self, name: &str, value: String) -> Result<()> {
        if !value.contains("${") {
            return self.store(name, value);
        }
        Arc::make_mut(&mut self.templates).insert(name.to_owned(), value);
        Ok(())
    }

    fn store(&mut self, name: &str, mut value: String) -> Result<()> {
        if let Some(declaration) = keys::find(name) {
            declaration.check(&value)?;
            if !declaration.choices.is_empty() {
                value.make_ascii_lowercase();
            }
        }
        Arc::make_mut(&mut self.values).insert(name.to_owned(), value);
        Ok(())
    }

    fn follow_references(&mut self) -> Result<()> {
        let templates = Arc::clone(&self.templates);
        for (name, template) in templates.iter() {
            let value = site::expand(template, |reference| {
                let key = Some(reference.strip_prefix("hiveconf:").unwrap_or(reference)).filter(|key| key != name)?;
                templates.get(key).map(String::as_str).or_else(|| self.text(key)).map(Cow::from)
            });
            self.store(name, value.map_err(|error| error.context(name))?)?;
        }
        Ok(())
    }

    /// Whether a value is kept out of listings and of scripts' environments, being a credential or made from one.
    pub fn is_hidden(&self, name: &str, value: &str) -> bool {
        let listed = self.text(keys::HIDDEN_KEYS.name()).unwrap_or_default();
        secrets::is_secret(name)
            || secrets::holds_password(value)
            || self.templates.get(name).is_some_and(|template| secrets::is_secret(template))
            || listed.split(',').map(str::trim).any(|prefix| !prefix.is_empty() && name.starts_with(prefix))
    }

    /// The keys that have been set, here or in a site file, by name.
    pub fn changed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
