//! Runs an aggregate over each row's window frame.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, UInt64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{filter, take, take_arrays};
use arrow::row::{RowConverter, SortField};
use foldhash::HashMap;

use super::{Definition, check_elements, valid_rows};
use crate::error::Result;

type Ranges = Vec<Range<usize>>;

pub(super) fn evaluate(
    definition: &Definition,
    args: &[ArrayRef],
    mut frames: Ranges,
    distinct: bool,
) -> Result<ArrayRef> {
    let mut args = definition.inputs(args, distinct);
    if let Some(valid) = valid_rows(&args) {
        args = without_nulls(&args, &valid, &mut frames)?;
    }
    if distinct && !definition.reads_values {
        return Ok(Arc::new(count_distinct(&value_numbers(&args)?, &frames)));
    }
    // Peers, or a whole partition, often share one frame.
    let runs = frames.chunk_by(|left, right| left == right).zip(0..);
    let choices = UInt64Array::from_iter_values(
        runs.flat_map(|(run, index)| std::iter::repeat_n(index, run.len())).collect::<Vec<_>>(),
    );
    frames.dedup();
    if distinct {
        args = without_repeats(&args, &mut frames)?;
    }
    let results = (definition.reduce)(&args, &frames)?;
    if let Some(lists) = results.as_list_opt::<i32>() {
        check_elements(choices.values().iter().map(|&choice| lists.value_length(choice as usize) as usize).sum())?;
    }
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

/// A number for each row, which is the same for equal rows and less than the number of rows.
fn value_numbers(args: &[ArrayRef]) -> Result<Vec<usize>> {
    let converter = RowConverter::new(args.iter().map(|arg| SortField::new(arg.data_type().clone())).collect())?;
    let rows = converter.convert_columns(args)?;
    let mut numbers = HashMap::default();
    let number = |row| {
        let next = numbers.len();
        *numbers.entry(row).or_insert(next)
    };
    Ok(rows.iter().map(number).collect())
}

/// Tallies each value as it enters and leaves the frame.
fn count_distinct(numbers: &[usize], frames: &[Range<usize>]) -> Int64Array {
    let (mut tallies, mut held, mut count) = (vec![0_usize; numbers.len()], 0..0, 0);
    Int64Array::from_iter_values(frames.iter().map(|frame| {
        for &number in &numbers[held.end..frame.end] {
            count += i64::from(tallies[number] == 0);
            tallies[number] += 1;
        }
        for &number in &numbers[held.start..frame.start] {
            tallies[number] -= 1;
            count -= i64::from(tallies[number] == 0);
        }
        held = frame.clone();
        count
    }))
}

/// Lays out each frame's distinct rows. Frames that start together share theirs.
fn without_repeats(args: &[ArrayRef], frames: &mut Ranges) -> Result<Vec<ArrayRef>> {
    let numbers = value_numbers(args)?;
    let (mut kept, mut last_run) = (Vec::new(), vec![0; numbers.len()]);
    for (run, frames) in (1_usize..).zip(frames.chunk_by_mut(|left, right| left.start == right.start)) {
        let (start, mut next) = (kept.len(), frames[0].start);
        for frame in frames {
            let unseen = (next..frame.end).filter(|&row| std::mem::replace(&mut last_run[numbers[row]], run) != run);
            kept.extend(unseen.map(|row| row as u64));
            next = frame.end;
            *frame = start..kept.len();
        }
        check_elements(kept.len())?;
    }
    Ok(take_arrays(args, &UInt64Array::from(kept), None)?)
}
