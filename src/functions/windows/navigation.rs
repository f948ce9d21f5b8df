//! A value from another row of the partition.

use arrow::array::{Array, BooleanArray, UInt64Array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::take;

use crate::functions::framework::Over;
use crate::functions::framework::prelude::*;

const SHIFT: &[Param] = &[any("value"), int("offset").optional(), any("default").optional()];
const EDGE: &[Param] = &[any("value"), boolean("skip_nulls").optional()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["lag"],
        signature: Generic(SHIFT),
        doc: "The value from offset rows earlier in the partition (1 if omitted), or default when there is no such row.",
        examples: &[("lag(x, 1, 0) over (order by x) from (select explode(array(5, 7)) x) t", "0\n5")],
        body: Window(|call, over| shifted(call, over, usize::checked_sub)),
    },
    Function {
        names: &["lead"],
        signature: Generic(SHIFT),
        doc: "The value from offset rows later in the partition (1 if omitted), or default when there is no such row.",
        examples: &[("lead(x) over (order by x) from (select explode(array(5, 7)) x) t", "7\nNULL")],
        body: Window(|call, over| shifted(call, over, usize::checked_add)),
    },
    Function {
        names: &["first_value"],
        signature: Generic(EDGE),
        doc: "The value in the first row of the frame; with skip_nulls, the first that is not NULL.",
        examples: &[("first_value(x) over (order by x) from (select explode(array(5, 7)) x) t", "5\n5")],
        body: Window(|call, over| edge(call, over, <[u64]>::first)),
    },
    Function {
        names: &["last_value"],
        signature: Generic(EDGE),
        doc: "The value in the last row of the frame; with skip_nulls, the last that is not NULL.",
        examples: &[("last_value(x) over (order by x) from (select explode(array(5, 7)) x) t", "5\n7")],
        body: Window(|call, over| edge(call, over, <[u64]>::last)),
    },
];

fn shifted(mut call: Call, over: Over, shift: fn(usize, usize) -> Option<usize>) -> Result<Typed> {
    let offset = call.constant_count(1, 0)?.unwrap_or(1);
    let returns = call.data_type(0).clone();
    if call.args.len() > 2 {
        call.convert(2, &returns)?;
    }
    call.window_kernel(returns, Over { frame: None, ..over }, move |partitions| {
        let sources = partitions.ranges().into_iter().flat_map(|partition| {
            partition.clone().map(move |row| shift(row, offset).filter(|row| partition.contains(row)))
        });
        let sources: UInt64Array = sources.map(|row| Some(row? as u64)).collect();
        let values = take(&partitions.args()[0], &sources, None)?;
        match (partitions.args().get(2), sources.nulls()) {
            (Some(default), Some(found)) => Ok(zip(&BooleanArray::from(found.inner().clone()), &values, default)?),
            _ => Ok(values),
        }
    })
}

fn edge(call: Call, over: Over, choose: fn(&[u64]) -> Option<&u64>) -> Result<Typed> {
    let skip_nulls = call.args.len() > 1 && *call.required_constant(1)? == true.into();
    let returns = call.data_type(0).clone();
    call.window_kernel(returns, over, move |partitions| {
        let values = &partitions.args()[0];
        let candidates: Vec<_> = match values.logical_nulls().filter(|_| skip_nulls) {
            Some(valid) => valid.valid_indices().map(|row| row as u64).collect(),
            None => (0..values.len() as u64).collect(),
        };
        // Frames only move forward, and so do their places among the candidates.
        let advance = |place: usize, row| place + candidates[place..].iter().take_while(|&&at| at < row as u64).count();
        let (mut start, mut end) = (0, 0);
        let sources = partitions.frames()?.into_iter().map(|frame| {
            (start, end) = (advance(start, frame.start), advance(end, frame.end));
            choose(&candidates[start..end]).copied()
        });
        Ok(take(values, &sources.collect::<UInt64Array>(), None)?)
    })
}
