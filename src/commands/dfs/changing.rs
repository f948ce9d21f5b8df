//! `-mkdir`, `-touchz`, `-mv`, `-rm` and `-rmdir`.

use std::collections::HashSet;
use std::io::Write;

use super::copying::{check_apart, replace, split, targets};
use super::shell::{EXISTS, IS_FOLDER, NOT_FOLDER, NOT_FOUND, Shell, Side, path_error};
use super::syntax::Arguments;
use crate::error::Result;

pub fn make_folders(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut transaction = shell.begin(&[], arguments.operands)?;
    let mut made = HashSet::new();
    for operand in arguments.operands {
        shell.attempt(|shell| {
            let item = shell.item(operand, Side::Warehouse)?;
            let has_parent = item.path.parent().is_some_and(|parent| made.contains(&parent)) || item.has_parent()?;
            match (&item.status, item.location.parent()) {
                (Some(status), _) if !status.is_folder => Err(item.error(NOT_FOLDER)),
                (Some(_), _) if !arguments.has("p") => Err(item.error(EXISTS)),
                (None, Some(parent)) if !has_parent && !arguments.has("p") => {
                    Err(path_error(parent.as_str(), NOT_FOUND))
                }
                _ => {
                    made.insert(item.path);
                    transaction.create_folder(&item.location)
                }
            }
        })?;
    }
    transaction.commit()
}

pub fn touch(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut transaction = shell.begin(&[], arguments.operands)?;
    let mut made = HashSet::new();
    for operand in arguments.operands {
        shell.attempt(|shell| match shell.item(operand, Side::Warehouse)? {
            item if item.is_folder() => Err(item.error(IS_FOLDER)),
            item if item.size() > 0 => Err(item.error("Not a zero-length file")),
            item if !made.insert(item.path.clone()) => Ok(()),
            item => item.check_parent().and_then(|()| replace(&mut transaction, &item, |_| Ok(())).map(drop)),
        })?;
    }
    transaction.commit()
}

pub fn rename(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut transaction = shell.begin(&[], arguments.operands)?;
    let (sources, destination) = split(arguments);
    let sources = shell.expand_all(sources, Side::Warehouse)?;
    let (mut moved, mut taken) = (HashSet::new(), HashSet::new());
    for (source, target) in targets(shell, sources, &destination, Side::Warehouse)? {
        shell.attempt(|_| {
            if source.location.file_system() != target.location.file_system() {
                return Err(source.error("Does not match target filesystem"));
            }
            if source.path.ancestors().any(|path| moved.contains(&path)) {
                return Err(source.error(NOT_FOUND));
            }
            if target.status.is_some() || !taken.insert(target.path.clone()) {
                return Err(target.error(EXISTS));
            }
            check_apart(&source, &target)?;
            moved.insert(source.path.clone());
            transaction.rename(source.path, target.path);
            Ok(())
        })?;
    }
    transaction.commit()
}

pub fn remove(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut transaction = shell.begin(&[], arguments.operands)?;
    if arguments.has("skipTrash") {
        transaction.purge();
    }
    let is_excused = |operand: &String| {
        arguments.has("f") && shell.matches(operand, Side::Warehouse).is_ok_and(|found| found.is_empty())
    };
    let operands: Vec<_> = arguments.operands.iter().filter(|operand| !is_excused(operand)).cloned().collect();
    let mut removed = Vec::new();
    for item in shell.expand_all(&operands, Side::Warehouse)? {
        removed.extend(shell.attempt(|_| {
            if item.is_folder() && !arguments.has("r") && !arguments.has("R") {
                return Err(item.error(IS_FOLDER));
            }
            transaction.delete(item.path);
            Ok(item.shown)
        })?);
    }
    transaction.commit()?;
    removed.iter().try_for_each(|path| Ok(writeln!(shell.stdout, "Deleted {path}")?))
}

pub fn remove_recursively(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    remove(shell, &arguments.with("r"))
}

pub fn remove_empty(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut transaction = shell.begin(&[], arguments.operands)?;
    let mut removed = HashSet::new();
    for item in shell.expand_all(arguments.operands, Side::Warehouse)? {
        shell.attempt(|_| {
            if !item.is_folder() {
                return Err(item.error(NOT_FOLDER));
            }
            if item.children()?.iter().all(|child| removed.contains(&child.path)) {
                removed.insert(item.path.clone());
                transaction.delete(item.path);
            } else if !arguments.has("-ignore-fail-on-non-empty") {
                return Err(item.error("Directory is not empty"));
            }
            Ok(())
        })?;
    }
    transaction.commit()
}
