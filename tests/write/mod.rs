//! Writing: every format, and the files that an insert leaves.

mod files;
mod formats;
mod inserts;
