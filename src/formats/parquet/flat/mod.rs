//! Decodes the pages of a column that is not nested, for just the rows that a filter has passed.
//!
//! The crate's own reader spells out every dictionary, and skips rows slowly unless they lie in long runs. It still
//! fetches and decompresses the pages, and reads whatever this cannot.

mod hybrid;
mod plain;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::schema::types::ColumnDescriptor;

use super::{damaged, miscounted};
use crate::error::{Error, Result};
use crate::formats::columnar::BATCH_ROWS;
use crate::formats::values::{Dictionary, Values, spread};
use hybrid::Hybrid;

/// Gives stored values the type of the table's column.
pub type Convert<'a> = &'a dyn Fn(ArrayRef) -> Result<ArrayRef>;

pub struct FlatChunk {
    pages: Box<dyn PageReader>,
    plain: plain::Decoder,
    is_optional: bool,
    dictionary: Option<Arc<Dictionary>>,
    page: DataPage,
    /// The row that `page` gives next, and the end of the row group.
    row: usize,
    rows: usize,
}

#[derive(Default)]
struct DataPage {
    rows_left: usize,
    /// 1 for a value and 0 for a NULL.
    levels: Option<Hybrid>,
    /// If there are none, the values are `plain`.
    codes: Option<Hybrid>,
    plain: Bytes,
}

impl FlatChunk {
    pub fn new(
        pages: Box<dyn PageReader>,
        column: &ColumnDescriptor,
        data_type: &DataType,
        rows: usize,
    ) -> Option<Self> {
        let (plain, is_optional) = (plain::decoder(column, data_type)?, column.max_def_level() > 0);
        Some(Self { pages, plain, is_optional, dictionary: None, page: DataPage::default(), row: 0, rows })
    }

    /// Of the `rows` from `start` on, the `chosen` or else all. `None` if a page has an encoding that is left to the crate.
    pub fn read(
        &mut self,
        start: usize,
        rows: usize,
        chosen: Option<&[u32]>,
        convert: Convert,
    ) -> Result<Option<Values>> {
        let mut runs = Vec::new();
        while self.row < start + rows {
            if self.page.rows_left == 0 {
                if !self.turn_page(start.saturating_sub(self.row), convert)? {
                    return Ok(None);
                }
            } else if self.row + self.page.rows_left <= start {
                self.row += std::mem::take(&mut self.page).rows_left;
            } else if self.row < start {
                self.take(BATCH_ROWS.min(start - self.row), Some(&[]), convert)?;
            } else {
                let (first, length) = ((self.row - start) as u32, self.page.rows_left.min(start + rows - self.row));
                let shifted = chosen.filter(|_| length < rows).map(|chosen| {
                    let shifted = chosen.iter().filter_map(|row| row.checked_sub(first));
                    Vec::from_iter(shifted.take_while(|&row| (row as usize) < length))
                });
                runs.push(self.take(length, shifted.as_deref().or(chosen), convert)?);
            }
        }
        Values::join(runs).map(Some)
    }

    /// Takes in the next page, or passes it unread if it has only `unwanted` rows. False if it cannot be decoded here.
    fn turn_page(&mut self, unwanted: usize, convert: Convert) -> Result<bool> {
        if unwanted > 0
            && let Some(next) = self.pages.peek_next_page().map_err(damaged)?
            && let Some(rows) = next.num_levels.filter(|&rows| !next.is_dict && rows <= unwanted)
        {
            self.row += rows;
            return self.pages.skip_next_page().map(|()| true).map_err(damaged);
        }
        match self.pages.get_next_page().map_err(damaged)?.ok_or_else(miscounted)? {
            Page::DictionaryPage { mut buf, num_values, .. } => {
                let words = (self.plain)(&mut buf, num_values as usize, None).ok_or_else(undecodable)?;
                self.dictionary = Some(Dictionary::new(convert(words)?));
            }
            page if page.num_values() as usize > self.rows - self.row => return Err(miscounted()),
            page => match DataPage::new(page, self.is_optional) {
                Some(page) => self.page = page,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Passes `rows` rows of the page.
    fn take(&mut self, rows: usize, chosen: Option<&[u32]>, convert: Convert) -> Result<Values> {
        (self.row, self.page.rows_left) = (self.row + rows, self.page.rows_left - rows);
        let Some(present) = self.page.presence(rows)? else { return self.values(rows, chosen, convert) };
        let count = present.count_set_bits();
        let Some(chosen) = chosen else {
            return self.values(count, None, convert)?.map(|array| spread(array, present));
        };
        let mut places = vec![0; rows];
        present.set_indices().zip(0..).for_each(|(row, place)| places[row] = place);
        let has_value = |row: &&u32| present.value(**row as usize);
        let picks = Vec::from_iter(chosen.iter().filter(has_value).map(|&row| places[row as usize]));
        let present = chosen.iter().map(|row| has_value(&row)).collect();
        self.values(count, Some(&picks), convert)?.map(|array| spread(array, present))
    }

    fn values(&mut self, count: usize, picks: Option<&[u32]>, convert: Convert) -> Result<Values> {
        let Some(codes) = &mut self.page.codes else {
            let stored = (self.plain)(&mut self.page.plain, count, picks).ok_or_else(undecodable)?;
            return convert(stored).map(Values::plain);
        };
        let coded = codes.read(count, picks).zip(self.dictionary.as_ref());
        coded.and_then(|(codes, dictionary)| Values::coded(codes, dictionary)).ok_or_else(undecodable)
    }
}

impl DataPage {
    fn new(page: Page, is_optional: bool) -> Option<Self> {
        let mut bytes = page.buffer().clone();
        let levels_length = match page {
            Page::DataPage { .. } if !is_optional => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => bytes.try_get_u32_le().ok()?,
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len: 0, .. } => def_levels_byte_len,
            _ => return None,
        } as usize;
        let levels = (levels_length <= bytes.len()).then(|| bytes.split_to(levels_length))?;
        let codes = match page.encoding() {
            Encoding::PLAIN => None,
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let width = bytes.try_get_u8().ok()?;
                Some(Hybrid::new(bytes.clone(), width)?)
            }
            _ => return None,
        };
        let levels = Hybrid::new(levels, 1).filter(|_| is_optional);
        Some(Self { rows_left: page.num_values() as usize, levels, codes, plain: bytes })
    }

    /// Which of the next rows have a value; `None` if all have.
    fn presence(&mut self, rows: usize) -> Result<Option<BooleanBuffer>> {
        let Some(levels) = &mut self.levels else { return Ok(None) };
        if levels.skip_repeat(1, rows) {
            return Ok(None);
        }
        let levels = levels.read(rows, None).ok_or_else(undecodable)?;
        Ok(Some(BooleanBuffer::collect_bool(rows, |row| levels[row] == 1)))
    }
}

fn undecodable() -> Error {
    damaged("a page is cut short, or holds a wrong code or a string that is not UTF-8")
}
