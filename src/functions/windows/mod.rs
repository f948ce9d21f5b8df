//! The functions that need an `OVER` clause.

mod navigation;
mod ranking;

use super::Function;

pub(super) static FUNCTIONS: &[&[Function]] = &[ranking::FUNCTIONS, navigation::FUNCTIONS];
