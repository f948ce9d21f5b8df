//! Locks between the processes that share a warehouse.

mod claims;

pub use claims::Claims;

/// Holds a statement's locks until it is dropped, or its process ends.
#[derive(Debug, Default)]
pub struct Locks {}
