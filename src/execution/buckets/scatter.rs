//! Deals rows out to buckets by the hash of their keys.

use std::sync::Arc;

use super::{Bucket, SMALL_ROWS, Store};
use crate::columns::{Block, Key, hash_rows, split};
use crate::error::Result;
use crate::execution::run::{Run, Sink};

const HASH_BITS: u32 = 8;
const HASH_BUCKETS: usize = 1 << HASH_BITS;

/// Rows wait until there are so many for each bucket, so that the pieces are worth their overhead.
const PIECE_ROWS: usize = 1024;

/// Collects rows with their bucket numbers, and splits them a large chunk at a time.
pub(super) struct Dealer {
    store: Arc<Store>,
    most_bytes: usize,
    waiting: Vec<Block>,
    waiting_bytes: usize,
    targets: Vec<u16>,
    buckets: Vec<Bucket>,
}

impl Dealer {
    pub fn new(run: &Run, buckets: usize) -> Self {
        let buckets = (0..buckets).map(|_| Bucket::default()).collect();
        let most_bytes = run.share().min(32 << 20);
        Self { store: run.store.clone(), most_bytes, waiting: vec![], waiting_bytes: 0, targets: vec![], buckets }
    }

    pub fn push(&mut self, block: Block, targets: impl Iterator<Item = u16>) -> Result<()> {
        self.targets.extend(targets);
        // What a filter leaves of a block would keep all of the block's strings alive.
        let block = if block.rows < PIECE_ROWS { block.compact() } else { block };
        self.waiting_bytes += block.size();
        self.waiting.push(block);
        if self.targets.len() >= PIECE_ROWS * self.buckets.len() || self.waiting_bytes >= self.most_bytes {
            self.deal()?;
        }
        Ok(())
    }

    fn deal(&mut self) -> Result<()> {
        let parts = split(&std::mem::take(&mut self.waiting), &self.targets, self.buckets.len())?;
        for (bucket, part) in self.buckets.iter_mut().zip(parts).filter(|(_, part)| part.rows > 0) {
            bucket.pieces.push(self.store.keep(part)?);
        }
        self.targets.clear();
        self.waiting_bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Bucket>> {
        self.deal()?;
        Ok(self.buckets)
    }
}

/// Scatters one partition.
pub struct Scatter {
    keys: Vec<usize>,
    dealer: Dealer,
}

/// One partition's rows. If they are few they are not split yet, in case the whole input turns out to be small.
pub struct Scattered(Dealer);

impl Scatter {
    pub fn new(run: &Run, keys: impl IntoIterator<Item = usize>) -> Self {
        Self { keys: keys.into_iter().collect(), dealer: Dealer::new(run, HASH_BUCKETS) }
    }
}

impl Sink for Scatter {
    type Output = Scattered;

    fn push(&mut self, block: Block) -> Result<()> {
        let hashes = hash_rows(&Key::all(&block.select(self.keys.iter().copied()).columns)?, block.rows);
        self.dealer.push(block, hashes.into_iter().map(|hash| (hash >> (64 - HASH_BITS)) as u16))
    }

    fn finish(mut self) -> Result<Scattered> {
        if self.dealer.targets.len() > SMALL_ROWS {
            self.dealer.deal()?;
        }
        Ok(Scattered(self.dealer))
    }
}

impl Scattered {
    /// The buckets of each of `parts`: equally many, and just one if all parts together are small.
    pub fn into_buckets(parts: Vec<Scattered>) -> Result<Vec<Vec<Bucket>>> {
        let undealt = parts.iter().all(|part| part.0.buckets.iter().all(Bucket::is_empty));
        let small = undealt && parts.iter().map(|part| part.0.targets.len()).sum::<usize>() <= SMALL_ROWS;
        let buckets = |Scattered(dealer)| {
            if !small {
                return dealer.finish();
            }
            let pieces = dealer.waiting.iter().map(|block| dealer.store.keep(block.compact()));
            Ok(vec![Bucket { pieces: pieces.collect::<Result<_>>()? }])
        };
        parts.into_iter().map(buckets).collect()
    }
}

/// Joins the buckets that have the same number, in the order of `parts`.
pub fn merge(parts: Vec<Vec<Bucket>>) -> Vec<Bucket> {
    transpose(parts).into_iter().map(Bucket::from_iter).collect()
}

/// For each bucket number, that bucket of every part.
pub fn transpose(parts: Vec<Vec<Bucket>>) -> Vec<Vec<Bucket>> {
    let count = parts.first().map_or(0, Vec::len);
    let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
    (0..count).map(|_| parts.iter_mut().filter_map(Iterator::next).collect()).collect()
}
