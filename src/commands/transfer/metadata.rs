//! An export's `_metadata` file: the table and its partitions, as the structs of `hive_metastore.thrift`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::warehouse::thrift::Record;
use crate::warehouse::thrift::fields::{partition, storage, table};
use crate::warehouse::{Partition, Table};

const VERSION: &str = "0.2";

pub(super) struct Metadata {
    pub table: Table,
    pub partitions: Vec<Partition>,
}

/// Each struct is a JSON document of its own, held in a string.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: String,
    table: String,
    #[serde(default)]
    partitions: Vec<String>,
}

impl Metadata {
    pub fn to_json(&self) -> String {
        let envelope = Envelope {
            version: VERSION.to_owned(),
            table: self.table.to_record().to_json().to_string(),
            partitions: self
                .partitions
                .iter()
                .map(|partition| partition.to_record(&self.table).to_json().to_string())
                .collect(),
        };
        serde_json::to_string(&envelope).expect("strings always serialize")
    }

    /// Nothing in the result has a location.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let envelope: Envelope = serde_json::from_slice(json).map_err(Error::semantic)?;
        if !envelope.version.starts_with("0.") {
            return Err(Error::semantic(format!("its version is {}", envelope.version)));
        }
        let table = read_table(&envelope.table)?;
        let partitions = envelope.partitions.iter().map(|text| read_partition(&table, text)).try_collect()?;
        Ok(Self { table, partitions })
    }
}

/// Passes over the location, which means nothing where the export is imported.
fn parse(text: &str, storage_field: i16) -> Result<Record> {
    let record = Record::from_json(&serde_json::from_str(text).map_err(Error::semantic)?);
    let storage = record.record(storage_field).clone().without(&[storage::LOCATION]);
    Ok(record.with(storage_field, storage))
}

fn read_table(text: &str) -> Result<Table> {
    let Table { name, storage, partition_keys, properties, .. } = Table::from_record(&parse(text, table::STORAGE)?)?;
    Ok(Table { name, storage, partition_keys, properties, ..Table::default() })
}

fn read_partition(table: &Table, text: &str) -> Result<Partition> {
    let Partition { values, storage, properties, .. } =
        Partition::from_record(&parse(text, partition::STORAGE)?, table)?;
    if values.is_empty() || values.len() != table.partition_keys.len() {
        return Err(Error::semantic("a partition's values do not fit the table's keys"));
    }
    Ok(Partition { storage, properties, ..table.new_partition(values) })
}
