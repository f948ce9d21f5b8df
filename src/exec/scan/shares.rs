//! Divides files among streams, so that each has about the same work and the order of rows is kept.

use std::cell::LazyCell;

use super::DataFile;
use crate::error::Result;
use crate::formats::Split;
use crate::warehouse::for_each_path;

/// Opening a file costs about as much as reading this many bytes of it.
const COST_OF_A_FILE: u64 = 16 << 10;
const SMALLEST_RANGE: u64 = 64 << 10;
/// Progress is reported after each range.
const LARGEST_RANGE: u64 = 64 << 20;

fn cost(file: &DataFile) -> u64 {
    file.split.file_size + COST_OF_A_FILE
}

/// At least one, and at most `limit`.
pub fn useful_streams(files: &[DataFile], limit: usize) -> usize {
    ((files.iter().map(cost).sum::<u64>() / SMALLEST_RANGE) as usize).min(limit).max(1)
}

/// One share for each stream. Some are empty if the files cannot be split.
pub fn share(files: &[&DataFile], streams: usize, splits: impl Fn(&DataFile) -> bool + Sync) -> Vec<Vec<DataFile>> {
    // The answer can take a request, so those that are sure to be needed are sought together.
    let is_long = |file: &&DataFile| file.split.file_size >= LARGEST_RANGE + SMALLEST_RANGE;
    let long = Vec::from_iter(files.iter().copied().filter(is_long));
    let mut answers =
        for_each_path(&long, |file| &file.split.path, |file| Ok(splits(file))).unwrap_or_default().into_iter();
    let quota = files.iter().copied().map(cost).sum::<u64>().div_ceil(streams as u64);
    let mut shares = vec![Vec::new(); streams];
    let mut done = 0;
    for &file in files {
        let size = file.split.file_size;
        let answer = is_long(&file).then(|| answers.next()).flatten();
        let splits = LazyCell::new(|| answer.unwrap_or_else(|| splits(file)));
        let mut start = 0;
        while start < size {
            let cut = start + (quota - done % quota).clamp(SMALLEST_RANGE, LARGEST_RANGE);
            let end = if cut + SMALLEST_RANGE <= size && *splits { cut } else { size };
            let range = DataFile { split: Split { range: start..end, ..file.split.clone() }, ..*file };
            // Going by its middle, a range that overshoots a boundary lands on the side that has more of it.
            shares[((done + (end - start) / 2) / quota) as usize].push(range);
            done += end - start;
            start = end;
        }
        done += COST_OF_A_FILE;
    }
    shares
}

/// The wanted files of one task of a cluster.
///
/// All the tasks must cut alike, so the cuts depend only on the files' sizes. A file that turns out not to split goes
/// whole to the task that has its start.
pub fn of_task(
    files: &[DataFile],
    (part, parts): (usize, usize),
    is_wanted: impl Fn(&DataFile) -> bool,
    splits: impl Fn(&DataFile) -> Result<bool>,
) -> Result<Vec<DataFile>> {
    let ranges = share(&Vec::from_iter(files), parts, |_| true).into_iter().nth(part).unwrap_or_default();
    let mut own = Vec::new();
    for mut file in ranges.into_iter().filter(is_wanted) {
        let whole = 0..file.split.file_size;
        if file.split.range == whole || splits(&file).map_err(|error| error.context(file.split.path.display()))? {
            own.push(file);
        } else if file.split.range.start == 0 {
            file.split.range = whole;
            own.push(file);
        }
    }
    Ok(own)
}
