//! What only ORC and Parquet do: skipping by statistics, and Hive's transactional folders.

mod filtering;
mod skipping;
pub mod transactional;
