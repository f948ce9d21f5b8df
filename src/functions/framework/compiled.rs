//! The compiled form of an argument that is a pattern, path or format.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::error::Result;

/// How many different patterns of one batch are kept at once.
const CAPACITY: usize = 1024;

pub struct Compiled<'a, T> {
    constant: Option<&'a T>,
    compile: &'a dyn Fn(&str) -> Result<T>,
    seen: IndexMap<String, T, RandomState>,
}

impl<'a, T> Compiled<'a, T> {
    pub fn new(constant: Option<&'a T>, compile: &'a dyn Fn(&str) -> Result<T>) -> Self {
        Self { constant, compile, seen: IndexMap::default() }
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
        if let Some(index) = self.seen.get_index_of(source) {
            return Ok(&self.seen[index]);
        }
        if self.seen.len() == CAPACITY {
            self.seen.clear();
        }
        Ok(self.seen.entry(source.to_owned()).or_insert((self.compile)(source)?))
    }
}
