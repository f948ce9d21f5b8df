//! Between the Arrow arrays that the `parquet` crate deals in and those that hold Hive's types.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Field, Int64Type, TimeUnit};
use parquet::basic::Type as Physical;

use super::int96;
use crate::error::{Error, Result};
use crate::types::{Column, HiveType, NANOS_TYPE, Zone, calendar, list_array, map_array, struct_array};

/// What is written for a column: its timestamps become INT96.
pub fn to_stored(array: &ArrayRef, data_type: &HiveType) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    match data_type {
        HiveType::Timestamp => Ok(Arc::new(int96::encode(array.as_primitive())?)),
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            list_array(list.offsets().clone(), to_stored(list.values(), element)?, nulls)
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            map_array(map.offsets().clone(), to_stored(map.keys(), key)?, to_stored(map.values(), value)?, nulls)
        }
        HiveType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields);
            let columns: Vec<_> =
                columns.map(|(column, field)| to_stored(column, &field.data_type)).collect::<Result<_>>()?;
            let fields = columns
                .iter()
                .zip(fields)
                .map(|(column, field)| Field::new(&field.name, column.data_type().clone(), true));
            Ok(Arc::new(StructArray::try_new(fields.collect(), columns, nulls)?))
        }
        _ => Ok(Arc::clone(array)),
    }
}

/// Finds the nearest Hive type for what was read from a column.
pub struct Interpreter<'a> {
    /// The true physical types of the column's leaves, in order.
    pub leaves: &'a mut dyn Iterator<Item = Physical>,
    /// The zone of the clock that INT96 values stand for.
    pub zone: Zone,
}

impl Interpreter<'_> {
    pub fn interpret(&mut self, array: &ArrayRef) -> Result<(ArrayRef, HiveType)> {
        let nulls = array.nulls().cloned();
        match array.data_type() {
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                let (items, element) = self.interpret(list.values())?;
                Ok((list_array(list.offsets().clone(), items, nulls)?, HiveType::array(element)))
            }
            DataType::Map(..) => {
                let map = array.as_map();
                let ((keys, key), (values, value)) = (self.interpret(map.keys())?, self.interpret(map.values())?);
                Ok((map_array(map.offsets().clone(), keys, values, nulls)?, HiveType::map(key, value)))
            }
            DataType::Struct(fields) => {
                let parts = array.as_struct().columns().iter().map(|column| self.interpret(column));
                let (columns, types): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
                let fields: Vec<_> =
                    fields.iter().zip(types).map(|(field, data_type)| Column::new(field.name(), data_type)).collect();
                Ok((struct_array(&fields, columns, nulls)?, HiveType::Struct(fields)))
            }
            _ => self.primitive(array),
        }
    }

    fn primitive(&mut self, array: &ArrayRef) -> Result<(ArrayRef, HiveType)> {
        if self.leaves.next() == Some(Physical::INT96) {
            return Ok((Arc::new(int96::decode(array.as_fixed_size_binary(), self.zone)), HiveType::Timestamp));
        }
        let data_type = primitive_type(array.data_type())
            .ok_or_else(|| Error::execution(format!("Parquet's {} has no type in Hive", array.data_type())))?;
        let values = match array.data_type() {
            DataType::Timestamp(unit, _) => timestamps(array, *unit)?,
            DataType::Date32 => {
                let days = array.as_primitive::<Date32Type>();
                let checked = |days: i32| calendar::checked_days(days.into());
                match days.values().iter().fold(true, |valid, &days| valid & checked(days).is_some()) {
                    true => Arc::clone(array),
                    false => Arc::new(days.unary_opt::<_, Date32Type>(checked)),
                }
            }
            _ => cast(array, &data_type.arrow())?,
        };
        Ok((values, data_type))
    }
}

pub fn primitive_type(stored: &DataType) -> Option<HiveType> {
    Some(match *stored {
        DataType::Null => HiveType::Void,
        DataType::Boolean => HiveType::Boolean,
        DataType::Int8 => HiveType::TinyInt,
        DataType::Int16 | DataType::UInt8 => HiveType::SmallInt,
        DataType::Int32 | DataType::UInt16 | DataType::Time32(_) => HiveType::Int,
        DataType::Int64 | DataType::UInt32 | DataType::Time64(_) => HiveType::BigInt,
        DataType::UInt64 => HiveType::Decimal(20, 0),
        DataType::Float16 | DataType::Float32 => HiveType::Float,
        DataType::Float64 => HiveType::Double,
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            HiveType::decimal(precision.min(HiveType::MAX_PRECISION).into(), u64::try_from(scale).ok()?).ok()?
        }
        DataType::Utf8 | DataType::Utf8View => HiveType::String,
        DataType::Binary | DataType::BinaryView | DataType::FixedSizeBinary(_) => HiveType::Binary,
        DataType::Date32 => HiveType::Date,
        DataType::Timestamp(_, None) => HiveType::Timestamp,
        DataType::Timestamp(_, Some(_)) => HiveType::TimestampLocalTz,
        _ => return None,
    })
}

fn timestamps(array: &ArrayRef, unit: TimeUnit) -> Result<ArrayRef> {
    let nanos_per_unit = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    };
    let counts = cast(array, &DataType::Int64)?;
    let nanos = |count| calendar::checked_timestamp(i128::from(count) * nanos_per_unit);
    let timestamps: Decimal128Array = counts.as_primitive::<Int64Type>().unary_opt(nanos);
    Ok(Arc::new(timestamps.with_data_type(NANOS_TYPE)))
}
