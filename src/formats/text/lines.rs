//! Cuts a stream into blocks of whole lines. As in Hadoop, a line ends with LF, CR or CRLF.

use std::io::{self, Read};
use std::ops::Range;

use itertools::Either;
use memchr::{memchr2, memmem, memrchr2};

use super::marks::count_lines;
use super::{Extent, TextOptions};
use crate::error::{Error, Result};
use crate::formats::codec::ReadAhead;
use crate::settings::keys;

/// Small enough that a block, its index and its columns all stay in a core's own cache.
const BLOCK_SIZE: u64 = 256 << 10;

/// A block gives at most this many fields. Even an empty line has one for each column, so bytes alone set no bound.
const MOST_FIELDS: usize = 4 << 20;

/// The lines of a block, without their line ends.
pub fn lines(block: &[u8]) -> impl Iterator<Item = Extent> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = start + memchr2(b'\n', b'\r', &block[start..])?;
        let line = Extent::new(start..end);
        start = end + line_end_length(&block[end..]);
        Some(line)
    })
}

/// The rows of a block in which `delimiter` stands for the line end.
pub fn records(block: &[u8], delimiter: &[u8]) -> impl Iterator<Item = Extent> {
    let mut start = 0;
    let record = move |end| Extent::new(std::mem::replace(&mut start, end + delimiter.len())..end);
    memmem::find_iter(block, delimiter).map(record)
}

pub fn line_end_length(rest: &[u8]) -> usize {
    if rest.starts_with(b"\r\n") { 2 } else { 1 }
}

/// Whole lines, each with its line end.
pub struct Block<'a> {
    pub data: &'a [u8],
    /// From the start of the stream.
    pub offset: u64,
}

/// Lends out one block at a time, from a buffer that it reuses.
pub struct Blocks {
    input: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// `buffer[..lent]` has been given out, and `buffer[lent..filled]` has not.
    lent: usize,
    filled: usize,
    offset: u64,
    ended: bool,
    header_lines: usize,
    footer_lines: usize,
    most_lines: usize,
    longest_line: usize,
    record_delimiter: Option<Vec<u8>>,
}

impl Blocks {
    /// `size` is the length of the input if known, so that a small file gets a small buffer.
    pub fn new(input: Box<dyn Read + Send>, offset: u64, size: Option<u64>, options: &TextOptions) -> Self {
        Self {
            input,
            buffer: vec![0; size.map_or(BLOCK_SIZE, |size| BLOCK_SIZE.min(size + 1)) as usize],
            lent: 0,
            filled: 0,
            offset,
            ended: false,
            header_lines: 0,
            footer_lines: 0,
            most_lines: usize::MAX,
            longest_line: options.longest_line,
            record_delimiter: options.record_delimiter.clone(),
        }
    }

    pub fn skipping(self, header_lines: usize, footer_lines: usize) -> Self {
        Self { header_lines, footer_lines, ..self }
    }

    pub fn for_columns(self, columns: usize) -> Self {
        Self { most_lines: MOST_FIELDS.div_ceil(columns.max(1)), ..self }
    }

    /// Leaves the reading of the input to another thread.
    pub fn reading_ahead(self) -> Result<Self> {
        Ok(Self { input: Box::new(ReadAhead::new(self.input)?), ..self })
    }

    pub fn next_block(&mut self) -> Result<Option<Block<'_>>> {
        loop {
            self.refill()?;
            self.lent = self.end_of_whole_lines();
            let header = self.line_ends(0..self.lent, self.header_lines);
            self.header_lines -= header.len();
            let start = header.last().copied().unwrap_or(0);
            if start < self.lent {
                self.lent = self.end_of_first_lines(start..self.lent);
                return Ok(Some(Block { data: &self.buffer[start..self.lent], offset: self.offset + start as u64 }));
            }
            if self.ended {
                return Ok(None);
            }
        }
    }

    fn refill(&mut self) -> Result<()> {
        self.buffer.copy_within(self.lent..self.filled, 0);
        self.offset += self.lent as u64;
        self.filled -= self.lent;
        if self.filled == self.buffer.len() && !self.ended {
            self.grow()?;
        }
        while self.filled < self.buffer.len() && !self.ended {
            match self.input.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.end(),
                Ok(count) => self.filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn grow(&mut self) -> Result<()> {
        if self.filled > self.longest_line {
            let message = format!("The line at byte {} is longer than {} bytes", self.offset, self.longest_line);
            let hint = format!("If the file really is text, raise {}.", keys::MAX_LINE_LENGTH.name());
            return Err(Error::execution(message).hint(hint));
        }
        self.buffer.resize((self.filled * 2).min(self.longest_line + 2), 0);
        Ok(())
    }

    fn end(&mut self) {
        self.ended = true;
        let finished = match self.record_delimiter {
            Some(_) => self.line_ends(0..self.filled, usize::MAX).last().copied().unwrap_or(0) == self.filled,
            None => self.buffer[..self.filled].last().is_none_or(|&last| last == b'\n'),
        };
        if !finished {
            self.buffer.truncate(self.filled);
            self.buffer.extend(self.record_delimiter.as_deref().unwrap_or(b"\n"));
            self.filled = self.buffer.len();
        }
    }

    /// Where each of the first `limit` lines in a part of the buffer ends, with its line end.
    fn line_ends(&self, part: Range<usize>, limit: usize) -> Vec<usize> {
        let text = &self.buffer[part.clone()];
        let ends = match &self.record_delimiter {
            Some(delimiter) => Either::Left(records(text, delimiter).map(|row| row.range().end + delimiter.len())),
            None => {
                Either::Right(lines(text).map(|line| line.range().end).map(|end| end + line_end_length(&text[end..])))
            }
        };
        ends.take(limit).map(|end| part.start + end).collect()
    }

    fn end_of_first_lines(&self, part: Range<usize>) -> usize {
        let are_few = part.len() <= self.most_lines
            || (self.record_delimiter.is_none() && count_lines(&self.buffer[part.clone()]) <= self.most_lines);
        if are_few { part.end } else { self.line_ends(part.clone(), self.most_lines).pop().unwrap_or(part.end) }
    }

    /// Holds back an unfinished line, and as many whole ones as might turn out to be the footer.
    fn end_of_whole_lines(&self) -> usize {
        if self.record_delimiter.is_some() {
            return self.line_ends(0..self.filled, usize::MAX).into_iter().nth_back(self.footer_lines).unwrap_or(0);
        }
        let line_start = |text: &[u8]| memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1);
        // The LF of a CRLF may be still to come.
        let text = &self.buffer[..self.filled];
        let mut end = line_start(text.strip_suffix(b"\r").unwrap_or(text));
        for _ in 0..self.footer_lines {
            let Some((_, rest)) = text[..end].split_last() else { break };
            end = line_start(text[..end].strip_suffix(b"\r\n").unwrap_or(rest));
        }
        end
    }
}
