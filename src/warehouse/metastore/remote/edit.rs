//! One atomic change on the server, which can be repeated without harm, and reversed.
//!
//! An edit says what some objects are before and after it. Taking it looks at what they are now, and so can tell a
//! change that is due from one that is done, and from an object that another client has changed.

use itertools::Itertools;

use super::client::{Client, Failure};
use super::fetching::TableName;
use super::merge::{Merged, Winner, holds, merge};
use super::sending::Work;
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::warehouse::Location;
use crate::warehouse::thrift::Record;
use crate::warehouse::thrift::fields::{database, function, partition, storage, table};

/// The property by which Hive trusts the statistics, so far as to answer `count(*)` from them.
pub const ACCURATE: &str = "COLUMN_STATS_ACCURATE";
/// The server may count these anew when it is given a table or partition.
const COUNTED: [&str; 4] = [ACCURATE, "numFiles", "totalSize", "numFilesErasureCoded"];

#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: Kind,
    /// The table of partitions, constraints and statistics. For functions, only the database is given.
    pub table: TableName,
    /// The partition of statistics, if not the table's own.
    pub partition: String,
    pub objects: Vec<Object>,
}

/// The order is that of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Database,
    Table,
    Partition,
    Function,
    Constraint,
    Statistics,
}

/// `None` is for an object that does not exist. A table is found by the names in its records, which may differ.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub before: Option<Record>,
    pub after: Option<Record>,
}

/// What to do about an object that another client has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    Fail,
    /// Keep their change, and make what remains of ours.
    Yield,
}

/// Why an edit was not completed.
pub struct Incomplete {
    pub error: Error,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    Made,
    /// A call went unanswered, and the server may yet act on it.
    Unknown,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Database, Self::Table, Self::Partition, Self::Function, Self::Constraint, Self::Statistics];

    pub fn name(self) -> &'static str {
        ["database", "table", "partition", "function", "constraint", "column"][self as usize]
    }

    /// The field that holds statistics among its properties.
    fn properties(self) -> Option<i16> {
        match self {
            Self::Table => Some(table::PROPERTIES),
            Self::Partition => Some(partition::PROPERTIES),
            _ => None,
        }
    }

    /// One that we cannot read is no folder of ours.
    pub fn location(self, record: &Record) -> Option<Location> {
        let text = match self {
            Self::Database => record.text(database::LOCATION),
            Self::Table => record.record(table::STORAGE).text(storage::LOCATION),
            Self::Partition => record.record(partition::STORAGE).text(storage::LOCATION),
            _ => return None,
        };
        Location::parse(&text).ok()
    }

    pub fn without_properties(self, record: &Record, names: &[&str]) -> Record {
        let Some(field) = self.properties() else { return record.clone() };
        let mut properties = record.properties(field);
        properties.retain(|name, _| !names.contains(&name.as_str()));
        record.clone().with(field, &properties)
    }

    /// As [`merge`]. If both sides have changed the properties, the statistics are no longer known to be accurate.
    pub fn merge(self, from: &Record, to: &Record, current: &Record, winner: Winner) -> Merged {
        let is_changed = |field: &i16| ![from, to].iter().any(|side| side.get(*field) == current.get(*field));
        if self.properties().filter(is_changed).is_none() {
            return merge(from, to, current, winner);
        }
        let [from, to, current] = [from, to, current].map(|record| self.without_properties(record, &[ACCURATE]));
        merge(&from, &to, &current, winner)
    }

    /// Whether an object is the one that was written, by the fields that a server stores as they are given.
    fn is_same(self, current: &Record, written: &Record) -> bool {
        let kept: &[i16] = match self {
            Self::Database => &[database::COMMENT, database::PROPERTIES, database::OWNER],
            Self::Table => {
                &[table::OWNER, table::STORAGE, table::PARTITION_KEYS, table::PROPERTIES, table::EXPANDED_TEXT]
            }
            Self::Partition => &[partition::STORAGE, partition::PROPERTIES],
            Self::Function => &[function::CLASS, function::OWNER, function::RESOURCES],
            Self::Constraint | Self::Statistics => &[],
        };
        let mut written = self.without_properties(written, &COUNTED);
        written.0.retain(|field, _| kept.contains(field));
        holds(current, &written)
    }
}

impl Edit {
    pub fn new(kind: Kind, table: &TableName, objects: Vec<Object>) -> Self {
        Self { kind, table: table.clone(), partition: String::new(), objects }
    }

    pub fn inverse(mut self) -> Self {
        self.objects.iter_mut().for_each(|object| std::mem::swap(&mut object.before, &mut object.after));
        self
    }

    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let records = self.objects.iter().flat_map(|object| object.before.iter().chain(&object.after));
        records.filter_map(|record| self.kind.location(record))
    }

    /// When an answer is lost, looks at what the server did before trying again.
    pub fn take(&self, client: &Client, on_conflict: OnConflict) -> Result<(), Incomplete> {
        let mut losses = 0;
        loop {
            let incomplete =
                |error: Error| Incomplete { error, effect: if losses > 0 { Effect::Unknown } else { Effect::None } };
            let work = self.work(client, on_conflict, losses > 0).map_err(incomplete)?;
            match client.send(self, &work) {
                Ok(()) if on_conflict == OnConflict::Yield => return Ok(()),
                Ok(()) => {
                    return client.verify(self, &work).map_err(|error| Incomplete { error, effect: Effect::Made });
                }
                Err(Failure::Lost(_)) if losses < client.settings.get(&keys::METASTORE_RETRIES) => losses += 1,
                Err(Failure::Lost(error)) => return Err(Incomplete { error, effect: Effect::Unknown }),
                // Such as Hive 2's refusal to narrow a column again. It must not bar every later statement.
                Err(Failure::Refused(_, error)) if on_conflict == OnConflict::Yield && self.only_alters() => {
                    client.monitor.notice(format!("A part of an interrupted statement stays in effect. {error}"));
                    return Ok(());
                }
                Err(failure) => return Err(incomplete(failure.into())),
            }
        }
    }

    fn only_alters(&self) -> bool {
        self.kind == Kind::Statistics
            || self.objects.iter().all(|object| object.before.is_some() && object.after.is_some())
    }

    /// What is still to be done.
    fn work(&self, client: &Client, on_conflict: OnConflict, is_retry: bool) -> Result<Work> {
        let may_be_done = is_retry || on_conflict == OnConflict::Yield;
        let mut work = Work::default();
        // The server itself refuses a name that is taken.
        if !may_be_done && self.objects.iter().all(|object| object.before.is_none()) {
            work.created = self.objects.iter().filter_map(|object| object.after.clone()).collect();
            return Ok(work);
        }
        let Some(found) = client.current(self)? else {
            return if on_conflict == OnConflict::Yield { Ok(work) } else { Err(changed(Kind::Table, &self.table.1)) };
        };
        for (object, current) in self.objects.iter().zip_eq(found) {
            let is_ours = match (&object.before, &object.after, current) {
                (_, Some(after), _) if self.kind == Kind::Statistics => {
                    work.created.push(after.clone());
                    true
                }
                (_, None, None) => may_be_done || self.kind == Kind::Statistics,
                (None, Some(after), None) => {
                    work.created.push(after.clone());
                    true
                }
                (None, Some(after), Some(current)) => self.kind.is_same(&current, after),
                (Some(before), None, Some(current)) => {
                    let is_ours = self.kind.is_same(&current, before) && client.is_empty(self.kind, &current)?;
                    work.dropped.extend(is_ours.then(|| (object.name.clone(), current)));
                    is_ours
                }
                (Some(before), Some(after), Some(current)) => {
                    let Merged { record, has_conflict } = self.kind.merge(before, after, &current, Winner::Current);
                    work.altered.extend((record != current).then_some((current, record)));
                    !has_conflict
                }
                (Some(_), Some(_), None) | (None, None, Some(_)) => false,
            };
            if !is_ours && on_conflict == OnConflict::Fail {
                return Err(changed(self.kind, &object.name));
            }
        }
        Ok(work)
    }
}

pub fn changed(kind: Kind, name: &str) -> Error {
    Error::ddl(format!("Another client of the Hive Metastore has changed the {} {name}", kind.name()))
}
