//! One stream of a column, with the place at which each row group starts in it.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;
use orc_rust::proto::stream::Kind;

use super::runs;
use crate::formats::orc::integers::Sign;

/// The values of each row group, by position.
pub type Groups = [Range<usize>];

pub struct Stream {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    /// For each row group: its offset in `bytes`, and what a decoder must skip from there.
    pub starts: Vec<(usize, Vec<u64>)>,
}

impl Stream {
    /// A stream with no runs, whose values `write` appends.
    pub fn plain(kind: Kind, groups: &Groups, mut write: impl FnMut(Range<usize>, &mut Vec<u8>)) -> Self {
        Self::build(kind, groups, |group, out| {
            write(group, out);
            Vec::new()
        })
    }

    pub fn integers(kind: Kind, values: &[i64], sign: Sign, groups: &Groups) -> Self {
        Self::build(kind, groups, |group, out| {
            runs::integers(&values[group], sign, out);
            vec![0]
        })
    }

    pub fn bytes(kind: Kind, values: &[u8], groups: &Groups) -> Self {
        Self::build(kind, groups, |group, out| {
            runs::bytes(&values[group], out);
            vec![0]
        })
    }

    /// A byte that two groups share begins the later one's run.
    pub fn booleans(kind: Kind, values: &BooleanBuffer, groups: &Groups) -> Self {
        let packed: Vec<u8> =
            values.sliced().iter().take(values.len().div_ceil(8)).map(|byte| byte.reverse_bits()).collect();
        let mut stream = Self::build(kind, groups, |group, out| {
            runs::bytes(&packed[group.start / 8..group.end / 8], out);
            vec![0, group.start as u64 % 8]
        });
        runs::bytes(&packed[values.len() / 8..], &mut stream.bytes);
        stream
    }

    /// For a stream that is read whole, such as a dictionary.
    pub fn unindexed(self) -> Self {
        Self { starts: Vec::new(), ..self }
    }

    fn build(kind: Kind, groups: &Groups, mut write: impl FnMut(Range<usize>, &mut Vec<u8>) -> Vec<u64>) -> Self {
        let mut bytes = Vec::new();
        let starts = groups.iter().map(|group| (bytes.len(), write(group.clone(), &mut bytes))).collect();
        Self { kind, bytes, starts }
    }
}
