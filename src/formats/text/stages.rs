//! Applies a filter one condition at a time, so that a field is parsed only if its row has passed so far.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch};
use arrow::compute::{FilterBuilder, prep_null_mask_filter};
use arrow::datatypes::SchemaRef;
use datafusion_physical_expr::{PhysicalExpr, split_conjunction};

use crate::error::Result;
use crate::formats::{ReadRequest, all_of, batch, columns_of, renumbered, selection};

/// Gives a column's values for the listed rows, or for all if there is no list.
type Decode<'a> = dyn FnMut(usize, Option<&[u32]>) -> Result<ArrayRef> + 'a;

pub struct Stages {
    stages: Vec<Stage>,
    /// How many columns are read, including those that only the filter needs.
    width: usize,
    output: SchemaRef,
}

struct Stage {
    /// Over `schema`, which has just the `columns`.
    predicate: Arc<dyn PhysicalExpr>,
    schema: SchemaRef,
    columns: Vec<usize>,
}

impl Stages {
    pub fn new(request: &ReadRequest) -> Result<Self> {
        let schema = request.schema();
        let width = request.projection.len();
        let Some(filter) = &request.filter else { return Ok(Self { stages: Vec::new(), width, output: schema }) };
        let conditions = split_conjunction(&filter.predicate);
        let runs = conditions.chunk_by(|a, b| columns_of(a) == columns_of(b));
        let stages = runs.filter_map(|run| all_of(run.iter().copied().cloned())).map(|predicate| {
            let columns = columns_of(&predicate);
            Ok(Stage {
                predicate: renumbered(predicate, &columns)?,
                schema: Arc::new(schema.project(&columns)?),
                columns,
            })
        });
        let output = Arc::new(schema.project(&Vec::from_iter(0..filter.kept_columns))?);
        Ok(Self { stages: stages.collect::<Result<_>>()?, width, output })
    }

    pub fn output(&self) -> &SchemaRef {
        &self.output
    }

    pub fn run(&self, mut rows: usize, decode: &mut Decode<'_>) -> Result<RecordBatch> {
        let mut decoded: Vec<Option<ArrayRef>> = vec![None; self.width];
        let mut chosen: Option<Vec<u32>> = None;
        let mut fetch = |decoded: &mut [Option<ArrayRef>], column: usize, chosen: Option<&[u32]>| {
            let array = decoded[column].take().map_or_else(|| decode(column, chosen), Ok)?;
            Ok(Arc::clone(decoded[column].insert(array)))
        };
        for (index, stage) in self.stages.iter().enumerate() {
            let inputs = stage.columns.iter().map(|&column| fetch(&mut decoded, column, chosen.as_deref()));
            let inputs = batch(&stage.schema, inputs.collect::<Result<_>>()?, rows)?;
            let mut passed = selection(stage.predicate.as_ref(), &inputs)?;
            if passed.null_count() > 0 {
                passed = prep_null_mask_filter(&passed);
            }
            match passed.true_count() {
                0 => return Ok(RecordBatch::new_empty(Arc::clone(&self.output))),
                count if count == rows => continue,
                count => rows = count,
            }
            let mut survivors = Vec::with_capacity(rows);
            survivors.extend(
                passed.values().set_indices_u32().map(|row| chosen.as_ref().map_or(row, |old| old[row as usize])),
            );
            chosen = Some(survivors);
            let filter = FilterBuilder::new(&passed).build();
            for (column, slot) in decoded.iter_mut().enumerate() {
                let wanted = slot.take().filter(|_| self.is_needed_after(index, column));
                *slot = wanted.map(|array| filter.filter(&array)).transpose()?;
            }
        }
        let columns = (0..self.output.fields().len()).map(|column| fetch(&mut decoded, column, chosen.as_deref()));
        batch(&self.output, columns.collect::<Result<_>>()?, rows)
    }

    fn is_needed_after(&self, stage: usize, column: usize) -> bool {
        column < self.output.fields().len()
            || self.stages[stage + 1..].iter().any(|later| later.columns.contains(&column))
    }
}
