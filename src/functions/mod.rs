//! Hive's functions and operators, each declared once as a [`Function`].
//!
//! A caller finds one by name with [`lookup`] and binds it to [`Typed`] arguments. Binding applies Hive's conversions
//! and gives a DataFusion expression of an exact Hive type. [`framework`] holds what the declarations are written with.

mod aggregates;
mod codes;
pub mod collections;
pub mod conditional;
pub mod dates;
mod documents;
mod environment;
pub mod framework;
mod generators;
mod java;
pub mod math;
pub mod operators;
mod patterns;
mod reference;
mod registry;
mod session;
mod strings;
mod typed;
mod windows;

pub use environment::Environment;
pub use framework::{Bound, Frame, Function, GeneratedColumn, Kind, Over, SortKey, WindowCall};
pub use reference::reference_page;
pub use registry::{all, bind, find, lookup, names, of_class};
pub use typed::Typed;
