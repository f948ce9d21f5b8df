//! An export's `_metadata` file: the table and its partitions, as the structs of `hive_metastore.thrift`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::thrift::{LIST, Reader, STRING, STRUCT, boolean, integer, list, map, nested, record, sequence, string};
use crate::error::{Error, Result};
use crate::types::Column;
use crate::warehouse::{Buckets, Location, Partition, Properties, Skew, SortColumn, Storage, Table};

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
            table: write_table(&self.table).to_string(),
            partitions: self
                .partitions
                .iter()
                .map(|partition| write_partition(&self.table, partition).to_string())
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
        let parse = |text: &String| serde_json::from_str::<Value>(text).map_err(Error::semantic);
        let table = read_table(Reader(&parse(&envelope.table)?))?;
        let partitions =
            envelope.partitions.iter().map(|text| read_partition(&table, Reader(&parse(text)?))).try_collect()?;
        Ok(Self { table, partitions })
    }
}

fn write_table(table: &Table) -> Value {
    record([
        (1, string(&table.name)),
        (2, string(&table.database)),
        (3, string(&table.owner.name)),
        (4, integer(table.create_time)),
        (5, integer(0)),
        (6, integer(0)),
        (7, write_storage(&table.storage, table.location.as_ref())),
        (8, write_columns(&table.partition_keys)),
        (9, map(STRING, &table.properties)),
        (12, string(table.kind.name())),
    ])
}

fn read_table(table: Reader) -> Result<Table> {
    Ok(Table {
        name: table.field(1).string(),
        storage: read_storage(table.field(7))?.into(),
        partition_keys: read_columns(table.field(8))?,
        properties: table.field(9).map(),
        ..Table::default()
    })
}

fn write_partition(table: &Table, partition: &Partition) -> Value {
    record([
        (1, list(STRING, partition.values.clone())),
        (2, string(&table.database)),
        (3, string(&table.name)),
        (4, integer(partition.create_time)),
        (5, integer(0)),
        (6, write_storage(&partition.storage, partition.location.as_ref())),
        (7, map(STRING, &partition.properties)),
    ])
}

fn read_partition(table: &Table, partition: Reader) -> Result<Partition> {
    let values = partition.field(1).strings();
    if values.is_empty() || values.len() != table.partition_keys.len() {
        return Err(Error::semantic("a partition's values do not fit the table's keys"));
    }
    let storage = read_storage(partition.field(6))?.into();
    Ok(Partition { storage, properties: partition.field(7).map(), ..table.new_partition(values) })
}

fn write_storage(storage: &Storage, location: Option<&Location>) -> Value {
    let (buckets, skew) = (storage.buckets.clone().unwrap_or_default(), storage.skew.clone().unwrap_or_default());
    let order = |column: &SortColumn| record([(1, string(&column.name)), (2, integer(column.ascending.into()))]);
    let skewed_values = list(LIST, skew.values.into_iter().map(|values| sequence(STRING, values)));
    nested([
        (1, write_columns(&storage.columns)),
        (2, string(location.map_or("", Location::as_str))),
        (3, string(&storage.input_format)),
        (4, string(&storage.output_format)),
        (5, boolean(false)),
        (6, integer(if buckets.count == 0 { -1 } else { buckets.count.into() })),
        (7, nested([(2, string(&storage.serde)), (3, map(STRING, &storage.serde_properties))])),
        (8, list(STRING, buckets.columns)),
        (9, list(STRUCT, buckets.sorted_by.iter().map(order))),
        (10, map(STRING, &Properties::new())),
        (11, nested([(1, list(STRING, skew.columns)), (2, skewed_values), (3, map(LIST, &Properties::new()))])),
        (12, boolean(skew.stored_as_directories)),
    ])
}

fn read_storage(storage: Reader) -> Result<Storage> {
    let order =
        |column: Reader| SortColumn { name: column.field(1).string(), ascending: column.field(2).integer() == 1 };
    let buckets = Buckets {
        count: storage.field(6).integer().try_into().unwrap_or_default(),
        columns: storage.field(8).strings(),
        sorted_by: storage.field(9).items().map(order).collect(),
    };
    let skew = Skew {
        columns: storage.field(11).field(1).strings(),
        values: storage.field(11).field(2).items().map(Reader::strings).collect(),
        stored_as_directories: storage.field(12).integer() == 1,
        locations: Vec::new(),
    };
    Ok(Storage {
        columns: read_columns(storage.field(1))?,
        input_format: storage.field(3).string(),
        output_format: storage.field(4).string(),
        serde: storage.field(7).field(2).string(),
        serde_properties: storage.field(7).field(3).map(),
        buckets: Some(buckets).filter(|buckets| buckets.count > 0),
        skew: Some(skew).filter(|skew| !skew.columns.is_empty()),
    })
}

fn write_columns(columns: &[Column]) -> Value {
    let write = |Column { name, data_type, comment }: &Column| {
        let comment = comment.as_ref().map(|comment| (3, string(comment)));
        record([(1, string(name)), (2, string(&data_type.to_string()))].into_iter().chain(comment))
    };
    list(STRUCT, columns.iter().map(write))
}

fn read_columns(columns: Reader) -> Result<Vec<Column>> {
    let read = |column: Reader| {
        let (name, comment) = (column.field(1).string().to_lowercase(), column.field(3).optional_string());
        Ok(Column { name, data_type: column.field(2).string().parse()?, comment })
    };
    columns.items().map(read).collect()
}
