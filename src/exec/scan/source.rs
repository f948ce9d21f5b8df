//! Makes the rows of one layout's files into those of the table, whose columns may have changed since.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion_physical_expr::split_conjunction;
use itertools::Itertools;

use super::{DataFile, OFFSET_COLUMN, ScanRequest, TableScan};
use crate::error::{Error, Result};
use crate::formats::acid::row_id_column;
use crate::formats::registry::Serde;
use crate::formats::{Filter, Layout, ReadRequest, Reader, all_of, batch, columns_of, renumbered};
use crate::settings::Settings;
use crate::types::{self, Column, HiveType, Zone};
use crate::warehouse::{Namespace, Partition, Table};

/// With the columns as a query sees them.
pub fn layout_to_read(
    table: &Table,
    partition: Option<&Partition>,
    settings: &Settings,
    namespace: &Namespace,
) -> Layout {
    let mut layout = Layout::to_read(table, partition, settings, namespace);
    layout.columns = layout.columns.iter().map(Column::with_lowercase_fields).collect();
    if table.is_updatable() && layout.serde() == Ok(Serde::Orc) {
        layout.columns.push(row_id_column());
    }
    layout
}

/// Where a projected column's values come from.
enum Origin {
    /// This column of the reader's batches.
    Read(usize),
    Converted {
        index: usize,
        from: HiveType,
        to: HiveType,
    },
    /// The partition is older than the column.
    Missing,
    /// The value in each partition.
    Key(ArrayRef),
    FileName,
    /// This column of the reader's batches, if it has it.
    Offset(usize),
}

pub struct Source {
    pub reader: Arc<dyn Reader>,
    /// A filter that the reader was given, but does not apply exactly.
    read_filter: Option<Filter>,
    /// For each column that is output, or that `late_filter` reads.
    origins: Vec<Origin>,
    schema: SchemaRef,
    /// The conditions that involve more than the reader's columns.
    late_filter: Option<Filter>,
    zone: Zone,
}

impl Source {
    pub fn new(scan: &TableScan, layout: &Layout, request: &ScanRequest) -> Result<Self> {
        let position_of = |column: usize| request.projection[column];
        let offsets = request.projection.iter().any(|&position| scan.columns[position].name == OFFSET_COLUMN);
        let in_layout = |column| layout_position(scan, layout, position_of(column));
        let stored = |column| in_layout(column).map(|position| &layout.columns[position]);
        let is_as_read = |column| {
            !offsets && stored(column).is_some_and(|old| old.data_type == scan.columns[position_of(column)].data_type)
        };
        let conditions = request.filter.iter().flat_map(split_conjunction).cloned();
        let (early, late): (Vec<_>, Vec<_>) = conditions.partition(|condition| {
            let columns = columns_of(condition);
            !columns.is_empty() && columns.into_iter().all(is_as_read)
        });
        let (early, late) = (all_of(early), all_of(late));

        // These are positions in the request's projection.
        let assembled = (0..request.kept_columns).chain(late.iter().flat_map(columns_of)).unique().collect_vec();
        let kept = assembled.iter().copied().filter(|&column| stored(column).is_some()).collect_vec();
        let read = kept.iter().copied().chain(early.iter().flat_map(columns_of)).unique().collect_vec();

        let filter = |predicate, columns: &[usize], kept_columns| {
            renumbered(predicate, columns).map(|predicate| Filter { predicate, kept_columns })
        };
        let read_filter = early.map(|predicate| filter(predicate, &read, kept.len())).transpose()?;
        let reader = layout.format()?.reader(ReadRequest {
            layout: layout.clone(),
            projection: read.iter().copied().filter_map(in_layout).collect(),
            filter: read_filter.clone(),
            offsets,
            monitor: scan.monitor.clone(),
        })?;
        let origin = |&column: &usize| match kept.iter().position(|&other| other == column).zip(stored(column)) {
            Some((index, old)) => read_origin(index, old, &scan.columns[position_of(column)]),
            None => Ok(other_origin(scan, position_of(column), kept.len())),
        };
        let fields = assembled.iter().map(|&column| scan.columns[position_of(column)].arrow());
        Ok(Self {
            read_filter: read_filter.filter(|_| !reader.applies_filter()),
            reader,
            origins: assembled.iter().map(origin).collect::<Result<_>>()?,
            schema: Arc::new(Schema::new(fields.collect_vec())),
            late_filter: late.map(|predicate| filter(predicate, &assembled, request.kept_columns)).transpose()?,
            zone: layout.settings.zone(),
        })
    }

    /// The requested rows and columns, from a batch that the reader gave for `file`.
    pub fn finish(&self, file: &DataFile, mut read: RecordBatch) -> Result<RecordBatch> {
        if let Some(filter) = &self.read_filter {
            read = filter.apply(&read)?;
        }
        let rows = read.num_rows();
        let columns = self.origins.iter().zip(self.schema.fields()).map(|(origin, field)| match origin {
            Origin::Read(index) => Ok(Arc::clone(read.column(*index))),
            // `ObjectInspectorConverters` wraps seconds that do not fit, where CAST gives NULL.
            Origin::Converted { index, from: from @ HiveType::Timestamp, to } if to.is_integer() => {
                let seconds = types::cast(read.column(*index), from, &HiveType::BigInt, self.zone)?;
                types::cast(&seconds, &HiveType::BigInt, to, self.zone)
            }
            Origin::Converted { index, from, to } => types::cast(read.column(*index), from, to, self.zone),
            Origin::Missing => Ok(new_null_array(field.data_type(), rows)),
            Origin::Key(values) => repeated(values, file.partition, rows),
            Origin::FileName => {
                let name = StringViewArray::from(vec![file.split.path.uri().as_str()]);
                repeated(&(Arc::new(name) as ArrayRef), 0, rows)
            }
            Origin::Offset(index) => Ok(read
                .columns()
                .get(*index)
                .cloned()
                .unwrap_or_else(|| Arc::new(Int64Array::from_value(file.split.range.start as i64, rows)))),
        });
        let assembled = batch(&self.schema, columns.collect::<Result<_>>()?, rows)?;
        match &self.late_filter {
            Some(filter) => filter.apply(&assembled),
            None => Ok(assembled),
        }
    }
}

/// Where a layout has the scan's column at `position`. Of the virtual columns, a reader gives `ROW__ID` as its last.
fn layout_position(scan: &TableScan, layout: &Layout, position: usize) -> Option<usize> {
    if position < scan.stored_columns {
        return (position < layout.columns.len()).then_some(position);
    }
    let is_row_id = scan.columns[position] == row_id_column() && layout.columns.last() == Some(&scan.columns[position]);
    is_row_id.then(|| layout.columns.len() - 1)
}

fn read_origin(index: usize, old: &Column, new: &Column) -> Result<Origin> {
    let (from, to) = (old.data_type.clone(), new.data_type.clone());
    if from == to {
        Ok(Origin::Read(index))
    } else if types::can_cast(&from, &to) {
        Ok(Origin::Converted { index, from, to })
    } else {
        Err(Error::execution(format!("Column {} is {to} in the table, but {from} in a partition", new.name))
            .hint("Change the column with CASCADE, so that partitions follow the table."))
    }
}

fn other_origin(scan: &TableScan, position: usize, columns_read: usize) -> Origin {
    match position.checked_sub(scan.stored_columns) {
        None => Origin::Missing,
        Some(key) if key < scan.partition_values.len() => Origin::Key(Arc::clone(&scan.partition_values[key])),
        Some(key) if key == scan.partition_values.len() => Origin::FileName,
        Some(key) if key == scan.partition_values.len() + 1 => Origin::Offset(columns_read),
        Some(_) => Origin::Missing,
    }
}

fn repeated(values: &ArrayRef, index: usize, rows: usize) -> Result<ArrayRef> {
    Ok(take(values, &UInt32Array::from_value(index as u32, rows), None)?)
}
