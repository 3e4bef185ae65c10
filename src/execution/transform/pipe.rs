//! The physical operator. Each of the script's three streams has a thread, so none can block another.

use std::io::{self, Read, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::thread;

use arrow::datatypes::Schema;
use async_trait::async_trait;
use futures::future::{self, BoxFuture};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::{mpsc, oneshot};

use super::Script;
use super::command::command;
use crate::columns::Block;
use crate::error::{Error, Result};
use crate::execution::operator::Operator;
use crate::execution::run::{Blocks, Run, spawn};
use crate::execution::sequence::in_sequence;
use crate::functions::user::{Folder, Printed, Warden};
use crate::types::arrow_fields;

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 16;

#[derive(Debug)]
pub struct Pipe(pub Arc<Script>);

#[async_trait]
impl Operator for Pipe {
    fn name(&self) -> &'static str {
        "Transform"
    }

    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        let mut input = in_sequence(partitions, &run);
        // As in Hive, a script that would get no rows is not run.
        let Some(first) = input.try_next().await? else { return Ok(Vec::new()) };
        let running = Running::start(self.0.clone(), stream::iter([Ok(first)]).chain(input).boxed())?;
        let blocks = stream::try_unfold(running, |mut running| async {
            Ok(running.next().await?.map(|block| (block, running)))
        });
        Ok(vec![blocks.try_filter(|block: &Block| future::ready(block.rows > 0)).boxed()])
    }
}

/// Dropping it kills the script.
struct Running {
    script: Arc<Script>,
    output: mpsc::Receiver<Vec<u8>>,
    /// The start of a line whose end has not come yet.
    unread: Vec<u8>,
    /// Gone once the script has ended.
    rest: Option<Rest>,
}

struct Rest {
    feeding: BoxFuture<'static, Result<()>>,
    ended: oneshot::Receiver<io::Result<ExitStatus>>,
    printed: oneshot::Receiver<Printed>,
    warden: Warden,
    _folder: Folder,
}

impl Running {
    fn start(script: Arc<Script>, mut input: Blocks) -> Result<Self> {
        let folder = Folder::with(&script.resources)?;
        let mut command = command(&script.command, folder.path())?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.get_program().display().to_string();
        let (mut child, warden) =
            Warden::spawn(command).map_err(|cause| failure(&script, format!("cannot start `{program}`: {cause}")))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::internal("a script has no pipes"));
        };

        let (send_input, mut unsent) = mpsc::channel::<Vec<u8>>(2);
        thread::spawn(move || while unsent.blocking_recv().is_some_and(|lines| stdin.write_all(&lines).is_ok()) {});
        let (send_output, output) = mpsc::channel(CHUNKS_AHEAD);
        thread::spawn(move || chunks(stdout).try_for_each(|chunk| send_output.blocking_send(chunk)));
        let printed = in_thread(move || {
            let mut printed = Printed::default();
            chunks(stderr).for_each(|chunk| printed.push(&chunk));
            printed
        });
        let ended = in_thread(move || child.wait());

        let (encoder, schema) = (script.clone(), Arc::new(Schema::new(arrow_fields(&script.input.columns))));
        let feeding = spawn(async move {
            // A script may stop reading, as `head` does. Its exit status says whether that was meant.
            while let Some(block) = input.try_next().await?
                && send_input.send(encoder.input.encode(&block.into_batch(schema.clone())?)?).await.is_ok()
            {
            }
            Ok(())
        });
        Ok(Self {
            script,
            output,
            unread: Vec::new(),
            rest: Some(Rest { feeding, ended, printed, warden, _folder: folder }),
        })
    }

    async fn next(&mut self) -> Result<Option<Block>> {
        let mut chunks = Vec::new();
        let is_end = self.output.recv_many(&mut chunks, CHUNKS_AHEAD).await == 0;
        if is_end {
            let Some(rest) = self.rest.take() else { return Ok(None) };
            rest.finish(&self.script).await?;
        }
        let fresh = self.unread.len();
        chunks.iter().for_each(|chunk| self.unread.extend(chunk));
        let rows = self.script.output.decode(&mut self.unread, fresh, is_end);
        rows.map(|rows| Some(Block::new(rows.columns, rows.rows)))
            .map_err(|error| failure(&self.script, error.to_string()))
    }
}

impl Rest {
    async fn finish(self, script: &Script) -> Result<()> {
        let status =
            self.ended.await.map_err(|_| Error::cancelled())?.map_err(|cause| failure(script, cause.to_string()))?;
        // What the script has left running would hold its pipes open.
        drop(self.warden);
        self.feeding.await?;
        let printed = self.printed.await.unwrap_or_default();
        if !status.success() {
            return Err(failure(script, printed.below(status.to_string())));
        }
        script.host.record(&script.command, printed);
        Ok(())
    }
}

fn failure(script: &Script, why: String) -> Error {
    Error::execution(format!("the script `{}` failed: {why}", script.command))
}

/// Whatever has come, as soon as it has.
fn chunks(mut stream: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut buffer = vec![0; CHUNK_BYTES];
    std::iter::from_fn(move || {
        loop {
            match stream.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => return read.ok().filter(|length| *length > 0).map(|length| buffer[..length].to_vec()),
            }
        }
    })
}

fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
    let (sender, receiver) = oneshot::channel();
    thread::spawn(move || sender.send(work()).is_ok());
    receiver
}
