//! A statement as Ballista sees it: one opaque node for each stage, joined by the exchanges at which it cuts a plan.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, UInt64Array};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt64Type};
use ballista_core::execution_plans::ShuffleReaderExec;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use ballista_core::serde::protobuf::PartitionLocation;
use bytes::{Buf, Bytes};
use datafusion_common::error::{DataFusionError, Result as FusionResult};
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_datasource::memory::MemorySourceConfig;
use datafusion_datasource::source::DataSourceExec;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::expressions::col;
use datafusion_physical_expr::{Distribution, EquivalenceProperties, PhysicalExpr};
use datafusion_physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion_physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion_physical_plan::repartition::RepartitionExec;
use datafusion_physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties,
};
use datafusion_proto::physical_plan::{AsExecutionPlan, PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::PhysicalPlanNode;
use itertools::Itertools;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::wire::{self, HASH_COLUMN};
use crate::error::{Error, Result};
use crate::plan::Stage;

/// Begins an encoded fragment. No protobuf message, and so no node of Ballista's own, begins with a zero.
const MARK: u8 = 0;

type Plan = Arc<dyn ExecutionPlan>;

/// Ballista gives each task only its own partition of each child, or all those of an input that is read whole.
///
/// The first child holds the numbers of the stage's parts, by which a task learns its own. The others are the inputs.
#[derive(Clone)]
pub struct Fragment {
    pub heading: Heading,
    /// Sealed, so the scheduler cannot read it.
    pub order: Bytes,
    children: Vec<Plan>,
    properties: Arc<PlanProperties>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Heading {
    pub stage: usize,
    pub inputs: Vec<Input>,
    /// In Arrow's IPC format.
    schema: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Input {
    pub stage: usize,
    /// Whether every task reads all its rows.
    is_whole: bool,
}

/// A task puts this among the extensions of its context. A fragment gives these rows, and computes nothing itself.
pub struct Computed(pub Mutex<Option<SendableRecordBatchStream>>);

/// The plan to submit. The rows of the last stage have the schema `result`.
pub fn encode_plan(stages: &[Stage], result: &SchemaRef, order: &Bytes) -> Result<Vec<u8>> {
    let mut plans: Vec<Plan> = Vec::new();
    for (number, stage) in stages.iter().enumerate() {
        let is_last = number + 1 == stages.len();
        let schema = if is_last { Arc::clone(result) } else { wire::schema_of(stage) };
        let input = |&stage: &usize| Input { stage, is_whole: stages[stage].route.is_none() };
        let inputs = stage.inputs.iter().map(input).collect();
        let heading = Heading { stage: number, inputs, schema: wire::encode_schema(&schema)? };
        let children = stage.inputs.iter().map(|&input| Arc::clone(&plans[input]));
        let children = std::iter::once(part_numbers(stage.parts)?).chain(children).collect();
        let fragment = Arc::new(Fragment::new(heading, order.clone(), children)?);
        plans.push(match &stage.route {
            _ if is_last => fragment,
            None => Arc::new(CoalescePartitionsExec::new(fragment)),
            Some(route) => {
                let partitioning = Partitioning::Hash(vec![col(HASH_COLUMN, &schema)?], route.parts);
                Arc::new(RepartitionExec::try_new(fragment, partitioning)?)
            }
        });
    }
    let root = plans.pop().ok_or_else(|| Error::internal("A statement has no stage"))?;
    let mut encoded = Vec::new();
    PhysicalPlanNode::try_from_physical_plan(root, &Codec::default())?.try_encode(&mut encoded)?;
    Ok(encoded)
}

/// A leaf of a kind that the scheduler slices. Any leaf of our own would reach every task whole.
fn part_numbers(parts: usize) -> Result<Plan> {
    let schema = Arc::new(Schema::new(vec![Field::new("part", DataType::UInt64, false)]));
    let numbered = |part| RecordBatch::try_new(Arc::clone(&schema), vec![Arc::new(UInt64Array::from(vec![part]))]);
    let partitions: Vec<_> = (0..parts as u64).map(|part| numbered(part).map(|batch| vec![batch])).try_collect()?;
    Ok(MemorySourceConfig::try_new_exec(&partitions, schema, None)?)
}

/// The shuffle writer at the top of a task's plan, which has a [`Fragment`] as its child.
pub fn decode_plan(encoded: &[u8], context: &TaskContext) -> Result<Plan> {
    Ok(PhysicalPlanNode::try_decode(encoded)?.try_into_physical_plan(context, &Codec::default())?)
}

impl Fragment {
    fn new(heading: Heading, order: Bytes, children: Vec<Plan>) -> Result<Self> {
        let parts = children.first().ok_or_else(malformed)?.output_partitioning().partition_count();
        let properties = PlanProperties::new(
            EquivalenceProperties::new(wire::decode_schema(&heading.schema)?),
            Partitioning::UnknownPartitioning(parts),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Self { heading, order, children, properties: Arc::new(properties) })
    }

    pub fn under(writer: &Plan) -> Result<&Self> {
        writer.children().first().and_then(|child| child.downcast_ref()).ok_or_else(malformed)
    }

    /// The part that this task computes.
    pub fn part(&self) -> Result<usize> {
        let source = self.children[0].downcast_ref::<DataSourceExec>().map(DataSourceExec::data_source);
        let numbers = source.and_then(|source| source.downcast_ref::<MemorySourceConfig>()).ok_or_else(malformed)?;
        let batch = numbers.partitions().iter().flatten().exactly_one().map_err(|_| malformed())?;
        Ok(batch.column(0).as_primitive::<UInt64Type>().value(0) as usize)
    }

    /// Where this task's rows of a stage lie, in order. There are none if the stage is no input of this one.
    pub fn blocks_of(&self, stage: usize) -> Result<Vec<PartitionLocation>> {
        let Some(index) = self.heading.inputs.iter().position(|input| input.stage == stage) else {
            return Ok(Vec::new());
        };
        let mut below = std::iter::successors(self.children.get(index + 1), |plan| plan.children().first().copied());
        let reader = below.find_map(|plan| plan.downcast_ref::<ShuffleReaderExec>()).ok_or_else(malformed)?;
        let blocks = reader.partition.iter().flat_map(|blocks| blocks.iter().sorted_by_key(|block| block.file_id));
        blocks.map(|block| block.clone().try_into().map_err(Error::internal)).collect()
    }
}

fn malformed() -> Error {
    Error::execution("An executor refused a plan that hive did not make")
}

impl ExecutionPlan for Fragment {
    fn name(&self) -> &'static str {
        "Fragment"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.children.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let distribution = |is_whole| match is_whole {
            true => Distribution::SinglePartition,
            false => Distribution::UnspecifiedDistribution,
        };
        let wholes = std::iter::once(false).chain(self.heading.inputs.iter().map(|input| input.is_whole));
        InputDistributionRequirements::new(wholes.map(distribution).collect())
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.children.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> FusionResult<TreeNodeRecursion>,
    ) -> FusionResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> FusionResult<Plan> {
        Ok(Arc::new(Self::new(self.heading.clone(), self.order.clone(), children)?))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> FusionResult<SendableRecordBatchStream> {
        let computed = context.session_config().get_extension::<Computed>();
        computed.and_then(|rows| rows.0.lock().take()).ok_or_else(|| malformed().into())
    }
}

impl fmt::Debug for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}

impl DisplayAs for Fragment {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fragment: stage {}", self.heading.stage)
    }
}

/// Encodes fragments, and leaves the other nodes to Ballista.
#[derive(Debug, Default)]
pub struct Codec(BallistaPhysicalExtensionCodec);

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        encoded: &[u8],
        children: &[Plan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> FusionResult<Plan> {
        let Some(rest) = encoded.strip_prefix(&[MARK]) else {
            return self.0.try_decode(encoded, children, context, converter);
        };
        let mut rest = Bytes::copy_from_slice(rest).reader();
        let heading = rmp_serde::from_read(&mut rest).map_err(|_| malformed())?;
        Ok(Arc::new(Fragment::new(heading, rest.into_inner(), children.to_vec())?))
    }

    fn try_encode(
        &self,
        node: Plan,
        encoded: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> FusionResult<()> {
        let Some(fragment) = node.downcast_ref::<Fragment>() else {
            return self.0.try_encode(node, encoded, converter);
        };
        encoded.push(MARK);
        rmp_serde::encode::write(encoded, &fragment.heading)
            .map_err(|error| DataFusionError::External(error.into()))?;
        encoded.extend_from_slice(&fragment.order);
        Ok(())
    }
}
