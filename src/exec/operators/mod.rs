//! The operators that a plan is lowered to, as methods of [`Flow`].
//!
//! Hashing, sorting and merging are DataFusion's operators. The others are functions from streams to streams, which
//! [`flow`] wraps as an `ExecutionPlan`.

mod aggregate;
mod exchange;
mod flow;
mod generate;
mod join;
mod meter;
mod numbering;
mod rows;
mod script;
mod sort;
mod window;

pub use flow::{Flow, Formula, evaluate};
pub use join::JoinSpec;
pub use meter::{Meter, Reading};
pub use script::{ESCAPED_SEPARATOR, Script};
pub use window::{Leaders, WindowKernel, WindowSpec};
