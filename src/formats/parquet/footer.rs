//! What a Parquet file's footer says: its columns, where its row groups lie, and the bounds of their values.

use std::sync::Arc;

use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Schema};
use itertools::Itertools;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as Physical;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::values::{Interpreter, primitive_type};
use super::{damaged, guarded, int96};
use crate::error::Result;
use crate::formats::Split;
use crate::formats::columnar::{Bounds, wrong_format};
use crate::types::{Column, HiveType, Zone};
use crate::warehouse::OpenFile;

pub fn columns_of(file: &Split) -> Result<Vec<Column>> {
    guarded(|| {
        let stored = footer(&file.open()?)?;
        let leaves =
            stored.file_metadata().schema_descr().columns().iter().map(|leaf| leaf.physical_type()).collect_vec();
        let mut interpreter = Interpreter { leaves: &mut leaves.into_iter(), zone: Zone::UTC };
        let column = |field: &FieldRef| {
            let (_, data_type) = interpreter.interpret(&arrow::array::new_empty_array(field.data_type()))?;
            Ok(Column::new(field.name(), data_type))
        };
        arrow_metadata(stored)?.schema().fields().iter().map(column).collect()
    })
}

pub fn footer(file: &OpenFile) -> Result<ParquetMetaData> {
    let mut magic = [0; 4];
    if file.read_exact_at(&mut magic, 0).is_err() || !matches!(&magic, b"PAR1" | b"PARE") {
        return Err(wrong_format("a Parquet"));
    }
    ParquetMetaDataReader::new().parse_and_finish(file).map_err(damaged)
}

/// Asks the crate for INT96 as bytes and for strings as views, whatever Arrow schema the writer left in the file.
pub fn arrow_metadata(stored: ParquetMetaData) -> Result<ArrowReaderMetadata> {
    let file = stored.file_metadata();
    let descriptor = Arc::new(int96::disguise(file.schema_descr())?);
    let view = |field: &FieldRef| match field.data_type() {
        DataType::Utf8 => field.as_ref().clone().with_data_type(DataType::Utf8View),
        DataType::Binary => field.as_ref().clone().with_data_type(DataType::BinaryView),
        _ => field.as_ref().clone(),
    };
    let schema = Schema::new(parquet_to_arrow_schema(&descriptor, None)?.fields().iter().map(view).collect_vec());
    let file = FileMetaData::new(file.version(), file.num_rows(), None, None, descriptor, None);
    let metadata = ParquetMetaData::new(file, stored.into_builder().take_row_groups());
    Ok(ArrowReaderMetadata::try_new(Arc::new(metadata), ArrowReaderOptions::new().with_schema(Arc::new(schema)))?)
}

pub fn start_of(group: &RowGroupMetaData, file_size: u64) -> Result<u64> {
    let start = group.columns().first().map_or(0, |column| column.data_page_offset());
    u64::try_from(start).ok().filter(|&start| start < file_size).ok_or_else(|| damaged("a row group lies outside it"))
}

/// Floating-point bounds leave out NaN, and old writers ordered bytes as signed, so neither is trusted.
pub fn bounds(metadata: &ArrowReaderMetadata, root: usize, data_type: &HiveType) -> Option<Bounds> {
    let field = metadata.schema().field(root);
    let stored = primitive_type(field.data_type())?;
    let is_ordered = stored.is_integer() || matches!(stored, HiveType::Decimal(..) | HiveType::String | HiveType::Date);
    if !is_ordered || stored != *data_type || field.data_type().is_unsigned_integer() {
        return None;
    }
    let converter = StatisticsConverter::try_new(field.name(), metadata.schema(), metadata.parquet_schema()).ok()?;
    let converter = converter.with_missing_null_counts_as_zero(false);
    let (groups, leaf) = (metadata.metadata().row_groups(), converter.parquet_column_index()?);
    let mut statistics = groups.iter().filter_map(|group| group.column(leaf).statistics());
    if statistics
        .any(|own| own.is_min_max_deprecated() && !matches!(own.physical_type(), Physical::INT32 | Physical::INT64))
    {
        return None;
    }
    Some(Bounds {
        min: cast(&converter.row_group_mins(groups).ok()?, &data_type.arrow()).ok()?,
        max: cast(&converter.row_group_maxes(groups).ok()?, &data_type.arrow()).ok()?,
        nulls: converter.row_group_null_counts(groups).ok()?,
    })
}
