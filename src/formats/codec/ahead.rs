//! Reads a stream on a thread of its own, so that one core decompresses while another uses the bytes.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};

const BLOCK_BYTES: usize = 256 << 10;
const BLOCKS_AHEAD: usize = 8;

/// Dropping it ends the thread.
pub struct ReadAhead {
    /// An empty block is the end. Without one, the thread has died.
    blocks: Option<Receiver<io::Result<Vec<u8>>>>,
    block: Cursor<Vec<u8>>,
}

impl ReadAhead {
    pub fn new(mut input: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        std::thread::Builder::new().spawn(move || {
            loop {
                let mut block = Vec::with_capacity(BLOCK_BYTES);
                let count = input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block);
                let is_last = !matches!(count, Ok(1..));
                if sender.send(count.map(|_| block)).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { blocks: Some(blocks), block: Cursor::default() })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let (Some(blocks), []) = (&self.blocks, self.block.fill_buf()?) {
            self.block = Cursor::new(blocks.recv().map_err(|_| io::Error::other("decompression stopped short"))??);
            self.blocks.take_if(|_| self.block.get_ref().is_empty());
        }
        self.block.read(buffer)
    }
}
