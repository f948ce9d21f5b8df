//! The scan as a leaf of DataFusion's plan.

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::Schema;
use datafusion_common::error::{DataFusionError, Result as FusionResult};
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion_physical_plan::coop::make_cooperative;
use datafusion_physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};

use super::source::Source;
use super::stream::FileStream;
use super::{DataFile, ScanRequest, TableScan, shares};
use crate::error::Result;
use crate::monitor::Monitor;

pub struct ScanNode {
    /// One for each layout.
    sources: Arc<[Source]>,
    files: Vec<DataFile>,
    request: ScanRequest,
    /// One for each stream. They are made when the first stream starts, since by then joins have filled the sieves.
    shares: OnceLock<Result<Vec<Vec<DataFile>>>>,
    monitor: Monitor,
    properties: Arc<PlanProperties>,
}

impl ScanNode {
    pub fn new(scan: &TableScan, request: &ScanRequest) -> Result<Self> {
        let sources = scan.layouts.iter().map(|layout| Source::new(scan, layout, request));
        let files = scan.files_for(request);
        let fields = request.projection[..request.kept_columns].iter().map(|&position| scan.columns[position].arrow());
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Arc::new(Schema::new(Vec::from_iter(fields)))),
            Partitioning::UnknownPartitioning(shares::useful_streams(&files, request.streams)),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Self {
            sources: sources.collect::<Result<_>>()?,
            files,
            request: request.clone(),
            shares: OnceLock::new(),
            monitor: scan.monitor.clone(),
            properties: Arc::new(properties),
        })
    }

    fn streams(&self) -> usize {
        self.properties.partitioning.partition_count()
    }

    fn share_files(&self) -> Result<Vec<Vec<DataFile>>> {
        let passes = |file: &DataFile| self.request.sieves.iter().all(|sieve| sieve.passes(file.partition));
        let splits = |file: &DataFile| self.sources[file.layout].reader.splits(&file.split);
        if let Some(part) = self.request.part {
            return Ok(vec![shares::of_task(&self.files, part, passes, splits)?]);
        }
        let files = Vec::from_iter(self.files.iter().filter(|file| passes(file)));
        self.monitor.expect_bytes(files.iter().map(|file| file.split.file_size).sum());
        // A file that cannot be read fails in its turn.
        Ok(shares::share(&files, self.streams(), |file| splits(file).unwrap_or(false)))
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
        let shares = self.shares.get_or_init(|| self.share_files()).as_ref().map_err(Clone::clone)?;
        let share = shares.get(stream).cloned().unwrap_or_default();
        let files = FileStream::new(Arc::clone(&self.sources), share, &self.request, self.monitor.clone());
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
        write!(f, "TableScan: {} streams", self.streams())
    }
}
