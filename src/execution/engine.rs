//! The threads and the memory that statements run on.

use std::num::NonZero;
use std::pin::pin;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::metrics::Count;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use datafusion::prelude::SessionConfig;
use futures::TryStreamExt;
use futures::executor::block_on;
use parking_lot::Mutex;
use tokio::runtime::{self, Handle, Runtime};

use super::buckets::{SMALL_ROWS, Store};
use super::cost::StepCost;
use super::interrupt::{Cancellation, Interrupter};
use super::memory::Memory;
use super::operator::{BatchRows, partitions_of};
use super::planner::Physical;
use super::run::{Blocks, Run};
use super::sequence::in_sequence;
use super::{Cluster, ClusterOptions, optimizer, planner};
use crate::error::{Error, Result};
use crate::formats::ColumnCache;
use crate::functions::user::Host;
use crate::settings::{BATCH_ROWS, OPTIMIZE, Settings};

/// Expressions and streams nest as deeply as the statement does. Only the part of a stack that is used costs memory.
const STACK_BYTES: usize = 256 << 20;

pub struct Engine {
    state: SessionState,
    threads: Arc<Threads>,
    memory: Arc<Memory>,
    interrupter: Interrupter,
    cluster: Option<Cluster>,
    tuning: Mutex<Tuning>,
}

/// Other ways to the same answers, which show up a fault in the usual way.
#[derive(Default)]
struct Tuning {
    runs_as_written: bool,
    batch_rows: Option<BatchRows>,
}

impl Engine {
    /// By default, every core and three fifths of the memory.
    pub fn new(threads: Option<usize>, memory_limit: Option<usize>, cluster: Option<&ClusterOptions>) -> Result<Self> {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get)).max(1);
        let memory = Arc::new(Memory::new(memory_limit.unwrap_or_else(Memory::default_limit)));
        let config = SessionConfig::new()
            .with_target_partitions(threads)
            .with_batch_size(SMALL_ROWS)
            .with_create_default_catalog_and_schema(false);
        let state = SessionStateBuilder::new()
            .with_config(config)
            .with_runtime_env(RuntimeEnvBuilder::new().with_memory_pool(memory.clone()).build_arc()?)
            .build();
        // This fails only if the pool exists already: an earlier engine or the embedding program has sized it.
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build_global().ok();
        let threads = Arc::new(Threads::new(threads, cluster.is_some())?);
        let (interrupter, tuning) = Default::default();
        let engine = Self { state, threads, memory, interrupter, cluster: None, tuning };
        Ok(Self { cluster: cluster.map(|options| Cluster::connect(&engine, options)).transpose()?, ..engine })
    }

    pub fn configure(&self, settings: &Settings) {
        let batch_rows = settings.get(BATCH_ROWS).and_then(|rows| rows.parse().ok()).map(BatchRows);
        *self.tuning.lock() = Tuning { runs_as_written: !settings.is_true(OPTIMIZE), batch_rows };
        self.cluster().inspect(|cluster| cluster.configure(settings));
    }

    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()
    }

    /// What scans have skipped since the last call, here or on the cluster.
    pub fn take_notices(&self) -> Vec<String> {
        self.cache().take_notices().into_iter().chain(self.cluster.iter().flat_map(Cluster::take_notices)).collect()
    }

    /// For user functions that stop when this engine is interrupted.
    pub fn new_host(&self) -> Host {
        let interrupter = self.interrupter();
        Host::new(move || {
            let cancellation = interrupter.watch();
            Box::new(move || cancellation.check())
        })
    }

    pub fn cache(&self) -> &Arc<ColumnCache> {
        self.memory.cache()
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    pub fn optimize(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        if self.tuning.lock().runs_as_written { Ok(plan) } else { optimizer::optimize(plan) }
    }

    /// Optimizes `plan` and starts it, on the cluster if there is one.
    pub fn run(&self, plan: LogicalPlan) -> Result<Batches> {
        match &self.cluster {
            Some(cluster) => cluster.run(self, self.optimize(plan)?),
            None => self.run_here(plan),
        }
    }

    pub fn run_here(&self, plan: LogicalPlan) -> Result<Batches> {
        self.run_optimized(&self.optimize(plan)?)
    }

    pub(super) fn run_optimized(&self, optimized: &LogicalPlan) -> Result<Batches> {
        Ok(self.start(&self.physical(optimized)?.root))
    }

    /// Runs an optimized plan to its end. Gives the cost of each of its nodes in post-order, where that is known.
    pub fn profile(&self, optimized: &LogicalPlan) -> Result<Vec<Option<StepCost>>> {
        let physical = self.physical(optimized)?;
        self.start(&physical.root).try_for_each(|batch| batch.map(drop))?;
        Ok(physical.steps.iter().map(|step| StepCost::of(step, &physical.steps)).collect())
    }

    /// The operators that would run an optimized plan, as an indented tree.
    pub fn physical_text(&self, optimized: &LogicalPlan) -> Result<String> {
        Ok(displayable(self.physical(optimized)?.root.as_ref()).indent(false).to_string())
    }

    fn physical(&self, optimized: &LogicalPlan) -> Result<Physical> {
        let _inside = self.threads.handle.enter();
        let takes_shortcuts = !self.tuning.lock().runs_as_written;
        planner::plan(optimized, &self.state, takes_shortcuts)
    }

    fn start(&self, plan: &Arc<dyn ExecutionPlan>) -> Batches {
        let cancellation = self.interrupter.watch();
        let mut config = self.state.config().clone().with_extension(cancellation.clone());
        if let Some(rows) = self.tuning.lock().batch_rows {
            config.set_extension(Arc::new(rows));
        }
        let context = Arc::new(TaskContext::from(&self.state).with_session_config(config));
        let blocks = in_sequence(partitions_of(plan, &context), &Run::new(&context, 1, &Default::default()));
        self.batches(blocks, &plan.schema(), cancellation)
    }

    pub(super) fn batches(&self, blocks: Blocks, schema: &Schema, cancellation: Arc<Cancellation>) -> Batches {
        Batches { blocks: Some(blocks), schema: planner::nullable(schema), cancellation, threads: self.threads.clone() }
    }

    /// Blocks until `work` is done, or the engine is interrupted.
    pub(super) fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.threads.wait(work, &self.interrupter.watch())
    }

    /// For rows that wait for a plan to read them.
    pub(super) fn store(&self) -> Arc<Store> {
        Arc::new(Store::new(&(self.memory.clone() as _), self.interrupter.watch(), Count::new()))
    }
}

/// The rows of a running plan, in order. Dropping it stops the plan.
pub struct Batches {
    blocks: Option<Blocks>,
    schema: SchemaRef,
    cancellation: Arc<Cancellation>,
    threads: Arc<Threads>,
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.threads.wait(self.blocks.as_mut()?.try_next(), &self.cancellation).transpose();
        if !matches!(next, Some(Ok(_))) {
            self.blocks = None;
        }
        next.map(|block| block?.into_batch(self.schema.clone()))
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        self.cancellation.cancel();
    }
}

/// Tokio's threads run partitions. Rayon's, of which a process has one set, share out work inside a step.
pub(super) struct Threads {
    runtime: Option<Runtime>,
    pub handle: Handle,
}

impl Threads {
    pub fn new(count: usize, uses_network: bool) -> Result<Self> {
        let mut builder = runtime::Builder::new_multi_thread();
        if uses_network {
            builder.enable_all();
        }
        let runtime = builder.worker_threads(count).thread_stack_size(STACK_BYTES).build();
        let runtime = runtime.map_err(|cause| Error::execution(format!("cannot start {count} threads: {cause}")))?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>, cancellation: &Cancellation) -> Result<T> {
        let (_inside, mut work) = (self.handle.enter(), pin!(work));
        block_on(std::future::poll_fn(|task| {
            cancellation.waiter.register(task.waker());
            cancellation.check()?;
            work.as_mut().poll(task)
        }))
    }
}

impl Drop for Threads {
    /// Does not wait for tasks that are being stopped, and is allowed inside an embedding program's own runtime.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
