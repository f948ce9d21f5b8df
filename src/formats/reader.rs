//! What a scan asks of a format, and what it gets back.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion_common::tree_node::{Transformed, TreeNode};
use datafusion_expr::Operator;
use datafusion_physical_expr::utils::collect_columns;
use datafusion_physical_expr::{PhysicalExpr, expressions};
use itertools::Itertools;

use super::Layout;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::types::Column;
use crate::warehouse::{FilePath, OpenFile};

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Reads files of one layout, on any number of threads at once. The scan adds the file's name to errors, reports
/// progress, and checks for cancellation between batches.
pub trait Reader: Send + Sync {
    /// The split's rows in file order, with the columns of [`ReadRequest::projection`].
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches>;

    /// Whether the file may be read in byte ranges. If so, each row must belong to exactly one range, wherever they are cut.
    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(false)
    }

    /// Whether batches come as [`Filter::apply`] would leave them. Otherwise the filter is only a hint for skipping data.
    fn applies_filter(&self) -> bool {
        false
    }

    /// A quick guess at the rows in a whole file, for choosing a join order.
    fn estimate_rows(&self, _file: &Split) -> Option<u64> {
        None
    }
}

#[derive(Clone, Debug)]
pub struct ReadRequest {
    pub layout: Layout,
    /// Distinct positions in `layout.columns`, in any order. It is empty when rows are only counted.
    pub projection: Vec<usize>,
    pub filter: Option<Filter>,
    /// Asks for one more column, of `Int64`: the offset in the file of each row, or of its block. A reader may ignore
    /// this, and the start of the split then stands in. Never set together with `filter`.
    pub offsets: bool,
    pub monitor: Monitor,
}

impl ReadRequest {
    /// Asks for every row and column.
    pub fn all(layout: Layout, monitor: Monitor) -> Self {
        Self { projection: (0..layout.columns.len()).collect(), layout, filter: None, offsets: false, monitor }
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.projection.iter().map(|&position| &self.layout.columns[position])
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(Vec::from_iter(self.columns().map(Column::arrow))))
    }
}

/// A batch that keeps its row count even if it has no columns.
pub fn batch(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)
}

#[derive(Clone, Debug)]
pub struct Filter {
    /// Over the columns of [`ReadRequest::schema`].
    pub predicate: Arc<dyn PhysicalExpr>,
    /// How many leading columns are wanted afterwards. The others are read only for the predicate.
    pub kept_columns: usize,
}

impl Filter {
    pub fn apply(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let selected = selection(self.predicate.as_ref(), batch)?;
        Ok(filter_record_batch(&batch.project(&Vec::from_iter(0..self.kept_columns))?, &selected)?)
    }
}

/// The value of a predicate for each row.
pub fn selection(predicate: &dyn PhysicalExpr, batch: &RecordBatch) -> Result<BooleanArray> {
    Ok(predicate.evaluate(batch)?.into_array(batch.num_rows())?.as_boolean().clone())
}

/// Unlike DataFusion's `conjunction`, gives a balanced tree, which thousands of conditions do not make deep.
pub fn all_of(conditions: impl IntoIterator<Item = Arc<dyn PhysicalExpr>>) -> Option<Arc<dyn PhysicalExpr>> {
    conditions.into_iter().tree_reduce(|left, right| Arc::new(expressions::BinaryExpr::new(left, Operator::And, right)))
}

/// The positions of the columns that an expression reads, in order.
pub fn columns_of(expression: &Arc<dyn PhysicalExpr>) -> Vec<usize> {
    collect_columns(expression).iter().map(expressions::Column::index).sorted().dedup().collect()
}

/// The same expression, for batches that have just these of its input's columns.
pub fn renumbered(expression: Arc<dyn PhysicalExpr>, columns: &[usize]) -> Result<Arc<dyn PhysicalExpr>> {
    let renumber = |node: Arc<dyn PhysicalExpr>| {
        let Some(column) = node.downcast_ref::<expressions::Column>() else { return Ok(Transformed::no(node)) };
        let index = columns.iter().position(|&kept| kept == column.index());
        let index = index.ok_or_else(|| Error::internal(format!("{column} is not among the columns read")))?;
        Ok(Transformed::yes(Arc::new(expressions::Column::new(column.name(), index)) as _))
    };
    Ok(expression.transform(renumber)?.data)
}

/// A file, or a range of its bytes.
#[derive(Clone, Debug)]
pub struct Split {
    pub path: FilePath,
    pub file_size: u64,
    pub range: Range<u64>,
    /// The folder of its table or partition, if that holds Hive's `base_` or `delta_` folders, which may delete its rows.
    pub layered_in: Option<Arc<FilePath>>,
    /// The file, if it has been opened ahead of its turn.
    pub fetched: Option<OpenFile>,
}

impl Split {
    pub fn whole(path: impl Into<FilePath>, file_size: u64) -> Self {
        Self { path: path.into(), file_size, range: 0..file_size, layered_in: None, fetched: None }
    }

    pub fn open(&self) -> Result<OpenFile> {
        Ok(self.fetched.clone().map_or_else(|| self.path.open(self.file_size), Ok)?)
    }

    /// Opens a remote file, and starts to fetch it. A failure comes again when it is read.
    pub fn prefetch(&mut self) {
        if self.path.is_remote() && self.fetched.is_none() {
            self.fetched = self.open().ok().inspect(|file| file.prefetch(&self.range));
        }
    }
}
