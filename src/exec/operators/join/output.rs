//! Which rows a join gives, and which columns of them.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{FieldRef, SchemaRef};
use datafusion_common::error::Result;

use crate::exec::operators::flow::batch_of;

/// Which rows a join gives.
#[derive(Clone, Copy)]
pub struct Yields {
    pub pairs: bool,
    /// Rows of each side that are given by themselves, with NULL for the other side.
    pub held: Alone,
    pub streamed: Alone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alone {
    None,
    Matched,
    Unmatched,
    All,
}

/// Columns that are taken from a row of each side.
pub struct Picks {
    pub columns: Vec<Pick>,
    pub schema: SchemaRef,
}

#[derive(Clone, Copy)]
pub enum Pick {
    Held(usize),
    Streamed(usize),
    /// Whether a row that is given alone has a match.
    Mark,
}

/// Some rows of these columns. `None` stands for all of them.
type Chosen<'a> = (&'a [ArrayRef], Option<&'a UInt32Array>);

impl Alone {
    pub(super) fn gives(self, matched: bool) -> bool {
        self == Self::All || self == if matched { Self::Matched } else { Self::Unmatched }
    }

    /// The rows to give, and whether each of those has a match.
    pub(super) fn choose(self, matched: impl Iterator<Item = bool>) -> (UInt32Array, ArrayRef) {
        let (rows, marks): (Vec<u32>, Vec<bool>) =
            (0..).zip(matched).filter(|(_, matched)| self.gives(*matched)).unzip();
        (rows.into(), Arc::new(BooleanArray::from(marks)))
    }
}

impl Picks {
    /// The columns of a side that is absent are NULL.
    pub(super) fn gather(
        &self,
        held: Option<Chosen<'_>>,
        streamed: Option<Chosen<'_>>,
        marks: Option<ArrayRef>,
        rows: usize,
    ) -> Result<RecordBatch> {
        let column = |(pick, field): (&Pick, &FieldRef)| match (*pick, held, streamed, &marks) {
            (Pick::Held(column), Some((batch, chosen)), ..) | (Pick::Streamed(column), _, Some((batch, chosen)), _) => {
                chosen.map_or_else(|| Ok(Arc::clone(&batch[column])), |chosen| take(&batch[column], chosen, None))
            }
            (Pick::Mark, .., Some(marks)) => Ok(Arc::clone(marks)),
            _ => Ok(new_null_array(field.data_type(), rows)),
        };
        batch_of(
            &self.schema,
            self.columns.iter().zip(self.schema.fields()).map(column).collect::<Result<_, _>>()?,
            rows,
        )
    }
}
