//! Divides files among streams, so that each has about the same work and the order of rows is kept.

use super::DataFile;
use crate::formats::Split;

/// Opening a file costs about as much as reading this many bytes of it.
const COST_OF_A_FILE: u64 = 16 << 10;
const SMALLEST_RANGE: u64 = 64 << 10;

/// There is at least one share, and at most `streams`.
pub fn share(files: &[DataFile], streams: usize, splits: impl Fn(&DataFile) -> bool) -> Vec<Vec<DataFile>> {
    let total: u64 = files.iter().map(|file| file.split.file_size + COST_OF_A_FILE).sum();
    let quota = total.div_ceil(streams.max(1) as u64).max(SMALLEST_RANGE);
    let mut shares = Vec::new();
    let mut share = Vec::new();
    let mut load = 0;
    for file in files {
        let size = file.split.file_size;
        let mut may_split = None;
        let mut start = 0;
        load += COST_OF_A_FILE;
        while start < size {
            let cut = start + quota.saturating_sub(load).max(SMALLEST_RANGE);
            let is_cut = cut + SMALLEST_RANGE <= size && *may_split.get_or_insert_with(|| splits(file));
            let end = if is_cut && shares.len() + 1 < streams { cut } else { size };
            share.push(DataFile { split: Split { range: start..end, ..file.split.clone() }, ..*file });
            load += end - start;
            start = end;
            if load >= quota && shares.len() + 1 < streams {
                shares.push(std::mem::take(&mut share));
                load = 0;
            }
        }
    }
    if shares.is_empty() || !share.is_empty() {
        shares.push(share);
    }
    shares
}
