//! The folders of Hive's transactional tables: a `base_N` holds the rows as of write N, and each `delta_A_B` or
//! `delete_delta_A_B` what writes A to B changed. A Hive Metastore says which writes were committed. A copied
//! table has no such record, so all count.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::sync::Arc;

use itertools::Itertools;

use super::Split;
use crate::error::{Error, Result};
use crate::types::{Column, HiveType};
use crate::warehouse::{Committed, FilePath, FileStatus, data_files_noting, is_hidden, list};

/// Ends the name of a file that says how much of its neighbour a streaming writer has committed.
const SIDE_FILE_SUFFIX: &str = "_flush_length";
/// Hive pads the number of a write to this width.
const WRITE_DIGITS: usize = 7;

/// The virtual column `ROW__ID`.
pub fn row_id_column() -> Column {
    let fields = [("writeid", HiveType::BigInt), ("bucketid", HiveType::Int), ("rowid", HiveType::BigInt)];
    Column::new("row__id", HiveType::Struct(fields.map(|(name, data_type)| Column::new(name, data_type)).into()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Folder {
    pub writes: Writes,
    /// Hive 4 appends the compaction that made the folder, as `_v12`.
    compaction: Option<u64>,
}

/// Hive 2 gives the least number of all to the first base of a table that was made transactional.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writes {
    Base(i64),
    Delta { first: i64, last: i64, statement: Option<i64>, deletes: bool },
}

impl Folder {
    fn named(name: &str) -> Option<Self> {
        let (deletes, name) = name.strip_prefix("delete_").map_or((false, name), |name| (true, name));
        let (name, compaction) = match name.split_once("_v") {
            Some((name, number)) => (name, Some(number.parse().ok()?)),
            None => (name, None),
        };
        let mut parts = name.split('_');
        let (kind, numbers) = (parts.next()?, parts.map(|number| number.parse().ok()).collect::<Option<Vec<i64>>>()?);
        let writes = match (kind, numbers.as_slice()) {
            ("base", &[write]) if !deletes => Writes::Base(write),
            ("delta", &[first, last, ref statement @ ..]) if statement.len() <= 1 => {
                Writes::Delta { first, last, statement: statement.first().copied(), deletes }
            }
            _ => return None,
        };
        Some(Self { writes, compaction })
    }

    /// The folder below `root` that a file lies in, at any depth, if it is one of these.
    pub fn holding(file: &FilePath, root: &FilePath) -> Option<Self> {
        Self::named(file.parent()?.strip_prefix(root)?.iter().next()?.to_str()?)
    }

    /// Whether it holds any committed write, and is not the work of a compaction that has yet to commit.
    fn counts(self, path: &FilePath, committed: &Committed) -> Result<bool> {
        let (writes, is_visible) = (committed.writes(), |id: u64| committed.transactions.is_committed(id as i64));
        Ok(self.compaction.is_none_or(is_visible)
            && match self.writes {
                Writes::Delta { first, last, .. } => writes.committed_among(first, last) > 0,
                // A compaction names its base for the last write that it looked at, even one that was aborted.
                Writes::Base(write) if writes.aborted.contains(&write) => {
                    self.compaction.is_some() || committed.writes.is_none() || is_compacted(path)?
                }
                Writes::Base(write) => writes.is_committed(write),
            })
    }

    /// Whether it may hold rows that are not committed beside those that are, as a streaming writer's folder does.
    fn is_mixed(self, committed: &Committed) -> bool {
        let Writes::Delta { first, last, .. } = self.writes else { return false };
        committed.writes().committed_among(first, last) <= last.abs_diff(first)
    }

    fn deletes(self) -> bool {
        matches!(self.writes, Writes::Delta { deletes: true, .. })
    }
}

/// The files of a table or partition that count now. A compaction leaves those that it replaced for a later cleaning.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// Those that hold rows.
    pub data: Vec<FileStatus>,
    /// Those that name deleted rows.
    pub deletions: Vec<FileStatus>,
    /// Whether each row's write must be looked at, since some are not committed.
    pub is_mixed: bool,
    /// The table's or partition's folder, if it holds any of Hive's.
    root: Option<Arc<FilePath>>,
}

impl Snapshot {
    pub fn plain(data: Vec<FileStatus>) -> Self {
        Self { data, ..Self::default() }
    }

    pub fn of(root: &FilePath) -> Result<Self> {
        Self::of_committed(root, None)
    }

    pub fn of_committed(root: &FilePath, committed: Option<&Committed>) -> Result<Self> {
        let is_hives = Cell::new(false);
        let note = |name: &OsStr| is_hives.set(is_hives.get() || name.to_str().is_some_and(is_hives_name));
        let files = data_files_noting(root, &note)?;
        let current = if is_hives.get() { current_folders(root, committed)? } else { Vec::new() };
        if !is_hives.get()
            || (current.is_empty() && files.iter().all(|file| Folder::holding(&file.path, root).is_none()))
        {
            return Ok(Self::plain(files));
        }
        let is_mixed = committed.is_some_and(|committed| current.iter().any(|folder| folder.is_mixed(committed)));
        let has_base = current.iter().any(|folder| matches!(folder.writes, Writes::Base(_)));
        let counts =
            |file: &FileStatus| Folder::holding(&file.path, root).map_or(!has_base, |own| current.contains(&own));
        let (deletions, data) = flushed(files.into_iter().filter(counts))?
            .into_iter()
            .partition(|file| Folder::holding(&file.path, root).is_some_and(Folder::deletes));
        Ok(Self { data, deletions, is_mixed, root: Some(root.clone().into()) })
    }

    /// Whether it has any of Hive's folders, even an empty one.
    pub fn is_layered(&self) -> bool {
        self.root.is_some()
    }

    /// What to read for the rows.
    pub fn splits(self) -> impl Iterator<Item = Split> {
        let filled = self.data.into_iter().filter(|file| file.len > 0);
        filled.map(move |file| Split { layered_in: self.root.clone(), ..Split::whole(file.path, file.len) })
    }
}

/// Whether a name shows that Hive laid a folder out, and not someone who keeps rows in `base_2023` and `base_2024`.
fn is_hives_name(name: &str) -> bool {
    let is_padded = |number: &str| number.len() == WRITE_DIGITS && number.starts_with('0');
    ["bucket_", "_orc_acid_version", "_metadata_acid"].iter().any(|start| name.starts_with(start))
        || ((name.split('_').any(is_padded) || name.ends_with("_0000")) && Folder::named(name).is_some())
}

/// The newest base, which may be empty, and the widest deltas after it (`AcidUtils.getAcidState`).
fn current_folders(root: &FilePath, committed: Option<&Committed>) -> Result<Vec<Folder>> {
    let mut folders = Vec::new();
    for entry in list(root)?.iter().filter(|entry| entry.is_folder) {
        if let Some(folder) = Folder::named(&entry.name())
            && committed.map_or(Ok(true), |committed| folder.counts(&entry.path, committed))?
        {
            folders.push(folder);
        }
    }
    let ordered = folders.into_iter().sorted_by_key(|folder| match folder.writes {
        Writes::Base(write) => (None, Reverse(write), None, Reverse(folder.compaction)),
        Writes::Delta { first, last, statement, .. } => {
            (Some(first), Reverse(last), statement, Reverse(folder.compaction))
        }
    });
    let mut current: Vec<Folder> = Vec::new();
    // A compaction that ran twice leaves the same writes in two folders.
    for folder in ordered.unique_by(|folder| folder.writes) {
        let is_current = match (current.last().map(|earlier| earlier.writes), folder.writes) {
            (None, _) => true,
            (Some(_), Writes::Base(_)) => false,
            (Some(Writes::Base(write)), Writes::Delta { last, .. }) => last > write,
            (
                Some(Writes::Delta { first: start, last: end, statement: earlier, .. }),
                Writes::Delta { first, last, statement, .. },
            ) => last > end || (first, last, statement.is_some()) == (start, end, earlier.is_some()),
        };
        current.extend(is_current.then_some(folder));
    }
    Ok(current)
}

/// Hive 3 marks a compaction's base with a file. So does `TRUNCATE`, whose base holds nothing else.
fn is_compacted(base: &FilePath) -> Result<bool> {
    let entries = list(base)?;
    Ok(entries.iter().any(|entry| entry.name() == "_metadata_acid")
        && entries.iter().any(|entry| !is_hidden(&*entry.name())))
}

/// The files less their side files, each ending where its side file says (`AcidUtils.getLogicalLength`).
fn flushed(files: impl Iterator<Item = FileStatus>) -> Result<Vec<FileStatus>> {
    let (sides, mut files): (Vec<_>, Vec<_>) = files.partition(|file| file.name().ends_with(SIDE_FILE_SUFFIX));
    for side in sides {
        let path = side.path.parent().map(|folder| folder.join(side.name().trim_end_matches(SIDE_FILE_SUFFIX)));
        if let Some(file) = files.iter_mut().find(|file| Some(&file.path) == path.as_ref()) {
            file.len = flushed_length(&side, file.len).map_err(|error| error.context(side.path.display()))?;
        }
    }
    Ok(files)
}

/// Each commit appends the length so far to the side file.
fn flushed_length(side: &FileStatus, whole: u64) -> Result<u64> {
    match side.path.read()?.as_chunks().0.last().copied().map(u64::from_be_bytes) {
        Some(length) if length <= whole => Ok(length),
        Some(length) => Err(Error::execution(format!("{length} bytes were committed, but the file has only {whole}"))),
        None => Err(Error::execution("it does not say how much was committed")),
    }
}
