//! Applies a filter one condition at a time, so that a value is decoded only if its row has passed so far.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion_common::tree_node::TreeNode;
use datafusion_physical_expr::{PhysicalExpr, split_conjunction};

use super::values::Values;
use super::{ReadRequest, all_of, batch, columns_of, renumbered, selection};
use crate::error::Result;

/// Gives a column's values for the listed rows, or for all if there is no list. It is asked once at most for each column.
type Decode<'a> = dyn FnMut(usize, Option<&[u32]>) -> Result<Values> + 'a;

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
    is_volatile: bool,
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
                is_volatile: predicate.exists(|part| Ok(part.is_volatile_node()))?,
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

    pub fn run(&self, rows: usize, decode: &mut Decode<'_>) -> Result<RecordBatch> {
        let mut survivors = Survivors { rows, chosen: None, decoded: vec![None; self.width], decode };
        for (index, stage) in self.stages.iter().enumerate() {
            let passed = stage.test(index, &mut survivors)?;
            if passed.is_empty() {
                return Ok(RecordBatch::new_empty(Arc::clone(&self.output)));
            }
            survivors.keep(passed.into(), |column| self.is_needed_after(index, column))?;
        }
        survivors.batch(&self.output, 0..self.output.fields().len())
    }

    fn is_needed_after(&self, stage: usize, column: usize) -> bool {
        column < self.output.fields().len()
            || self.stages[stage + 1..].iter().any(|later| later.columns.contains(&column))
    }
}

impl Stage {
    /// The positions, among the survivors, of those that pass.
    fn test(&self, index: usize, survivors: &mut Survivors<'_, '_>) -> Result<Vec<u32>> {
        if let ([column], false) = (&self.columns[..], self.is_volatile) {
            let test = |words: ArrayRef| self.passing(&RecordBatch::try_new(Arc::clone(&self.schema), vec![words])?);
            if let Some(passed) = survivors.values(*column)?.passing_by_dictionary(index, test) {
                return Ok(passed);
            }
        }
        self.passing(&survivors.batch(&self.schema, self.columns.iter().copied())?)
    }

    fn passing(&self, batch: &RecordBatch) -> Result<Vec<u32>> {
        let (truths, nulls) = selection(self.predicate.as_ref(), batch)?.into_parts();
        let truths = nulls.map_or_else(|| truths.clone(), |nulls| &truths & nulls.inner());
        let count = truths.count_set_bits();
        let mut passed = Vec::with_capacity(count);
        match count == truths.len() {
            true => passed.extend(0..count as u32),
            false => passed.extend(truths.set_indices_u32()),
        }
        Ok(passed)
    }
}

/// The rows that have passed so far, and those of their columns that have been decoded.
struct Survivors<'a, 'd> {
    rows: usize,
    /// `None` stands for all the rows.
    chosen: Option<UInt32Array>,
    decoded: Vec<Option<Values>>,
    decode: &'a mut Decode<'d>,
}

impl Survivors<'_, '_> {
    fn values(&mut self, column: usize) -> Result<&mut Values> {
        let chosen = self.chosen.as_ref().map(|chosen| &chosen.values()[..]);
        let values = self.decoded[column].take().map_or_else(|| (self.decode)(column, chosen), Ok)?;
        Ok(self.decoded[column].insert(values))
    }

    fn batch(&mut self, schema: &SchemaRef, columns: impl Iterator<Item = usize>) -> Result<RecordBatch> {
        let arrays = columns.map(|column| self.values(column)?.spell_out()).collect::<Result<_>>()?;
        batch(schema, arrays, self.rows)
    }

    fn keep(&mut self, passed: UInt32Array, is_needed: impl Fn(usize) -> bool) -> Result<()> {
        if std::mem::replace(&mut self.rows, passed.len()) == passed.len() {
            return Ok(());
        }
        for (column, slot) in self.decoded.iter_mut().enumerate() {
            let wanted = slot.take().filter(|_| is_needed(column));
            *slot = wanted.map(|values| values.map(|array| Ok(take(&array, &passed, None)?))).transpose()?;
        }
        self.chosen = Some(match self.chosen.take() {
            Some(chosen) => passed.unary(|row| chosen.value(row as usize)),
            None => passed,
        });
        Ok(())
    }
}
