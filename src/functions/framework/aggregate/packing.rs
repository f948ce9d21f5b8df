//! Turns rows into bytes and back. Two rows are equal if their bytes are.

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, make_array};
use arrow::buffer::MutableBuffer;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};

use super::Keep;
use crate::error::{Error, Result};
use crate::types::TextBuilder;

pub(super) enum Packing {
    /// One string, as it is.
    Text,
    /// One number of that many bytes, as it is.
    Number(DataType, usize),
    /// Arrow's row format, whose bytes also have the rows' order.
    Ordered(RowConverter),
}

impl Packing {
    pub fn new(types: &[DataType], keep: Keep) -> Result<Self> {
        let keeps_order = matches!(keep, Keep::Best(_));
        let field = |data_type: &DataType| SortField::new_with_options(data_type.clone(), keep.sort_options());
        Ok(match types {
            [DataType::Utf8View] if !keeps_order => Self::Text,
            [only] if !keeps_order && let Some(width) = only.primitive_width() => Self::Number(only.clone(), width),
            _ => Self::Ordered(RowConverter::new(types.iter().map(field).collect())?),
        })
    }

    /// Visits each row's number and bytes.
    #[inline]
    pub fn pack(&self, columns: &[ArrayRef], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let visit = |(row, bytes): (usize, &[u8])| visit(row, bytes);
        match *self {
            Self::Text => columns[0].as_string_view().bytes_iter().enumerate().for_each(visit),
            Self::Number(_, width) => {
                let data = columns[0].to_data();
                let bytes = &data.buffers()[0][data.offset() * width..][..data.len() * width];
                bytes.chunks_exact(width).enumerate().for_each(visit);
            }
            Self::Ordered(ref converter) => {
                converter.convert_columns(columns)?.iter().map(|row| row.data()).enumerate().for_each(visit);
            }
        }
        Ok(())
    }

    pub fn unpack<'a>(&self, rows: impl Iterator<Item = &'a [u8]>, count: usize) -> Result<Vec<ArrayRef>> {
        match self {
            Self::Text => {
                let mut texts = TextBuilder::with_capacity(count);
                for row in rows {
                    texts.append(str::from_utf8(row).map_err(|_| Error::internal("A kept string is damaged"))?)?;
                }
                Ok(vec![texts.finish()])
            }
            Self::Number(data_type, width) => {
                let mut bytes = MutableBuffer::with_capacity(count * width);
                rows.for_each(|row| bytes.extend_from_slice(row));
                Ok(vec![make_array(ArrayData::builder(data_type.clone()).len(count).add_buffer(bytes.into()).build()?)])
            }
            Self::Ordered(converter) => {
                let parser = converter.parser();
                Ok(converter.convert_rows(rows.map(|row| parser.parse(row)))?)
            }
        }
    }
}
