//! Completes paths, on the real disk or in the warehouse's file system.

use std::fs;

use crate::commands::Context;

/// The entries of the folder that `typed` has reached, each spelt as `typed` would go on.
pub fn entries(typed: &str, is_local: bool, context: &Context) -> Option<Vec<String>> {
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let namespace = context.namespace().ok()?;
    let text = if folder.is_empty() { "." } else { folder };
    let location = if is_local { namespace.resolve_local(text) } else { namespace.resolve(text) };
    let entries = fs::read_dir(namespace.path(&location.ok()?).ok()?).ok()?.flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir());
        let is_wanted = !name.starts_with('.') || typed[folder.len()..].starts_with('.');
        is_wanted.then(|| format!("{folder}{name}{}", if is_folder { "/" } else { "" }))
    });
    Some(entries.collect())
}
