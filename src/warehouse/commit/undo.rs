//! Reverses the latest statement, as a commit of its own.

use std::collections::HashSet;
use std::path::Path;
use std::time::SystemTime;

use super::Transaction;
use super::planner::Planner;
use super::step::{Reason, Stamp, Step};
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::warehouse::metastore::Retention;
use crate::warehouse::{ChangedObject, HistoryEntry, Namespace, Outcome, is_hidden, list};

/// What an `UNDO` did.
#[derive(Debug)]
pub struct Undone {
    pub entry: HistoryEntry,
    pub objects: Vec<ChangedObject>,
    /// Files and folders that were put back.
    pub restored_paths: usize,
    /// Files that the statement had written.
    pub removed_files: usize,
}

impl Transaction {
    /// The transaction must have claimed the whole warehouse.
    pub(in crate::warehouse) fn undo(self) -> Result<Undone> {
        let latest = self.shared.catalog()?.stores().shared.latest_standing::<Vec<Step>>()?;
        let (entry, steps) = latest.ok_or_else(|| Error::ddl("There is nothing to undo"))?;
        let refusal = |error: Error| error.context(format!("Cannot undo statement {} ({})", entry.id, entry.statement));
        check_reversible(&entry, self.retention).map_err(refusal)?;

        let steps: Vec<_> = steps.iter().map(|step| step.map_paths(|path| self.shared.home.root.join(path))).collect();
        let namespace = self.namespace.clone();
        let mut objects = Vec::new();
        self.run(Outcome::Undo, &mut |planner, store, _| {
            check_no_newer_files(&steps, entry.time, &namespace).map_err(refusal)?;
            planner.scope.extend(steps.iter().filter_map(Step::created_folder).cloned());
            steps.iter().rev().try_for_each(|step| plan_reversal(planner, step, &namespace)).map_err(refusal)?;
            objects = store.objects_changed_by(entry.id)?;
            store.reverse(entry.id)?;
            store.mark_undone(entry.id)
        })?;
        let count = |wanted: &[Reason]| {
            steps.iter().filter(|step| matches!(step, Step::Move { reason, .. } if wanted.contains(reason))).count()
        };
        let (restored_paths, removed_files) = (count(&[Reason::Discard, Reason::Rename]), count(&[Reason::Add]));
        Ok(Undone { entry, objects, restored_paths, removed_files })
    }
}

fn check_reversible(entry: &HistoryEntry, retention: Retention) -> Result<()> {
    if entry.outcome == Outcome::Purged {
        return Err(Error::ddl("PURGE deleted its files for good"));
    }
    if entry.expired || retention.has_lapsed(entry.time) {
        let (age, size) = (keys::TRASH_MAX_AGE.name(), keys::TRASH_MAX_SIZE.name());
        return Err(Error::ddl("it has expired from the trash").hint(format!("{age} and {size} say how much is kept.")));
    }
    Ok(())
}

/// Refuses if another program has since written beside the files that the statement added.
fn check_no_newer_files(steps: &[Step], committed: SystemTime, namespace: &Namespace) -> Result<()> {
    let added = steps.iter().filter_map(|step| match step {
        Step::Move { reason: Reason::Add, to, .. } => to.parent(),
        _ => None,
    });
    let since = committed..=SystemTime::now();
    for folder in added.collect::<HashSet<_>>() {
        let entries = list(folder)?;
        let mut files = entries.iter().filter(|entry| !entry.is_folder && !is_hidden(entry.name().as_ref()));
        if let Some(file) = files.find(|file| since.contains(&file.modified)) {
            return Err(changed(&file.path, "has changed since", namespace));
        }
    }
    Ok(())
}

fn plan_reversal(planner: &mut Planner, step: &Step, namespace: &Namespace) -> Result<()> {
    let (reason, from, to, stamp) = match step {
        // One that another program has put something in stays.
        Step::CreateFolder(folder) => return planner.remove_if_empty(folder).map(drop),
        Step::RemoveFolder(folder) => return planner.create_folder(folder),
        Step::Move { reason, from, to, stamp } => (*reason, from, to, *stamp),
    };
    match planner.tree.get(to)?.map(|node| node.origin.as_deref().and_then(Stamp::of)) {
        None if reason == Reason::Discard => return Err(changed(from, "is no longer in the trash", namespace)),
        None => return Err(changed(to, "has since been removed", namespace)),
        Some(found) if stamp.is_some() && found != stamp => return Err(changed(to, "has changed since", namespace)),
        Some(_) if reason == Reason::Add => return planner.discard(to),
        Some(_) => {}
    }
    if planner.tree.exists(from)? && !planner.remove_if_empty(from)? {
        return Err(changed(from, "has since been created again", namespace));
    }
    from.parent().map_or(Ok(()), |parent| planner.create_folder(parent))?;
    planner.shift(to, from, Reason::Rename)
}

fn changed(path: &Path, how: &str, namespace: &Namespace) -> Error {
    Error::ddl(format!("{} {how}", namespace.location(path)))
}
