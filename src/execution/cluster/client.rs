//! The shell's side: submits a job, waits for it, and fetches its rows.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ballista_core::client::BallistaClient;
use ballista_core::error::BallistaError;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::{
    CancelJobParams, CleanJobDataParams, ExecuteQueryParams, PartitionLocation, execute_query_result,
};
use ballista_core::serde::scheduler::PartitionLocation as Location;
use datafusion::logical_expr::LogicalPlan;
use datafusion_proto::physical_plan::AsExecutionPlan;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use indexmap::IndexSet;
use itertools::Itertools;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::fragment::Codec;
use super::network::{MOST_MESSAGE_BYTES, Scheduler, failure};
use super::packets::{Content, unpack};
use super::stages::{self, Sizing, Stage};
use super::{job, task};
use crate::error::{Error, ErrorKind, Result};
use crate::execution::writing::{SharedWrite, WrittenFile};
use crate::execution::{Batches, ClusterOptions, Engine, StageOutline};
use crate::settings::{CLUSTER_TASK_ROWS, Settings};

/// More tasks than executors even out their speeds, and make a lost one cheaper.
const TASKS_AN_EXECUTOR: usize = 4;
const WRITE_ATTEMPTS: usize = 3;
/// For executors that were started a moment ago.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Cluster {
    scheduler: Scheduler,
    least_task_rows: AtomicUsize,
    notices: Arc<Mutex<IndexSet<String>>>,
}

impl Cluster {
    pub(in crate::execution) fn connect(engine: &Engine, options: &ClusterOptions) -> Result<Self> {
        let scheduler = engine.wait(async { Scheduler::new(options) })?;
        let cluster = Self { scheduler, least_task_rows: 1.into(), notices: Arc::default() };
        engine.wait(cluster.executors()).map(|_| cluster)
    }

    pub fn configure(&self, settings: &Settings) {
        let rows = settings.get(CLUSTER_TASK_ROWS).and_then(|rows| rows.parse().ok());
        self.least_task_rows.store(rows.unwrap_or(1).max(1), Ordering::Relaxed);
    }

    /// What the executors have skipped and their user functions have printed, since the last call.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut *self.notices.lock()).into_iter().collect()
    }

    pub(in crate::execution) fn run(&self, engine: &Engine, optimized: LogicalPlan) -> Result<Batches> {
        let job = self.finish_job(engine, &optimized, None)?;
        let rows = self.fetch(job).try_filter_map(async |content| match content {
            Content::Rows(rows) => Ok(Some(rows)),
            Content::Report(_) => Ok(None),
        });
        Ok(engine.batches(rows.boxed(), optimized.schema().as_arrow(), engine.interrupter().watch()))
    }

    /// Has the executors write the rows of `plan`, and gives their files in the order of the rows.
    pub fn write(&self, engine: &Engine, plan: LogicalPlan, write: &SharedWrite) -> Result<Vec<WrittenFile>> {
        let (optimized, mut attempts) = (engine.optimize(plan)?, 1);
        loop {
            let job = self.finish_job(engine, &optimized, Some(write))?;
            let files = self.fetch(job).map_ok(|content| match content {
                Content::Report(report) => report.files,
                Content::Rows(_) => Vec::new(),
            });
            match engine.wait(files.try_concat()) {
                // An executor was lost after the job had ended, and took its list of files with it.
                Err(error) if error.kind() == ErrorKind::Io && attempts < WRITE_ATTEMPTS => attempts += 1,
                outcome => return outcome,
            }
        }
    }

    pub fn outline(&self, engine: &Engine, optimized: &LogicalPlan) -> Result<Vec<StageOutline>> {
        let stages = self.stages(engine, optimized)?;
        let inputs = stages.iter().map(Stage::inputs).collect_vec();
        let outline = |(index, stage): (usize, Stage)| {
            let reader = inputs.iter().position(|inputs| inputs.contains(&index));
            StageOutline { tasks: stage.tasks(), nodes: stage.nodes, route: stage.route, reader }
        };
        Ok(stages.into_iter().enumerate().map(outline).collect())
    }

    async fn executors(&self) -> Result<usize> {
        let asked = Instant::now();
        loop {
            match self.scheduler.executors().await? {
                0 if asked.elapsed() < PATIENCE => tokio::time::sleep(PATIENCE / 20).await,
                0 => {
                    let address = &self.scheduler.address;
                    let error = Error::new(ErrorKind::Io, format!("the scheduler at {address} has no executors"));
                    return Err(error.with_help(format!("start one with: hivelite executor --scheduler {address}")));
                }
                count => return Ok(count),
            }
        }
    }

    fn stages(&self, engine: &Engine, optimized: &LogicalPlan) -> Result<Vec<Stage>> {
        let most_tasks = (engine.wait(self.executors())? * TASKS_AN_EXECUTOR).min(u16::MAX.into());
        stages::cut(optimized, Sizing { least_task_rows: self.least_task_rows.load(Ordering::Relaxed), most_tasks })
    }

    fn finish_job(&self, engine: &Engine, optimized: &LogicalPlan, write: Option<&SharedWrite>) -> Result<Job> {
        let (plan, mut bytes) = (job::plan(&self.stages(engine, optimized)?, write, engine)?, Vec::new());
        PhysicalPlanNode::try_from_physical_plan(plan, &Codec::default())?.try_encode(&mut bytes)?;
        engine.wait(async {
            let mut job = Job::submit(&self.scheduler, bytes).await?;
            job.finish().await.map(|()| job)
        })
    }

    /// The packets of the last stage, in order.
    fn fetch(&self, job: Job) -> BoxStream<'static, Result<Content>> {
        let (job, notices) = (Arc::new(job), self.notices.clone());
        let outputs =
            stream::iter(0..job.outputs.as_ref().map_or(0, Vec::len)).then(move |index| job.clone().fetch(index));
        let note = move |content: &Content| {
            if let Content::Report(report) = content {
                notices.lock().extend(report.notices.iter().cloned());
            }
        };
        outputs.try_flatten().inspect_ok(note).boxed()
    }
}

/// Dropping it cancels the job, or lets its output go.
struct Job {
    scheduler: Scheduler,
    id: String,
    outputs: Option<Vec<PartitionLocation>>,
    threads: Handle,
}

impl Job {
    async fn submit(scheduler: &Scheduler, plan: Vec<u8>) -> Result<Self> {
        let query = ExecuteQueryParams {
            query: Some(Query::PhysicalPlan(plan)),
            session_id: "hivelite".into(),
            ..Default::default()
        };
        let answer = scheduler.client().execute_query(query).await.map_err(|status| scheduler.unreachable(&status))?;
        match answer.into_inner().result {
            Some(execute_query_result::Result::Success(job)) => {
                Ok(Self { scheduler: scheduler.clone(), id: job.job_id, outputs: None, threads: Handle::current() })
            }
            refusal => Err(Error::internal(format!("the scheduler refused a plan: {refusal:?}"))),
        }
    }

    async fn finish(&mut self) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.scheduler.status(&self.id).await? {
                Some(Status::Successful(mut job)) => {
                    job.partition_location.sort_by_key(|output| output.partition_id.as_ref().map(|id| id.partition_id));
                    self.outputs = Some(job.partition_location);
                    return Ok(());
                }
                Some(Status::Failed(job)) => {
                    let other =
                        || Error::execution(format!("the job failed on {}: {}", self.scheduler.address, job.error));
                    return Err(task::error_in(&job.error).unwrap_or_else(other));
                }
                _ => {
                    tokio::time::sleep(
                        (started.elapsed() / 20).clamp(Duration::from_millis(5), Duration::from_millis(200)),
                    )
                    .await
                }
            }
        }
    }

    async fn fetch(self: Arc<Self>, index: usize) -> Result<BoxStream<'static, Result<Content>>> {
        let output = self.outputs.iter().flatten().nth(index).cloned().unwrap_or_default();
        let output: Location = output.try_into().map_err(|cause: BallistaError| Error::internal(cause.to_string()))?;
        let (executor, security) = (&output.executor_meta, &self.scheduler.security);
        let what = format!("cannot fetch rows from the executor at {}:{}", executor.host, executor.port);
        let lost = move |cause: &dyn std::error::Error| failure(&what, cause).with_help("run the statement again");
        let batches = async {
            let endpoints = Some(Arc::new(BallistaConfigGrpcEndpoint::new(security.endpoints())));
            let (host, port, tls) = (&executor.host, executor.port, security.is_on());
            let mut client =
                BallistaClient::try_new(host, port, MOST_MESSAGE_BYTES, tls, endpoints, 1, 0, 16 << 20, 16 << 20)
                    .await?;
            client.fetch_partition(&executor.id, &output.partition_id, output.file_id, output.layout(), false).await
        };
        let batches = batches.await.map_err(|cause| lost(&cause))?.map_err(move |cause| lost(&cause));
        let contents = batches.map_ok(move |batch| {
            // The job's output lasts as long as the job is held.
            let _job = &self;
            stream::iter(unpack(&batch).map_ok(|packet| packet.content).collect_vec())
        });
        Ok(contents.try_flatten().boxed())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let (mut client, job_id, is_finished) = (self.scheduler.client(), self.id.clone(), self.outputs.is_some());
        let (told, telling) = mpsc::channel::<()>();
        self.threads.spawn(async move {
            _ = match is_finished {
                true => client.clean_job_data(CleanJobDataParams { job_id, ..Default::default() }).await.map(drop),
                false => client.cancel_job(CancelJobParams { job_id }).await.map(drop),
            };
            drop(told);
        });
        // The process may end next.
        _ = telling.recv_timeout(PATIENCE);
    }
}
