//! The threads and the memory that statements run on.

use std::num::NonZero;
use std::sync::Arc;
use std::task::Poll;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use datafusion::prelude::SessionConfig;
use futures::StreamExt;
use futures::executor::block_on;
use tokio::runtime::{self, Handle, Runtime};

use super::buckets::SMALL_ROWS;
use super::cost::StepCost;
use super::interrupt::{Cancellation, Interrupter};
use super::memory::Memory;
use super::operator::partitions_of;
use super::planner::Physical;
use super::run::{Blocks, Run};
use super::sequence::in_sequence;
use super::{optimizer, planner};
use crate::error::{Error, Result};
use crate::formats::ColumnCache;

/// Expressions and streams nest as deeply as the statement does. Only the part of a stack that is used costs memory.
const STACK_BYTES: usize = 256 << 20;

pub struct Engine {
    state: SessionState,
    threads: Arc<Threads>,
    memory: Arc<Memory>,
    interrupter: Interrupter,
}

impl Engine {
    /// By default, every core and three fifths of the memory.
    pub fn new(threads: Option<usize>, memory_limit: Option<usize>) -> Result<Self> {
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
        Ok(Self { state, threads: Arc::new(Threads::new(threads)?), memory, interrupter: Interrupter::default() })
    }

    pub fn cache(&self) -> &Arc<ColumnCache> {
        self.memory.cache()
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    pub fn optimize(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        optimizer::optimize(plan)
    }

    /// Optimizes `plan` and starts it.
    pub fn run(&self, plan: LogicalPlan) -> Result<Batches> {
        Ok(self.start(&self.physical(&self.optimize(plan)?)?.root))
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
        planner::plan(optimized, &self.state)
    }

    fn start(&self, plan: &Arc<dyn ExecutionPlan>) -> Batches {
        let cancellation = self.interrupter.watch();
        let config = self.state.config().clone().with_extension(cancellation.clone());
        let context = Arc::new(TaskContext::from(&self.state).with_session_config(config));
        let blocks = in_sequence(partitions_of(plan, &context), &Run::new(&context, 1, &Default::default()));
        Batches {
            blocks: Some(blocks),
            schema: planner::nullable(&plan.schema()),
            cancellation,
            threads: self.threads.clone(),
        }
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
        let _inside = self.threads.handle.enter();
        let blocks = self.blocks.as_mut()?;
        let next = block_on(std::future::poll_fn(|task| {
            self.cancellation.waiter.register(task.waker());
            match self.cancellation.check() {
                Ok(()) => blocks.poll_next_unpin(task),
                Err(cancelled) => Poll::Ready(Some(Err(cancelled))),
            }
        }));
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
struct Threads {
    runtime: Option<Runtime>,
    handle: Handle,
}

impl Threads {
    fn new(count: usize) -> Result<Self> {
        // This fails only if the pool exists already: an earlier engine or the embedding program has sized it.
        rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build_global().ok();
        let runtime = runtime::Builder::new_multi_thread().worker_threads(count).thread_stack_size(STACK_BYTES).build();
        let runtime = runtime.map_err(|cause| Error::execution(format!("cannot start {count} threads: {cause}")))?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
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
