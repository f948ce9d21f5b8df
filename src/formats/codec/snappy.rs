//! Hadoop's framing of Snappy: each block gives its plain length, then holds chunks that give their compressed lengths.

use std::io::{self, BufRead, Cursor, Read};

/// Hadoop's readers have a buffer of 256 KB, which must hold a chunk even if compression made it longer.
const BLOCK: usize = 192 << 10;
/// A bound on what a damaged length can make us allocate.
const LONGEST_CHUNK: usize = 256 << 20;

pub fn compress(data: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    let mut encoder = snap::raw::Encoder::new();
    for block in data.chunks(BLOCK) {
        let chunk = encoder.compress_vec(block)?;
        output.extend((block.len() as u32).to_be_bytes());
        output.extend((chunk.len() as u32).to_be_bytes());
        output.extend(chunk);
    }
    Ok(())
}

pub struct Decoder<R> {
    input: R,
    chunk: Cursor<Vec<u8>>,
    /// The plain bytes that later chunks of the current block must supply.
    owed: usize,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(input: R) -> Self {
        Self { input, chunk: Cursor::default(), owed: 0 }
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    fn next_chunk(&mut self) -> io::Result<()> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "not in Hadoop's Snappy format");
        let length = self.length()?;
        if length > LONGEST_CHUNK {
            return Err(damaged());
        }
        let mut compressed = vec![0; length];
        self.input.read_exact(&mut compressed)?;
        if snap::raw::decompress_len(&compressed)? > self.owed.min(LONGEST_CHUNK) {
            return Err(damaged());
        }
        self.chunk = Cursor::new(snap::raw::Decoder::new().decompress_vec(&compressed)?);
        self.owed -= self.chunk.get_ref().len();
        Ok(())
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() {
            if self.owed > 0 {
                self.next_chunk()?;
            } else if self.input.fill_buf()?.is_empty() {
                break;
            } else {
                self.owed = self.length()?;
            }
        }
        self.chunk.read(buffer)
    }
}
