//! A stage as Ballista sees it: one operator, whose first input has a task's bytes in each partition.
//!
//! Ballista gives a task only its own partition of each input, so the scheduler never decodes a plan of ours.

use std::fmt;
use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::internal_datafusion_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result as FusionResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{Distribution, EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties,
};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use futures::TryFutureExt;
use serde::{Deserialize, Serialize};

use super::codec::{from_bytes, to_bytes};
use super::packets::SCHEMA;
use super::task::Worker;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Input {
    pub stage: usize,
    pub is_broadcast: bool,
}

#[derive(Clone, Debug)]
pub struct Fragment {
    /// One for each child after the first.
    pub inputs: Vec<Input>,
    pub children: Vec<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
}

impl Fragment {
    pub fn plan(inputs: Vec<Input>, children: Vec<Arc<dyn ExecutionPlan>>) -> Arc<dyn ExecutionPlan> {
        let tasks = Partitioning::UnknownPartitioning(children[0].output_partitioning().partition_count());
        let equivalences = EquivalenceProperties::new(SCHEMA.clone());
        let properties = Arc::new(PlanProperties::new(equivalences, tasks, EmissionType::Both, Boundedness::Bounded));
        Arc::new(Self { inputs, children, properties })
    }
}

impl ExecutionPlan for Fragment {
    fn name(&self) -> &str {
        "Fragment"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.children.iter().collect()
    }

    /// Every task gets all of an input that has to be a single partition.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let is_whole = [false].into_iter().chain(self.inputs.iter().map(|input| input.is_broadcast));
        let needs =
            |is_whole| if is_whole { Distribution::SinglePartition } else { Distribution::UnspecifiedDistribution };
        InputDistributionRequirements::new(is_whole.map(needs).collect())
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

    fn with_new_children(
        self: Arc<Self>,
        children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> FusionResult<Arc<dyn ExecutionPlan>> {
        Ok(Self::plan(self.inputs.clone(), children))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> FusionResult<SendableRecordBatchStream> {
        let worker = context.session_config().get_extension::<Worker>();
        let worker = worker.ok_or_else(|| internal_datafusion_err!("only an executor of hivelite's can run this"))?;
        let packets = worker.run(self.clone(), partition, context).try_flatten_stream();
        Ok(Box::pin(RecordBatchStreamAdapter::new(SCHEMA.clone(), packets)))
    }
}

impl DisplayAs for Fragment {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Fragment: {:?}", self.inputs)
    }
}

/// Ballista's own, and fragments. The first byte says which.
#[derive(Debug, Default)]
pub struct Codec(BallistaPhysicalExtensionCodec);

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        children: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> FusionResult<Arc<dyn ExecutionPlan>> {
        match bytes.split_first() {
            Some((1, inputs)) if !children.is_empty() => Ok(Fragment::plan(from_bytes(inputs)?, children.to_vec())),
            _ => self.0.try_decode(bytes.get(1..).unwrap_or_default(), children, context, converter),
        }
    }

    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> FusionResult<()> {
        bytes.push(node.is::<Fragment>().into());
        match node.downcast_ref::<Fragment>() {
            Some(fragment) => bytes.extend(to_bytes(&fragment.inputs)?),
            None => self.0.try_encode(node, bytes, converter)?,
        }
        Ok(())
    }
}
