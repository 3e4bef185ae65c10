//! Makes a plan for Ballista of the stages.

use std::sync::Arc;

use arrow::array::{ArrayRef, LargeBinaryArray, RecordBatch};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::repartition::RepartitionExec;

use super::codec::{Encoder, to_bytes};
use super::fragment::{Fragment, Input};
use super::packets::{self, Receivers};
use super::stages::Stage;
use super::task::Task;
use crate::error::{Error, Result};
use crate::execution::writing::SharedWrite;
use crate::execution::{Engine, Route};

/// With `write`, the last stage writes its rows and only reports its files.
pub fn plan(stages: &[Stage], write: Option<&SharedWrite>, engine: &Engine) -> Result<Arc<dyn ExecutionPlan>> {
    let receivers = receivers(stages);
    let mut encoder = Encoder { engine, share: (0, 1), sent_bytes: 0 };
    let mut plans: Vec<Arc<dyn ExecutionPlan>> = Vec::new();
    for (index, stage) in stages.iter().enumerate() {
        let write = write.filter(|_| matches!(stage.route, Route::Shell));
        let mut tasks = Vec::new();
        for branch in &stage.branches {
            for share in 0..branch.tasks {
                encoder.share = (share, branch.tasks);
                let (plan, inputs) = (encoder.plan(&branch.plan)?, branch.inputs());
                let task = Task {
                    stage: index,
                    number: tasks.len(),
                    plan,
                    inputs,
                    receivers: receivers[index],
                    write: write.cloned(),
                };
                let bytes: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values([to_bytes(&task)?]));
                tasks.push(vec![RecordBatch::try_from_iter([("task", bytes)])?]);
            }
        }
        let mut children: Vec<Arc<dyn ExecutionPlan>> =
            vec![MemorySourceConfig::try_new_exec(&tasks, tasks[0][0].schema(), None)?];
        let mut inputs = Vec::new();
        for input in stage.inputs() {
            let partitioning = packets::partitioning(receivers[input].among);
            children.push(Arc::new(RepartitionExec::try_new(plans[input].clone(), partitioning)?));
            inputs.push(Input { stage: input, is_broadcast: matches!(stages[input].route, Route::Broadcast) });
        }
        plans.push(Fragment::plan(inputs, children));
    }
    plans.pop().ok_or_else(|| Error::internal("a job has no stages"))
}

fn receivers(stages: &[Stage]) -> Vec<Receivers> {
    let mut receivers = vec![Receivers::ONE; stages.len()];
    for stage in stages {
        let mut first = 0;
        for branch in &stage.branches {
            for input in branch.inputs() {
                if let Route::Keys(keys, count) = &stages[input].route {
                    receivers[input] = Receivers { first, count: *count, among: stage.tasks(), keys: keys.len() };
                }
            }
            first += branch.tasks;
        }
    }
    receivers
}
