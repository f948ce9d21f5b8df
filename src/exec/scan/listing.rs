//! A scan's files, as they are sent to the executors of a cluster.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::formats::Split;

/// The files of each partition in turn, or of the whole table.
pub type Listing = Vec<Vec<ListedFile>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedFile {
    path: PathBuf,
    size: u64,
    layered_in: Option<PathBuf>,
}

impl ListedFile {
    pub(super) fn of(split: &Split) -> Self {
        Self {
            path: split.path.clone(),
            size: split.file_size,
            layered_in: split.layered_in.as_deref().map(Into::into),
        }
    }

    pub(super) fn into_split(self) -> Split {
        Split { layered_in: self.layered_in.map(Into::into), ..Split::whole(self.path, self.size) }
    }
}
