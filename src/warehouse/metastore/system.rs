//! The database `sys`: the catalog in the shape of Hive's own metastore tables.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int32Array, Int64Array, RecordBatch, StringViewArray};
use rusqlite::types::{Value, ValueRef};

use super::Store;
use crate::error::{Error, Result};
use crate::types::{Column, HiveType, arrow_schema};
use crate::warehouse::{Database, Location, Owner, SYSTEM_DATABASE, Storage, Table, TableKind, partition_name};

/// Hive gives each table and partition a descriptor of its own, so their ids are made from the owner's.
const DESCRIPTORS: &str = "WITH D AS (
    SELECT TBL_ID * 2 AS ID, LOCATION, SD_ID, DESCRIPTOR FROM TBLS JOIN SDS USING (SD_ID)
    UNION ALL SELECT PART_ID * 2 + 1, LOCATION, SD_ID, DESCRIPTOR FROM PARTITIONS JOIN SDS USING (SD_ID)
), USED AS (SELECT * FROM SDS WHERE SD_ID IN (SELECT SD_ID FROM TBLS UNION SELECT SD_ID FROM PARTITIONS))";

/// The one column whose values are stored escaped.
const ESCAPED_COLUMN: &str = "part_key_val";

/// Each table's name, its columns (strings, unless a type is given), and the query for its rows.
const TABLES: &[(&str, &str, &str)] = &[
    (
        "bucketing_cols",
        "sd_id:bigint bucket_col_name integer_idx:int",
        "SELECT D.ID, value, key FROM D, json_each(DESCRIPTOR, '$.buckets.columns')",
    ),
    ("cds", "cd_id:bigint", "SELECT SD_ID FROM USED"),
    (
        "columns_v2",
        "cd_id:bigint comment column_name type_name integer_idx:int",
        "SELECT SD_ID, value ->> 'comment', value ->> 'name', value ->> 'type', key
         FROM USED, json_each(DESCRIPTOR, '$.columns')",
    ),
    ("database_params", "db_id:bigint param_key param_value", "SELECT DB_ID, key, value FROM DBS, json_each(PARAMS)"),
    (
        "dbs",
        "db_id:bigint db_location_uri name owner_name owner_type",
        "SELECT DB_ID, LOCATION, NAME, OWNER, OWNER_TYPE FROM DBS",
    ),
    (
        "funcs",
        "func_id:bigint class_name create_time:int db_id:bigint func_name func_type:int owner_name owner_type",
        "SELECT FUNC_ID, CLASS_NAME, CREATE_TIME, DB_ID, FUNC_NAME, 1, FUNCS.OWNER, FUNCS.OWNER_TYPE
         FROM FUNCS JOIN DBS ON NAME = DB_NAME",
    ),
    (
        "partition_key_vals",
        "part_id:bigint part_key_val integer_idx:int",
        // A name is escaped, so it holds nothing that JSON would have to escape.
        r#"SELECT PART_ID, substr(value, instr(value, '=') + 1), key
           FROM PARTITIONS, json_each('["' || replace(PART_NAME, '/', '","') || '"]')"#,
    ),
    (
        "partition_keys",
        "tbl_id:bigint pkey_comment pkey_name pkey_type integer_idx:int",
        "SELECT TBL_ID, value ->> 'comment', value ->> 'name', value ->> 'type', key FROM TBLS, json_each(PARTITION_KEYS)",
    ),
    (
        "partition_params",
        "part_id:bigint param_key param_value",
        "SELECT PART_ID, key, value FROM PARTITIONS, json_each(PARAMS)",
    ),
    (
        "partitions",
        "part_id:bigint create_time:int last_access_time:int part_name sd_id:bigint tbl_id:bigint",
        "SELECT PART_ID, CREATE_TIME, 0, PART_NAME, PART_ID * 2 + 1, TBL_ID FROM PARTITIONS",
    ),
    (
        "sds",
        "sd_id:bigint cd_id:bigint input_format is_compressed:boolean is_storedassubdirectories:boolean location \
         num_buckets:int output_format serde_id:bigint",
        "SELECT ID, SD_ID, nullif(DESCRIPTOR ->> 'input_format', ''), 0,
                coalesce(DESCRIPTOR ->> '$.skew.stored_as_directories', 0), LOCATION,
                coalesce(DESCRIPTOR ->> '$.buckets.count', -1), nullif(DESCRIPTOR ->> 'output_format', ''), SD_ID FROM D",
    ),
    (
        "serde_params",
        "serde_id:bigint param_key param_value",
        "SELECT SD_ID, key, value FROM USED, json_each(DESCRIPTOR, '$.serde_properties')",
    ),
    ("serdes", "serde_id:bigint name slib", "SELECT SD_ID, NULL, nullif(DESCRIPTOR ->> 'serde', '') FROM USED"),
    (
        "skewed_col_names",
        "sd_id:bigint skewed_col_name integer_idx:int",
        "SELECT D.ID, value, key FROM D, json_each(DESCRIPTOR, '$.skew.columns')",
    ),
    (
        "sort_cols",
        "sd_id:bigint column_name order:int integer_idx:int",
        "SELECT D.ID, value ->> 'name', value ->> 'ascending', key FROM D, json_each(DESCRIPTOR, '$.buckets.sorted_by')",
    ),
    ("table_params", "tbl_id:bigint param_key param_value", "SELECT TBL_ID, key, value FROM TBLS, json_each(PARAMS)"),
    (
        "tbls",
        "tbl_id:bigint create_time:int db_id:bigint last_access_time:int owner retention:int sd_id:bigint tbl_name \
         tbl_type view_expanded_text view_original_text is_rewrite_enabled:boolean",
        "SELECT TBL_ID, CREATE_TIME, DB_ID, 0, TBLS.OWNER, 0, TBL_ID * 2, TBL_NAME, TBL_TYPE,
                VIEW_QUERY ->> 'expanded_text', VIEW_QUERY ->> 'original_text',
                coalesce(VIEW_QUERY ->> 'rewrite_enabled', 0)
         FROM TBLS JOIN DBS ON NAME = DB_NAME ORDER BY TBL_ID",
    ),
];

pub fn database() -> Result<Database> {
    Ok(Database {
        name: SYSTEM_DATABASE.to_owned(),
        comment: Some("The metastore's own tables".to_owned()),
        location: Location::parse("/user/hive/warehouse/sys.db")?,
        owner: Owner::user("hive"),
        properties: Default::default(),
    })
}

pub fn table_names() -> Vec<(String, TableKind)> {
    TABLES.iter().map(|(name, ..)| (name.to_string(), TableKind::External)).collect()
}

pub fn table(name: &str) -> Result<Option<Table>> {
    let Some((_, columns, _)) = TABLES.iter().find(|(known, ..)| *known == name) else { return Ok(None) };
    let column = |column: &str| {
        let (name, data_type) = column.split_once(':').unwrap_or((column, "string"));
        Ok(Column::new(name, data_type.parse()?))
    };
    let columns = columns.split_whitespace().map(column).collect::<Result<_>>()?;
    Ok(Some(Table {
        database: SYSTEM_DATABASE.to_owned(),
        name: name.to_owned(),
        kind: TableKind::External,
        owner: Owner::user("hive"),
        storage: Arc::new(Storage { columns, ..Storage::default() }),
        ..Table::default()
    }))
}

pub fn rows(store: &Store, table: &Table) -> Result<RecordBatch> {
    let found = TABLES.iter().find(|(name, ..)| table.is_system() && *name == table.name);
    let (.., query) = found.ok_or_else(|| Error::internal(format!("{} is not a system table", table.full_name())))?;
    let columns = &table.storage.columns;
    let mut values: Vec<Vec<Value>> = vec![Vec::new(); columns.len()];
    store.all(&format!("{DESCRIPTORS} {query}"), [], |row| {
        for (index, column) in values.iter_mut().enumerate() {
            column.push(row.get(index)?);
        }
        Ok(())
    })?;
    let arrays = columns.iter().zip(&values).map(|(column, values)| array(column, values)).collect();
    Ok(RecordBatch::try_new(arrow_schema(columns), arrays)?)
}

fn array(column: &Column, values: &[Value]) -> ArrayRef {
    let integers = values.iter().map(|value| ValueRef::from(value).as_i64().ok());
    let strings = values.iter().map(|value| ValueRef::from(value).as_str().ok());
    match column.data_type {
        HiveType::BigInt => Arc::new(Int64Array::from_iter(integers)),
        HiveType::Int => Arc::new(Int32Array::from_iter(integers.map(|value| i32::try_from(value?).ok()))),
        HiveType::Boolean => Arc::new(BooleanArray::from_iter(integers.map(|value| Some(value? != 0)))),
        _ if column.name == ESCAPED_COLUMN => {
            Arc::new(StringViewArray::from_iter(strings.map(|value| value.map(partition_name::unescape))))
        }
        _ => Arc::new(StringViewArray::from_iter(strings)),
    }
}
