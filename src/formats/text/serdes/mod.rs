//! The SerDes whose rows are text.

mod csv;
mod delimited;
mod json;
mod regex;

use arrow::array::{Array, ArrayRef, RecordBatch};

use super::decode::is_altered;
use super::grid::Grid;
use super::lines::lines;
use super::{Decoding, Extent, TextOptions};
use crate::error::{Error, Result};
use crate::formats::registry::Serde;
use crate::formats::{Layout, ReadRequest};
use crate::types::{Charset, Column, HiveType};

pub trait Deserializer: Send + Sync {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch>;

    /// Decodes whole lines. `grid` is memory that lasts from one block to the next.
    fn block(&self, block: &[u8], _grid: &mut Grid, faults: &mut Faults) -> Result<RecordBatch> {
        self.rows(block, &Vec::from_iter(lines(block)), faults)
    }

    fn applies_filter(&self) -> bool {
        false
    }
}

pub fn deserializer(request: &ReadRequest, options: &TextOptions) -> Result<Box<dyn Deserializer>> {
    Ok(match request.layout.serde()? {
        Serde::LazySimple => Box::new(delimited::Delimited::new(request, options, None)?),
        Serde::MultiDelimit => {
            let separator = request.layout.property("field.delim").filter(|separator| !separator.is_empty());
            let separator = separator.ok_or_else(|| missing_property("field.delim"))?;
            Box::new(delimited::Delimited::new(request, options, Some(separator))?)
        }
        Serde::OpenCsv => Box::new(csv::Csv::new(request, options)?),
        Serde::Json | Serde::OpenXJson => Box::new(json::JsonLines::new(request, options)),
        Serde::Regex | Serde::ContribRegex => Box::new(regex::Pattern::new(request, options)?),
        other => return Err(Error::unsupported(format!("Reading text with {}", other.class()))),
    })
}

/// Decodes text rows that another format holds, as the values of a SequenceFile. It leaves filtering to its caller.
pub struct RowDecoder {
    deserializer: Box<dyn Deserializer>,
    charset: Option<Charset>,
}

impl RowDecoder {
    pub fn new(request: &ReadRequest) -> Result<Self> {
        let options = TextOptions::new(&request.layout)?;
        let unfiltered = ReadRequest { filter: None, ..request.clone() };
        Ok(Self { deserializer: deserializer(&unfiltered, &options)?, charset: options.charset })
    }

    pub fn decode(&self, data: &[u8], rows: &[Extent]) -> Result<RecordBatch> {
        let mut block = Vec::with_capacity(data.len());
        let as_line = |row: &Extent| {
            let line = match self.charset {
                Some(charset) => Extent::append(&mut block, charset.decode(&data[row.range()]).as_bytes()),
                None => Extent::append(&mut block, &data[row.range()]),
            };
            block.push(b'\n');
            line
        };
        let rows = Vec::from_iter(rows.iter().map(as_line));
        // Lines are split with SIMD, which pays for the copy. That is right unless a row holds a line end of its own.
        if memchr::memchr(b'\r', &block).is_none() && memchr::memchr_iter(b'\n', &block).count() == rows.len() {
            self.deserializer.block(&block, &mut Grid::default(), &mut Faults::default())
        } else {
            self.deserializer.rows(&block, &rows, &mut Faults::default())
        }
    }
}

/// See [`Format::own_columns`](crate::formats::Format::own_columns).
pub fn own_columns(layout: &Layout) -> Result<Option<Vec<Column>>> {
    let as_string = |column: &Column| Column { data_type: HiveType::String, ..column.clone() };
    match layout.serde()? {
        Serde::OpenCsv => Ok(Some(layout.columns.iter().map(as_string).collect())),
        Serde::Regex | Serde::ContribRegex => regex::check(layout).map(|()| None),
        Serde::MultiDelimit if layout.property("field.delim").is_none() => Err(missing_property("field.delim")),
        _ => Ok(None),
    }
}

fn missing_property(name: &str) -> Error {
    Error::ddl(format!("This table does not have serde property \"{name}\"!"))
}

/// The untidy rows of one buffer, each known by where it starts.
#[derive(Default)]
pub struct Faults {
    /// With the position in the table of a column that suffered.
    pub untidy: Vec<(u32, usize)>,
    /// The row that caused the error being returned.
    pub fatal: Option<u32>,
}

/// Decodes a column, and tells `fault` of each row whose text was lost or altered. An empty field is an honest NULL.
fn checked_column(
    decoding: &Decoding<'_>,
    data: &[u8],
    data_type: &HiveType,
    fields: &[Extent],
    fault: &mut dyn FnMut(usize),
) -> Result<ArrayRef> {
    let array = decoding.column(data_type, fields)?;
    if let Some(nulls) = array.nulls() {
        let null_rows = !nulls.inner();
        null_rows.set_indices().filter(|&row| !fields[row].is_null() && fields[row].len > 0).for_each(&mut *fault);
    }
    if decoding.take_altered() {
        let was_altered = |row: usize| fields[row].get(data).is_some_and(|text| is_altered(data_type, text));
        (0..fields.len()).filter(|&row| array.is_valid(row) && was_altered(row)).for_each(fault);
    }
    Ok(array)
}
