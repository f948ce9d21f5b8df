//! The file system as it will be after the steps planned so far. It reads the disk only where it is asked about.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub struct Tree(Node);

/// A file or folder.
pub struct Node {
    /// Where it is on disk now. `None` for a folder that is yet to be made.
    pub origin: Option<PathBuf>,
    /// Also true of a link to a folder.
    pub is_folder: bool,
    /// `None` for a name that is known to be free.
    children: HashMap<OsString, Option<Node>>,
    /// Whether `children` holds every entry.
    is_listed: bool,
}

impl Node {
    pub fn new_folder() -> Self {
        Self { origin: None, is_folder: true, children: HashMap::new(), is_listed: true }
    }

    fn on_disk(origin: PathBuf, is_folder: bool) -> Self {
        Self { origin: Some(origin), is_folder, children: HashMap::new(), is_listed: !is_folder }
    }

    fn found(path: PathBuf, kind: fs::FileType) -> Self {
        let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
        Self::on_disk(path, is_folder)
    }

    fn child(&mut self, name: &OsStr) -> io::Result<&mut Option<Self>> {
        if !self.children.contains_key(name) {
            let path = self.origin.as_ref().filter(|_| !self.is_listed).map(|origin| origin.join(name));
            let child = match path.map(|path| (path.symlink_metadata(), path)) {
                Some((Ok(metadata), path)) => Some(Self::found(path, metadata.file_type())),
                Some((Err(error), _)) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => None,
            };
            self.children.insert(name.to_owned(), child);
        }
        Ok(self.children.get_mut(name).expect("the entry was just made"))
    }

    fn names(&mut self) -> io::Result<Vec<OsString>> {
        if let Some(origin) = self.origin.as_ref().filter(|_| !self.is_listed) {
            for entry in fs::read_dir(origin)? {
                let entry = entry?;
                self.children.entry(entry.file_name()).or_insert(Some(Self::found(entry.path(), entry.file_type()?)));
            }
            self.is_listed = true;
        }
        let mut names: Vec<_> =
            self.children.iter().filter(|(_, child)| child.is_some()).map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        Ok(names)
    }
}

impl Tree {
    pub fn new() -> Self {
        Self(Node::on_disk("/".into(), true))
    }

    pub fn get(&mut self, path: &Path) -> Result<Option<&mut Node>> {
        let mut node = &mut self.0;
        for name in path.iter().skip(1) {
            match node.child(name).map_err(|error| failed(error, path))? {
                Some(child) => node = child,
                None => return Ok(None),
            }
        }
        Ok(Some(node))
    }

    pub fn exists(&mut self, path: &Path) -> Result<bool> {
        Ok(self.get(path)?.is_some())
    }

    pub fn is_folder(&mut self, path: &Path) -> Result<bool> {
        Ok(self.get(path)?.is_some_and(|node| node.is_folder))
    }

    /// The paths of a folder's entries, by name. Anything else has none.
    pub fn entries(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let names = self.get(folder)?.map(Node::names).transpose().map_err(|error| failed(error, folder))?;
        Ok(names.into_iter().flatten().map(|name| folder.join(name)).collect())
    }

    /// Puts a node, or nothing, at a path whose parent exists, and returns what was there.
    pub fn replace(&mut self, path: &Path, node: Option<Node>) -> Result<Option<Node>> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(None) };
        let Some(parent) = self.get(parent)? else { return Ok(None) };
        Ok(std::mem::replace(parent.child(name).map_err(|error| failed(error, path))?, node))
    }
}

fn failed(error: io::Error, path: &Path) -> Error {
    Error::ddl(error).context(path.display())
}
