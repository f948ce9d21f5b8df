//! Plans the partitions that a statement adds, changes and drops, in batches.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Phase, Planner, overlay};
use crate::error::Result;
use crate::warehouse::metastore::remote::draft::DraftTable;
use crate::warehouse::metastore::remote::edit::{ACCURATE, Edit, Kind, Object, changed};
use crate::warehouse::metastore::remote::fetching::TableName;
use crate::warehouse::metastore::remote::merge::{Winner, merge};
use crate::warehouse::thrift::Record;
use crate::warehouse::thrift::fields::{partition, storage, table};
use crate::warehouse::{Partition, Properties, Table};

/// The statement's dropped partitions, by their time of creation and properties. One that is renamed or exchanged comes
/// back with the same.
pub type Dropped = HashMap<(i64, Properties), (Partition, Record)>;

impl Planner<'_> {
    /// `record` is the table as the server will have it.
    pub(super) fn partitions(&mut self, draft: &DraftTable, table: &Table, record: &Record) -> Result<()> {
        let names = draft.partitions.keys().cloned().collect_vec();
        let mut stored =
            draft.origin.as_ref().map_or(Ok(HashMap::new()), |origin| self.client.partitions(origin, &names))?;
        let seen = draft.origin.as_ref().and_then(|origin| self.seen.partitions.get(origin));
        let (mut added, mut altered, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        for (name, new) in draft.partitions.iter().sorted_by_key(|(_, new)| new.is_some()) {
            let (seen, before) =
                (seen.and_then(|seen| seen.get(name)), stored.remove(name).map(|found| in_table(found, table)));
            let new = new.as_ref().map(|new| Partition {
                location: new.location.as_ref().map(|folder| self.real(folder)),
                ..new.clone()
            });
            let (objects, after) = match (&before, new) {
                (Some(stored), Some(new)) => (&mut altered, Some(altered_record(table, &new, seen, stored)?)),
                (None, Some(_)) if seen.is_some() => return Err(changed(Kind::Partition, name)),
                (None, Some(new)) => (&mut added, Some(self.added_record(table, &new, record))),
                (Some(stored), None) => {
                    let entry =
                        |old: &Partition| ((old.create_time, old.properties.clone()), (old.clone(), stored.clone()));
                    self.dropped.extend(seen.map(entry));
                    (&mut dropped, None)
                }
                (None, None) => continue,
            };
            objects.extend((before != after).then(|| Object { name: name.clone(), before, after }));
        }
        [added, altered, dropped].into_iter().for_each(|objects| self.push_partitions(&draft.name, objects));
        for Partition { name, storage, statistics, .. } in draft.partitions.values().flatten() {
            self.statistics(draft.origin.clone(), table, name, &storage.columns, statistics)?;
        }
        Ok(())
    }

    /// A new partition takes the fields that we do not know from the one that it was, or else from its table.
    fn added_record(&self, table: &Table, new: &Partition, table_record: &Record) -> Record {
        let written = new.to_record(table);
        if let Some((old, stored)) = self.dropped.get(&(new.create_time, new.properties.clone())) {
            return merge(&old.to_record(table), &written, &in_table(stored.clone(), table), Winner::Change).record;
        }
        let inherited = table_record.record(table::STORAGE).clone().without(&[storage::LOCATION]);
        let storage =
            merge(&table.storage.to_record(None), written.record(partition::STORAGE), &inherited, Winner::Change);
        written.with(partition::STORAGE, storage.record)
    }

    pub(super) fn push_partitions(&mut self, table: &TableName, objects: Vec<Object>) {
        for batch in &objects.into_iter().chunks(self.client.batch_size()) {
            self.edits.push((Phase::Tables, Edit::new(Kind::Partition, table, batch.collect())));
        }
    }
}

fn in_table(record: Record, table: &Table) -> Record {
    record.with(partition::DATABASE, &table.database).with(partition::TABLE, &table.name)
}

/// Fails if the statement's files no longer belong in the partition.
fn altered_record(table: &Table, new: &Partition, seen: Option<&Partition>, stored: &Record) -> Result<Record> {
    let (expected, now) = (seen.unwrap_or(new), Partition::from_record(stored, table)?);
    if (&expected.location, &expected.storage) != (&now.location, &now.storage) {
        return Err(changed(Kind::Partition, &new.name));
    }
    Ok(match seen {
        Some(seen) => {
            overlay(Kind::Partition, partition::STORAGE, &seen.to_record(table), &new.to_record(table), stored)
        }
        // Another client has just added it, perhaps with rows that the statement did not count.
        None => Kind::Partition.without_properties(stored, &[ACCURATE]),
    })
}
