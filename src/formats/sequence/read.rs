//! Reads the values of a SequenceFile, plain or compressed by record or by block.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::{BYTES_WRITABLE, MAGIC, TEXT, is_binary};
use crate::error::{Error, Result};
use crate::formats::columnar::{BATCH_ROWS, wrong_format};
use crate::formats::hadoop::{Records, damaged, decompress, take, take_counted, take_length, take_sized};
use crate::formats::input::Input;
use crate::formats::lazy_binary::decode_rows;
use crate::formats::text::{Extent, RowDecoder};
use crate::formats::{Batches, ReadRequest, Reader, Split, batch};

/// Bounds a batch of wide rows.
const BATCH_BYTES: usize = 1 << 20;

pub struct SequenceReader {
    request: ReadRequest,
    schema: SchemaRef,
    /// `None` for binary rows.
    text: Option<RowDecoder>,
}

impl SequenceReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        let text = if is_binary(&request.layout)? { None } else { Some(RowDecoder::new(&request)?) };
        Ok(Self { schema: request.schema(), request, text })
    }

    fn next_batch(&self, values: &mut Values) -> Result<Option<RecordBatch>> {
        if !values.advance()? {
            return Ok(None);
        }
        let (data, rows) = (&values.data, &values.rows);
        match &self.text {
            Some(decoder) => decoder.decode(data, rows),
            None => batch(
                &self.schema,
                decode_rows(data, &self.request.layout.columns, &self.request.projection, rows)?,
                rows.len(),
            ),
        }
        .map(Some)
    }
}

impl Reader for SequenceReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let mut values = Values::open(split)?;
        Ok(Box::new(std::iter::from_fn(move || self.next_batch(&mut values).transpose())))
    }

    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(true)
    }
}

/// A split's values, some thousands at a time.
struct Values {
    records: Records,
    /// Whether they are of class `Text`, not `BytesWritable`.
    are_text: bool,
    in_blocks: bool,
    data: Vec<u8>,
    rows: Vec<Extent>,
}

impl Values {
    fn open(split: &Split) -> Result<Self> {
        let mut input = Input::open(split)?;
        if input.array().ok() != Some(MAGIC) {
            return Err(wrong_format("a Sequence"));
        }
        let (_key_class, value_class) = (input.counted_text()?, input.counted_text()?);
        if value_class != TEXT && value_class != BYTES_WRITABLE {
            return Err(Error::execution(format!("its values are of class {value_class}, not Text or BytesWritable")));
        }
        let (is_compressed, in_blocks) = (input.java_boolean()?, input.java_boolean()?);
        let records = Records::new(input, is_compressed, split)?;
        Ok(Self { records, are_text: value_class == TEXT, in_blocks, data: Vec::new(), rows: Vec::new() })
    }

    /// Replaces `data` and `rows` with the next ones. False at the end of the split.
    fn advance(&mut self) -> Result<bool> {
        self.data.clear();
        self.rows.clear();
        if self.in_blocks {
            while self.rows.is_empty() && self.records.next_sync()? {
                self.read_block()?;
            }
        } else {
            while self.rows.len() < BATCH_ROWS
                && self.data.len() < BATCH_BYTES
                && let Some(length) = self.records.next_length()?
            {
                self.read_record(length)?;
            }
        }
        Ok(!self.rows.is_empty())
    }

    fn read_record(&mut self, length: u64) -> Result<()> {
        let Records { input, codec, .. } = &mut self.records;
        let key_length = input.java_length()?;
        let value_length = length.checked_sub(key_length).ok_or_else(|| damaged("a key is longer than its record"))?;
        input.skip(key_length)?;
        let start = self.data.len();
        match codec {
            None => input.append(value_length, &mut self.data)?,
            Some(_) => self.data.extend(decompress(*codec, input.read(value_length)?)?),
        }
        self.rows.push(self.payload(&self.data[start..])?);
        Ok(())
    }

    /// A count, then four compressed buffers: the keys' lengths, the keys, the values' lengths and the values.
    fn read_block(&mut self) -> Result<()> {
        let Records { input, codec, .. } = &mut self.records;
        let count = input.variable_length()?;
        let (_key_lengths, _keys) = (input.counted_bytes()?, input.counted_bytes()?);
        let lengths = decompress(*codec, input.counted_bytes()?)?;
        self.data = decompress(*codec, input.counted_bytes()?)?;
        let (mut lengths, mut values) = (&lengths[..], &self.data[..]);
        for _ in 0..count {
            self.rows.push(self.payload(take(&mut values, take_length(&mut lengths)?)?)?);
        }
        if values.is_empty() { Ok(()) } else { Err(damaged("a block holds more than its rows")) }
    }

    /// Where the row lies in a value, which starts with its own length.
    fn payload(&self, mut value: &[u8]) -> Result<Extent> {
        let row = if self.are_text { take_counted(&mut value)? } else { take_sized(&mut value)? };
        if value.is_empty() {
            Ok(Extent::within(&self.data, row))
        } else {
            Err(damaged("a record holds more than its value"))
        }
    }
}
