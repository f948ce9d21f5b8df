//! The compiled form of an argument that is a pattern, path or format.

use foldhash::HashMap;

use crate::error::Result;

/// How many different patterns of one batch are kept at once.
const CAPACITY: usize = 256;

pub struct Compiled<'a, T> {
    constant: Option<&'a T>,
    compile: &'a dyn Fn(&str) -> Result<T>,
    seen: HashMap<String, T>,
}

impl<'a, T> Compiled<'a, T> {
    pub fn new(constant: Option<&'a T>, compile: &'a dyn Fn(&str) -> Result<T>) -> Self {
        Self { constant, compile, seen: HashMap::default() }
    }

    /// The compiled form of `source`, which must be the argument's value in the current row.
    #[inline]
    pub fn get(&mut self, source: &str) -> Result<&T> {
        match self.constant {
            Some(constant) => Ok(constant),
            None => self.varying(source),
        }
    }

    fn varying(&mut self, source: &str) -> Result<&T> {
        if !self.seen.contains_key(source) {
            if self.seen.len() == CAPACITY {
                self.seen.clear();
            }
            self.seen.insert(source.to_owned(), (self.compile)(source)?);
        }
        Ok(&self.seen[source])
    }
}
