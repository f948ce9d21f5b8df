//! What a lock covers, and which locks conflict.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::warehouse::files::file_system_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A query reads it. It may be written meanwhile, but not committed to.
    Read,
    /// A writing statement reads it, so nobody else may start to change it.
    Source,
    Write,
    /// Its files are being moved.
    Commit,
}

impl Mode {
    const CONFLICTS: [(Self, Self); 5] = [
        (Self::Read, Self::Commit),
        (Self::Commit, Self::Read),
        (Self::Source, Self::Write),
        (Self::Write, Self::Source),
        (Self::Write, Self::Write),
    ];
}

/// What is locked in each mode. Files are locked by their absolute path or URI, and names as `database/table`.
/// Each covers everything below it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources([HashSet<PathBuf>; 4]);

impl Resources {
    pub fn add(&mut self, mode: Mode, resource: &Path) {
        if !self.covers(mode, resource) {
            self.0[mode as usize].insert(resource.to_string_lossy().into_owned().into());
        }
    }

    pub fn of(&self, mode: Mode) -> impl Iterator<Item = &Path> {
        self.0[mode as usize].iter().map(PathBuf::as_path)
    }

    pub fn all(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().flatten().map(PathBuf::as_path)
    }

    /// Those that are not names.
    pub fn paths(&self, mode: Mode) -> impl Iterator<Item = &Path> {
        self.of(mode).filter(|resource| !is_name(resource))
    }

    pub fn covers(&self, mode: Mode, resource: &Path) -> bool {
        resource.ancestors().any(|ancestor| self.0[mode as usize].contains(ancestor))
    }

    /// Something that both cannot hold at once: a table's name if there is one, since that tells a user more.
    pub fn conflict<'a>(&'a self, other: &'a Self) -> Option<&'a Path> {
        let overlaps = Mode::CONFLICTS.into_iter().flat_map(|(ours, theirs)| {
            let below_theirs = self.of(ours).filter(move |resource| other.covers(theirs, resource));
            below_theirs.chain(other.of(theirs).filter(move |resource| self.covers(ours, resource)))
        });
        overlaps.min_by_key(|resource| !is_name(resource))
    }
}

pub fn is_name(resource: &Path) -> bool {
    resource.is_relative() && file_system_of(resource).is_none()
}
