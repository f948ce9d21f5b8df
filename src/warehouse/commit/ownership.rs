//! Tells what a statement may remove from what is someone else's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::warehouse::metastore::Stores;
use crate::warehouse::{FilePath, Namespace, list};

/// Finds the folders that the catalog uses, under any of their names.
pub struct Usage<'a> {
    namespace: &'a Namespace,
    stores: &'a Stores,
    /// The stored and real paths of the tables that are reached through a symbolic link, once they are needed.
    linked_tables: Option<Vec<(FilePath, FilePath)>>,
}

/// Paths that must stay, and the folders on the way to them.
#[derive(Default)]
pub struct Used {
    pub locations: HashSet<FilePath>,
    pub ancestors: HashSet<FilePath>,
}

impl<'a> Usage<'a> {
    pub fn new(namespace: &'a Namespace, stores: &'a Stores) -> Self {
        Self { namespace, stores, linked_tables: None }
    }

    /// A Hive Metastore is slow to search, and lets no table be made whose location is a file.
    pub fn concerns_files(&self) -> bool {
        self.stores.remote.is_none()
    }

    /// What is in use at or below a folder.
    pub fn within(&mut self, folder: &FilePath) -> Result<Used> {
        let mut used = Used::default();
        self.uses(folder)?.iter().for_each(|relative| used.add(folder, relative));
        Ok(used)
    }

    /// For each database, table and partition at or below a folder, its path from there.
    pub fn uses(&mut self, folder: &FilePath) -> Result<Vec<PathBuf>> {
        let real = folder.real();
        let mut aliases = self.namespace.aliases(folder);
        if real != *folder {
            aliases.extend(self.namespace.aliases(&real));
        }
        let mut uses = Vec::new();
        for alias in aliases.iter().unique() {
            for location in self.stores.locations_within(alias)? {
                uses.push(PathBuf::from(location.relative_to(alias).unwrap_or_default()));
            }
        }
        // Only a local disk has links.
        for (stored, table) in if folder.is_remote() { &[] } else { self.linked_tables()? } {
            let is_counted = |relative: &&Path| *stored == folder.join(relative);
            uses.extend(table.strip_prefix(&real).filter(|relative| !is_counted(relative)).map(Path::to_owned));
        }
        Ok(uses)
    }

    fn linked_tables(&mut self) -> Result<&[(FilePath, FilePath)]> {
        if self.linked_tables.is_none() {
            let paths = self.stores.table_uris()?.into_iter().filter_map(|uri| self.namespace.path(&uri).ok());
            let linked = paths.map(|path| (path.clone(), path.real())).filter(|(path, real)| path != real);
            self.linked_tables = Some(linked.collect());
        }
        Ok(self.linked_tables.as_deref().unwrap_or_default())
    }
}

impl Used {
    fn add(&mut self, folder: &FilePath, relative: &Path) {
        self.ancestors.extend(relative.ancestors().skip(1).map(|ancestor| folder.join(ancestor)));
        self.locations.insert(folder.join(relative));
    }
}

/// Hive would delete whatever the folder holds.
pub fn check_export_folder(folder: &FilePath, namespace: &Namespace) -> Result<()> {
    let is_replaceable = |name: &str, is_folder: bool| {
        !is_folder && (name == "_SUCCESS" || is_export_name(name.trim_start_matches('.')))
    };
    match list(folder)?.iter().find(|entry| !is_replaceable(&entry.name(), entry.is_folder)) {
        None => Ok(()),
        Some(entry) => {
            let (folder, name) = (namespace.location(folder), entry.name());
            Err(Error::semantic(format!("Refusing to overwrite {folder}: it holds '{name}', which no export wrote"))
                .hint("Choose a new or empty folder, or remove what is in this one first."))
        }
    }
}

/// `000000_0`, `000001_0_copy_1` or `000000_0.gz`.
fn is_export_name(name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match name.split('.').next().unwrap_or_default().split('_').collect::<Vec<_>>()[..] {
        [task, attempt] => task.len() == 6 && is_number(task) && is_number(attempt),
        [task, attempt, "copy", copy] => task.len() == 6 && [task, attempt, copy].into_iter().all(is_number),
        _ => false,
    }
}
