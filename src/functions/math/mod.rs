//! Mathematical functions.

mod elementary;
mod integers;
mod numbers;
mod rounding;

pub(super) use rounding::{Rounding, round_double};

use super::Function;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[rounding::FUNCTIONS, numbers::FUNCTIONS, elementary::FUNCTIONS, integers::FUNCTIONS];
