//! The atomic, reversible changes to files of which a commit is made.
//!
//! Steps are kept as JSON in the journal and the history, so these names belong to the stored format.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::warehouse::FileSystem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    CreateFolder(PathBuf),
    /// Of an empty folder.
    RemoveFolder(PathBuf),
    Move {
        reason: Reason,
        from: PathBuf,
        to: PathBuf,
        stamp: Option<Stamp>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A new file leaves staging.
    Add,
    /// Something goes to the trash.
    Discard,
    Rename,
}

/// A file's length and time of modification, by which it is known again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, i64, i64);

impl Stamp {
    /// `None` for a folder, or if nothing is there.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(Self(metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
    }
}

impl Step {
    pub fn take(&self, files: &dyn FileSystem) -> io::Result<()> {
        match self {
            Self::CreateFolder(path) => files.create_folder(path),
            Self::RemoveFolder(path) => files.remove_folder(path),
            Self::Move { from, to, .. } => files.rename(from, to),
        }
    }

    /// Does nothing if the step was not taken or is already reversed, so recovery can itself be interrupted.
    pub fn reverse(&self, files: &dyn FileSystem) -> io::Result<()> {
        match self {
            // Another program may have put something in it, which is not ours to remove.
            Self::CreateFolder(path) if fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()) => {
                files.remove_folder(path)
            }
            Self::RemoveFolder(path) if !exists(path)? => fs::create_dir_all(path),
            Self::Move { from, to, stamp, .. }
                if !exists(from)? && exists(to)? && stamp.is_none_or(|stamp| Stamp::of(to) == Some(stamp)) =>
            {
                from.parent().map_or(Ok(()), fs::create_dir_all)?;
                files.rename(to, from)
            }
            _ => Ok(()),
        }
    }

    pub fn created_folder(&self) -> Option<&PathBuf> {
        if let Self::CreateFolder(folder) = self { Some(folder) } else { None }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let (first, second) = match self {
            Self::CreateFolder(path) | Self::RemoveFolder(path) => (path, None),
            Self::Move { from, to, .. } => (to, Some(from.as_path())),
        };
        std::iter::once(first.as_path()).chain(second)
    }

    pub fn map_paths(&self, map: impl Fn(&Path) -> PathBuf) -> Self {
        match self {
            Self::CreateFolder(path) => Self::CreateFolder(map(path)),
            Self::RemoveFolder(path) => Self::RemoveFolder(map(path)),
            Self::Move { reason, from, to, stamp } => {
                Self::Move { reason: *reason, from: map(from), to: map(to), stamp: *stamp }
            }
        }
    }

    /// Completes "Cannot …".
    pub fn describe(&self) -> String {
        match self {
            Self::CreateFolder(path) => format!("create {}", path.display()),
            Self::RemoveFolder(path) | Self::Move { reason: Reason::Discard, from: path, .. } => {
                format!("remove {}", path.display())
            }
            Self::Move { reason: Reason::Add, to, .. } => format!("write {}", to.display()),
            Self::Move { from, to, .. } => format!("move {} to {}", from.display(), to.display()),
        }
    }
}

/// The folders whose entries these steps change, but for those in `unsynced`, whose loss does no harm.
pub fn changed_folders(steps: &[Step], unsynced: &Path) -> Vec<PathBuf> {
    let folders = steps.iter().flat_map(Step::paths).filter_map(Path::parent);
    let mut folders: Vec<_> = folders.filter(|folder| !folder.starts_with(unsynced)).collect();
    folders.sort_unstable_by_key(|folder| folder.as_os_str());
    folders.dedup_by_key(|folder| folder.as_os_str());
    folders.into_iter().filter(|folder| folder.exists()).map(Path::to_owned).collect()
}

fn exists(path: &Path) -> io::Result<bool> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
        Err(error) => Err(error),
    }
}
