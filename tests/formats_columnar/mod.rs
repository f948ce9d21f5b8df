//! What only ORC and Parquet do: skipping by statistics, and Hive's transactional folders.

mod skipping;
mod transactional;
