//! Chooses the folders that take what one statement removes.

use std::collections::{HashMap, HashSet};

use super::staging::place_beside;
use crate::error::Result;
use crate::warehouse::files::{Mount, OWN_PREFIX};
use crate::warehouse::home::Home;
use crate::warehouse::{FilePath, status, user_name};

pub struct Trash {
    name: String,
    folders: HashMap<Mount, FilePath>,
    /// Folders that the statement may change as a whole, so that no trash folder is made inside one.
    pub scope: HashSet<FilePath>,
}

impl Trash {
    pub fn new(commit: i64) -> Self {
        // Other machines number their statements too.
        Self {
            name: format!("{commit}-{:016x}", rand::random::<u64>()),
            folders: HashMap::new(),
            scope: HashSet::new(),
        }
    }

    /// A folder that is one rename away from `path`. It may not exist yet.
    pub fn folder_for(&mut self, path: &FilePath, home: &Home) -> Result<FilePath> {
        let parent = path.parent().unwrap_or_else(|| path.clone());
        let mount = parent.mount()?;
        if let Some(folder) = self.folders.get(&mount) {
            return Ok(folder.clone());
        }
        let at_home = FilePath::from(home.trash.clone());
        let folder = if mount == at_home.mount()? {
            at_home.join(&self.name)
        } else {
            let place = self.user_folder(path)?.map_or_else(|| self.beside_scope(parent, &mount), Ok)?;
            place.join(format!("{OWN_PREFIX}trash-{}", self.name))
        };
        Ok(self.folders.entry(mount).or_insert(folder).clone())
    }

    /// Where Hadoop keeps its own trash, if the user has such a folder on the service of `path`.
    fn user_folder(&self, path: &FilePath) -> Result<Option<FilePath>> {
        let folder = path.join("/user").join(user_name());
        let is_usable = path.is_remote()
            && !folder.ancestors().any(|folder| folder.parent().is_some() && self.scope.contains(&folder))
            && status(&folder).is_ok_and(|found| found.is_some_and(|found| found.is_folder))
            && folder.file_system()?.is_writable(&folder);
        Ok(is_usable.then_some(folder))
    }

    fn beside_scope(&self, folder: FilePath, mount: &Mount) -> Result<FilePath> {
        let on_mount = folder.ancestors().take_while(|folder| folder.mount().is_ok_and(|other| other == *mount));
        let outermost = on_mount.filter(|folder| folder.parent().is_some() && self.scope.contains(folder)).last();
        outermost.map_or(Ok(folder), |outermost| place_beside(&outermost))
    }

    pub fn into_folders(self) -> Vec<FilePath> {
        self.folders.into_values().collect()
    }
}
