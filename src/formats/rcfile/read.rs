//! Reads the columns that a query needs from each row group, and skips the others.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::datatypes::SchemaRef;

use super::key::{Key, Run};
use super::{COLUMN_COUNT_KEY, MAGIC, is_binary};
use crate::error::Result;
use crate::formats::columnar::{BATCH_ROWS, wrong_format};
use crate::formats::hadoop::{Records, damaged, decompress};
use crate::formats::input::Input;
use crate::formats::lazy_binary::decode_cells;
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::{Batches, ReadRequest, Reader, Split, batch, sequence};
use crate::types::HiveType;

/// Early files have the header of a SequenceFile with keys of this class.
const KEY_CLASS: &str = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";

pub struct RcReader {
    request: ReadRequest,
    schema: SchemaRef,
    /// `None` for binary cells.
    text: Option<TextOptions>,
}

/// What is left of a row group.
#[derive(Default)]
struct Group {
    rows: usize,
    /// In the order of the projection. `None` for a column that was added after the file was written.
    columns: Vec<Option<Cells>>,
}

/// What is left of one column of a row group.
struct Cells {
    data: Vec<u8>,
    position: usize,
    run: Run,
    later_runs: std::vec::IntoIter<Run>,
}

impl Cells {
    fn take(&mut self, count: usize) -> Vec<Extent> {
        let mut next = || {
            if self.run.cells == 0 {
                self.run = self.later_runs.next().unwrap_or_default();
            }
            self.run.cells = self.run.cells.saturating_sub(1);
            self.position += self.run.length;
            Extent::new(self.position - self.run.length..self.position)
        };
        (0..count).map(|_| next()).collect()
    }
}

impl RcReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        let text = if is_binary(&request.layout)? { None } else { Some(TextOptions::new(&request.layout)?) };
        text.as_ref().map_or(Ok(()), |options| options.check_nesting(&request.layout))?;
        Ok(Self { schema: request.schema(), request, text })
    }

    fn next_batch(&self, records: &mut Records, column_count: usize, group: &mut Group) -> Result<Option<RecordBatch>> {
        while group.rows == 0 {
            let Some(length) = records.next_length()? else { return Ok(None) };
            *group = self.read_group(records, length, column_count)?;
        }
        let rows = group.rows.min(BATCH_ROWS);
        group.rows -= rows;
        let arrays = group.columns.iter_mut().zip(self.request.columns()).map(|(cells, column)| match cells {
            Some(cells) => self.decode(cells.take(rows), &cells.data, &column.data_type),
            None => Ok(new_null_array(&column.data_type.arrow(), rows)),
        });
        batch(&self.schema, arrays.collect::<Result<_>>()?, rows).map(Some)
    }

    fn read_group(&self, records: &mut Records, length: u64, column_count: usize) -> Result<Group> {
        let Records { input, codec, .. } = records;
        let (key_size, stored_key_size) = (input.java_length()?, input.java_length()?);
        let key = decompress(*codec, input.read(stored_key_size)?)?;
        let key = Key::parse(&key, column_count)?;
        if key_size + key.columns.iter().map(|column| column.stored_size as u64).sum::<u64>() != length {
            return Err(damaged("a row group's columns do not add up to its length"));
        }
        let projection = &self.request.projection;
        if let Some(first) = key.columns.first().filter(|_| projection.is_empty()) {
            // Rows are only counted, so nothing else would show that the count is wrong.
            first.runs(key.rows)?;
        }
        let mut columns = Vec::from_iter(projection.iter().map(|_| None));
        for (position, column) in key.columns.iter().enumerate() {
            let Some(slot) = projection.iter().position(|wanted| *wanted == position) else {
                input.skip(column.stored_size as u64)?;
                continue;
            };
            let data = decompress(*codec, input.read(column.stored_size as u64)?)?;
            if data.len() != column.plain_size {
                return Err(damaged("a column is not of its stated size"));
            }
            let later_runs = column.runs(key.rows)?.into_iter();
            columns[slot] = Some(Cells { data, position: 0, run: Run::default(), later_runs });
        }
        Ok(Group { rows: key.rows, columns })
    }

    fn decode(&self, mut cells: Vec<Extent>, data: &[u8], data_type: &HiveType) -> Result<ArrayRef> {
        let Some(options) = &self.text else { return decode_cells(data, data_type, &cells) };
        let decoding = Decoding::new(options, data);
        cells.iter_mut().for_each(|cell| *cell = decoding.nullable(*cell));
        decoding.column(data_type, &cells)
    }
}

impl Reader for RcReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let mut records = open(split)?;
        let column_count = records.metadata.get(COLUMN_COUNT_KEY).and_then(|count| count.parse().ok());
        let column_count = column_count.ok_or_else(|| damaged("its header does not give the number of columns"))?;
        let mut group = Group::default();
        Ok(Box::new(std::iter::from_fn(move || self.next_batch(&mut records, column_count, &mut group).transpose())))
    }

    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(true)
    }
}

fn open(split: &Split) -> Result<Records> {
    let mut input = Input::open(split)?;
    let is_compressed = match input.array() {
        Ok(MAGIC) => input.java_boolean()?,
        Ok(sequence::MAGIC) if input.counted_text()? == KEY_CLASS => {
            let (_value_class, is_compressed, _in_blocks) =
                (input.counted_text()?, input.java_boolean()?, input.java_boolean()?);
            is_compressed
        }
        _ => return Err(wrong_format("an RC")),
    };
    Records::new(input, is_compressed, split)
}
