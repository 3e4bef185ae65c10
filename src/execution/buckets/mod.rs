//! Cuts an input of any size into buckets that one thread can work on in its cache, spilling what does not fit.
//!
//! Windows, aggregates and joins need equal keys to meet, and cut [by hash](Scatter). Sorts cut [by range](by_range).
//! An input that already has equal keys together is only [cut between them](clusters). Inside a bucket, rows are
//! always in the order of the input.

mod clusters;
mod range;
mod scatter;
mod store;

use std::sync::Arc;

pub use clusters::clusters;
pub use range::by_range;
pub use scatter::{Scatter, Scattered, merge, transpose};
pub use store::{Piece, Store};

use super::run::{Blocks, Sink, lazily};
use crate::columns::Block;
use crate::error::Result;

/// An input of up to so many rows is one bucket.
pub const SMALL_ROWS: usize = 32_768;

#[derive(Default)]
pub struct Bucket {
    pub pieces: Vec<Piece>,
}

impl Bucket {
    pub fn rows(&self) -> usize {
        self.pieces.iter().map(|piece| piece.rows).sum()
    }

    pub fn size(&self) -> usize {
        self.pieces.iter().map(|piece| piece.size).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The rows a piece at a time, each freed as the next is read.
    pub fn blocks(self) -> impl Iterator<Item = Result<Block>> {
        self.pieces.into_iter().map(|piece| piece.load())
    }

    /// Consecutive parts of about `bytes` each: pieces can be too small to work on one by one.
    pub fn into_stretches(self, bytes: usize) -> impl Iterator<Item = Bucket> {
        let parts = (self.size() / bytes.clamp(1, 1 << 20) + 1).min(self.pieces.len());
        stretches(self.pieces, parts, |piece| piece.rows).into_iter().map(|pieces| Bucket { pieces })
    }

    /// The rows as at most `count` partitions of nearly equal size.
    pub fn into_partitions(self, count: usize) -> Vec<Blocks> {
        let stretches = stretches(self.pieces, count, |piece| piece.rows);
        stretches.into_iter().map(|pieces| lazily(Bucket { pieces }.blocks())).collect()
    }

    /// The rows in one block. There must be some.
    pub fn load(self) -> Result<Block> {
        Block::concat(self.blocks().collect::<Result<_>>()?).map(Block::warm)
    }
}

impl FromIterator<Bucket> for Bucket {
    fn from_iter<I: IntoIterator<Item = Bucket>>(buckets: I) -> Self {
        Self { pieces: buckets.into_iter().flat_map(|bucket| bucket.pieces).collect() }
    }
}

/// Keeps a partition as it comes.
pub struct Spool {
    store: Arc<Store>,
    bucket: Bucket,
}

impl Spool {
    pub fn new(store: &Arc<Store>) -> Self {
        Self { store: store.clone(), bucket: Bucket::default() }
    }
}

impl Sink for Spool {
    type Output = Bucket;

    fn push(&mut self, block: Block) -> Result<()> {
        self.bucket.pieces.push(self.store.keep(block.compact())?);
        Ok(())
    }

    fn finish(self) -> Result<Bucket> {
        Ok(self.bucket)
    }
}

/// Shares `items` out as at most `parts` consecutive stretches of nearly equal weight. Weightless items are dropped.
pub fn stretches<T>(items: Vec<T>, parts: usize, weight: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let total: usize = items.iter().map(&weight).sum();
    let mut stretches: Vec<Vec<T>> = (0..parts).map(|_| Vec::new()).collect();
    let mut before = 0;
    for item in items {
        let weight = weight(&item);
        if weight > 0 {
            stretches[(before + weight / 2) * parts / total].push(item);
            before += weight;
        }
    }
    stretches.retain(|stretch| !stretch.is_empty());
    stretches
}
