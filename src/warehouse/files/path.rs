//! A path together with the file system that it is on.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file_system::FileSystem;
use super::local::{LocalDisk, mount_of};
use super::{Location, Mount, Service, real_path};

/// An absolute path on the local disk, HDFS or S3. It is no [`Path`], so that `std::fs` cannot be handed a remote one.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FilePath {
    /// `None` for the local disk.
    service: Option<Arc<Service>>,
    path: PathBuf,
}

impl From<PathBuf> for FilePath {
    fn from(path: PathBuf) -> Self {
        Self { service: None, path }
    }
}

impl FilePath {
    pub(in crate::warehouse) fn remote(service: Arc<Service>, path: &str) -> Self {
        Self { service: Some(service), path: path.into() }
    }

    fn beside(&self, path: PathBuf) -> Self {
        Self { service: self.service.clone(), path }
    }

    pub fn join(&self, relative: impl AsRef<Path>) -> Self {
        self.beside(self.path.join(relative))
    }

    pub fn parent(&self) -> Option<Self> {
        self.path.parent().map(|parent| self.beside(parent.to_owned()))
    }

    /// This path, then each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map(|ancestor| self.beside(ancestor.to_owned()))
    }

    pub fn file_name(&self) -> Option<&OsStr> {
        self.path.file_name()
    }

    /// The last name in the path; empty at the root.
    pub fn name(&self) -> Cow<'_, str> {
        self.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The path from `ancestor` down to here, if this is `ancestor` or lies below it.
    pub fn strip_prefix(&self, ancestor: &Self) -> Option<&Path> {
        self.path.strip_prefix(&ancestor.path).ok().filter(|_| self.service == ancestor.service)
    }

    pub fn starts_with(&self, ancestor: &Self) -> bool {
        self.strip_prefix(ancestor).is_some()
    }

    /// The path within its file system, for looking at the names in it.
    pub fn within(&self) -> &Path {
        &self.path
    }

    /// `None` unless it is on the local disk.
    pub fn local(&self) -> Option<&Path> {
        self.service.is_none().then_some(&self.path)
    }

    pub fn is_remote(&self) -> bool {
        self.service.is_some()
    }

    /// What other programs would open: `file:/a` or `hdfs://host:8020/a`.
    pub fn uri(&self) -> Location {
        let file_system = self.service.as_ref().map_or(Location::LOCAL, |service| service.name());
        Location::new(file_system, &self.path.to_string_lossy())
    }

    /// A local path as it is, and a remote one as its URI. [`Namespace::stored_path`](super::Namespace::stored_path)
    /// reverses it.
    pub fn stored(&self) -> PathBuf {
        if self.is_remote() { self.uri().as_str().into() } else { self.path.clone() }
    }

    pub fn display(&self) -> impl fmt::Display {
        let service = self.service.as_ref().map_or("", |service| service.name());
        fmt::from_fn(move |f| write!(f, "{service}{}", self.path.display()))
    }

    /// Without its symbolic links, as far as it exists.
    pub(in crate::warehouse) fn real(&self) -> Self {
        self.local().map_or_else(|| self.clone(), |path| real_path(path).into())
    }

    /// A missing path counts as its nearest ancestor.
    pub(in crate::warehouse) fn mount(&self) -> io::Result<Mount> {
        match &self.service {
            Some(service) => Ok(Mount::Service(service.name().to_owned())),
            None => mount_of(&self.path),
        }
    }

    pub(in crate::warehouse) fn service(&self) -> Option<&Arc<Service>> {
        self.service.as_ref()
    }

    /// Tables' files are changed through a [`Transaction`](crate::warehouse::Transaction), and not through this.
    pub fn file_system(&self) -> io::Result<&dyn FileSystem> {
        match &self.service {
            Some(service) => Ok(service.client()?),
            None => Ok(&LocalDisk),
        }
    }
}

impl fmt::Debug for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stored().fmt(f)
    }
}

/// The scheme and authority of a [stored](FilePath::stored) path, if it is remote.
pub fn file_system_of(stored: &Path) -> Option<&str> {
    let text = stored.is_relative().then(|| stored.to_str()).flatten()?;
    let (scheme, rest) = text.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))?;
    Some(&text[..scheme.len() + "://".len() + rest.find('/').unwrap_or(rest.len())])
}
