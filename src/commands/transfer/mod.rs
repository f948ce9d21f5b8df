//! `EXPORT` and `IMPORT`: a table as one folder, in the layout that Hive itself reads and writes.

mod import;
mod metadata;

use std::io::Write;

pub(super) use import::import;
use metadata::Metadata;

use super::Context;
use super::insert::Loader;
use super::part::Part;
use crate::error::{Error, Result};
use crate::syntax::ast;
use crate::warehouse::{self, Location, Partition, TableKind, Transaction};

const METADATA_FILE: &str = "_metadata";

pub(super) fn export(context: &Context, source: &ast::TableOrPartition, path: &ast::Text) -> Result<()> {
    let root = context.location(path, false)?;
    let (exported, mut transaction) = context.write(|claims| {
        let table = context.table(&source.table)?;
        if table.kind == TableKind::View || table.is_system() {
            return Err(Error::semantic(format!("{} has no files to export", source.table)).at(source.table.span()));
        }
        if table.folder()?.contains(&root) {
            return Err(
                Error::semantic(format!("{root} is inside the table, which would read the copies too")).at(path.span)
            );
        }
        let partitions = context.partitions(&table, source.partition.as_ref())?;
        claims.read_table(&table, &partitions);
        claims.write_location(&root);
        Ok(Metadata { table, partitions })
    })?;
    if context.check_only {
        context.checked_exports.lock().insert(root, exported.to_json());
        return Ok(());
    }
    let target = transaction.namespace().path(&root)?;
    if !warehouse::data_files(&target)?.is_empty() || warehouse::status(&target.join(METADATA_FILE))?.is_some() {
        return Err(Error::semantic(format!(
            "Invalid path ''{}'': Target is not an empty directory : {root}",
            path.value
        ))
        .at(path.span));
    }
    let whole = (!exported.table.is_partitioned()).then_some(None);
    let partitions = exported.partitions.iter().cloned().map(Some).chain(whole);
    let parts = Vec::from_iter(partitions.map(|partition| Part { table: &exported.table, partition }));
    export_files(context, &mut transaction, &parts, &root)?;
    let mut staged = transaction.stage_file(&root)?;
    staged.write_all(exported.to_json().as_ref()).and_then(|()| staged.complete())?;
    transaction.add_file(staged.path().clone(), &root, METADATA_FILE)?;
    transaction.commit()
}

/// The numbers of Hive's writes mean nothing to another table, so as in Hive their rows are exported as plain files.
fn export_files(context: &Context, transaction: &mut Transaction, parts: &[Part], root: &Location) -> Result<()> {
    let mut plain = Vec::new();
    for (part, snapshot) in parts.iter().zip(context.snapshots(&Vec::from_iter(parts))?) {
        let folder = data_folder(root, part.partition.as_ref());
        if snapshot.is_layered() {
            Loader::new(context, transaction).flatten(part, snapshot, &folder)?;
        } else {
            plain.push((part.folder()?.clone(), folder));
        }
    }
    copy_folders(context, transaction, &plain)
}

/// Where an export keeps the files of a partition, or of a table that has none.
fn data_folder(root: &Location, partition: Option<&Partition>) -> Location {
    root.join(partition.map_or("data", |partition| &partition.name))
}

/// Copies the data files, in their subfolders, from the first folder of each pair to the second.
fn copy_folders(context: &Context, transaction: &mut Transaction, pairs: &[(Location, Location)]) -> Result<()> {
    let listings = context.look_in(pairs.iter().map(|(from, _)| Ok(from)), warehouse::data_files)?;
    for ((from, to), files) in pairs.iter().zip(listings) {
        transaction.create_folder(to)?;
        let root = transaction.namespace().path(from)?;
        for file in files {
            let below = file.path.strip_prefix(&root).and_then(|relative| relative.parent());
            let folder = below.map_or_else(|| to.clone(), |below| to.join(&below.to_string_lossy()));
            transaction.copy_file(&file, &folder)?;
        }
    }
    Ok(())
}
