//! A staged file that is open only while it is being written to, so that there can be any number of them.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::error::Error;
use crate::warehouse::start_write_back;

/// Write-back starts on whole steps of this size, so that it never races a later write to the same page.
const WRITE_BACK_STEP: u64 = 512 << 10;

#[derive(Clone)]
pub struct StagedFile {
    path: PathBuf,
    length: u64,
}

impl StagedFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, length: 0 }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.open()?;
        file.write_all(bytes)?;
        let whole_steps = |length: u64| length - length % WRITE_BACK_STEP;
        let filled = whole_steps(self.length)..whole_steps(self.length + bytes.len() as u64);
        self.length += bytes.len() as u64;
        if !filled.is_empty() {
            start_write_back(&file, filled);
        }
        Ok(())
    }

    /// Creates the file if nothing was written, starts the write-back of its end, and returns its length.
    pub fn complete(&self) -> io::Result<u64> {
        let file = self.open().map_err(|error| self.named(error))?;
        let length = file.metadata()?.len();
        start_write_back(&file, 0..length);
        Ok(length)
    }

    fn open(&self) -> io::Result<File> {
        OpenOptions::new().create(true).append(true).open(&self.path)
    }

    fn named(&self, error: io::Error) -> io::Error {
        Error::from(error).context(format!("Writing {}", self.path.display())).into()
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map_err(|error| self.named(error))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
