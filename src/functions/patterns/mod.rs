//! Matching with `LIKE` patterns and Java's regular expressions.

mod like;
mod regexp;
mod split;

use super::Function;

pub(super) static FUNCTIONS: &[&[Function]] = &[like::FUNCTIONS, regexp::FUNCTIONS, split::FUNCTIONS];
