//! A stable sort of any size.

use std::sync::Arc;

use async_trait::async_trait;

use super::buckets::{Bucket, Spool, by_range, stretches};
use super::operator::Operator;
use super::run::{BLOCK_ROWS, Blocks, Run, Sink, lazily};
use crate::columns::{Block, Order, SortColumn, SortKey};
use crate::error::Result;

/// A `LIMIT` up to this keeps only its best rows while it reads.
const MOST_TOP_ROWS: usize = 100_000;

#[derive(Debug)]
pub struct Sort {
    pub by: Vec<SortColumn>,
    /// The output is this many of the first columns.
    pub columns: usize,
    /// Only this many rows will be read. More may come out.
    pub limit: Option<usize>,
}

#[async_trait]
impl Operator for Sort {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        let parts = match self.limit.filter(|limit| (1..=MOST_TOP_ROWS).contains(limit)) {
            Some(limit) => run.drain(partitions, || Ok(Top::new(&self.by, limit, &run))).await?,
            None => run.drain(partitions, || Ok(Spool::new(&run.store))).await?,
        };
        sorted(parts.into_iter().collect(), &self.by, self.columns, &run)
    }
}

/// The first `columns` columns of `input` in order. Each partition sorts its buckets as they are read.
pub fn sorted(input: Bucket, by: &[SortColumn], columns: usize, run: &Run) -> Result<Vec<Blocks>> {
    let partition = |buckets: Vec<Bucket>| {
        let by = by.to_vec();
        lazily(buckets.into_iter().map(move |bucket| sort_block(&bucket.load()?, &by, columns, usize::MAX)))
    };
    Ok(stretches(by_range(input, by, run)?, run.partitions, Bucket::rows).into_iter().map(partition).collect())
}

pub fn sort_block(block: &Block, by: &[SortColumn], columns: usize, limit: usize) -> Result<Block> {
    let mut rows = Order::new(&SortKey::all(block, by)?, block.rows).rows;
    rows.truncate(limit);
    block.select(0..columns).take(&rows.into())
}

/// Keeps the rows of a partition that may be among its first `limit`.
struct Top {
    by: Vec<SortColumn>,
    limit: usize,
    candidates: Vec<Block>,
    /// The key of the last of the best rows so far. A later row has to sort before it.
    cutoff: Option<Vec<SortKey>>,
    most_bytes: usize,
    spool: Spool,
}

impl Top {
    fn new(by: &[SortColumn], limit: usize, run: &Run) -> Self {
        Self {
            by: by.to_vec(),
            limit,
            candidates: vec![],
            cutoff: None,
            most_bytes: run.share(),
            spool: Spool::new(&run.store),
        }
    }

    fn prune(&mut self) -> Result<()> {
        let all = Block::concat(std::mem::take(&mut self.candidates))?;
        let best = sort_block(&all, &self.by, all.columns.len(), self.limit)?.compact();
        if best.rows == self.limit {
            self.cutoff = Some(SortKey::all(&best.slice(self.limit - 1..self.limit), &self.by)?);
        }
        if best.size() > self.most_bytes / 2 {
            return self.spool.push(best);
        }
        self.candidates.push(best);
        Ok(())
    }
}

impl Sink for Top {
    type Output = Bucket;

    fn push(&mut self, mut block: Block) -> Result<()> {
        if let Some(cutoff) = &self.cutoff {
            let keys = SortKey::all(&block, &self.by)?;
            let better =
                (0..block.rows as u32).filter(|&row| SortKey::compare(&keys, row as usize, cutoff, 0).0.is_lt());
            block = block.take(&better.collect::<Vec<_>>().into())?.compact();
        }
        if block.rows > 0 {
            self.candidates.push(block);
            let rows: usize = self.candidates.iter().map(|block| block.rows).sum();
            let large = || self.candidates.iter().map(Block::size).sum::<usize>() > self.most_bytes;
            if rows >= BLOCK_ROWS.max(2 * self.limit) || self.candidates.len() > 64 || large() {
                self.prune()?;
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Bucket> {
        self.candidates.into_iter().try_for_each(|block| self.spool.push(block))?;
        self.spool.finish()
    }
}
