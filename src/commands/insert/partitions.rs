//! Finds or makes the partitions that an insert's rows went to.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Mode, Target};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::exec::write::WrittenPartition;
use crate::formats::registry::Serde;
use crate::types::HiveType;
use crate::warehouse::Partition;

const NAMES_SHOWN: usize = 10;

/// One partition for each that was written, as it will be after the statement.
pub(super) fn filled(context: &Context, target: &Target, written: &[WrittenPartition]) -> Result<Vec<Partition>> {
    let Target { table, mode, .. } = target;
    let fresh: Vec<_> = written.iter().map(|part| new_partition(context, target, &part.values)).try_collect()?;
    if *mode == Mode::Create {
        return Ok(fresh);
    }
    let names = context.known_names(table, &fresh)?;
    let existing = context.metastore()?.partitions_by_names(table, &names)?;
    match mode {
        Mode::Append => check_additions(context, target, &existing)?,
        _ => report_replacements(context, &existing),
    }
    let mut existing: HashMap<_, _> =
        existing.into_iter().map(|partition| (partition.name.clone(), partition)).collect();
    let settle = |(name, fresh): (&String, Partition)| {
        let mut partition = existing.remove(name).unwrap_or(fresh);
        if *mode == Mode::Overwrite {
            partition.storage = Arc::clone(&table.storage);
        } else if partition.storage.buckets != table.storage.buckets && partition.values != target.values {
            Arc::make_mut(&mut partition.storage).buckets = None;
        }
        partition
    };
    Ok(names.iter().zip(fresh).map(settle).collect())
}

fn new_partition(context: &Context, target: &Target, dynamic: &[String]) -> Result<Partition> {
    let mut values = target.values.clone();
    for (value, key) in dynamic.iter().zip(target.dynamic_keys()) {
        let is_padded = matches!(key.data_type, HiveType::Decimal(..));
        let respelled = if is_padded { context.respell(value, &key.data_type)? } else { None };
        values.push(respelled.unwrap_or_else(|| value.clone()));
    }
    Ok(target.table.new_partition(values))
}

fn report_replacements(context: &Context, replaced: &[Partition]) {
    let names = replaced.iter().take(NAMES_SHOWN).map(|partition| partition.name.as_str());
    let names = names.chain((replaced.len() > NAMES_SHOWN).then_some("...")).format(", ");
    if !replaced.is_empty() {
        context.monitor.info(format!("Replacing {} partition(s): {names}", replaced.len()));
    }
}

/// A partition keeps its own format and columns when it gets more rows.
fn check_additions(context: &Context, target: &Target, existing: &[Partition]) -> Result<()> {
    let storage = &target.table.storage;
    let is_foreign = |old: &&Partition| {
        (&old.storage.input_format, &old.storage.serde, &old.storage.serde_properties)
            != (&storage.input_format, &storage.serde, &storage.serde_properties)
    };
    // The files were laid out for the partition of exactly these values, or else for the table.
    if let Some(old) = existing.iter().filter(|old| old.values != target.values).find(is_foreign) {
        return Err(Error::execution(format!("Partition {} is stored in another format than its table", old.name))
            .hint("Name all its values in the PARTITION clause, or replace it with INSERT OVERWRITE."));
    }
    if !Serde::from_class(&storage.serde)?.describes_columns()
        && let Some(old) = existing.iter().find(|old| old.storage.columns.len() < storage.columns.len())
    {
        context.monitor.notice(format!(
            "Partition {} has fewer columns than its table, and the others will read as NULL. To give it them all, \
             use ALTER TABLE ... REPLACE COLUMNS (...) CASCADE.",
            old.name
        ));
    }
    Ok(())
}
