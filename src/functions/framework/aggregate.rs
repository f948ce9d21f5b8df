//! What an aggregate binds to.

use super::Over;
use crate::error::Result;
use crate::functions::Typed;

pub struct Aggregation;

impl Aggregation {
    pub(super) fn grouped(self, _distinct: bool) -> Result<Typed> {
        todo!()
    }

    pub(super) fn windowed(self, _over: Over) -> Result<Typed> {
        todo!()
    }
}
