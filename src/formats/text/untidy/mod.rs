//! Untidy text reads as in Hive, but never in silence: one notice says where the NULLs come from, and what to do.

mod cause;

use memchr::memrchr2;
use parking_lot::Mutex;

use super::lines::{Block, count_lines, lines};
use super::{TextOptions, file};
use crate::error::Result;
use crate::formats::{Layout, Split};
use crate::monitor::Monitor;
use crate::settings::keys;

/// Collects what the threads of a scan find, and gives the notice when the scan is dropped.
pub struct Untidy {
    layout: Layout,
    options: TextOptions,
    monitor: Monitor,
    found: Mutex<Option<Findings>>,
}

struct Findings {
    lines: u64,
    first: Place,
    /// The leftmost column that suffered in the first line.
    column: usize,
}

impl Untidy {
    pub fn new(layout: Layout, options: TextOptions, monitor: Monitor) -> Self {
        Self { layout, options, monitor, found: Mutex::new(None) }
    }

    /// `faults` are as in `Faults::untidy`, and lie in `data`, which is the block in UTF-8.
    pub fn record(&self, split: &Split, block: &Block<'_>, data: &[u8], mut faults: Vec<(u32, usize)>) {
        if faults.is_empty() || !self.layout.settings.get(&keys::EXPLAIN_NULLS) {
            return;
        }
        faults.sort();
        faults.dedup_by_key(|(start, _)| *start);
        let (start, column) = faults[0];
        let mut findings =
            Findings { lines: faults.len() as u64, first: Place::new(split, block, data, start), column };
        let mut found = self.found.lock();
        if let Some(other) = found.take() {
            let lines = findings.lines + other.lines;
            findings = std::cmp::min_by(findings, other, |a, b| a.first.order().cmp(&b.first.order()));
            findings.lines = lines;
        }
        *found = Some(findings);
    }

    fn notice(&self, Findings { lines, first, column }: &Findings) -> Result<String> {
        let number = first.line_number(&self.options)?;
        let suspect = cause::Suspect { layout: &self.layout, options: &self.options, text: &first.text, number };
        let cause::Cause { what, fix } = suspect.cause(*column);
        let count = if *lines == 1 { "1 line does".to_owned() } else { format!("{lines} lines do") };
        let (table, path) = (self.layout.table_name(), first.file.path.display());
        Ok(format!("{count} not fit {table}. Line {number} of {path} {what}.\n{fix}"))
    }
}

impl Drop for Untidy {
    fn drop(&mut self) {
        // The file was readable a moment ago; if it no longer is, there is nothing useful to say.
        if let Some(Ok(notice)) = self.found.get_mut().take().map(|findings| self.notice(&findings)) {
            self.monitor.notice(notice);
        }
    }
}

/// A line of a file.
pub struct Place {
    file: Split,
    block_offset: u64,
    lines_into_block: usize,
    text: Vec<u8>,
}

impl Place {
    /// The line that holds byte `at` of `data`, which is the block in UTF-8.
    pub fn new(split: &Split, block: &Block<'_>, data: &[u8], at: u32) -> Self {
        let start = memrchr2(b'\n', b'\r', &data[..at as usize]).map_or(0, |end| end + 1);
        let (before, rest) = data.split_at(start);
        Self {
            file: Split::whole(split.path.clone(), split.file_size),
            block_offset: block.offset,
            lines_into_block: count_lines(before),
            text: lines(rest).next().map_or(rest, |line| &rest[line.range()]).to_vec(),
        }
    }

    fn order(&self) -> impl Ord {
        (&self.file.path, self.block_offset)
    }

    /// Counts the lines before it only now, so that clean scans need not.
    pub fn line_number(&self, options: &TextOptions) -> Result<usize> {
        let (mut blocks, _) = file::open(&self.file, options)?;
        let mut number = options.header_lines + self.lines_into_block + 1;
        while let Some(block) = blocks.next_block()?.filter(|block| block.offset < self.block_offset) {
            number += count_lines(&block.data[..block.data.len().min((self.block_offset - block.offset) as usize)]);
        }
        Ok(number)
    }
}
