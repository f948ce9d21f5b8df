pub mod collections;
pub mod conditional;
pub mod dates;
pub mod math;
pub mod operators;
