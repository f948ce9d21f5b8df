//! What a statement will read and change.

use crate::warehouse::{Location, Partition, Table};

/// Filled in by a statement while it resolves its names, then locked all at once.
///
/// A claim on a database covers its tables, and one on a location covers all that lies below it.
#[derive(Debug, Default)]
pub struct Claims {
    /// `database` or `database/table`, and whether it is written.
    pub(super) names: Vec<(String, bool)>,
    pub(super) locations: Vec<(Location, bool)>,
    /// Tables whose partitions, wherever they lie, are all written.
    pub(super) written_tables: Vec<Table>,
}

impl Claims {
    /// Claims a table and these of its partitions for reading.
    pub fn read_table(&mut self, table: &Table, partitions: &[Partition]) {
        self.add_table(table, false);
        let is_outside = |location: &&Location| !table.location.as_ref().is_some_and(|root| root.contains(location));
        let outside = partitions.iter().filter_map(|partition| partition.location.as_ref()).filter(is_outside);
        self.locations.extend(outside.map(|location| (location.clone(), false)));
    }

    /// Claims a table, which need not exist yet, with all its partitions.
    pub fn write_table(&mut self, table: &Table) {
        self.add_table(table, true);
        if table.is_partitioned() {
            self.written_tables.push(table.clone());
        }
    }

    /// Claims a database, which need not exist yet, and the names of its tables, but no folder.
    pub fn write_database(&mut self, name: &str) {
        self.names.push((name.to_lowercase(), true));
    }

    pub fn read_location(&mut self, location: &Location) {
        self.locations.push((location.clone(), false));
    }

    pub fn write_location(&mut self, location: &Location) {
        self.locations.push((location.clone(), true));
    }

    fn add_table(&mut self, table: &Table, written: bool) {
        if !table.temporary {
            self.names.push((format!("{}/{}", table.database, table.name), written));
        }
        self.locations.extend(table.location.clone().map(|location| (location, written)));
    }
}
