//! The locations that the catalog uses, which a statement must not remove.
//!
//! A Hive Metastore cannot be asked who uses a folder, and may hold millions of partitions. So a bounded number of its
//! objects are fetched, those nearest to the statement's tables first.

use itertools::Itertools;

use super::Seen;
use super::client::Client;
use super::draft::{Draft, Fate};
use super::edit::Kind;
use super::fetching::TableName;
use super::sending::name_of;
use crate::error::Result;
use crate::settings::keys;
use crate::warehouse::thrift::Record;
use crate::warehouse::thrift::fields::table;
use crate::warehouse::{Location, PartitionFilter};

/// As they will be once the draft has been made.
#[derive(Default)]
pub struct Survey {
    /// In the order of their text.
    locations: Vec<Location>,
    pub table_locations: Vec<Location>,
    pub is_partial: bool,
}

impl Survey {
    pub fn take(client: &Client, draft: &Draft, seen: &Seen) -> Result<Self> {
        let (mut survey, limit) = (Self::default(), client.settings.get(&keys::METASTORE_SEARCH_LIMIT));
        let distance = |name: &TableName| {
            (
                !seen.tables.contains_key(name),
                !seen.tables.keys().any(|(database, _)| *database == name.0),
                name.clone(),
            )
        };
        let names = client.tables(None)?.into_iter().map(|(name, _)| name).sorted_by_cached_key(distance).collect();
        let tables = fetch(client, &survey.bounded(names, limit))?;

        let own = seen.tables.values().filter_map(|table| table.location.as_ref()).collect_vec();
        let overlaps = |folder: &Location| own.iter().any(|own| own.contains(folder) || folder.contains(own));
        let located = tables.iter().map(|table| (table, Kind::Table.location(table)));
        let rank = |(table, folder): &(&Record, Option<Location>)| {
            (!folder.as_ref().is_some_and(overlaps), distance(&name_of(table)))
        };
        let mut allowance = limit;
        for (table, folder) in located.sorted_by_cached_key(rank) {
            let fate = draft.changes_to(&name_of(table)).map_or(&Fate::Kept, |changes| &changes.fate);
            survey.table_locations.extend(folder.filter(|_| matches!(fate, Fate::Kept)));
            if !matches!(fate, Fate::Dropped) && !table.items(table::PARTITION_KEYS).is_empty() {
                allowance -= survey.add_partitions(client, draft, &name_of(table), allowance)?;
            }
        }
        for name in survey.bounded(client.database_names()?, limit) {
            let found = if draft.databases.contains_key(&name) { None } else { client.database(&name)? };
            survey.locations.extend(found.and_then(|found| Kind::Database.location(&found)));
        }
        survey.add_draft(draft);
        survey.locations.extend(survey.table_locations.iter().cloned());
        survey.locations.sort_unstable();
        Ok(survey)
    }

    /// Those that are `folder` or lie below it.
    pub fn within(&self, folder: &Location) -> Vec<Location> {
        let later = &self.locations[self.locations.partition_point(|location| location.as_str() < folder.as_str())..];
        let alike = later.iter().take_while(|location| location.as_str().starts_with(folder.as_str()));
        alike.filter(|location| folder.contains(location)).cloned().collect()
    }

    fn bounded<T>(&mut self, mut items: Vec<T>, limit: usize) -> Vec<T> {
        self.is_partial |= items.len() > limit;
        items.truncate(limit);
        items
    }

    /// Returns how many it fetched.
    fn add_partitions(&mut self, client: &Client, draft: &Draft, table: &TableName, limit: usize) -> Result<usize> {
        if limit == 0 && self.is_partial {
            return Ok(0);
        }
        let mut names = match client.partition_names(table, &PartitionFilter::ALL) {
            Err(_) if client.table(table)?.is_none() => Vec::new(),
            names => names?,
        };
        let changes = draft.changes_to(table);
        names.retain(|name| changes.is_none_or(|changes| !changes.partitions.contains_key(name)));
        let names = self.bounded(names, limit);
        client.each_partition(table, &names, |_, found| {
            self.locations.extend(Kind::Partition.location(&found));
            Ok(())
        })?;
        Ok(names.len())
    }

    fn add_draft(&mut self, draft: &Draft) {
        self.locations.extend(draft.databases.values().flatten().map(|database| database.location.clone()));
        for changes in &draft.tables {
            match &changes.fate {
                Fate::Dropped => continue,
                Fate::Defined(table) => self.table_locations.extend(table.location.clone()),
                Fate::Kept => {}
            }
            self.locations
                .extend(changes.partitions.values().flatten().filter_map(|partition| partition.location.clone()));
        }
    }
}

fn fetch(client: &Client, names: &[TableName]) -> Result<Vec<Record>> {
    let mut tables = Vec::new();
    for (database, names) in names.iter().map(|(database, name)| (database, name)).into_group_map() {
        for batch in names.chunks(client.batch_size()) {
            tables.extend(client.tables_named(database, batch)?);
        }
    }
    Ok(tables)
}
