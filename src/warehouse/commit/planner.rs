//! Turns a statement's operations into steps, under the rules of what a statement may remove.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::ownership::{Usage, Used, check_export_folder};
use super::staging::{HIDDEN_PREFIX, Staging, place_beside};
use super::step::{Reason, Stamp, Step};
use super::transaction::Operation;
use super::tree::{Node, Tree};
use crate::error::{Error, Result};
use crate::warehouse::files::{Mount, mount_of};
use crate::warehouse::home::Home;
use crate::warehouse::metastore::Stores;
use crate::warehouse::{Namespace, is_hidden};

/// The steps of one commit, and the trash that they fill.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub trash_folders: Vec<PathBuf>,
    pub trash_bytes: u64,
}

pub struct Planner<'a> {
    home: &'a Home,
    pub tree: Tree,
    namespace: &'a Namespace,
    usage: Usage<'a>,
    staging: &'a mut Staging,
    /// Names this statement's trash folders.
    trash_name: String,
    trash: HashMap<Mount, PathBuf>,
    /// Folders that the statement may change as a whole, so that no trash folder is made inside one.
    pub scope: HashSet<PathBuf>,
    /// Where the files of temporary tables go instead of the trash.
    scrap: Option<PathBuf>,
    plan: Plan,
}

impl<'a> Planner<'a> {
    /// `stores` must already hold the statement's changes.
    pub fn new(
        home: &'a Home,
        namespace: &'a Namespace,
        stores: &'a Stores,
        staging: &'a mut Staging,
        commit: i64,
    ) -> Self {
        Self {
            home,
            tree: Tree::new(),
            namespace,
            usage: Usage::new(namespace, stores),
            staging,
            trash_name: format!("{commit}-{:08x}", rand::random::<u32>()),
            trash: HashMap::new(),
            scope: HashSet::new(),
            scrap: None,
            plan: Plan::default(),
        }
    }

    pub fn finish(self) -> Plan {
        self.plan
    }

    pub fn plan(&mut self, operations: &[Operation]) -> Result<()> {
        self.scope.extend(operations.iter().flat_map(Operation::paths).map(Path::to_owned));
        let set_aside = self.set_aside_sources(operations)?;
        operations.iter().try_for_each(|operation| match operation {
            Operation::CreateFolder(folder) => self.create_folder(folder),
            Operation::AddStaged { staged, folder, name } => self.add(staged, folder, name.as_ref(), Reason::Add),
            Operation::AddExisting { source, folder } => {
                let from = set_aside.get(source).unwrap_or(source);
                let name = source.file_name().unwrap_or_default();
                if from.parent() == Some(folder) { Ok(()) } else { self.add(from, folder, name, Reason::Rename) }
            }
            Operation::Clear(folder) => self.clear(folder),
            Operation::ClearExport(folder) => self.clear_export(folder),
            Operation::Release(folder) => self.release(folder),
            Operation::RemoveEmptyParents { of, below } => self.remove_empty_parents(of, below),
            Operation::Delete(path) => self.discard(path),
            Operation::Rename { from, to } => self.rename(from, to),
            Operation::Relocate { from, to } => self.relocate(from, to),
        })
    }

    /// Moves the files to be loaded out of the folders to be cleared, and returns where each went.
    fn set_aside_sources(&mut self, operations: &[Operation]) -> Result<HashMap<PathBuf, PathBuf>> {
        let cleared = operations.iter().filter_map(|operation| match operation {
            Operation::Clear(folder) => Some(folder.as_path()),
            _ => None,
        });
        let cleared: HashSet<_> = cleared.collect();
        let mut set_aside = HashMap::new();
        for operation in operations {
            if let Operation::AddExisting { source, .. } = operation
                && source.ancestors().any(|folder| cleared.contains(folder))
            {
                let shelter = self.place_in_trash(source)?;
                self.shift(source, &shelter, Reason::Rename)?;
                set_aside.insert(source.clone(), shelter);
            }
        }
        Ok(set_aside)
    }

    pub fn create_folder(&mut self, folder: &Path) -> Result<()> {
        match self.tree.get(folder)? {
            Some(node) if node.is_folder => Ok(()),
            Some(_) => Err(Error::ddl(format!("{} is not a directory", self.namespace.location(folder)))),
            None => {
                folder.parent().map_or(Ok(()), |parent| self.create_folder(parent))?;
                self.tree.replace(folder, Some(Node::new_folder()))?;
                self.plan.steps.push(Step::CreateFolder(folder.to_owned()));
                Ok(())
            }
        }
    }

    /// Says whether it was an empty folder.
    pub fn remove_if_empty(&mut self, folder: &Path) -> Result<bool> {
        let is_empty = self.tree.is_folder(folder)? && !folder.is_symlink() && self.tree.entries(folder)?.is_empty();
        if is_empty {
            self.tree.replace(folder, None)?;
            self.plan.steps.push(Step::RemoveFolder(folder.to_owned()));
        }
        Ok(is_empty)
    }

    /// Moves a file or folder to a free path whose parent exists.
    pub fn shift(&mut self, from: &Path, to: &Path, reason: Reason) -> Result<()> {
        let missing = || Error::ddl(format!("{} has disappeared", from.display()));
        let node = self.tree.replace(from, None)?.ok_or_else(missing)?;
        // A name in the trash is unique, so what is there needs no stamp to be known.
        let stamp = node.origin.as_deref().filter(|_| reason != Reason::Discard).and_then(Stamp::of);
        self.tree.replace(to, Some(node))?;
        self.plan.steps.push(Step::Move { reason, from: from.to_owned(), to: to.to_owned(), stamp });
        Ok(())
    }

    /// Moves whatever is at a path to the trash.
    pub fn discard(&mut self, path: &Path) -> Result<()> {
        if self.home.depends_on(path) {
            return Err(Error::ddl(format!(
                "Cannot remove {}: the warehouse itself is in it",
                self.namespace.location(path)
            )));
        }
        let Some(node) = self.tree.get(path)? else { return Ok(()) };
        if !path.starts_with(&self.home.staging) {
            self.plan.trash_bytes += node.origin.as_deref().map_or(0, size_on_disk);
        }
        let place = self.place_in_trash(path)?;
        self.shift(path, &place, Reason::Discard)
    }

    fn add(&mut self, file: &Path, folder: &Path, name: &OsStr, reason: Reason) -> Result<()> {
        if Path::new(name).file_name() != Some(name) {
            return Err(Error::ddl(format!("'{}' is not a file name", name.display())));
        }
        self.create_folder(folder)?;
        let mut target = folder.join(name);
        let mut copies = 0;
        while self.tree.exists(&target)? {
            copies += 1;
            target = folder.join(copy_name(Path::new(name), copies));
        }
        self.shift(file, &target, reason)
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        if from == to {
            return Ok(());
        }
        if !self.tree.exists(from)? {
            return self.create_folder(to);
        }
        let refusal = if self.home.depends_on(from) {
            "the warehouse itself is in it"
        } else if to.starts_with(from) {
            "that is inside it"
        } else if self.tree.exists(to)? && !self.remove_if_empty(to)? {
            "that already exists"
        } else {
            to.parent().map_or(Ok(()), |parent| self.create_folder(parent))?;
            return self.shift(from, to, Reason::Rename);
        };
        let (from, to) = (self.namespace.location(from), self.namespace.location(to));
        Err(Error::ddl(format!("Cannot move {from} to {to}: {refusal}")))
    }

    /// Moves a whole folder, then moves back what the catalog still looks for in the old place and not in the new.
    fn relocate(&mut self, from: &Path, to: &Path) -> Result<()> {
        let left_behind = self.usage.within(from)?.locations;
        self.rename(from, to)?;
        if left_behind.is_empty() {
            return Ok(());
        }
        let own = self.usage.within(to)?;
        for old in left_behind.iter().sorted() {
            let new = to.join(old.strip_prefix(from).unwrap_or(old));
            if !own.locations.contains(&new) && !own.ancestors.contains(&new) && self.tree.exists(&new)? {
                self.rename(&new, old)?;
            }
        }
        Ok(())
    }

    /// As Hive does, leaves hidden files, except checksums, which would no longer match.
    fn clear(&mut self, folder: &Path) -> Result<()> {
        if self.home.depends_on(folder) {
            return self.discard(folder);
        }
        self.create_folder(folder)?;
        let mut entries = self.tree.entries(folder)?;
        entries.retain(|entry| !entry.file_name().is_some_and(is_hidden) || entry.extension() == Some("crc".as_ref()));
        if entries.is_empty() {
            return Ok(());
        }
        let used = self.usage.within(folder)?;
        entries.iter().try_for_each(|entry| self.discard_sparing(entry, &used))
    }

    fn clear_export(&mut self, folder: &Path) -> Result<()> {
        check_export_folder(folder, self.namespace)?;
        self.clear(folder)
    }

    fn release(&mut self, folder: &Path) -> Result<()> {
        if self.home.depends_on(folder) {
            return Ok(());
        }
        let used = self.usage.within(folder)?;
        self.discard_sparing(folder, &used)
    }

    fn discard_sparing(&mut self, path: &Path, used: &Used) -> Result<()> {
        if used.locations.contains(path) {
            Ok(())
        } else if used.ancestors.contains(path) {
            self.tree.entries(path)?.iter().try_for_each(|entry| self.discard_sparing(entry, used))
        } else {
            self.discard(path)
        }
    }

    fn remove_empty_parents(&mut self, of: &Path, below: &Path) -> Result<()> {
        for folder in of.ancestors().skip(1).take_while(|folder| folder.starts_with(below) && *folder != below) {
            if !self.usage.within(folder)?.locations.is_empty() || !self.remove_if_empty(folder)? {
                break;
            }
        }
        Ok(())
    }

    /// A free path in the trash that is one rename away from `path`.
    fn place_in_trash(&mut self, path: &Path) -> Result<PathBuf> {
        let folder = if path.starts_with(&self.home.staging) { self.scrap_folder()? } else { self.trash_folder(path)? };
        // The number keeps names apart; the rest is for a person who looks into the trash.
        let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect();
        Ok(folder.join(format!("{}-{name}", self.plan.steps.len())))
    }

    fn scrap_folder(&mut self) -> Result<PathBuf> {
        let folder = self.scrap.take().map_or_else(|| self.staging.folder_at_home(), Ok)?;
        Ok(self.scrap.insert(folder).clone())
    }

    fn trash_folder(&mut self, path: &Path) -> Result<PathBuf> {
        let mount = mount_of(path.parent().unwrap_or(path))?;
        if let Some(folder) = self.trash.get(&mount) {
            return Ok(folder.clone());
        }
        let folder = if mount == mount_of(&self.home.trash)? {
            self.home.trash.join(&self.trash_name)
        } else {
            let on_mount =
                path.ancestors().skip(1).take_while(|folder| mount_of(folder).is_ok_and(|other| other == mount));
            let outermost = on_mount.filter(|folder| folder.parent().is_some() && self.scope.contains(*folder)).last();
            outermost
                .map_or(Ok(path.parent().unwrap_or(path)), place_beside)?
                .join(format!("{HIDDEN_PREFIX}trash-{}", self.trash_name))
        };
        self.create_folder(&folder)?;
        self.plan.trash_folders.push(folder.clone());
        Ok(self.trash.entry(mount).or_insert(folder).clone())
    }
}

/// `data_copy_2.txt` for `data.txt`, as in `Hive.mvFile`.
fn copy_name(name: &Path, number: usize) -> PathBuf {
    let mut copy = name.file_stem().unwrap_or_default().to_owned();
    copy.push(format!("_copy_{number}"));
    if let Some(extension) = name.extension() {
        copy.push(".");
        copy.push(extension);
    }
    copy.into()
}

/// Does not follow links. What cannot be read counts as nothing.
fn size_on_disk(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size_on_disk(&entry.path())).sum()
        }
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    }
}
