//! Folders for files that are not yet part of any table, and clearing those that dead processes left.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::error::{Error, Result};
use crate::warehouse::files::{Mount, mount_of};
use crate::warehouse::home::Home;
use crate::warehouse::{FileSystem, Shared};

/// Starts the name of each staging or trash folder that is kept outside the home. Engines skip such names.
pub const HIDDEN_PREFIX: &str = ".hivesh-";

/// The staging of one lock holder: a folder in the home, which links to one on each other file system that it needs.
#[derive(Debug)]
pub struct Staging {
    root: PathBuf,
    elsewhere: HashMap<Mount, PathBuf>,
    folders: usize,
}

impl Staging {
    pub fn new(home: &Home, holder: &OsStr) -> Self {
        Self { root: home.staging.join(holder), elsewhere: HashMap::new(), folders: 0 }
    }

    /// A new, empty folder in the home.
    pub fn folder_at_home(&mut self) -> Result<PathBuf> {
        self.folder_in(self.root.clone())
    }

    /// A new, empty folder that is one rename away from `target`.
    pub fn folder_near(&mut self, target: &Path) -> Result<PathBuf> {
        let mount = mount_of(target)?;
        if mount == mount_of(&self.root)? {
            return self.folder_at_home();
        }
        if !self.elsewhere.contains_key(&mount) {
            let holder = self.root.file_name().unwrap_or_default().display();
            let folder = place_beside(target)?.join(format!("{HIDDEN_PREFIX}staging-{holder}"));
            // The link comes first, so that the folder is never there unrecorded.
            fs::create_dir_all(&self.root)?;
            std::os::unix::fs::symlink(&folder, self.root.join(format!("link-{}", self.elsewhere.len())))?;
            self.elsewhere.insert(mount, folder);
        }
        self.folder_in(self.elsewhere[&mount].clone())
    }

    fn folder_in(&mut self, parent: PathBuf) -> Result<PathBuf> {
        self.folders += 1;
        let folder = parent.join(self.folders.to_string());
        fs::create_dir_all(&folder)
            .map_err(|error| Error::from(error).context(format!("Cannot create {}", folder.display())))?;
        Ok(folder)
    }

    /// What cannot be removed now is removed by a later [`sweep`].
    pub fn remove(&self, files: &dyn FileSystem) {
        if self.folders > 0 || !self.elsewhere.is_empty() {
            remove_with_links(&self.root, files).ok();
        }
    }
}

/// Where to keep a hidden folder on the file system of `target`: beside it if possible, and otherwise in it.
pub fn place_beside(target: &Path) -> io::Result<&Path> {
    let mount = mount_of(target)?;
    let is_usable = |folder: &&Path| {
        mount_of(folder).is_ok_and(|other| other == mount) && access(*folder, Access::WRITE_OK).is_ok()
    };
    Ok(target.ancestors().skip(1).find(|folder| folder.is_dir()).filter(is_usable).unwrap_or(target))
}

/// Reverses any interrupted commit, then removes the staging of processes that have died.
pub fn sweep(shared: &Shared) -> Result<()> {
    let mut abandoned = Vec::new();
    for entry in fs::read_dir(&shared.home.staging)? {
        let entry = entry?;
        if !shared.queue.is_held(&entry.file_name())? {
            abandoned.push(entry.path());
        }
    }
    // Recovery comes after the search, so that no staging found here still has a commit in the journal.
    shared.recover()?;
    for folder in abandoned {
        remove_with_links(&folder, shared.files.as_ref()).ok();
    }
    Ok(())
}

fn remove_with_links(root: &Path, files: &dyn FileSystem) -> io::Result<()> {
    let is_ours =
        |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(HIDDEN_PREFIX));
    for entry in fs::read_dir(root)? {
        if let Some(folder) = fs::read_link(entry?.path()).ok().filter(is_ours) {
            files.remove_tree(&folder)?;
        }
    }
    files.remove_tree(root)
}
