//! The Hive CLI with no JVM, Hadoop or set-up, as a library.
//!
//! A [`Session`] runs HiveQL against a warehouse and returns [`Rows`], an iterator of Arrow batches.
//!
//! ```
#![doc = include_str!("../examples/library.rs")]
//! ```
//!
//! What is documented here is the whole API. The hidden modules are public only for the project's own tests.

#[cfg_attr(not(feature = "ballista"), path = "cluster/absent.rs")]
mod cluster;
#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod exec;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod functions;
#[doc(hidden)]
pub mod java_regex;
pub mod monitor;
#[doc(hidden)]
pub mod plan;
mod session;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod shell;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod types;
#[doc(hidden)]
pub mod warehouse;

pub use arrow;
#[doc(inline)]
pub use {
    commands::Rows,
    error::{Error, ErrorKind, Result, Span},
    monitor::{Level, Monitor},
    session::Session,
    types::{Column, HiveType},
};
