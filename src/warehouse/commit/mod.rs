//! The one path by which anything in the warehouse changes.

mod transaction;

pub use transaction::Transaction;
