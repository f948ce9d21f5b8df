//! The Parquet schema of a table, in the forms that every version of Hive reads.

use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use crate::error::{Error, Result};
use crate::types::{Column, HiveType, decimal};

pub fn of(columns: &[Column]) -> Result<SchemaDescriptor> {
    Ok(SchemaDescriptor::new(Arc::new(Type::group_type_builder("hive_schema").with_fields(fields(columns)?).build()?)))
}

fn fields(columns: &[Column]) -> Result<Vec<TypePtr>> {
    columns.iter().map(|column| field(&column.name, &column.data_type, Repetition::OPTIONAL)).collect()
}

fn field(name: &str, data_type: &HiveType, repetition: Repetition) -> Result<TypePtr> {
    let group = |name, repetition, logical, fields| -> Result<TypePtr> {
        let group = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
        Ok(Arc::new(group.with_fields(fields).build()?))
    };
    match data_type {
        HiveType::Array(element) => {
            let element = field("element", element, Repetition::OPTIONAL)?;
            let items = group("list", Repetition::REPEATED, None, vec![element])?;
            group(name, repetition, Some(LogicalType::List), vec![items])
        }
        HiveType::Map(key, value) => {
            let entry = vec![field("key", key, Repetition::REQUIRED)?, field("value", value, Repetition::OPTIONAL)?];
            let entries = group("key_value", Repetition::REPEATED, None, entry)?;
            group(name, repetition, Some(LogicalType::Map), vec![entries])
        }
        HiveType::Struct(columns) => group(name, repetition, None, fields(columns)?),
        _ => primitive(name, data_type, repetition).map(Arc::new),
    }
}

fn primitive(name: &str, data_type: &HiveType, repetition: Repetition) -> Result<Type> {
    let of = |physical| Type::primitive_type_builder(name, physical).with_repetition(repetition);
    let builder = match *data_type {
        HiveType::Boolean => of(Physical::BOOLEAN),
        HiveType::TinyInt => of(Physical::INT32).with_converted_type(ConvertedType::INT_8),
        HiveType::SmallInt => of(Physical::INT32).with_converted_type(ConvertedType::INT_16),
        HiveType::Int => of(Physical::INT32),
        HiveType::BigInt => of(Physical::INT64),
        HiveType::Float => of(Physical::FLOAT),
        HiveType::Double => of(Physical::DOUBLE),
        // Hive before 4 cannot read a decimal that is stored as an integer.
        HiveType::Decimal(precision, scale) => of(Physical::FIXED_LEN_BYTE_ARRAY)
            .with_converted_type(ConvertedType::DECIMAL)
            .with_length((decimal::power(precision).ilog2() + 2).div_ceil(8) as i32)
            .with_precision(precision.into())
            .with_scale(scale.into()),
        _ if data_type.is_string() => of(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)),
        HiveType::Binary => of(Physical::BYTE_ARRAY),
        HiveType::Date => of(Physical::INT32).with_logical_type(Some(LogicalType::Date)),
        HiveType::Timestamp => of(Physical::INT96),
        _ => return Err(Error::unsupported(format!("The type {data_type} in Parquet"))),
    };
    Ok(builder.build()?)
}
