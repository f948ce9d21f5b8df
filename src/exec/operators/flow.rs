//! A flow of batches in one or more streams, and the one adapter between our operators and DataFusion's.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion_common::error::{DataFusionError, Result};
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::expressions::Column;
use datafusion_physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion_physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;

use crate::formats;

/// Operators that multiply rows cut their output to about this many.
pub(super) const BATCH_ROWS: usize = 8192;

/// An expression over the columns of a batch.
pub type Formula = Arc<dyn PhysicalExpr>;
pub type Stream = BoxStream<'static, Result<RecordBatch>>;

/// Where order matters, the rows of each stream come before those of the next.
#[derive(Clone, Debug)]
pub struct Flow(pub(super) Arc<dyn ExecutionPlan>);

impl Flow {
    pub fn new(plan: Arc<dyn ExecutionPlan>) -> Self {
        Self(plan)
    }

    pub fn from_batches(schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        Self::source(schema, 1, move |_, _| Ok(stream::iter(batches.clone()).map(Ok).boxed()))
    }

    pub fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    pub fn streams(&self) -> usize {
        self.0.properties().partitioning.partition_count()
    }

    pub(in crate::exec) fn open(&self, stream: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.0.execute(stream, context)
    }

    /// A flow whose streams come from `open`.
    pub(super) fn source(
        schema: SchemaRef,
        streams: usize,
        open: impl Fn(usize, Arc<TaskContext>) -> Result<Stream> + Send + Sync + 'static,
    ) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(streams),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Self(Arc::new(Source { properties: Arc::new(properties), open: Box::new(open) }))
    }

    /// A flow that can be opened once.
    pub fn from_stream(schema: SchemaRef, stream: Stream) -> Self {
        let stream = Mutex::new(Some(stream));
        Self::source(schema, 1, move |_, _| {
            stream.lock().take().ok_or_else(|| DataFusionError::Internal("a stream was opened twice".into()))
        })
    }

    /// Passes each stream through `operator`.
    pub(super) fn pipe(
        self,
        schema: SchemaRef,
        operator: impl Fn(Stream, &Arc<TaskContext>) -> Result<Stream> + Send + Sync + 'static,
    ) -> Self {
        Self::source(schema, self.streams(), move |stream, context| {
            operator(self.open(stream, Arc::clone(&context))?.boxed(), &context)
        })
    }

    /// Passes each batch through `operator`.
    pub(super) fn map(
        self,
        schema: SchemaRef,
        operator: impl Fn(RecordBatch) -> Result<RecordBatch> + Send + Sync + 'static,
    ) -> Self {
        let operator = Arc::new(operator);
        self.pipe(schema, move |input, _| {
            let operator = Arc::clone(&operator);
            let filled = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
            Ok(filled.map(move |batch| operator(batch?)).boxed())
        })
    }
}

/// [`formats::batch`], with the error that streams carry.
pub(super) fn batch_of(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(formats::batch(schema, columns, rows)?)
}

pub fn evaluate(formula: &Formula, batch: &RecordBatch) -> Result<ArrayRef> {
    formula.evaluate(batch)?.into_array(batch.num_rows())
}

pub(super) fn evaluate_all(formulas: &[Formula], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    formulas.iter().map(|formula| evaluate(formula, batch)).collect()
}

pub(super) fn types_of(formulas: &[Formula], schema: &Schema) -> Result<Vec<DataType>> {
    formulas.iter().map(|formula| formula.data_type(schema)).collect()
}

/// The columns of `schema` at these positions.
pub(super) fn columns(schema: &Schema, positions: Range<usize>) -> Vec<Formula> {
    positions.map(|position| Arc::new(Column::new(schema.field(position).name(), position)) as Formula).collect()
}

type Open = dyn Fn(usize, Arc<TaskContext>) -> Result<Stream> + Send + Sync;

/// DataFusion sees it as a leaf: no rule rewrites a flow once it is built.
struct Source {
    properties: Arc<PlanProperties>,
    open: Box<Open>,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl DisplayAs for Source {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for Source {
    fn name(&self) -> &str {
        "Flow"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(&self, _: &mut dyn FnMut(&Formula) -> Result<TreeNodeRecursion>) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), (self.open)(partition, context)?)))
    }
}
