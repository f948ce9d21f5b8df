//! Runs plans. Everything asynchronous stays in here: callers get blocking iterators.

mod engine;
mod limits;
pub mod operators;
pub mod scan;
pub mod write;

pub use engine::{Batches, Engine, Job, STACK_BYTES};
pub use limits::Limits;
