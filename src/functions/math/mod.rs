//! Mathematical functions.

mod elementary;
mod integers;
mod numbers;
mod rounding;

use super::Function;
pub(super) use integers::write_in_base;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[rounding::FUNCTIONS, numbers::FUNCTIONS, elementary::FUNCTIONS, integers::FUNCTIONS];
