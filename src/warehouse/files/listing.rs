//! Reading folders: plain listings, the data files of a table, and Hadoop's globs.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobBuilder;

use super::{Location, Namespace};
use crate::error::{Error, Result};

/// Far deeper than any table, so only a loop of symbolic links reaches it.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStatus {
    pub path: PathBuf,
    pub is_folder: bool,
    /// Zero for a folder.
    pub len: u64,
    pub modified: SystemTime,
}

impl FileStatus {
    fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let is_folder = metadata.is_dir();
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self { path, is_folder, len: if is_folder { 0 } else { metadata.len() }, modified }
    }

    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }
}

/// Whether engines skip a file or folder of this name, such as `_SUCCESS` or `.part-0.crc`.
pub fn is_hidden(name: impl AsRef<OsStr>) -> bool {
    matches!(name.as_ref().as_encoded_bytes().first(), Some(b'.' | b'_'))
}

/// `None` if nothing is there. Symbolic links are followed.
pub fn status(path: &Path) -> Result<Option<FileStatus>> {
    Ok(found(fs::metadata(path), path)?.map(|metadata| FileStatus::new(path.to_owned(), &metadata)))
}

/// Everything directly in a folder, by name. A missing folder is empty.
pub fn list(folder: &Path) -> Result<Vec<FileStatus>> {
    list_matching(folder, &|_| true)
}

/// The files that hold a table's or partition's rows, in the order of their paths: all that are not hidden, at any depth.
///
/// A missing folder has none, and a location that is a file has that one.
pub fn data_files(folder: &Path) -> Result<Vec<FileStatus>> {
    let mut files = Vec::new();
    collect_data_files(folder, 0, &mut files)?;
    if files.is_empty() {
        files.extend(status(folder)?.filter(|status| !status.is_folder));
    }
    Ok(files)
}

fn collect_data_files(folder: &Path, depth: usize, files: &mut Vec<FileStatus>) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::execution(format!("{}: folders are nested too deeply", folder.display())));
    }
    for entry in list_matching(folder, &|name| !is_hidden(name))? {
        if entry.is_folder { collect_data_files(&entry.path, depth + 1, files)? } else { files.push(entry) }
    }
    Ok(())
}

fn list_matching(folder: &Path, wanted: &dyn Fn(&OsStr) -> bool) -> Result<Vec<FileStatus>> {
    let mut entries = Vec::new();
    for entry in found(fs::read_dir(folder), folder)?.into_iter().flatten() {
        let entry = entry.map_err(|error| Error::from(error).context(folder.display()))?;
        if !wanted(&entry.file_name()) {
            continue;
        }
        let path = entry.path();
        let Some(mut metadata) = found(entry.metadata(), &path)? else { continue };
        if metadata.is_symlink() {
            // A dangling link stays in the listing, so that reading it fails instead of giving fewer rows.
            metadata = fs::metadata(&path).unwrap_or(metadata);
        }
        entries.push(FileStatus::new(path, &metadata));
    }
    entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(entries)
}

fn found<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::from(error).context(path.display())),
    }
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// What exists and matches a pattern with `*`, `?`, `[a-z]` or `{a,b}`, by name. Hidden names match too.
pub fn glob(namespace: &Namespace, pattern: &Location) -> Result<Vec<(Location, FileStatus)>> {
    let mut matches = Vec::new();
    for path in expand_groups_of_paths(pattern.path()) {
        let mut locations = vec![Location::new(pattern.file_system(), "/")];
        for name in path.split('/').filter(|name| !name.is_empty()) {
            locations = descend(namespace, &locations, name)?;
        }
        for location in locations {
            matches.extend(status(&namespace.path(&location)?)?.map(|status| (location, status)));
        }
    }
    matches.sort_by(|a, b| a.0.cmp(&b.0));
    matches.dedup();
    Ok(matches)
}

fn descend(namespace: &Namespace, folders: &[Location], name: &str) -> Result<Vec<Location>> {
    if !is_glob(name) {
        return Ok(folders.iter().map(|folder| folder.join(name)).collect());
    }
    let matcher = GlobBuilder::new(name).empty_alternates(true).build();
    let matcher = matcher.map_err(|error| Error::semantic(format!("Illegal file pattern: {error}")))?.compile_matcher();
    let mut children = Vec::new();
    for folder in folders {
        let entries = list_matching(&namespace.path(folder)?, &|entry| entry == name || matcher.is_match(entry))?;
        children.extend(entries.iter().map(|entry| folder.join(&entry.name())));
    }
    Ok(children)
}

/// Spells out each `{a/b,c}` that spans folders, as Hadoop's `GlobExpander` does.
fn expand_groups_of_paths(pattern: &str) -> Vec<String> {
    let group = pattern.match_indices('{').find_map(|(start, _)| {
        let (choices, rest) = pattern[start + 1..].split_once('}')?;
        (choices.contains('/') && !choices.contains('{')).then_some((&pattern[..start], choices, rest))
    });
    let Some((start, choices, rest)) = group else { return vec![pattern.to_owned()] };
    choices.split(',').flat_map(|choice| expand_groups_of_paths(&format!("{start}{choice}{rest}"))).collect()
}
