//! What each step of a plan has cost, for `EXPLAIN ANALYZE`.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::Time;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};

use super::run::Blocks;

#[derive(Clone, Copy, Debug, Default)]
pub struct StepCost {
    pub rows: usize,
    /// Summed over threads, without the time of the step's inputs.
    pub time: Duration,
    pub spilled_bytes: usize,
}

impl StepCost {
    /// The cost of the operators from `step` down to the other `steps`.
    pub(super) fn of(step: &Arc<dyn ExecutionPlan>, steps: &[Arc<dyn ExecutionPlan>]) -> Option<Self> {
        let (mut cost, mut rows, mut operators) = (Self::default(), None, vec![step]);
        while let Some(operator) = operators.pop() {
            let metrics = operator.metrics().unwrap_or_default();
            rows = rows.or(metrics.output_rows());
            cost.time += Duration::from_nanos(metrics.elapsed_compute().unwrap_or_default() as u64);
            cost.spilled_bytes += metrics.spilled_bytes().unwrap_or_default();
            operators.extend(
                operator.children().into_iter().filter(|input| !steps.iter().any(|step| Arc::ptr_eq(step, input))),
            );
        }
        Some(Self { rows: rows?, ..cost })
    }
}

thread_local! {
    /// The time that calls of `charge` inside the current one have taken.
    static NESTED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn charge<T>(time: &Time, work: impl FnOnce() -> T) -> T {
    let (started, earlier) = (Instant::now(), NESTED.take());
    let result = work();
    let elapsed = started.elapsed();
    time.add_duration(elapsed.saturating_sub(NESTED.replace(earlier + elapsed)));
    result
}

pub fn charge_polls<T: 'static>(time: Time, mut job: BoxFuture<'static, T>) -> impl Future<Output = T> + Send {
    std::future::poll_fn(move |task| charge(&time, || job.poll_unpin(task)))
}

pub fn charge_stream(time: Time, mut blocks: Blocks) -> Blocks {
    stream::poll_fn(move |task| charge(&time, || blocks.poll_next_unpin(task))).boxed()
}
