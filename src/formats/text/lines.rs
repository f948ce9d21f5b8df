//! Cuts a stream into blocks of whole lines. As in Hadoop, a line ends with LF, CR or CRLF.

use std::io::{self, Read};

use memchr::{memchr2, memmem, memrchr2};

use super::{Extent, TextOptions};
use crate::error::{Error, Result};
use crate::settings::keys;

/// Small enough that a block, its index and its columns all stay in a core's own cache.
const BLOCK_SIZE: u64 = 256 << 10;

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
pub fn records(block: &[u8], delimiter: &[u8]) -> Vec<Extent> {
    let mut start = 0;
    let record = |end| Extent::new(std::mem::replace(&mut start, end + delimiter.len())..end);
    memmem::find_iter(block, delimiter).map(record).collect()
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
            longest_line: options.longest_line,
            record_delimiter: options.record_delimiter.clone(),
        }
    }

    pub fn skipping(self, header_lines: usize, footer_lines: usize) -> Self {
        Self { header_lines, footer_lines, ..self }
    }

    pub fn next_block(&mut self) -> Result<Option<Block<'_>>> {
        while !self.ended {
            self.refill()?;
            self.lent = self.end_of_whole_lines();
            let start = self.skip_header();
            if start < self.lent {
                return Ok(Some(Block { data: &self.buffer[start..self.lent], offset: self.offset + start as u64 }));
            }
        }
        Ok(None)
    }

    fn refill(&mut self) -> Result<()> {
        self.buffer.copy_within(self.lent..self.filled, 0);
        self.offset += self.lent as u64;
        self.filled -= self.lent;
        if self.filled == self.buffer.len() {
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
        let finished = match self.record_ends(self.filled) {
            Some(ends) => ends.last().copied().unwrap_or(0) == self.filled,
            None => self.buffer[..self.filled].last().is_none_or(|&last| last == b'\n'),
        };
        if !finished {
            self.buffer.truncate(self.filled);
            self.buffer.extend(self.record_delimiter.as_deref().unwrap_or(b"\n"));
            self.filled = self.buffer.len();
        }
    }

    /// Where each row before `limit` ends, if the table has a record delimiter.
    fn record_ends(&self, limit: usize) -> Option<Vec<usize>> {
        let delimiter = self.record_delimiter.as_ref()?;
        Some(records(&self.buffer[..limit], delimiter).iter().map(|row| row.range().end + delimiter.len()).collect())
    }

    /// Holds back an unfinished line, and as many whole ones as might turn out to be the footer.
    fn end_of_whole_lines(&self) -> usize {
        if let Some(ends) = self.record_ends(self.filled) {
            return ends.into_iter().nth_back(self.footer_lines).unwrap_or(0);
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

    fn skip_header(&mut self) -> usize {
        let text = &self.buffer[..self.lent];
        let mut ends = self.record_ends(self.lent).unwrap_or_else(|| {
            let ends = lines(text).map(|line| line.range().end + line_end_length(&text[line.range().end..]));
            ends.take(self.header_lines).collect()
        });
        ends.truncate(self.header_lines);
        self.header_lines -= ends.len();
        ends.last().copied().unwrap_or(0)
    }
}
