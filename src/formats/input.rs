//! Reads a file of blocks, whose lengths cannot be trusted and whose sync markers let it be split.

use std::io::{BufReader, Read, Seek, SeekFrom};

use super::Split;
use crate::error::{Error, Result};
use crate::warehouse::FileReader;

const BUFFER_SIZE: usize = 64 << 10;

pub struct Input {
    file: BufReader<FileReader>,
    position: u64,
    size: u64,
}

impl Input {
    /// Starts at the beginning of the file, whatever the split's range.
    pub fn open(split: &Split) -> Result<Self> {
        let file = split.open()?;
        file.plan_run(split.range.clone());
        Ok(Self { file: BufReader::with_capacity(BUFFER_SIZE, file.reader(0)), position: 0, size: split.file_size })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.size
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn read(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(length, &mut bytes).map(|()| bytes)
    }

    pub fn append(&mut self, length: u64, bytes: &mut Vec<u8>) -> Result<()> {
        self.advance(length)?;
        let start = bytes.len();
        bytes.resize(start + length as usize, 0);
        Ok(self.file.read_exact(&mut bytes[start..])?)
    }

    pub fn skip(&mut self, length: u64) -> Result<()> {
        self.advance(length)?;
        Ok(self.file.seek_relative(length as i64)?)
    }

    /// Moves to the first marker that begins at or after `start`, and says whether there is one. It need not look
    /// beyond `end`. If it finds none, it moves to the file's end.
    pub fn seek_to(&mut self, marker: &[u8], start: u64, end: u64) -> Result<bool> {
        for from in (start..end.min(self.size)).step_by(BUFFER_SIZE) {
            self.seek(from)?;
            let window = self.read(((BUFFER_SIZE + marker.len()) as u64).min(self.size - from))?;
            if let Some(found) = memchr::memmem::find(&window, marker) {
                return self.seek(from + found as u64).map(|()| true);
            }
        }
        self.skip_to_end().map(|()| false)
    }

    pub fn skip_to_end(&mut self) -> Result<()> {
        self.seek(self.size)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        self.position = self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    fn advance(&mut self, length: u64) -> Result<()> {
        if length > self.size - self.position {
            return Err(Error::execution("the file is cut short"));
        }
        self.position += length;
        Ok(())
    }
}
