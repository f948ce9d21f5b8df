//! A file that is open for reading, at any offset and by any number of threads.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::FilePath;
use super::remote::ReadAhead;
use crate::error::{Error, Result};

/// Clones share the file.
#[derive(Clone)]
pub struct OpenFile {
    source: Arc<Source>,
    size: u64,
}

enum Source {
    Local(File),
    Remote(ReadAhead),
}

impl FilePath {
    /// `size` is what a listing gave. A remote file is not fetched, nor even looked for, until it is read.
    pub fn open(&self, size: u64) -> io::Result<OpenFile> {
        let source = match self.service() {
            Some(service) => Source::Remote(ReadAhead::new(service, self, size)?),
            None => Source::Local(File::open(self.within())?),
        };
        Ok(OpenFile { source: Arc::new(source), size })
    }

    /// The whole of a small file.
    pub fn read(&self) -> Result<Vec<u8>> {
        let status = self.file_system()?.status(self)?.ok_or_else(|| io::Error::from(rustix::io::Errno::NOENT))?;
        if status.is_folder {
            return Err(io::Error::from(rustix::io::Errno::ISDIR).into());
        }
        let mut bytes = Vec::new();
        self.open(status.len)?.stream(0).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl OpenFile {
    pub fn size(&self) -> u64 {
        self.size
    }

    /// As `pread`: it may give fewer bytes than there is room for, and gives none only at the end.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match &*self.source {
            Source::Local(file) => file.read_at(buffer, offset),
            Source::Remote(file) => file.read_at(buffer, offset),
        }
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.reader(offset).read_exact(buffer)
    }

    /// Says what will be read next, in place of any earlier plan: one group of ranges after another, such as the
    /// wanted columns of each row group. A remote file then fetches them in few requests, and ahead of their use.
    /// `groups` is not even looked at for a local one.
    pub fn plan_reads<G: IntoIterator<Item = Range<u64>>>(&self, groups: impl IntoIterator<Item = G>) {
        if let Source::Remote(file) = &*self.source {
            file.plan(groups.into_iter().map(Vec::from_iter).collect());
        }
    }

    /// As [`Self::plan_reads`], for a range that will be read from its start to its end.
    pub fn plan_run(&self, range: Range<u64>) {
        if let Source::Remote(file) = &*self.source {
            file.plan_run(range);
        }
    }

    /// Starts to fetch what a reader of this range of a remote file will want first, which is all of a small one.
    pub fn prefetch(&self, range: &Range<u64>) {
        if let Source::Remote(file) = &*self.source {
            file.prefetch(range);
        }
    }

    /// Why a service failed to give some of the file, if it did. A decoder would only say that the file is damaged.
    pub fn failure(&self) -> Option<Error> {
        if let Source::Remote(file) = &*self.source { file.failure() } else { None }
    }

    /// Reads on from an offset, with no buffer.
    pub fn reader(&self, position: u64) -> FileReader {
        FileReader { file: self.clone(), position }
    }

    /// As [`Self::reader`], when all the rest of the file will be read.
    pub fn stream(&self, position: u64) -> FileReader {
        self.plan_run(position..self.size);
        self.reader(position)
    }
}

impl fmt::Debug for OpenFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenFile").field("size", &self.size).finish_non_exhaustive()
    }
}

pub struct FileReader {
    file: OpenFile,
    position: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.position).inspect(|&count| self.position += count as u64)
    }
}

impl Seek for FileReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.file.size.checked_add_signed(step),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
