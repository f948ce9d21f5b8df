//! `SHOW HISTORY` and `UNDO`.

use chrono::{DateTime, Local};
use itertools::Itertools;

use super::{Context, Rows};
use crate::error::Result;
use crate::warehouse::{HistoryEntry, Outcome, Undone};

/// `UNDO` names this many objects of each kind, and counts the rest.
const NAMES_SHOWN: usize = 5;

pub fn show(context: &Context) -> Result<Rows> {
    let rows = context.warehouse.history(&context.settings)?.into_iter().map(|entry| {
        let time = DateTime::<Local>::from(entry.time).format("%Y-%m-%d %H:%M:%S").to_string();
        [entry.id.to_string(), time, entry.user.clone(), state(&entry).to_owned(), entry.statement]
    });
    Ok(Rows::text(["id", "time", "user", "state", "statement"], rows))
}

fn state(entry: &HistoryEntry) -> &'static str {
    match entry.outcome {
        Outcome::Done if entry.expired => "expired",
        Outcome::Done => "done",
        Outcome::Purged => "purged",
        Outcome::Undone => "undone",
        Outcome::Undo => "undo",
    }
}

pub fn undo(context: &Context) -> Result<Rows> {
    if !context.check_only {
        context.monitor.notice(report(&context.warehouse.undo(&context.settings)?));
    }
    Ok(Rows::none())
}

fn report(undone: &Undone) -> String {
    let mut lines = vec![format!("Undid statement {}: {}", undone.entry.id, undone.entry.statement)];
    for group in undone.objects.chunk_by(|a, b| (&a.kind, a.existed) == (&b.kind, b.existed)) {
        let verb = if group[0].existed { "Restored" } else { "Removed" };
        let names = group.iter().take(NAMES_SHOWN).map(|object| &object.name).join(", ");
        lines.push(match group.len() {
            1 => format!("  {verb} {} {names}", group[0].kind),
            count if count <= NAMES_SHOWN => format!("  {verb} {count} {}s: {names}", group[0].kind),
            count => format!("  {verb} {count} {}s: {names}, …", group[0].kind),
        });
    }
    match undone.restored_paths {
        0 => {}
        1 => lines.push("  Restored 1 file or folder".to_owned()),
        count => lines.push(format!("  Restored {count} files or folders")),
    }
    match undone.removed_files {
        0 => {}
        1 => lines.push("  Moved 1 new file to the trash".to_owned()),
        count => lines.push(format!("  Moved {count} new files to the trash")),
    }
    lines.join("\n")
}
