//! The files and messages that inserts leave.
