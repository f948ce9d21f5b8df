//! INT96, Hive's timestamp: eight bytes for the nanosecond of the day, then four for the Julian day.
//!
//! The `parquet` crate cannot write it from Arrow, and reads it into 64 bits, which lose either the nanoseconds or the
//! far years. Its pages are those of a twelve-byte string, so the crate is shown that type and the footer names the other.

use std::sync::Arc;

use arrow::array::{Array, Decimal128Array, FixedSizeBinaryArray};
use arrow::buffer::Buffer;
use parquet::basic::Type as Physical;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::error::Result;
use crate::types::{NANOS_TYPE, Zone, calendar};

pub const BYTES: i32 = 12;
const JULIAN_DAY_OF_1970: i32 = 2_440_588;

/// The same schema, with twelve-byte strings in place of INT96.
pub fn disguise(schema: &SchemaDescriptor) -> Result<SchemaDescriptor> {
    disguise_type(&schema.root_schema_ptr()).map(SchemaDescriptor::new)
}

fn disguise_type(node: &TypePtr) -> Result<TypePtr> {
    Ok(match node.as_ref() {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(disguise_type).collect::<Result<_>>()?;
            Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields })
        }
        Type::PrimitiveType { physical_type: Physical::INT96, basic_info, .. } => {
            let string = Type::primitive_type_builder(node.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(BYTES);
            Arc::new(string.with_repetition(basic_info.repetition()).build()?)
        }
        Type::PrimitiveType { .. } => Arc::clone(node),
    })
}

/// Describes a chunk that was written in disguise as one of `column`. INT96 has no order, and so no statistics.
pub fn reveal(chunk: &ColumnChunkMetaData, column: ColumnDescPtr) -> Result<ColumnChunkMetaData> {
    Ok(ColumnChunkMetaData::builder(column)
        .set_encodings_mask(*chunk.encodings_mask())
        .set_compression(chunk.compression())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .set_data_page_offset(chunk.data_page_offset())
        .build()?)
}

pub fn encode(timestamps: &Decimal128Array) -> Result<FixedSizeBinaryArray> {
    let mut bytes = Vec::with_capacity(timestamps.len() * BYTES as usize);
    for &timestamp in timestamps.values() {
        let day = calendar::day_of(timestamp);
        bytes.extend((timestamp.wrapping_sub(calendar::midnight(day)) as i64).to_le_bytes());
        bytes.extend(day.wrapping_add(JULIAN_DAY_OF_1970).to_le_bytes());
    }
    Ok(FixedSizeBinaryArray::try_new(BYTES, Buffer::from_vec(bytes), timestamps.nulls().cloned())?)
}

/// What a clock in `zone` showed at each instant.
pub fn decode(instants: &FixedSizeBinaryArray, zone: Zone) -> Decimal128Array {
    let timestamp = |bytes: &[u8]| {
        let day = i32::from_le_bytes(*bytes.last_chunk()?).checked_sub(JULIAN_DAY_OF_1970)?;
        let instant = calendar::midnight(day) + i128::from(i64::from_le_bytes(*bytes.first_chunk()?));
        calendar::checked_timestamp(instant).map(|instant| zone.to_local(instant))
    };
    instants.iter().map(|bytes| timestamp(bytes?)).collect::<Decimal128Array>().with_data_type(NANOS_TYPE)
}
