//! Takes the files of `ADD FILE` to the executors, where a script expects them beside it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct AddedFile {
    name: PathBuf,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    File { mode: u32, bytes: Vec<u8> },
    Folder(Vec<AddedFile>),
}

impl AddedFile {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::from(error).context(format!("Cannot read {}", path.display()));
        let status = fs::metadata(path).map_err(unreadable)?;
        let content = if status.is_dir() {
            let entries = fs::read_dir(path).map_err(unreadable)?;
            Content::Folder(entries.map(|entry| Self::read(&entry?.path())).collect::<Result<_>>()?)
        } else {
            Content::File { mode: status.permissions().mode(), bytes: fs::read(path).map_err(unreadable)? }
        };
        Ok(Self { name: path.file_name().unwrap_or_default().into(), content })
    }

    /// Gives the path of the copy. Of two with one name the first counts, as it does for a local script.
    pub fn copy_into(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(&self.name);
        match &self.content {
            _ if path.exists() => {}
            Content::File { mode, bytes } => {
                fs::write(&path, bytes)?;
                fs::set_permissions(&path, Permissions::from_mode(mode & 0o777))?;
            }
            Content::Folder(files) => {
                fs::create_dir(&path)?;
                files.iter().try_for_each(|file| file.copy_into(&path).map(drop))?;
            }
        }
        Ok(path)
    }
}
