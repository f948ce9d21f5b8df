//! Turns the elements of arrays into rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, RecordBatch, UInt32Array, UInt32Builder};
use arrow::compute::{take, take_arrays};
use arrow::datatypes::SchemaRef;
use datafusion_common::error::Result;
use futures::{StreamExt, TryStreamExt, stream};

use super::flow::{BATCH_ROWS, Flow, Formula, batch_of, evaluate_all};

impl Flow {
    /// The `kept` columns of each row, once for each element of `arrays`, and then those elements.
    ///
    /// The arrays of a row have the same length. With `outer`, a row that has none is kept, with NULLs.
    pub fn generate(self, schema: SchemaRef, kept: Vec<usize>, arrays: Vec<Formula>, outer: bool) -> Self {
        self.pipe(Arc::clone(&schema), move |input, _| {
            let (schema, kept, arrays) = (Arc::clone(&schema), kept.clone(), arrays.clone());
            let unnest = move |batch: Result<RecordBatch>| -> Result<_> {
                let batch = batch?;
                let lists = evaluate_all(&arrays, &batch)?.iter().map(|array| array.as_list().clone()).collect();
                let (schema, batch) = (Arc::clone(&schema), batch.project(&kept)?);
                Ok(stream::iter(Unnesting { schema, batch, lists, outer, row: 0, element: 0 }))
            };
            Ok(input.map(unnest).try_flatten().boxed())
        })
    }
}

/// The output for one batch of input.
struct Unnesting {
    schema: SchemaRef,
    batch: RecordBatch,
    lists: Vec<ListArray>,
    outer: bool,
    /// Where the next output begins.
    row: usize,
    element: usize,
}

impl Unnesting {
    fn next_batch(&mut self) -> Result<RecordBatch> {
        let mut rows = Vec::with_capacity(BATCH_ROWS);
        let mut elements: Vec<_> = self.lists.iter().map(|_| UInt32Builder::with_capacity(BATCH_ROWS)).collect();
        while self.row < self.batch.num_rows() && rows.len() < BATCH_ROWS {
            let length =
                if self.lists[0].is_valid(self.row) { self.lists[0].value_length(self.row) as usize } else { 0 };
            let taken = (length - self.element).min(BATCH_ROWS - rows.len());
            if length == 0 && self.outer {
                rows.push(self.row as u32);
                elements.iter_mut().for_each(UInt32Builder::append_null);
            }
            rows.extend(std::iter::repeat_n(self.row as u32, taken));
            for (list, elements) in self.lists.iter().zip(&mut elements) {
                let first = list.value_offsets()[self.row] as usize + self.element;
                (first..first + taken).for_each(|element| elements.append_value(element as u32));
            }
            self.element += taken;
            if self.element == length {
                (self.row, self.element) = (self.row + 1, 0);
            }
        }
        let rows = UInt32Array::from(rows);
        let mut columns: Vec<ArrayRef> = take_arrays(self.batch.columns(), &rows, None)?;
        for (list, elements) in self.lists.iter().zip(&mut elements) {
            columns.push(take(list.values(), &elements.finish(), None)?);
        }
        batch_of(&self.schema, columns, rows.len())
    }
}

impl Iterator for Unnesting {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.row < self.batch.num_rows()).then(|| self.next_batch())
    }
}
