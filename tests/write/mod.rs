//! Writing: every format, and the files that an insert leaves.

mod formats;
mod inserts;
