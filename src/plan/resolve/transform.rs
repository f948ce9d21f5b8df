//! `TRANSFORM`.

use super::{Resolver, Selection};
use crate::error::{Error, Result};
use crate::syntax::ast;

impl Resolver<'_> {
    pub(super) fn transform(&mut self, _input: Selection, transform: &ast::Transform) -> Result<Selection> {
        Err(Error::unsupported("TRANSFORM").at(transform.script.span))
    }
}
