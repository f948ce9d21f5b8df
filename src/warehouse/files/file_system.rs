//! The few calls by which a commit changes files.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Each call but `remove_tree` is atomic, and none of them overwrites anything.
pub trait FileSystem: Send + Sync {
    /// The parent must exist.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// Fails unless the folder is empty.
    fn remove_folder(&self, path: &Path) -> io::Result<()>;
    /// Fails if `to` exists.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a folder and all that it holds. A missing one is no error.
    fn remove_tree(&self, path: &Path) -> io::Result<()>;
    /// Returns when these files, and the entries of these folders, are on disk.
    fn sync(&self, paths: &[PathBuf]) -> io::Result<()>;
    /// Marks a step of a commit that is none of the above, so that a test can make it fail.
    fn checkpoint(&self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct LocalFileSystem;

/// A disk serves syncs that wait together with one flush.
const SYNC_THREADS: usize = 16;
const SYNCS_PER_THREAD: usize = 4;
/// Beyond this it is quicker to sync the whole file system, although that also waits for other programs' writes.
#[cfg(target_os = "linux")]
const MOST_SINGLE_SYNCS: usize = 2000;

impl FileSystem for LocalFileSystem {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // Some file systems, such as NFS, lack the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if to.symlink_metadata().is_err() => fs::rename(from, to),
            result => Ok(result?),
        }
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        match fs::remove_dir_all(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                unprotect_folders(path).and_then(|()| fs::remove_dir_all(path))
            }
            result => result,
        }
    }

    fn sync(&self, paths: &[PathBuf]) -> io::Result<()> {
        let sync_each = |paths: &[PathBuf]| paths.iter().try_for_each(|path| File::open(path)?.sync_all());
        if paths.len() <= SYNCS_PER_THREAD {
            return sync_each(paths);
        }
        #[cfg(target_os = "linux")]
        if paths.len() > MOST_SINGLE_SYNCS {
            return sync_file_systems(paths);
        }
        std::thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS).max(SYNCS_PER_THREAD));
            let threads: Vec<_> = shares.map(|share| scope.spawn(move || sync_each(share))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
        })
    }
}

/// Nothing can be deleted from a read-only folder, although the folder can be moved to the trash with its parent.
fn unprotect_folders(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return Ok(());
    }
    fs::set_permissions(path, PermissionsExt::from_mode(0o700))?;
    fs::read_dir(path)?.try_for_each(|entry| unprotect_folders(&entry?.path()))
}

#[cfg(target_os = "linux")]
fn sync_file_systems(paths: &[PathBuf]) -> io::Result<()> {
    let mut devices = std::collections::HashSet::new();
    for path in paths {
        if devices.insert(path.metadata()?.dev()) {
            rustix::fs::syncfs(File::open(path)?)?;
        }
    }
    Ok(())
}

/// Has the disk start on part of a staged file, so that the sync at the commit overlaps the work before it.
#[cfg(target_os = "linux")]
pub fn start_write_back(file: &File, range: Range<u64>) {
    use std::os::fd::AsRawFd;

    let (offset, length) = (range.start as _, (range.end - range.start) as _);
    // SAFETY: the call touches no memory of ours, and `file` keeps the descriptor open.
    unsafe { libc::sync_file_range(file.as_raw_fd(), offset, length, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
pub fn start_write_back(_: &File, _: Range<u64>) {}

/// Equal for two paths when a rename can move a file between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mount {
    device: u64,
    id: u64,
}

/// A missing path counts as its nearest ancestor.
pub fn mount_of(path: &Path) -> io::Result<Mount> {
    let (path, metadata) =
        path.ancestors().find_map(|path| Some((path, path.metadata().ok()?))).ok_or(ErrorKind::NotFound)?;
    Ok(Mount { device: metadata.dev(), id: mount_id(path) })
}

/// An absolute path without its symbolic links, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |ancestor: &Path| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

/// Tells bind mounts of one device apart, as a container's volumes often are.
#[cfg(target_os = "linux")]
fn mount_id(path: &Path) -> u64 {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).map_or(0, |status| status.stx_mnt_id)
}

#[cfg(not(target_os = "linux"))]
fn mount_id(_: &Path) -> u64 {
    0
}
