//! The build side's rows, by key.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use datafusion::execution::memory_pool::MemoryReservation;

use super::{Join, Lone, Source};
use crate::columns::{Block, Grouper, Groups, Key, NO_GROUP};
use crate::error::Result;
use crate::execution::buckets::Bucket;
use crate::execution::run::{BLOCK_ROWS, Run};

pub struct Table {
    pub join: Arc<Join>,
    pub block: Block,
    pub groups: Groups,
    /// For each row, if the join has lone rows on this side.
    pub matched: Vec<AtomicBool>,
    /// A probe row with a NULL key counts as matched.
    pub nulls_match: bool,
    grouper: Grouper,
    _memory: MemoryReservation,
}

impl Table {
    pub fn size_for(join: &Join, rows: &Bucket) -> usize {
        rows.size() + rows.rows() * (32 + 16 * join.build.keys.len())
    }

    pub fn new(join: Arc<Join>, rows: Bucket, nulls_match: bool, run: &Run) -> Result<Self> {
        let memory = run.reservation("the part of a join's smaller side that has one key");
        memory.try_grow(Self::size_for(&join, &rows))?;
        let empty = || RecordBatch::new_empty(join.build.schema.clone()).into();
        let block = if rows.is_empty() { empty() } else { rows.load()?.compact() };
        let (grouper, ids) = Grouper::of(&block.select(join.build.keys.iter().copied()), block.rows)?;
        let groups = Groups::new(ids.into_iter(), grouper.groups());
        let tracked = if join.build.lone == Lone::None { 0 } else { block.rows };
        let matched = (0..tracked).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { join, block, groups, matched, nulls_match, grouper, _memory: memory })
    }

    /// Whether no two rows have the same key.
    pub fn is_unique(&self) -> bool {
        self.grouper.groups() == self.block.rows
    }

    /// The group that each row of a probe block pairs with, and the rows whose keys can equal anything.
    pub fn find(&self, probe: &Block) -> Result<(Vec<usize>, Option<NullBuffer>)> {
        let keys = Key::all(&probe.select(self.join.probe.keys.iter().copied()).columns)?;
        let mut ids = self.grouper.find(&keys, probe.rows);
        let strict = keys.iter().zip(&self.join.null_safe).filter(|(_, null_safe)| !**null_safe);
        let known = strict.fold(None, |known, (key, _)| NullBuffer::union(Option::as_ref(&known), key.nulls.as_ref()));
        if let Some(known) = &known {
            (!known.inner()).set_indices().for_each(|row| ids[row] = NO_GROUP);
        }
        Ok((ids, known))
    }

    /// The build side's rows that come out on their own, once every probe row has been seen.
    pub fn lone_rows(self: Arc<Self>) -> impl Iterator<Item = Result<Block>> {
        (0..self.matched.len()).step_by(BLOCK_ROWS).map(move |start| {
            let matched = |row: &u32| self.matched[*row as usize].load(Ordering::Relaxed);
            let stretch = start as u32..self.matched.len().min(start + BLOCK_ROWS) as u32;
            let rows = UInt32Array::from_iter_values(stretch.filter(|row| self.join.build.lone.keeps(matched(row))));
            let column = |source: &Source| -> Result<ArrayRef> {
                Ok(match *source {
                    Source::Probe(index) => new_null_array(self.join.probe.schema.field(index).data_type(), rows.len()),
                    Source::Build(index) => take(&self.block.columns[index], &rows, None)?,
                    Source::Mark => Arc::new(BooleanArray::from(rows.values().iter().map(matched).collect::<Vec<_>>())),
                })
            };
            Ok(Block::new(self.join.output.iter().map(column).collect::<Result<_>>()?, rows.len()))
        })
    }
}
