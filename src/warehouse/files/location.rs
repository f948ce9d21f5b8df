//! The name of a file or folder, as users write it and the metastore stores it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// An absolute, normalised path: `/a/b` in the stand-in for HDFS, or a URI such as `file:/a/b` or `hdfs://host/a/b`.
///
/// As in Hadoop's `Path`, `%` is an ordinary character. A [`Namespace`](super::Namespace) makes one from what a user
/// typed, and finds it on disk.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Location {
    text: Arc<str>,
    /// Where the path starts, after any scheme and authority.
    path_start: usize,
}

impl Location {
    pub(super) const LOCAL: &str = "file:";

    /// `..` stops at the root.
    pub(super) fn new(file_system: &str, path: &str) -> Self {
        let mut text = String::with_capacity(file_system.len() + path.len() + 1);
        text.push_str(file_system);
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or(0).max(file_system.len())),
                name => text.extend(["/", name]),
            }
        }
        if text.len() == file_system.len() {
            text.push('/');
        }
        Self { text: text.into(), path_start: file_system.len() }
    }

    /// Reads an absolute path or a URI.
    pub fn parse(text: &str) -> Result<Self> {
        let (file_system, path) = split(text);
        if file_system.is_empty() && !path.starts_with('/') {
            return Err(Error::semantic(format!("'{text}' is not an absolute path")));
        }
        Ok(Self::new(&file_system, path))
    }

    /// The `file:` location of an absolute path on the real disk. Its text is a URI that other programs can open.
    pub fn local(path: &Path) -> Self {
        Self::new(Self::LOCAL, &path.to_string_lossy())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The scheme and authority, such as `file:` or `hdfs://host:8020`. Empty for the stand-in.
    pub fn file_system(&self) -> &str {
        &self.text[..self.path_start]
    }

    pub fn path(&self) -> &str {
        &self.text[self.path_start..]
    }

    pub fn is_local(&self) -> bool {
        self.file_system() == Self::LOCAL
    }

    /// The last name in the path; empty at the root.
    pub fn name(&self) -> &str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        (self.path() != "/").then(|| self.join(".."))
    }

    pub fn join(&self, relative: &str) -> Self {
        Self::new(self.file_system(), &format!("{}/{relative}", self.path()))
    }

    /// The deepest location that holds every match of this pattern.
    pub fn before_wildcards(&self) -> Self {
        self.parent()
            .filter(|_| super::is_glob(self.path()))
            .map_or_else(|| self.clone(), |parent| parent.before_wildcards())
    }

    /// The path from `ancestor` down to here, if this is `ancestor` or lies below it.
    pub fn relative_to(&self, ancestor: &Self) -> Option<&str> {
        if self.file_system() != ancestor.file_system() {
            return None;
        }
        let rest = self.path().strip_prefix(ancestor.path().trim_end_matches('/'))?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether `other` is this location or lies below it.
    pub fn contains(&self, other: &Self) -> bool {
        other.relative_to(self).is_some()
    }
}

/// Separates the scheme and authority, in their one spelling, from the path. Both are empty if there is no scheme.
pub(super) fn split(text: &str) -> (String, &str) {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let Some((scheme, rest)) = text.split_once(':').filter(|(scheme, rest)| is_scheme(scheme) && rest.starts_with('/'))
    else {
        return (String::new(), text);
    };
    let scheme = scheme.to_ascii_lowercase();
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    if authority.is_empty() || (scheme == "file" && authority == "localhost") {
        (format!("{scheme}:"), path)
    } else {
        (format!("{scheme}://{authority}"), path)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl From<Location> for String {
    fn from(location: Location) -> Self {
        location.as_str().to_owned()
    }
}

impl TryFrom<String> for Location {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}
