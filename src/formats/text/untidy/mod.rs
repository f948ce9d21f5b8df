//! Untidy text reads as in Hive, but never in silence: one notice says where the NULLs come from, and what to do.

mod cause;
mod sample;
mod spelling;

use std::path::Path;

use memchr::memrchr2;
use parking_lot::Mutex;

use super::lines::{Block, lines};
use super::marks::count_lines;
use super::{TextOptions, file};
use crate::error::Result;
use crate::formats::{Layout, Split};
use crate::settings::keys;
use crate::warehouse::partition_name;
use cause::{Cause, Suspect, counted};
pub use cause::{guess_encoding, split_fields};
pub use sample::{check_sample, first_lines};

/// More untidy lines than this at the top of a file are not a heading.
const LONGEST_HEADING: usize = 10;

/// A layout with this flag reads files whose rows `LOAD` writes afresh, so a change to the table comes too late for them.
pub const REWRITTEN_BY_LOAD: &str = "hivesh.rewritten.by.load";

/// Collects what the threads of a scan find.
pub struct Untidy {
    layout: Layout,
    options: TextOptions,
    /// Given for a file that is not yet in its partition's folder.
    partition: Option<Vec<(String, String)>>,
    /// Whether there may be more untidy lines than were seen.
    partial: bool,
    found: Mutex<Option<Findings>>,
}

struct Findings {
    lines: usize,
    first: Place,
    /// The leftmost column that suffered in the first line.
    column: usize,
    /// How many lines in a row, from the first on, are untidy, if tidy ones soon follow.
    run: Option<usize>,
}

impl Untidy {
    pub fn new(layout: Layout, options: TextOptions) -> Self {
        Self { layout, options, partition: None, partial: false, found: Mutex::new(None) }
    }

    pub fn table_name(&self) -> &str {
        self.layout.table_name()
    }

    fn sampling(mut self, partition: &[(String, String)], partial: bool) -> Self {
        (self.partition, self.partial) = (Some(partition.to_vec()), partial);
        self
    }

    /// `faults` are as in `Faults::untidy`, and lie in `data`, which is the block in UTF-8.
    pub fn record(&self, split: &Split, block: &Block<'_>, data: &[u8], mut faults: Vec<(u32, usize)>) {
        if faults.is_empty() || !self.layout.settings.get(&keys::EXPLAIN_NULLS) {
            return;
        }
        faults.sort();
        self.excuse_repeated_partition(split.path.within(), data, &mut faults);
        faults.dedup_by_key(|(start, _)| *start);
        let Some(&(start, column)) = faults.first() else { return };
        let mut following = lines(&data[start as usize..]).take(LONGEST_HEADING).enumerate();
        let run = following.position(|(index, line)| faults.get(index).is_none_or(|(at, _)| *at != start + line.start));
        let mut findings = Findings { lines: faults.len(), first: Place::new(split, block, data, start), column, run };
        let mut found = self.found.lock();
        if let Some(other) = found.take() {
            let lines = findings.lines + other.lines;
            findings = std::cmp::min_by(findings, other, |a, b| a.first.order().cmp(&b.first.order()));
            findings.lines = lines;
        }
        *found = Some(findings);
    }

    /// Files often keep the column by which they were partitioned. Nothing is lost while it agrees with the partition.
    fn excuse_repeated_partition(&self, path: &Path, data: &[u8], faults: &mut Vec<(u32, usize)>) {
        let partition = self.partition_of(path);
        let mut ending = None::<&[u8]>;
        let mut excused = None;
        faults.retain(|&(start, column)| {
            // A second fault in the last column is about its value.
            if partition.is_empty() || column + 1 < self.layout.columns.len() || excused == Some(start) {
                return true;
            }
            let text = line_at(data, start as usize);
            if ending.is_none_or(|ending| !text.ends_with(ending)) {
                let suspect = Suspect { layout: &self.layout, options: &self.options, text, partition: &partition };
                let Some(length) = suspect.repeated_partition_length() else { return true };
                ending = Some(&text[text.len().saturating_sub(length)..]);
            }
            excused = Some(start);
            false
        });
    }

    fn partition_of(&self, path: &Path) -> Vec<(String, String)> {
        let folders =
            path.parent().into_iter().flatten().filter_map(|name| partition_name::split_level(name.to_str()?));
        let named = folders.map(|(key, value)| (key.into_owned(), value.into_owned()));
        self.partition.clone().unwrap_or_else(|| named.collect())
    }

    pub fn notice(&self) -> Result<Option<String>> {
        let Some(Findings { lines, first, column, run }) = &self.found.lock().take() else { return Ok(None) };
        let number = first.line_number(&self.options)?;
        let partition = self.partition_of(first.file.path.within());
        let suspect =
            Suspect { layout: &self.layout, options: &self.options, text: &first.text, partition: &partition };
        let Cause { what, fix } = suspect.cause(*column, number, *run);
        let (at_least, verb) = (if self.partial { "At least " } else { "" }, if *lines == 1 { "does" } else { "do" });
        let fix = if self.layout.flag(REWRITTEN_BY_LOAD) {
            format!("The rows are rewritten as they were read, so first UNDO.\n{fix}\nThen LOAD again.")
        } else {
            fix
        };
        let (count, table) = (counted(*lines, "line"), self.layout.table_name());
        let path = first.file.path.display();
        Ok(Some(format!("{at_least}{count} {verb} not fit {table}. Line {number} of {path} {what}.\n{fix}")))
    }
}

fn line_at(data: &[u8], start: usize) -> &[u8] {
    let rest = &data[start..];
    lines(rest).next().map_or(rest, |line| &rest[line.range()])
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
        Self {
            file: Split::whole(split.path.clone(), split.file_size),
            block_offset: block.offset,
            lines_into_block: count_lines(&data[..start]),
            text: line_at(data, start).to_vec(),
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
