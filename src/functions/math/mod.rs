//! Mathematical functions.

mod elementary;
mod integers;
mod numbers;
mod rounding;

use super::Function;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[rounding::FUNCTIONS, numbers::FUNCTIONS, elementary::FUNCTIONS, integers::FUNCTIONS];
