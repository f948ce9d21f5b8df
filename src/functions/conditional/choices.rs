//! Functions that give, in each row, one of their arguments.

use std::sync::Arc;

use arrow::array::{Array, ArrayData, AsArray, BooleanArray, MAX_INLINE_VIEW_LEN, StringViewArray, make_array};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{interleave, is_not_null, nullif};
use arrow::datatypes::{ArrowNativeType, DataType};

use crate::functions::framework::Arg;
use crate::functions::framework::prelude::*;
use crate::types::{self, comparison_type, fixed_values, union_type};

/// The argument that each row takes its value from.
pub struct Choices<'a> {
    args: &'a Args,
    default: &'a Arg,
    /// Each overrides those before it, in its rows.
    preferred: Vec<(&'a Arg, BooleanBuffer)>,
}

impl<'a> Choices<'a> {
    pub fn new(args: &'a Args, default: usize) -> Self {
        Self { args, default: args.get(default), preferred: Vec::new() }
    }

    /// Makes `rows` take the argument at `index` instead.
    pub fn prefer(&mut self, index: usize, rows: BooleanBuffer) {
        self.preferred.push((self.args.get(index), rows));
    }

    pub fn gather(&self) -> Result<ArrayRef> {
        match self.args.returns().primitive_width() {
            Some(4) => self.numbers::<i32>(),
            Some(8) => self.numbers::<i64>(),
            Some(16) => self.numbers::<i128>(),
            _ if *self.args.returns() == DataType::Utf8View => Ok(self.texts()),
            _ => self.interleaved(),
        }
    }

    fn numbers<T: ArrowNativeType>(&self) -> Result<ArrayRef> {
        let values = self.overlaid(|arg| fixed_values::<T>(&arg.values));
        let data = ArrayData::builder(self.args.returns().clone()).len(values.len()).nulls(self.nulls());
        Ok(make_array(data.add_buffer(values.into()).build()?))
    }

    /// The result shares the arguments' buffers.
    fn texts(&self) -> ArrayRef {
        let mut buffers = Vec::new();
        let views = self.overlaid(|arg| {
            let (texts, shift) = (arg.values.as_string_view(), buffers.len() as u128);
            buffers.extend_from_slice(texts.data_buffers());
            let moved = |&view: &u128| view + if view as u32 > MAX_INLINE_VIEW_LEN { shift << 64 } else { 0 };
            if shift == 0 { texts.views().clone() } else { texts.views().iter().map(moved).collect() }
        });
        // SAFETY: each view is an argument's, with the number of its buffer raised by the count of those before them.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, self.nulls()) })
    }

    fn overlaid<T: ArrowNativeType>(&self, mut values_of: impl FnMut(&Arg) -> ScalarBuffer<T>) -> Vec<T> {
        let first = values_of(self.default);
        let mut chosen = if self.default.is_constant { vec![first[0]; self.args.rows()] } else { first.to_vec() };
        for (arg, rows) in &self.preferred {
            let values = values_of(arg);
            rows.set_indices().for_each(|row| chosen[row] = values[arg.index(row)]);
        }
        chosen
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let valid = |arg: &Arg| match arg.values.nulls().filter(|nulls| nulls.null_count() > 0) {
            None => BooleanBuffer::new_set(self.args.rows()),
            Some(_) if arg.is_constant => BooleanBuffer::new_unset(self.args.rows()),
            Some(nulls) => nulls.inner().clone(),
        };
        let overlay = |others, (arg, rows): &(&Arg, BooleanBuffer)| &(&valid(arg) & rows) | &(&others & &!rows);
        Some(NullBuffer::new(self.preferred.iter().fold(valid(self.default), overlay))).filter(|it| it.null_count() > 0)
    }

    /// For any type.
    fn interleaved(&self) -> Result<ArrayRef> {
        let mut sources = vec![&*self.default.values];
        let mut picks: Vec<_> = (0..self.args.rows()).map(|row| (0, self.default.index(row))).collect();
        for (arg, rows) in &self.preferred {
            rows.set_indices().for_each(|row| picks[row] = (sources.len(), arg.index(row)));
            sources.push(&*arg.values);
        }
        Ok(interleave(&sources, &picks)?)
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
            choices.prefer(index, is_not_null(&args.array(index)?)?.into_parts().0);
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
            choices.prefer(index, beats(next, &best)?.into_parts().0);
            best = choices.gather()?;
        }
        match arrays.iter().fold(None, |nulls, array| NullBuffer::union(nulls.as_ref(), array.nulls())) {
            Some(valid) => Ok(nullif(&best, &BooleanArray::new(!valid.inner(), None))?),
            None => Ok(best),
        }
    })
}
