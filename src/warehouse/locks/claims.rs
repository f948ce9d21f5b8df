//! What a statement will read and change.

use std::path::Path;

use super::{Mode, Resources};
use crate::error::Result;
use crate::warehouse::metastore::Catalog;
use crate::warehouse::{Location, Namespace, Partition, Table};

/// Filled in by a statement while it resolves its names, then locked all at once.
///
/// A claim on a database covers its tables, and one on a location covers all that lies below it.
#[derive(Debug, Default)]
pub struct Claims {
    /// `database` or `database/table`, and whether it is written.
    names: Vec<(String, bool)>,
    locations: Vec<(Location, bool)>,
    /// Tables whose partitions, wherever they lie, are all written.
    written_tables: Vec<Table>,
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

    /// Claims every name and every path.
    pub(in crate::warehouse) fn write_everything(&mut self) {
        self.write_database("");
        self.write_location(&Location::local(Path::new("/")));
    }

    pub(in crate::warehouse) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.locations.is_empty()
    }

    /// What to lock, with `reading` as the mode for what is only read.
    pub(in crate::warehouse) fn resources(
        mut self,
        reading: Mode,
        namespace: &Namespace,
        catalog: &Catalog,
    ) -> Result<Resources> {
        for table in &self.written_tables {
            let outlying = catalog.stores().outlying_locations(table)?;
            self.locations.extend(outlying.into_iter().map(|location| (location, true)));
        }
        let mode = |written: bool| if written { Mode::Write } else { reading };
        let mut resources = Resources::default();
        for (name, written) in &self.names {
            resources.add(mode(*written), Path::new(name));
        }
        // A location that cannot be reached needs no lock, and must not keep its table from being altered or dropped.
        for (location, written) in &self.locations {
            if let Ok(path) = namespace.path(location) {
                resources.add(mode(*written), &path.real().stored());
            }
        }
        Ok(resources)
    }

    fn add_table(&mut self, table: &Table, written: bool) {
        if !table.temporary {
            self.names.push((format!("{}/{}", table.database, table.name), written));
        }
        self.locations.extend(table.location.clone().map(|location| (location, written)));
    }
}
