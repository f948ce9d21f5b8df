pub mod operators;
pub mod scan;
pub mod write;
