//! Functions that give, in each row, one of their arguments.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{interleave, is_not_null, nullif};

use crate::functions::framework::prelude::*;
use crate::types::{self, comparison_type, union_type};

/// The argument that each row takes its value from.
pub struct Choices<'a> {
    args: &'a Args,
    sources: Vec<&'a dyn Array>,
    /// For each row, a source and a place in it.
    picks: Vec<(usize, usize)>,
}

impl<'a> Choices<'a> {
    pub fn new(args: &'a Args, default: usize) -> Self {
        let arg = args.get(default);
        Self { args, sources: vec![&*arg.values], picks: (0..args.rows()).map(|row| (0, arg.index(row))).collect() }
    }

    /// Makes `rows` take the argument at `index` instead.
    pub fn prefer(&mut self, index: usize, rows: &BooleanBuffer) {
        let (arg, source) = (self.args.get(index), self.sources.len());
        self.sources.push(&*arg.values);
        rows.set_indices().for_each(|row| self.picks[row] = (source, arg.index(row)));
    }

    pub fn gather(&self) -> Result<ArrayRef> {
        Ok(interleave(&self.sources, &self.picks)?)
    }
}

pub fn true_rows(condition: &dyn Array) -> BooleanBuffer {
    let values = condition.as_boolean().values();
    condition.nulls().map_or_else(|| values.clone(), |valid| values & valid.inner())
}

pub fn coalesce(mut call: Call) -> Result<Typed> {
    let returns = call.unify(0..call.args.len())?;
    call.args.retain(|arg| !arg.is_null());
    if let Some(last) = call.args.iter().position(|arg| arg.constant().is_some()) {
        call.args.truncate(last + 1);
    }
    if call.args.len() < 2 {
        return call.args.pop().map_or_else(|| Typed::null(returns), Ok);
    }
    call.kernel(returns, |args| {
        let complete = args.all().iter().position(|arg| arg.values.logical_null_count() == 0);
        let last @ 1.. = complete.unwrap_or(args.all().len() - 1) else { return args.array(0) };
        let mut choices = Choices::new(args, last);
        for index in (0..last).rev() {
            choices.prefer(index, is_not_null(&args.array(index)?)?.values());
        }
        choices.gather()
    })
}

pub fn null_if_equal(mut call: Call) -> Result<Typed> {
    let (returns, zone) = (call.data_type(0).clone(), call.environment.zone);
    if returns == HiveType::Void {
        return Err(call.wrong_type(0, "of a known type"));
    }
    let common = call.joined_type(0..2, union_type)?;
    call.convert(1, &common)?;
    call.kernel(returns.clone(), move |args| {
        let values = args.array(0)?;
        Ok(nullif(&values, &eq(&types::cast(&values, &returns, &common, zone)?, args.get(1))?)?)
    })
}

/// `greatest` or `least`.
pub fn extreme(mut call: Call, beats: fn(&ArrayRef, &ArrayRef) -> Result<BooleanArray>) -> Result<Typed> {
    let returns = call.joined_type(0..call.args.len(), comparison_type).unwrap_or(HiveType::Double);
    call.convert_all(&returns)?;
    if returns == HiveType::Void {
        return Typed::null(returns);
    }
    call.kernel(returns, move |args| {
        let arrays = args.arrays()?;
        let (mut choices, mut best) = (Choices::new(args, 0), Arc::clone(&arrays[0]));
        for (index, next) in arrays.iter().enumerate().skip(1) {
            choices.prefer(index, beats(next, &best)?.values());
            best = choices.gather()?;
        }
        match arrays.iter().fold(None, |nulls, array| NullBuffer::union(nulls.as_ref(), array.nulls())) {
            Some(valid) => Ok(nullif(&best, &BooleanArray::new(!valid.inner(), None))?),
            None => Ok(best),
        }
    })
}
