//! The parts of the JDK that Hive's functions expose.

mod decimal_format;
mod digits;
mod methods;
mod printf;
mod random;
mod reflect;
mod value;

use super::Function;
pub(super) use random::JavaRandom;

pub(super) static FUNCTIONS: &[&[Function]] = &[printf::FUNCTIONS, decimal_format::FUNCTIONS, reflect::FUNCTIONS];
