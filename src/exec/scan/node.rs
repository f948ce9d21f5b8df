//! The scan as a leaf of DataFusion's plan.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result as FusionResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};

use super::source::Source;
use super::stream::FileStream;
use super::{DataFile, ScanRequest, TableScan, shares};
use crate::error::Result;
use crate::monitor::Monitor;

pub struct ScanNode {
    /// One for each layout.
    sources: Arc<[Source]>,
    /// One for each stream.
    shares: Vec<Vec<DataFile>>,
    limit: Option<usize>,
    monitor: Monitor,
    properties: Arc<PlanProperties>,
}

impl ScanNode {
    pub fn new(scan: &TableScan, request: &ScanRequest) -> Result<Self> {
        let sources = scan.layouts.iter().map(|layout| Source::new(scan, layout, request));
        let sources: Arc<[Source]> = sources.collect::<Result<_>>()?;
        let shares =
            shares::share(&scan.files, request.streams, |file| sources[file.layout].reader.splits(&file.split.path));
        let fields = request.projection[..request.kept_columns].iter().map(|&position| scan.columns[position].arrow());
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Arc::new(Schema::new(Vec::from_iter(fields)))),
            Partitioning::UnknownPartitioning(shares.len()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        scan.monitor.expect_bytes(scan.bytes());
        Ok(Self {
            sources,
            shares,
            limit: request.limit,
            monitor: scan.monitor.clone(),
            properties: Arc::new(properties),
        })
    }
}

impl ExecutionPlan for ScanNode {
    fn name(&self) -> &'static str {
        "TableScan"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> FusionResult<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> FusionResult<TreeNodeRecursion>,
    ) -> FusionResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, stream: usize, _: Arc<TaskContext>) -> FusionResult<SendableRecordBatchStream> {
        let files =
            FileStream::new(Arc::clone(&self.sources), self.shares[stream].clone(), self.limit, self.monitor.clone());
        let batches = futures::stream::iter(files.map(|batch| batch.map_err(DataFusionError::from)));
        Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches))))
    }
}

impl fmt::Debug for ScanNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}

impl DisplayAs for ScanNode {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TableScan: {} streams", self.shares.len())
    }
}
