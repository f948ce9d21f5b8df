//! Statements on a Ballista cluster give what they give locally, whatever happens to its processes.

mod answers;
mod faults;
mod guards;
mod services;
mod writing;
