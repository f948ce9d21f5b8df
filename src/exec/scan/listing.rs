//! A scan's files, as they are sent to the executors of a cluster.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::formats::Split;
use crate::formats::acid::Snapshot;
use crate::warehouse::{FilePath, FileStatus, Namespace};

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
            path: split.path.stored(),
            size: split.file_size,
            layered_in: split.layered_in.as_deref().map(FilePath::stored),
        }
    }

    fn into_split(self, namespace: &Namespace) -> Result<Split> {
        let layered_in = self.layered_in.map(|root| namespace.stored_path(&root).map(Arc::new)).transpose()?;
        Ok(Split { layered_in, ..Split::whole(namespace.stored_path(&self.path)?, self.size) })
    }
}

/// Makes a table without partitions consist of these files.
pub fn listing_of(files: &[FileStatus]) -> Listing {
    vec![Snapshot::plain(files.to_vec()).splits().map(|split| ListedFile::of(&split)).collect()]
}

pub(super) fn splits(listing: Listing, namespace: &Namespace) -> Result<Vec<Vec<Split>>> {
    listing.into_iter().map(|files| files.into_iter().map(|file| file.into_split(namespace)).collect()).collect()
}
