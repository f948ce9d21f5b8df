//! Where files are: locations, the folders on disk that they stand for, and listing and changing those.

mod faults;
mod file_system;
mod listing;
mod location;
mod namespace;

pub(super) use faults::file_system;
pub use file_system::{FileSystem, start_write_back};
pub(super) use file_system::{Mount, mount_of, real_path};
pub use listing::{FileStatus, data_files, glob, is_glob, is_hidden, list, status};
pub use location::Location;
pub use namespace::Namespace;
