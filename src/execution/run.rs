//! What an operator has at hand while it runs: threads, memory and a place to spill.

use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, Time};
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::buckets::Store;
use super::cost::charge_polls;
use super::interrupt::Cancellation;
use crate::columns::Block;
use crate::error::{Error, Result};

/// One partition's rows.
pub type Blocks = BoxStream<'static, Result<Block>>;

/// The rows in a block that an operator makes up, such as a join's: few enough to stay in the processor's cache.
pub const BLOCK_ROWS: usize = 8192;

#[derive(Clone)]
pub struct Run {
    pub threads: usize,
    /// The most partitions that the operator may return.
    pub partitions: usize,
    pub store: Arc<Store>,
    pub time: Time,
    pool: Arc<dyn MemoryPool>,
}

/// Takes all the blocks of one partition.
pub trait Sink: Send + 'static {
    type Output: Send + 'static;

    fn push(&mut self, block: Block) -> Result<()>;

    fn finish(self) -> Result<Self::Output>;
}

impl Run {
    pub fn new(context: &TaskContext, partitions: usize, metrics: &ExecutionPlanMetricsSet) -> Self {
        let (spilled_bytes, time) =
            (MetricBuilder::new(metrics).spilled_bytes(0), MetricBuilder::new(metrics).elapsed_compute(0));
        let (pool, config) = (context.memory_pool().clone(), context.session_config());
        let store = Store::new(&pool, config.get_extension::<Cancellation>().unwrap_or_default(), spilled_bytes);
        Self { threads: config.target_partitions(), partitions, store: Arc::new(store), time, pool }
    }

    pub fn memory_limit(&self) -> usize {
        if let MemoryLimit::Finite(limit) = self.pool.memory_limit() { limit } else { usize::MAX }
    }

    /// The bytes of rows that one thread should work on at a time. It needs a few times as much to do so.
    pub fn share(&self) -> usize {
        self.memory_limit() / 16 / self.threads
    }

    /// Memory that cannot spill. If it runs out, the error says that `what` does not fit.
    pub fn reservation(&self, what: &str) -> MemoryReservation {
        MemoryConsumer::new(what).register(&self.pool)
    }

    /// Runs each partition into a sink of its own, on all threads. The outputs are in the order of the partitions.
    pub async fn drain<S: Sink>(
        &self,
        partitions: Vec<Blocks>,
        sink: impl Fn() -> Result<S>,
    ) -> Result<Vec<S::Output>> {
        let mut jobs = Vec::with_capacity(partitions.len());
        for (index, mut blocks) in partitions.into_iter().enumerate() {
            let mut sink = sink()?;
            jobs.push(charge_polls(
                self.time.clone(),
                Box::pin(async move {
                    while let Some(block) = blocks.try_next().await? {
                        sink.push(block)?;
                        tokio::task::yield_now().await;
                    }
                    drop(blocks);
                    Ok((index, sink.finish()?))
                }),
            ));
        }
        let mut outputs: Vec<_> = stream::iter(jobs).map(spawn).buffer_unordered(self.threads).try_collect().await?;
        outputs.sort_by_key(|(index, _)| *index);
        Ok(outputs.into_iter().map(|(_, output)| output).collect())
    }
}

/// Starts `job` on the engine's threads. Dropping the result stops the job, and a panic in it becomes an error.
pub fn spawn<T: Send + 'static>(
    job: impl Future<Output = Result<T>> + Send + 'static,
) -> BoxFuture<'static, Result<T>> {
    let task = SpawnedTask::spawn(job);
    Box::pin(async { task.await.map_err(|error| Error::internal(error.to_string()))? })
}

/// A partition that computes its blocks as they are asked for.
pub fn lazily(blocks: impl Iterator<Item = Result<Block>> + Send + 'static) -> Blocks {
    stream::iter(blocks).boxed()
}

/// A partition with the blocks that `expand` makes of each item.
pub fn expanding<T, I>(
    items: BoxStream<'static, Result<T>>,
    mut expand: impl FnMut(T) -> Result<I> + Send + 'static,
) -> Blocks
where
    T: 'static,
    I: Iterator<Item = Result<Block>> + Send + 'static,
{
    items.map(move |item| item.and_then(&mut expand).map(stream::iter)).try_flatten().boxed()
}
