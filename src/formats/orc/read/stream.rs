//! The plain bytes of one stream, fetched and decompressed a block at a time.

use std::ops::Range;

use orc_rust::proto::CompressionKind;

use crate::error::Result;
use crate::formats::orc::compression::{Compression, HEADER_BYTES, parse_header};
use crate::formats::orc::damaged;
use crate::warehouse::OpenFile;

const UNCOMPRESSED_READ_BYTES: u64 = 256 << 10;

pub struct Stream {
    file: OpenFile,
    compression: Compression,
    unread: Range<u64>,
    buffer: Vec<u8>,
    consumed: usize,
    /// Bytes to pass over in the first block.
    skipped: usize,
}

impl Stream {
    pub fn new(file: OpenFile, compression: Compression, range: Range<u64>) -> Self {
        Self { file, compression, unread: range, buffer: Vec::new(), consumed: 0, skipped: 0 }
    }

    /// Starts some way into the block that is stored at `offset`.
    pub fn starting_at(self, offset: usize, skipped: usize) -> Self {
        let start = self.unread.start.saturating_add(offset as u64).min(self.unread.end);
        Self { unread: start..self.unread.end, skipped, ..self }
    }

    pub fn is_compressed(&self) -> bool {
        self.compression.kind != CompressionKind::None
    }

    /// The whole stream as a Protocol Buffers message.
    pub fn message<M: prost::Message + Default>(mut self) -> Result<M> {
        while !self.unread.is_empty() {
            self.fetch()?;
        }
        M::decode(self.buffer.as_slice()).map_err(damaged)
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        while self.buffer.len() - self.consumed < count {
            self.fetch()?;
        }
        self.consumed += count;
        Ok(&self.buffer[self.consumed - count..self.consumed])
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn big_endian(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn varint(&mut self) -> Result<u128> {
        let mut value = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(damaged("a number has too many digits"))
    }

    #[cold]
    fn fetch(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        let (length, is_original) = if self.is_compressed() {
            let header = self.read(HEADER_BYTES)?;
            parse_header([header[0], header[1], header[2]])
        } else {
            ((self.unread.end - self.unread.start).clamp(1, UNCOMPRESSED_READ_BYTES) as usize, true)
        };
        let block = self.read(length)?;
        if is_original {
            self.buffer.extend(block);
        } else {
            self.compression.decompress_block(&block, &mut self.buffer).map_err(damaged)?;
        }
        self.consumed = std::mem::take(&mut self.skipped).min(self.buffer.len());
        Ok(())
    }

    fn read(&mut self, length: usize) -> Result<Vec<u8>> {
        if self.unread.end - self.unread.start < length as u64 {
            return Err(damaged("a stream ends before its last value"));
        }
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, self.unread.start)?;
        self.unread.start += length as u64;
        Ok(bytes)
    }
}
