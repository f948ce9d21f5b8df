//! Collects one column's values, row by row.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewBuilder, BooleanArray, NullArray, NullBufferBuilder, PrimitiveArray, StringViewArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int32Type, Int64Type,
};

use crate::error::Result;
use crate::formats::columnar::lossy_text;
use crate::types::{Column, HiveType, fit_chars, list_array, map_array, struct_array};

pub struct Builder {
    pub valid: NullBufferBuilder,
    pub values: Values,
}

pub enum Values {
    Void,
    Boolean(Vec<bool>),
    Tag(Vec<i8>),
    /// Also dates.
    Int(Vec<i32>),
    Long(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    /// Decimals and timestamps.
    Wide(Vec<i128>),
    Bytes(Strings),
    /// An array's elements, or a map's keys and values, and how many of them each row has.
    Items {
        lengths: Vec<usize>,
        parts: Vec<Builder>,
    },
    /// A struct's fields, or a union's tag and alternatives.
    Fields(Vec<Builder>),
}

/// Text or binary values.
pub struct Strings {
    values: BinaryViewBuilder,
    /// Whether every value so far is known to be.
    is_utf8: bool,
}

impl Strings {
    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.is_utf8 = self.is_utf8 && (value.is_ascii() || simdutf8::basic::from_utf8(value).is_ok());
        self.values.append_value(value);
    }

    fn into_text(mut self) -> StringViewArray {
        let bytes = self.values.finish();
        // SAFETY: `push` has checked each value. Arrow's own check takes a tenth of a scan's time.
        if self.is_utf8 { unsafe { bytes.to_string_view_unchecked() } } else { lossy_text(&bytes) }
    }
}

impl Builder {
    /// `data_type` is that of some Avro schema.
    pub fn new(data_type: &HiveType) -> Self {
        let items = |parts| Values::Items { lengths: Vec::new(), parts };
        let values = match data_type {
            HiveType::Boolean => Values::Boolean(Vec::new()),
            HiveType::TinyInt => Values::Tag(Vec::new()),
            HiveType::Int | HiveType::Date => Values::Int(Vec::new()),
            HiveType::BigInt => Values::Long(Vec::new()),
            HiveType::Float => Values::Float(Vec::new()),
            HiveType::Double => Values::Double(Vec::new()),
            HiveType::Decimal(..) | HiveType::Timestamp => Values::Wide(Vec::new()),
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                Values::Bytes(Strings { values: BinaryViewBuilder::new(), is_utf8: *data_type != HiveType::Binary })
            }
            HiveType::Array(element) => items(vec![Self::new(element)]),
            HiveType::Map(key, value) => items(vec![Self::new(key), Self::new(value)]),
            HiveType::Struct(fields) => {
                Values::Fields(fields.iter().map(|field| Self::new(&field.data_type)).collect())
            }
            HiveType::Union(alternatives) => return Self::new(&HiveType::Struct(HiveType::union_fields(alternatives))),
            _ => Values::Void,
        };
        Self { valid: NullBufferBuilder::new(0), values }
    }

    pub fn push_null(&mut self) {
        self.valid.append_null();
        match &mut self.values {
            Values::Void => {}
            Values::Boolean(values) => values.push(false),
            Values::Tag(values) => values.push(0),
            Values::Int(values) => values.push(0),
            Values::Long(values) => values.push(0),
            Values::Float(values) => values.push(0.0),
            Values::Double(values) => values.push(0.0),
            Values::Wide(values) => values.push(0),
            Values::Bytes(strings) => strings.values.append_null(),
            Values::Items { lengths, .. } => lengths.push(0),
            Values::Fields(fields) => fields.iter_mut().for_each(Self::push_null),
        }
    }

    pub fn finish(mut self, data_type: &HiveType) -> Result<ArrayRef> {
        let (rows, nulls) = (self.valid.len(), self.valid.finish());
        Ok(match (self.values, data_type) {
            (Values::Boolean(values), _) => Arc::new(BooleanArray::new(values.into(), nulls)),
            (Values::Tag(values), _) => primitive::<Int8Type>(values, nulls, data_type),
            (Values::Int(values), HiveType::Date) => primitive::<Date32Type>(values, nulls, data_type),
            (Values::Int(values), _) => primitive::<Int32Type>(values, nulls, data_type),
            (Values::Long(values), _) => primitive::<Int64Type>(values, nulls, data_type),
            (Values::Float(values), _) => primitive::<Float32Type>(values, nulls, data_type),
            (Values::Double(values), _) => primitive::<Float64Type>(values, nulls, data_type),
            (Values::Wide(values), _) => primitive::<Decimal128Type>(values, nulls, data_type),
            (Values::Bytes(mut strings), HiveType::Binary) => Arc::new(strings.values.finish()),
            (Values::Bytes(strings), HiveType::String) => Arc::new(strings.into_text()),
            (Values::Bytes(strings), _) => {
                let texts = strings.into_text();
                Arc::new(StringViewArray::from_iter(texts.iter().map(|text| Some(fit_chars(text?, data_type)))))
            }
            (Values::Items { lengths, mut parts }, HiveType::Array(element)) => {
                list_array(OffsetBuffer::from_lengths(lengths), parts.remove(0).finish(element)?, nulls)?
            }
            (Values::Items { lengths, mut parts }, HiveType::Map(key, value)) => {
                let (keys, values) = (parts.remove(0).finish(key)?, parts.remove(0).finish(value)?);
                map_array(OffsetBuffer::from_lengths(lengths), keys, values, nulls)?
            }
            (Values::Fields(builders), HiveType::Struct(fields)) => {
                struct_array(fields, finish_all(builders, fields)?, nulls)?
            }
            (Values::Fields(builders), HiveType::Union(alternatives)) => {
                let fields = HiveType::union_fields(alternatives);
                struct_array(&fields, finish_all(builders, &fields)?, nulls)?
            }
            _ => Arc::new(NullArray::new(rows)),
        })
    }
}

pub fn finish_all(builders: Vec<Builder>, columns: &[Column]) -> Result<Vec<ArrayRef>> {
    builders.into_iter().zip(columns).map(|(builder, column)| builder.finish(&column.data_type)).collect()
}

fn primitive<T: ArrowPrimitiveType>(
    values: Vec<T::Native>,
    nulls: Option<NullBuffer>,
    data_type: &HiveType,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(data_type.arrow()))
}
