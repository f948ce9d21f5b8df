//! All that a format knows of a table or partition.

use std::collections::BTreeMap;

use super::Format;
use super::registry::{self, Serde, StoredAs};
use crate::error::Result;
use crate::settings::Settings;
use crate::types::Column;
use crate::warehouse::{Partition, Table};

#[derive(Clone, Debug)]
pub struct Layout {
    pub input_format: String,
    pub serde: String,
    /// The columns in the files, so not the partition's.
    pub columns: Vec<Column>,
    /// The SerDe's and the table's, merged.
    pub properties: BTreeMap<String, String>,
    pub settings: Settings,
}

impl Layout {
    /// For files that belong to no table.
    pub fn new(format: StoredAs, columns: Vec<Column>, settings: &Settings) -> Self {
        Self {
            input_format: format.input_format.to_owned(),
            serde: format.serde.class().to_owned(),
            columns,
            properties: BTreeMap::new(),
            settings: settings.clone(),
        }
    }

    /// As in Hive, the table's properties outrank its SerDe's, and the partition's outrank both.
    pub fn of(table: &Table, partition: Option<&Partition>, settings: &Settings) -> Self {
        let storage = partition.map_or(&table.storage, |partition| &partition.storage);
        let mut properties = table.storage.serde_properties.clone();
        properties.extend(table.properties.clone());
        if let Some(partition) = partition {
            properties.extend(partition.storage.serde_properties.clone());
        }
        properties.insert("name".to_owned(), table.full_name());
        Self {
            input_format: storage.input_format.clone(),
            serde: storage.serde.clone(),
            columns: storage.columns.clone(),
            properties,
            settings: settings.clone(),
        }
    }

    pub fn format(&self) -> Result<&'static dyn Format> {
        registry::find(self)
    }

    pub fn serde(&self) -> Result<Serde> {
        Serde::from_class(&self.serde)
    }

    pub fn table_name(&self) -> &str {
        self.property("name").unwrap_or("the table")
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.property(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}
