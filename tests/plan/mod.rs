//! Queries: random ones against SQLite, large ones, and ones that outgrow memory.

mod ordering;
pub mod random_queries;
mod size;
mod versus_sqlite;
