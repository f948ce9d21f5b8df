//! Rows as they travel between machines.
//!
//! A view of strings would take along all the text of the batches that it was picked from, so text travels packed.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, LargeBinaryArray, RecordBatch, UInt32Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use datafusion_common::hash_utils::{RandomState, create_hashes};
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::exec::write::Piece;
use crate::formats::{Batches, batch};
use crate::plan::{Route, Stage};

/// The last column of rows that are routed by key. Ballista chooses their next task by it.
pub const HASH_COLUMN: &str = "hash";
/// Operators use other seeds, so the rows of one task do not all look alike to them.
const HASH_SEED: u64 = 0x7461_736b;

/// What a task that writes files gives: a row for each.
pub static PIECES: LazyLock<SchemaRef> =
    LazyLock::new(|| Arc::new(Schema::new(vec![Field::new("piece", DataType::LargeBinary, false)])));

/// The schema in which a stage sends its rows.
pub fn schema_of(stage: &Stage) -> SchemaRef {
    let schema = stage.job.flow.schema();
    let fields = schema.fields().iter().enumerate();
    let fields = fields.map(|(position, field)| Field::new(position.to_string(), packed(field.data_type()), true));
    let hash = stage.route.as_ref().map(|_| Field::new(HASH_COLUMN, DataType::UInt32, false));
    Arc::new(Schema::new(fields.chain(hash).collect_vec()))
}

fn packed(data_type: &DataType) -> DataType {
    let field = |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(packed(field.data_type())));
    match data_type {
        DataType::Utf8View => DataType::LargeUtf8,
        DataType::BinaryView => DataType::LargeBinary,
        DataType::List(element) => DataType::List(field(element)),
        DataType::LargeList(element) => DataType::LargeList(field(element)),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}

/// `schema` is that of [`schema_of`].
pub fn pack(rows: &RecordBatch, schema: &SchemaRef, route: Option<&Route>) -> Result<RecordBatch> {
    let mut columns = converted(rows, schema)?;
    if let Some(route) = route {
        let mut hashes = vec![0; rows.num_rows()];
        create_hashes(&(route.keys)(rows)?, &RandomState::with_seed(HASH_SEED), &mut hashes)?;
        columns.push(Arc::new(UInt32Array::from_iter_values(hashes.into_iter().map(|hash| (hash >> 32) as u32))));
    }
    batch(schema, columns, rows.num_rows())
}

/// `schema` is the one that the rows had before they were packed.
pub fn unpack(rows: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    batch(schema, converted(rows, schema)?, rows.num_rows())
}

fn converted(rows: &RecordBatch, schema: &Schema) -> Result<Vec<ArrayRef>> {
    rows.columns().iter().zip(schema.fields()).map(|(column, field)| Ok(cast(column, field.data_type())?)).collect()
}

pub fn pieces_as_rows(pieces: &[Piece]) -> Result<RecordBatch> {
    let encoded: Vec<_> = pieces.iter().map(rmp_serde::to_vec).try_collect().map_err(Error::internal)?;
    batch(&PIECES, vec![Arc::new(LargeBinaryArray::from_iter_values(encoded))], pieces.len())
}

pub fn pieces_in(rows: Batches) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for batch in rows {
        for encoded in batch?.column(0).as_binary::<i64>().iter().flatten() {
            pieces.push(rmp_serde::from_slice(encoded).map_err(Error::internal)?);
        }
    }
    Ok(pieces)
}

pub fn encode_schema(schema: &Schema) -> Result<Vec<u8>> {
    Ok(StreamWriter::try_new(Vec::new(), schema)?.into_inner()?)
}

pub fn decode_schema(encoded: &[u8]) -> Result<SchemaRef> {
    Ok(StreamReader::try_new(encoded, None)?.schema())
}
