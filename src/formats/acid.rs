//! The folders of Hive's transactional tables: a `base_N` holds the rows as of write N, and each `delta_A_B` or
//! `delete_delta_A_B` what writes A to B changed. A copied table has no record of aborted writes, so all count.

use std::cmp::Reverse;
use std::path::Path;

use crate::error::Result;
use crate::warehouse::{FileStatus, data_files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folder {
    Base(u64),
    Delta { first: u64, last: u64, statement: Option<u64>, deletes: bool },
}

impl Folder {
    pub fn named(name: &str) -> Option<Self> {
        let (deletes, name) = name.strip_prefix("delete_").map_or((false, name), |name| (true, name));
        // Hive 4 appends the transaction that made the folder visible, as `_v12`.
        let mut parts = name.split("_v").next()?.split('_');
        let (kind, numbers) = (parts.next()?, parts.map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?);
        match (kind, numbers.as_slice()) {
            ("base", &[write]) if !deletes => Some(Self::Base(write)),
            ("delta", &[first, last, ref statement @ ..]) if statement.len() <= 1 => {
                Some(Self::Delta { first, last, statement: statement.first().copied(), deletes })
            }
            _ => None,
        }
    }

    /// The folder below `root` that a file lies in, if it is one of these.
    fn holding(file: &Path, root: &Path) -> Option<Self> {
        Self::named(file.parent()?.strip_prefix(root).ok()?.iter().next()?.to_str()?)
    }

    fn deletes(self) -> bool {
        matches!(self, Self::Delta { deletes: true, .. })
    }
}

/// The files of a table or partition that count now. A compaction leaves those that it replaced for a later cleaning.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// Those that hold rows.
    pub data: Vec<FileStatus>,
    /// Those that name deleted rows.
    pub deletions: Vec<FileStatus>,
    /// Whether any lies in one of Hive's folders.
    pub is_layered: bool,
}

impl Snapshot {
    pub fn of(root: &Path) -> Result<Self> {
        let files = data_files(root)?;
        let folders: Vec<_> = files.iter().map(|file| Folder::holding(&file.path, root)).collect();
        if folders.iter().all(Option::is_none) {
            return Ok(Self { data: files, ..Self::default() });
        }
        let current = current_folders(root)?;
        let has_base = matches!(current.first(), Some(Folder::Base(_)));
        let counts = |(file, folder): &(FileStatus, Option<Folder>)| {
            folder.map_or(!has_base, |folder| current.contains(&folder)) && !file.name().ends_with("_flush_length")
        };
        let mut snapshot = Self { is_layered: true, ..Self::default() };
        for (file, folder) in files.into_iter().zip(folders).filter(counts) {
            if folder.is_some_and(Folder::deletes) { &mut snapshot.deletions } else { &mut snapshot.data }.push(file);
        }
        Ok(snapshot)
    }
}

/// The newest base, which may be empty, and the widest deltas after it (`AcidUtils.getAcidState`).
fn current_folders(root: &Path) -> Result<Vec<Folder>> {
    let entries = crate::warehouse::list(root)?;
    let mut folders: Vec<_> =
        entries.iter().filter(|entry| entry.is_folder).filter_map(|entry| Folder::named(&entry.name())).collect();
    folders.sort_by_key(|folder| match *folder {
        Folder::Base(write) => (None, Reverse(write), None),
        Folder::Delta { first, last, statement, .. } => (Some(first), Reverse(last), statement),
    });
    let mut current: Vec<Folder> = Vec::new();
    for folder in folders {
        let is_current = match (current.last(), folder) {
            (None, _) => true,
            (Some(_), Folder::Base(_)) => false,
            (Some(&Folder::Base(write)), Folder::Delta { last, .. }) => last > write,
            (
                Some(&Folder::Delta { first: start, last: end, statement: earlier, .. }),
                Folder::Delta { first, last, statement, .. },
            ) => last > end || (first, last, statement.is_some()) == (start, end, earlier.is_some()),
        };
        current.extend(is_current.then_some(folder));
    }
    Ok(current)
}
