//! All that a format knows of a table or partition.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Format;
use super::registry::{self, Serde, StoredAs};
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};
use crate::types::Column;
use crate::warehouse::{Committed, FilePath, Namespace, Partition, Table};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub input_format: String,
    pub serde: String,
    /// The columns in the files, so not the partition's.
    pub columns: Vec<Column>,
    /// The SerDe's and the table's, merged.
    pub properties: BTreeMap<String, String>,
    pub settings: Settings,
    /// Finds the files that a table's properties name.
    #[serde(skip)]
    pub namespace: Option<Namespace>,
    /// As [`Table::committed`].
    pub committed: Option<Arc<Committed>>,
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
            namespace: None,
            committed: None,
        }
    }

    /// As in Hive, the table's properties outrank its SerDe's, and the partition's outrank both, but for an Avro schema.
    pub fn of(table: &Table, partition: Option<&Partition>, settings: &Settings, namespace: &Namespace) -> Self {
        let storage = partition.map_or(&table.storage, |partition| &partition.storage);
        let mut properties = table.storage.serde_properties.clone();
        properties.extend(table.properties.clone());
        if let Some(partition) = partition {
            let is_avro = table.storage.serde == Serde::Avro.class();
            let own = partition.storage.serde_properties.clone().into_iter();
            properties.extend(own.filter(|(name, _)| !(is_avro && name.starts_with("avro.schema."))));
        }
        properties.insert("name".to_owned(), table.full_name());
        Self {
            input_format: storage.input_format.clone(),
            serde: storage.serde.clone(),
            columns: storage.columns.clone(),
            properties,
            settings: settings.clone(),
            namespace: Some(namespace.clone()),
            committed: table.committed.clone(),
        }
    }

    /// Files that describe their own columns are matched to the table's. Others are read by the partition's.
    pub fn to_read(table: &Table, partition: Option<&Partition>, settings: &Settings, namespace: &Namespace) -> Self {
        let layout = Self::of(table, partition, settings, namespace);
        match layout.serde() {
            Ok(serde) if serde.describes_columns() => Self { columns: table.storage.columns.clone(), ..layout },
            Ok(Serde::OpenCsv) => layout.with_own_columns(),
            _ => layout,
        }
    }

    pub fn format(&self) -> Result<&'static dyn Format> {
        registry::find(self)
    }

    /// With the columns that the SerDe imposes, if it does and they can be had.
    pub fn with_own_columns(self) -> Self {
        match self.format().and_then(|format| format.own_columns(&self)) {
            Ok(Some(columns)) => Self { columns, ..self },
            _ => self,
        }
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

    /// Where a path in the properties is.
    pub fn path(&self, text: &str) -> Result<FilePath> {
        let namespace = self.namespace.as_ref().ok_or_else(|| Error::unsupported("A path in these properties"))?;
        namespace.path(&namespace.resolve(text)?)
    }

    /// A property because of which the same file would give other rows under the other layout.
    pub fn differing_option<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let is_text = !self.serde().is_ok_and(Serde::describes_columns);
        let matters = |name: &&str| match is_text {
            true => is_text_serde_option(name) || name.starts_with("skip.") || *name == keys::RECORD_DELIMITER.name(),
            false => [keys::ORC_BY_POSITION.name(), keys::PARQUET_BY_POSITION.name()].contains(name),
        };
        let names = self.properties.keys().chain(other.properties.keys()).map(String::as_str);
        names.filter(matters).find(|name| self.unless_default(name) != other.unless_default(name))
    }

    fn unless_default(&self, name: &str) -> Option<&str> {
        let default = match name {
            "skip.header.line.count" | "skip.footer.line.count" => "0",
            "serialization.null.format" => "\\N",
            "serialization.encoding" => "UTF-8",
            "case.insensitive" => "true",
            _ => "false",
        };
        self.property(name).filter(|value| !value.eq_ignore_ascii_case(default))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.property(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// Whether a property tells one of the SerDes for text how to read a row.
pub fn is_text_serde_option(name: &str) -> bool {
    let whole = ["timestamp.formats", "separatorChar", "quoteChar", "escapeChar", "case.insensitive", "dots.in.keys"];
    let starts = ["serialization.", "hive.serialization.", "input.regex", "mapping."];
    whole.contains(&name) || name.ends_with(".delim") || starts.iter().any(|start| name.starts_with(start))
}
