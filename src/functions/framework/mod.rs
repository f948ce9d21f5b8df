//! What functions are written with. A file of declarations imports [`prelude`].
//!
//! ```text
//! Function {
//!     names: &["instr"],
//!     signature: Generic(&[printable("text"), printable("needle")]),
//!     doc: "One-based position of needle in text; 0 when absent.",
//!     examples: &[("instr('hive', 'v')", "3")],
//!     body: Kernel(HiveType::Int, |args| args.map(|text: &str, needle: &str| position(text, needle))),
//! }
//! ```
//!
//! The signature checks and converts the arguments. The body then runs on whole arrays: [`Args::map`] lifts a function
//! of single values, and a body that needs to see types or constants first takes a [`Call`].

mod aggregate;
mod args;
mod call;
mod compiled;
mod function;
mod generator;
mod identity;
mod input;
mod output;
mod repeats;
mod scalar;
mod signature;
mod window;

pub use aggregate::{Aggregation, Fold, Keep, check_elements};
pub use args::{Arg, Args};
pub use call::Call;
pub use compiled::Compiled;
pub use function::{Body, Function, Kind};
pub use generator::{GeneratedColumn, Share};
pub use input::{Input, Optional};
pub use output::{List, Output};
pub use signature::{Param, Signature};
pub use window::{Bound, Frame, Over, Partitions, SortKey, WindowCall};

pub mod prelude {
    pub use arrow::array::ArrayRef;

    pub use super::Body::{Aggregate, Generator, Kernel, Scalar, Window};
    pub use super::Signature::{Counted, Generic, Method};
    pub use super::signature::params::*;
    pub use super::{Args, Call, Function, List, Optional, Param};
    pub use crate::error::{Error, Result};
    pub use crate::functions::Typed;
    pub use crate::types::HiveType;
}
