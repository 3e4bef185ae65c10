//! Our operators as DataFusion sees them.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result as FusionResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricsSet, Time};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::future::{BoxFuture, Shared, ready};
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::cost::{charge_polls, charge_stream};
use super::run::{Blocks, Run, expanding};
use crate::columns::Block;
use crate::error::{Error, Result};

/// A step of a physical plan. It refers to columns by position: the planner computes its expressions beforehand.
#[async_trait]
pub trait Operator: fmt::Debug + Send + Sync + 'static {
    fn name(&self) -> &'static str {
        std::any::type_name::<Self>().rsplit(':').next().unwrap_or_default()
    }

    /// Takes the partitions of all inputs, one input after another, and returns at most `run.partitions` of its own.
    /// It is called once, and does here whatever has to happen before the first row can come out.
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>>;
}

/// An argument of a call. Constants are not carried through sorts and spills.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Column(usize),
    Constant(ScalarValue),
}

impl Argument {
    pub fn all(args: &[Argument], block: &Block) -> Result<Vec<ArrayRef>> {
        let array = |arg: &Argument| match arg {
            Argument::Column(index) => Ok(block.columns[*index].clone()),
            Argument::Constant(value) => Ok(value.to_array_of_size(block.rows)?),
        };
        args.iter().map(array).collect()
    }
}

type Started = Shared<BoxFuture<'static, Result<Arc<Mutex<Vec<Option<Blocks>>>>>>>;

#[derive(Debug)]
pub struct OperatorExec {
    operator: Arc<dyn Operator>,
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
    started: OnceLock<Started>,
}

impl OperatorExec {
    pub fn plan(
        operator: Arc<dyn Operator>,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        schema: SchemaRef,
        partitions: usize,
    ) -> Arc<dyn ExecutionPlan> {
        let (equivalences, partitioning) =
            (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(partitions));
        let properties =
            Arc::new(PlanProperties::new(equivalences, partitioning, EmissionType::Both, Boundedness::Bounded));
        Arc::new(Self { operator, inputs, properties, metrics: Default::default(), started: OnceLock::new() })
    }

    fn partitions(&self) -> usize {
        self.properties.partitioning.partition_count()
    }

    fn start(&self, context: Arc<TaskContext>) -> Started {
        let run = Run::new(&context, self.partitions(), &self.metrics);
        let time = run.time.clone();
        let inputs = self.inputs.iter().flat_map(|input| partitions_of(input, &context)).collect();
        let started = self.operator.clone().start(inputs, run);
        charge_polls(time, started)
            .map_ok(|outputs| Arc::new(Mutex::new(outputs.into_iter().map(Some).collect())))
            .boxed()
            .shared()
    }
}

/// The most rows that one operator hands to the next at a time.
#[derive(Clone, Copy)]
pub struct BatchRows(pub NonZeroUsize);

/// Each partition of `plan`, without empty blocks. It starts when it is first read.
pub fn partitions_of(plan: &Arc<dyn ExecutionPlan>, context: &Arc<TaskContext>) -> Vec<Blocks> {
    let (is_leaf, most) = (plan.children().is_empty(), context.session_config().get_extension::<BatchRows>());
    let partition = |index| {
        let (plan, context) = (plan.clone(), context.clone());
        let batches = async move { plan.execute(index, context) }.try_flatten_stream();
        let blocks = batches.map_ok(Block::from).map_err(Error::from).try_filter(|block| ready(block.rows > 0));
        let blocks = match most.as_deref() {
            Some(&BatchRows(rows)) => expanding(blocks.boxed(), move |block| Ok(block.chunks(rows.get()).map(Ok))),
            None => blocks.boxed(),
        };
        // All but a scan have their own clocks. This one only keeps their time from being charged to the reader.
        if is_leaf { blocks } else { charge_stream(Time::new(), blocks) }
    };
    (0..plan.output_partitioning().partition_count()).map(partition).collect()
}

impl ExecutionPlan for OperatorExec {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.inputs.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> FusionResult<TreeNodeRecursion>,
    ) -> FusionResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Arc<dyn ExecutionPlan>>) -> FusionResult<Arc<dyn ExecutionPlan>> {
        Ok(Self::plan(self.operator.clone(), inputs, self.schema(), self.partitions()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> FusionResult<SendableRecordBatchStream> {
        let started = self.started.get_or_init(|| self.start(context)).clone();
        let ours = started.map_ok(move |outputs| outputs.lock().get_mut(partition).and_then(Option::take));
        let blocks = ours.map_ok(|blocks| blocks.unwrap_or_else(|| stream::empty().boxed())).try_flatten_stream();
        let blocks = charge_stream(MetricBuilder::new(&self.metrics).elapsed_compute(partition), blocks.boxed());
        let (schema, rows) = (self.schema(), MetricBuilder::new(&self.metrics).output_rows(partition));
        let batches = blocks.and_then(move |block| {
            rows.add(block.rows);
            let batch = block.into_batch(schema.clone());
            // A task can only be stopped where it yields.
            tokio::task::yield_now().map(|()| batch)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.err_into())))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

impl DisplayAs for OperatorExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}, partitions={}", self.operator, self.partitions())
    }
}
