//! The SIMD pass that finds every separator and line end in a block. Hive's text has no quoting to track.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const LANES: usize = 64;
/// Room for the output is checked once for this many bytes.
const STRIP: usize = 64 * LANES;

#[derive(Default)]
pub struct Census {
    /// How many entries of the output are set.
    pub starts: usize,
    pub line_feeds: usize,
    pub carriage_returns: usize,
}

/// Writes to `starts` a 0, and then the position just after each separator, LF and CR.
pub fn find(block: &[u8], separator: u8, starts: &mut Vec<u32>) -> Census {
    dispatch!(Level::new(), simd => find_with(simd, block, separator, starts))
}

#[inline(always)]
fn find_with<S: Simd>(simd: S, block: &[u8], separator: u8, starts: &mut Vec<u32>) -> Census {
    let mut census = Census { starts: 1, ..Census::default() };
    let mut next = 1;
    if let Some(first) = starts.first_mut() {
        *first = 0;
    }
    for strip in block.chunks(STRIP) {
        let room = census.starts + strip.len() + LANES;
        if starts.len() < room {
            starts.resize(room, 0);
        }
        let starts = starts.as_mut_slice();
        let (chunks, rest) = strip.as_chunks::<LANES>();
        for chunk in chunks {
            let marks = classify(simd, chunk, separator, &mut census);
            census.starts += write_positions(marks, next, &mut starts[census.starts..]);
            next += LANES as u32;
        }
        if !rest.is_empty() {
            let mut chunk = [if separator == 0 { 1 } else { 0 }; LANES];
            chunk[..rest.len()].copy_from_slice(rest);
            let marks = classify(simd, &chunk, separator, &mut census);
            census.starts += write_positions(marks, next, &mut starts[census.starts..]);
        }
    }
    census
}

pub fn count_lines(block: &[u8]) -> usize {
    dispatch!(Level::new(), simd => count_lines_with(simd, block))
}

/// Counts each CR, and each LF that follows no CR.
#[inline(always)]
fn count_lines_with<S: Simd>(simd: S, block: &[u8]) -> usize {
    let (chunks, rest) = block.as_chunks::<LANES>();
    let mut last = [0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    let (mut count, mut after_return) = (0, 0);
    for chunks in [chunks, &[last]] {
        for chunk in chunks {
            let bytes = u8x64::load_array_ref(simd, chunk);
            let (line_feeds, returns) = (bytes.simd_eq(b'\n').to_bitmask(), bytes.simd_eq(b'\r').to_bitmask());
            count += (returns | line_feeds & !(returns << 1 | after_return)).count_ones() as usize;
            after_return = returns >> 63;
        }
    }
    count
}

/// One bit for each byte that ends a field.
#[inline(always)]
fn classify<S: Simd>(simd: S, chunk: &[u8; LANES], separator: u8, census: &mut Census) -> u64 {
    let bytes = u8x64::load_array_ref(simd, chunk);
    let line_feeds = bytes.simd_eq(b'\n').to_bitmask();
    let carriage_returns = bytes.simd_eq(b'\r').to_bitmask();
    census.line_feeds += line_feeds.count_ones() as usize;
    census.carriage_returns += carriage_returns.count_ones() as usize;
    bytes.simd_eq(separator).to_bitmask() | line_feeds | carriage_returns
}

/// Writes positions eight at a time, past the last real one, so that the number of steps is nearly always the same.
#[inline(always)]
fn write_positions(mut marks: u64, base: u32, output: &mut [u32]) -> usize {
    let count = marks.count_ones() as usize;
    for group in output[..LANES].as_chunks_mut::<8>().0 {
        for position in group {
            *position = base + marks.trailing_zeros();
            marks &= marks.wrapping_sub(1);
        }
        if marks == 0 {
            break;
        }
    }
    count
}
