//! LazySimpleSerDe, and MultiDelimitSerDe, which differs in its separator between fields.

use arrow::array::RecordBatch;

use super::{Deserializer, Faults, checked_column};
use crate::error::Result;
use crate::formats::stages::Stages;
use crate::formats::text::grid::Grid;
use crate::formats::text::lines::lines;
use crate::formats::text::marks::count_lines;
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::values::Values;
use crate::formats::{ReadRequest, batch};
use crate::types::HiveType;

pub struct Delimited {
    options: TextOptions,
    /// MultiDelimitSerDe's.
    long_separator: Option<Vec<u8>>,
    table_width: usize,
    /// With each one's position in the table.
    columns: Vec<(usize, HiveType)>,
    stages: Stages,
    counts_only: bool,
}

impl Delimited {
    pub fn new(request: &ReadRequest, options: &TextOptions, long_separator: Option<&str>) -> Result<Self> {
        options.check_nesting(&request.layout)?;
        let types = request.columns().map(|column| column.data_type.clone());
        Ok(Self {
            options: options.clone(),
            long_separator: long_separator.map(Vec::from),
            table_width: request.layout.columns.len(),
            columns: request.projection.iter().copied().zip(types).collect(),
            stages: Stages::new(request)?,
            counts_only: request.projection.is_empty() && request.filter.is_none(),
        })
    }

    fn decode(&self, data: &[u8], grid: &Grid, faults: &mut Faults) -> Result<RecordBatch> {
        let decoding = Decoding::new(&self.options, data);
        let mut fields = Vec::new();
        self.stages.run(grid.rows(), &mut |column, chosen| {
            let (position, data_type) = &self.columns[column];
            grid.column(*position, chosen, &mut fields);
            decoding.mark_nulls(&mut fields);
            let row_at = |index: usize| chosen.map_or(index, |rows| rows[index] as usize);
            let mut fault = |index| faults.untidy.push((grid.row_start(row_at(index)), *position));
            if !grid.is_exact() {
                let is_misfit = |row| grid.misfits(row, *position, data);
                (0..fields.len()).filter(|&index| is_misfit(row_at(index))).for_each(&mut fault);
            }
            checked_column(&decoding, data, data_type, &fields, &mut fault).map(Values::plain)
        })
    }
}

impl Deserializer for Delimited {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch> {
        let mut grid = Grid::default();
        grid.index_rows(data, rows, self.table_width, self.long_separator.as_deref(), &self.options);
        self.decode(data, &grid, faults)
    }

    fn block(&self, block: &[u8], grid: &mut Grid, faults: &mut Faults) -> Result<RecordBatch> {
        if self.counts_only {
            batch(self.stages.output(), Vec::new(), count_lines(block))
        } else if self.long_separator.is_some() {
            self.rows(block, &Vec::from_iter(lines(block)), faults)
        } else {
            grid.index_lines(block, self.table_width, &self.options);
            self.decode(block, grid, faults)
        }
    }

    fn applies_filter(&self) -> bool {
        true
    }
}
