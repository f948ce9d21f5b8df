//! Hadoop's framing of Snappy and LZ4: each block gives its plain length, then holds chunks that give their compressed
//! lengths.

use std::io::{self, BufRead, Cursor, Read};

/// Hadoop's readers have a buffer of 256 KB, which must hold a chunk even if compression made it longer.
const BLOCK: usize = 192 << 10;
/// A bound on what a damaged length can make us allocate.
const LONGEST_CHUNK: usize = 256 << 20;
/// An empty stream is one block of no bytes. A longer run than this is the zeros that a crash leaves in a file.
const MOST_EMPTY_BLOCKS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Snappy,
    Lz4,
}

impl Method {
    /// `None` if the chunk is damaged, or would be longer than `limit`.
    fn decompress(self, chunk: &[u8], limit: usize) -> Option<Vec<u8>> {
        match self {
            Self::Snappy if snap::raw::decompress_len(chunk).ok()? > limit => None,
            Self::Snappy => snap::raw::Decoder::new().decompress_vec(chunk).ok(),
            // LZ4 cannot make anything more than 255 times smaller.
            Self::Lz4 => lz4_flex::block::decompress(chunk, limit.min(chunk.len() * 255)).ok(),
        }
    }
}

pub fn compress(method: Method, data: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    for block in data.chunks(BLOCK) {
        let chunk = match method {
            Method::Snappy => snap::raw::Encoder::new().compress_vec(block)?,
            Method::Lz4 => lz4_flex::block::compress(block),
        };
        output.extend((block.len() as u32).to_be_bytes());
        output.extend((chunk.len() as u32).to_be_bytes());
        output.extend(chunk);
    }
    Ok(())
}

pub struct Decoder<R> {
    method: Method,
    input: R,
    chunk: Cursor<Vec<u8>>,
    /// The plain bytes that later chunks of the current block must supply.
    owed: usize,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(method: Method, input: R) -> Self {
        Self { method, input, chunk: Cursor::default(), owed: 0 }
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    fn next_chunk(&mut self) -> io::Result<()> {
        let method = self.method;
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, format!("not in Hadoop's {method:?} format"));
        let length = self.length()?;
        if length > LONGEST_CHUNK {
            return Err(damaged());
        }
        let mut compressed = vec![0; length];
        self.input.read_exact(&mut compressed)?;
        self.chunk = Cursor::new(method.decompress(&compressed, self.owed.min(LONGEST_CHUNK)).ok_or_else(damaged)?);
        self.owed -= self.chunk.get_ref().len();
        Ok(())
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut blocks = 0;
        while self.chunk.fill_buf()?.is_empty() {
            if self.owed > 0 {
                self.next_chunk()?;
            } else if self.input.fill_buf()?.is_empty() {
                break;
            } else if blocks > MOST_EMPTY_BLOCKS {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "it holds a run of zeros in place of a block"));
            } else {
                (self.owed, blocks) = (self.length()?, blocks + 1);
            }
        }
        self.chunk.read(buffer)
    }
}
