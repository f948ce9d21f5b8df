//! Aggregates whose state is a few numbers.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;

use super::{Grouping, Groups, Reduce};
use crate::error::Result;

/// Frames up to this size are summed afresh from left to right, which rounds as Hive does and is fastest.
const SMALL_FRAME: usize = 16;

/// `Input` and `State` are arrays of numbers. `Input` takes the first arguments, and `State` starts as zeros.
pub trait Fold: 'static {
    type Number: ArrowPrimitiveType;
    type Input: Numbers<Self::Number>;
    type State: Numbers<Self::Number>;

    fn add(state: &mut Self::State, input: Self::Input);
    /// `later` is the state of rows that come after those of `state`.
    fn merge(state: &mut Self::State, later: Self::State);
}

pub trait Numbers<T: ArrowPrimitiveType>: Copy + Default + Send + Sync + AsRef<[T::Native]> {
    const COUNT: usize;

    /// Reads the first `COUNT` columns by row.
    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self;
}

impl<T: ArrowPrimitiveType, const N: usize> Numbers<T> for [T::Native; N]
where
    Self: Default,
{
    const COUNT: usize = N;

    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
        let columns: [&[T::Native]; N] = std::array::from_fn(|index| &columns[index].as_primitive::<T>().values()[..]);
        move |row| std::array::from_fn(|index| columns[index][row])
    }
}

type Finish<F> = dyn Fn(&[<F as Fold>::State]) -> Result<ArrayRef> + Send + Sync;

pub(super) fn definition<F: Fold>(finish: Arc<Finish<F>>) -> (Arc<Reduce>, Grouping) {
    let shared = Arc::clone(&finish);
    let groups = move || Box::new(States::<F> { states: Vec::new(), finish: Arc::clone(&shared) }) as Box<dyn Groups>;
    (Arc::new(move |args, ranges| finish(&over_ranges::<F>(args, ranges))), Grouping::Folded(Box::new(groups)))
}

/// A sliding range costs a constant time a row, with no need to subtract: it is split at `middle`, the states of all
/// suffixes of its front are kept, and its back is extended.
fn over_ranges<F: Fold>(args: &[ArrayRef], ranges: &[Range<usize>]) -> Vec<F::State> {
    if ranges.iter().all(Range::is_empty) {
        return vec![F::State::default(); ranges.len()];
    }
    let input = F::Input::reader(args);
    let extended = |mut state, rows: Range<usize>| {
        rows.for_each(|row| F::add(&mut state, input(row)));
        state
    };
    let merged = |mut state, later| {
        F::merge(&mut state, later);
        state
    };
    let empty = F::State::default();
    let (mut suffixes, mut middle, mut back, mut end) = (Vec::new(), 0, empty, 0);
    let state = |range: &Range<usize>| {
        if range.start >= end || (range.start > middle && range.len() <= SMALL_FRAME) {
            (middle, back, end) = (range.start, empty, range.start);
        } else if range.start > middle {
            suffixes.clear();
            suffixes.extend(range.clone().rev().scan(empty, |suffix, row| {
                *suffix = merged(extended(empty, row..row + 1), *suffix);
                Some(*suffix)
            }));
            (middle, back, end) = (range.end, empty, range.end);
        }
        (back, end) = (extended(back, end..range.end), range.end);
        (middle - range.start).checked_sub(1).map_or(back, |index| merged(suffixes[index], back))
    };
    ranges.iter().map(state).collect()
}

struct States<F: Fold> {
    states: Vec<F::State>,
    finish: Arc<Finish<F>>,
}

impl<F: Fold> Groups for States<F> {
    fn state_types(&self) -> Vec<DataType> {
        vec![F::Number::DATA_TYPE; F::State::COUNT]
    }

    fn grow(&mut self, groups: usize) {
        self.states.resize(groups, F::State::default());
    }

    fn len(&self) -> usize {
        self.states.len()
    }

    fn add(&mut self, args: &[ArrayRef], groups: &[usize], valid: Option<&NullBuffer>) -> Result<()> {
        let (input, states) = (F::Input::reader(args), self.states.as_mut_slice());
        match valid {
            Some(valid) => valid.valid_indices().for_each(|row| F::add(&mut states[groups[row]], input(row))),
            // A lone state can stay in registers.
            None if let [only] = states => {
                let mut state = *only;
                (0..groups.len()).for_each(|row| F::add(&mut state, input(row)));
                *only = state;
            }
            None => groups.iter().enumerate().for_each(|(row, &group)| F::add(&mut states[group], input(row))),
        }
        Ok(())
    }

    fn merge(&mut self, states: &[ArrayRef], groups: &[usize]) -> Result<()> {
        let state = F::State::reader(states);
        groups.iter().enumerate().for_each(|(row, &group)| F::merge(&mut self.states[group], state(row)));
        Ok(())
    }

    fn states(&mut self, count: usize) -> Result<Vec<ArrayRef>> {
        let column = |index: usize| {
            let values = self.states[..count].iter().map(|state| state.as_ref()[index]);
            Arc::new(PrimitiveArray::<F::Number>::from_iter_values(values)) as ArrayRef
        };
        Ok((0..F::State::COUNT).map(column).collect())
    }

    fn results(&mut self, count: usize) -> Result<ArrayRef> {
        (self.finish)(&self.states[..count])
    }

    fn discard(&mut self, count: usize) {
        self.states = self.states.split_off(count);
        self.states.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }
}
