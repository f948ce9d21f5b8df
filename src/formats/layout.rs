//! All that a format knows of a table or partition.

use std::collections::BTreeMap;

use super::Format;
use super::registry::{self, Serde, StoredAs};
use crate::error::Result;
use crate::settings::Settings;
use crate::types::Column;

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

    pub fn format(&self) -> Result<&'static dyn Format> {
        registry::find(self)
    }

    pub fn serde(&self) -> Result<Serde> {
        Serde::from_class(&self.serde)
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.property(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}
