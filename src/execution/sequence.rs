//! Reads partitions one after another, while the next few already run.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::operator::Operator;
use super::run::{Blocks, Run, spawn};
use crate::columns::Block;
use crate::error::{Error, Result};

/// The most bytes that a partition makes before its turn comes.
const MOST_AHEAD: usize = 128 << 20;

/// The same for the first partition, which only has to keep its reader busy.
const FIRST_AHEAD: usize = 4 << 20;

/// All rows in one partition, in order: for `LIMIT`, and for the result.
#[derive(Debug)]
pub struct Sequence;

#[async_trait]
impl Operator for Sequence {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        Ok(vec![in_sequence(partitions, &run)])
    }
}

pub fn in_sequence(partitions: Vec<Blocks>, run: &Run) -> Blocks {
    let (threads, share) = (run.threads, run.share());
    let ahead = move |index| share.min(if index == 0 { FIRST_AHEAD } else { MOST_AHEAD });
    let waiting = partitions.into_iter().enumerate().map(move |(index, blocks)| Running::new(blocks, ahead(index)));
    let blocks = stream::try_unfold((waiting, VecDeque::new()), move |(mut waiting, mut running)| async move {
        loop {
            running.extend(waiting.by_ref().take(threads - running.len()));
            let Some(first): Option<&mut Running> = running.front_mut() else { return Ok(None) };
            if let Some((block, _room)) = first.blocks.recv().await {
                return Ok(Some((block, (waiting, running))));
            }
            (&mut first.task).await?;
            running.pop_front();
        }
    });
    blocks.boxed()
}

struct Running {
    blocks: mpsc::UnboundedReceiver<(Block, OwnedSemaphorePermit)>,
    task: BoxFuture<'static, Result<()>>,
}

impl Running {
    fn new(mut partition: Blocks, ahead: usize) -> Self {
        let (sender, blocks) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(ahead));
        let task = spawn(async move {
            while let Some(block) = partition.try_next().await? {
                let bytes = (block.size() + block.rows).min(ahead) as u32;
                let permit = room.clone().acquire_many_owned(bytes).await.map_err(|_| Error::cancelled())?;
                sender.send((block, permit)).map_err(|_| Error::cancelled())?;
            }
            Ok(())
        });
        Self { blocks, task }
    }
}
