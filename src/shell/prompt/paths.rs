//! Completes paths, on any file system.

use crate::commands::Context;
use crate::settings::keys;
use crate::warehouse;

/// How long a key press may wait for a service, since it cannot be interrupted.
const PATIENCE: &str = "2s";

/// The entries of the folder that `typed` has reached, each spelt as `typed` would go on.
pub fn entries(typed: &str, is_local: bool, context: &Context) -> Option<Vec<String>> {
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let mut settings = context.settings.clone();
    settings.set(keys::FS_TIMEOUT.name(), PATIENCE).ok()?;
    let namespace = context.warehouse.namespace(&settings).ok()?;
    let text = if folder.is_empty() { "." } else { folder };
    let location = if is_local { namespace.resolve_local(text) } else { namespace.resolve(text) };
    let entries = warehouse::list(&namespace.path(&location.ok()?).ok()?).ok()?.into_iter().filter_map(|entry| {
        let (name, is_folder) = (entry.path.file_name()?.to_str()?, entry.is_folder);
        let is_wanted = !name.starts_with('.') || typed[folder.len()..].starts_with('.');
        is_wanted.then(|| format!("{folder}{name}{}", if is_folder { "/" } else { "" }))
    });
    Some(entries.collect())
}
