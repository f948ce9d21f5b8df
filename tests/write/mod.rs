//! Writing: every format, and the files that an insert leaves.

pub mod files;
mod formats;
mod inserts;
