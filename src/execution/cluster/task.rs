//! Runs one task on an executor.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::{AsArray, RecordBatch};
use arrow::error::ArrowError;
use ballista_core::serde::protobuf::job_status::Status;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::{DataFusionError, Result as FusionResult};
use datafusion::execution::TaskContext;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::codec::{Decoder, Plan, from_bytes, to_bytes};
use super::fragment::Fragment;
use super::network::Scheduler;
use super::packets::{Content, Packer, Receivers, Report, unpack};
use crate::error::{Error, ErrorKind, Result};
use crate::execution::buckets::Bucket;
use crate::execution::writing::{Outlets, SharedWrite, Writer, WrittenFile, write_rows};
use crate::execution::{Batches, Engine};
use crate::functions::user::Host;
use crate::panics::guarded;
use crate::s3;
use crate::temporary::TemporaryFolder;

/// Starts an error of ours inside the text that Ballista makes of a task's failure.
const ERROR_MARK: &str = "hivelite-error-";
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub stage: usize,
    pub number: usize,
    pub plan: Plan,
    /// The stages whose rows the plan receives.
    pub inputs: Vec<usize>,
    pub receivers: Receivers,
    pub write: Option<SharedWrite>,
}

/// An executor's engine. It runs one task at a time.
pub struct Worker {
    pub engine: Engine,
    /// None if the user's code may not run.
    pub host: Option<Arc<Host>>,
    pub scheduler: Scheduler,
    pub turn: Arc<tokio::sync::Mutex<()>>,
}

impl Worker {
    /// An error in fetching an input is left as it is, since that is how Ballista knows to make the input again.
    pub async fn run(
        self: Arc<Self>,
        fragment: Fragment,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> FusionResult<BoxStream<'static, FusionResult<RecordBatch>>> {
        let (turn, started) = (self.turn.clone().lock_owned().await, Instant::now());
        self.engine.interrupter().reset();
        let watcher = SpawnedTask::spawn(self.clone().stop_with_job(context.task_id().unwrap_or_default()));
        let bytes: Vec<_> =
            fragment.children[0].execute(partition, context.clone())?.try_collect().await.map_err(retryable)?;
        let task = guarded(|| from_bytes::<Task>(bytes[0].column(0).as_binary::<i64>().value(0))).map_err(marked)?;

        let (mut received, mut report, store) = (HashMap::new(), Report::default(), self.engine.store());
        for (input, child) in fragment.inputs.iter().zip(&fragment.children[1..]) {
            if !task.inputs.contains(&input.stage) {
                continue;
            }
            let (partition, receiver) = if input.is_broadcast { (0, 0) } else { (partition, task.number) };
            let (mut batches, mut pieces) = (child.execute(partition, context.clone())?, Vec::new());
            while let Some(batch) = batches.try_next().await.map_err(retryable)? {
                let mut take = |packet: Result<super::packets::Packet>| match packet? {
                    packet if packet.receiver != receiver => Err(Error::internal("a packet reached the wrong task")),
                    packet => match packet.content {
                        Content::Rows(rows) => store.keep(rows).map(|piece| pieces.push((packet.place, piece))),
                        Content::Report(earlier) => {
                            report.notices.extend(earlier.notices);
                            Ok(())
                        }
                    },
                };
                unpack(&batch).try_for_each(&mut take).map_err(marked)?;
            }
            pieces.sort_by_key(|(place, _)| *place);
            received.insert(input.stage, Bucket { pieces: pieces.into_iter().map(|(_, piece)| piece).collect() });
        }

        let (sender, mut packets) = mpsc::channel(4);
        tokio::task::spawn_blocking(move || {
            let name = format!("task {} of stage {}", task.number + 1, task.stage + 1);
            let send = |packet| sender.blocking_send(Ok(packet)).map_err(|_| Error::cancelled());
            match guarded(|| self.compute(task, received, report, send)) {
                Ok(()) => eprintln!("Finished {name} in {:.3} seconds", started.elapsed().as_secs_f64()),
                Err(error) => {
                    eprintln!("Stopped {name}: {:?}", error.kind());
                    _ = sender.blocking_send(Err(marked(error)));
                }
            }
            drop((watcher, turn));
        });
        Ok(stream::poll_fn(move |waker| packets.poll_recv(waker)).boxed())
    }

    /// A scheduler cannot tell an executor that asks for its work to stop a task.
    async fn stop_with_job(self: Arc<Self>, task_id: String) {
        let job = task_id.trim_start_matches("TID ").split('/').next().unwrap_or_default();
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if let Ok(Some(Status::Failed(_) | Status::Successful(_))) = self.scheduler.status(job).await {
                return self.engine.interrupter().interrupt();
            }
        }
    }

    fn compute(
        &self,
        task: Task,
        received: HashMap<usize, Bucket>,
        mut report: Report,
        send: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let take_notices = || {
            let printed = self.host.iter().flat_map(|host| host.take_notices());
            self.engine.cache().take_notices().into_iter().chain(printed)
        };
        // Those of a task that failed are another user's.
        take_notices().for_each(drop);
        let plan = Decoder { engine: &self.engine, host: self.host.as_ref(), received }.plan(task.plan)?;
        let (mut batches, mut packer) =
            (self.engine.run_optimized(&plan)?, Packer::new(task.number, task.receivers, send)?);
        match &task.write {
            Some(write) => report.files = self.write(batches, write)?,
            None => batches.try_for_each(|batch| packer.push(batch?.into()))?,
        }
        report.notices.extend(take_notices());
        packer.finish(&report)
    }

    fn write(&self, batches: Batches, write: &SharedWrite) -> Result<Vec<WrittenFile>> {
        let scratch = s3::names_object(&write.folder).then(TemporaryFolder::new).transpose()?;
        let folder = scratch.as_ref().map_or(&*write.folder, TemporaryFolder::path);
        if !folder.is_dir() {
            let help = "every machine of the cluster must have the table's folder under the same path";
            return Err(Error::io(folder, "this executor has no such folder").with_help(help));
        }
        let mut files = Files { write, folder, attempt: rand::random(), partitions: Vec::new(), written: Vec::new() };
        write_rows(batches, &write.shape, &mut files, &self.engine.interrupter().watch())?;
        for WrittenFile { name, .. } in &files.written {
            let path = folder.join(name);
            match scratch {
                Some(_) => s3::upload(&path, &write.folder.join(name))?,
                None => File::open(&path).and_then(|file| file.sync_all()).map_err(|cause| Error::io(&path, cause))?,
            }
        }
        Ok(files.written)
    }
}

/// Each attempt at a task has names of its own.
struct Files<'a> {
    write: &'a SharedWrite,
    folder: &'a Path,
    attempt: u64,
    partitions: Vec<Vec<Option<String>>>,
    written: Vec<WrittenFile>,
}

impl Outlets for Files<'_> {
    fn open(&mut self, values: Vec<Option<String>>) -> Result<()> {
        self.partitions.push(values);
        Ok(())
    }

    fn begin_file(&mut self, partition: usize, bucket: usize) -> Result<Writer> {
        let name = format!("task-{:016x}-{}", self.attempt, self.written.len());
        let path: PathBuf = self.folder.join(&name);
        self.written.push(WrittenFile { values: self.partitions[partition].clone(), bucket, name });
        Ok(Writer::Staged(path, self.write.format.clone()))
    }
}

/// Ballista gives up on a transfer that breaks off in its first bytes. Tried again, it finds that the sender is lost.
fn retryable(error: DataFusionError) -> DataFusionError {
    match error.find_root() {
        DataFusionError::ArrowError(cause, _) if matches!(**cause, ArrowError::IpcError(_)) => {}
        DataFusionError::External(cause) if cause.is::<ArrowError>() => {}
        _ => return error,
    }
    DataFusionError::IoError(std::io::Error::other(error.to_string()))
}

fn marked(error: Error) -> DataFusionError {
    let bytes = to_bytes(&(error.kind(), error.message(), error.help())).unwrap_or_default();
    DataFusionError::Execution(format!("{ERROR_MARK}{}", hex::encode(bytes)))
}

/// The error of ours that is the cause in a job's `failure`, if one is.
pub fn error_in(failure: &str) -> Option<Error> {
    let digits = failure.split_once(ERROR_MARK)?.1.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    let (kind, message, help): (ErrorKind, String, Option<String>) = from_bytes(&hex::decode(digits).ok()?).ok()?;
    Some(help.into_iter().fold(Error::new(kind, message), Error::with_help))
}
