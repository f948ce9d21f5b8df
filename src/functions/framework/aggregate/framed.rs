//! Runs an aggregate over each row's window frame.

use std::ops::Range;

use arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{filter, take, take_arrays};
use arrow::row::{RowConverter, SortField};
use foldhash::HashSet;

use super::{Reduce, valid_rows};
use crate::error::Result;

type Ranges = Vec<Range<usize>>;

pub(super) fn evaluate(reduce: &Reduce, args: &[ArrayRef], mut frames: Ranges, distinct: bool) -> Result<ArrayRef> {
    let mut args = match valid_rows(args) {
        Some(valid) => without_nulls(args, &valid, &mut frames)?,
        None => args.to_vec(),
    };
    // Peers, or a whole partition, often share one frame.
    let runs = frames.chunk_by(|left, right| left == right).zip(0..);
    let choices = UInt64Array::from_iter_values(
        runs.flat_map(|(run, index)| std::iter::repeat_n(index, run.len())).collect::<Vec<_>>(),
    );
    frames.dedup();
    if distinct {
        args = without_repeats(&args, &mut frames)?;
    }
    let results = reduce(&args, &frames)?;
    Ok(if frames.len() == choices.len() { results } else { take(&results, &choices, None)? })
}

fn without_nulls(args: &[ArrayRef], valid: &NullBuffer, frames: &mut Ranges) -> Result<Vec<ArrayRef>> {
    let mut valid_before = vec![0; valid.len() + 1];
    for (row, is_valid) in valid.iter().enumerate() {
        valid_before[row + 1] = valid_before[row] + usize::from(is_valid);
    }
    frames.iter_mut().for_each(|frame| *frame = valid_before[frame.start]..valid_before[frame.end]);
    let keep = BooleanArray::new(valid.inner().clone(), None);
    args.iter().map(|arg| Ok(filter(arg, &keep)?)).collect()
}

/// Lays out each frame's distinct rows. Frames that start together share theirs.
fn without_repeats(args: &[ArrayRef], frames: &mut Ranges) -> Result<Vec<ArrayRef>> {
    let converter = RowConverter::new(args.iter().map(|arg| SortField::new(arg.data_type().clone())).collect())?;
    let rows = converter.convert_columns(args)?;
    let mut kept = Vec::new();
    for run in frames.chunk_by_mut(|left, right| left.start == right.start) {
        let (mut seen, start, mut next) = (HashSet::default(), kept.len(), run[0].start);
        for frame in run {
            kept.extend((next..frame.end).filter(|&row| seen.insert(rows.row(row))).map(|row| row as u64));
            next = frame.end;
            *frame = start..kept.len();
        }
    }
    Ok(take_arrays(args, &UInt64Array::from(kept), None)?)
}
