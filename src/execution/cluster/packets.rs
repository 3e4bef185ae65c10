//! What passes between tasks. Ballista sees each packet as one row, and deals it out by its `key`.
//!
//! It hands a task its packets in any order, so each says where it belongs.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, LargeBinaryArray, RecordBatch, UInt8Array, UInt32Array, UInt64Array};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt8Type, UInt32Type, UInt64Type};
use datafusion::common::hash_utils::create_hashes;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::Partitioning;
use datafusion::physical_plan::repartition::REPARTITION_RANDOM_STATE;
use serde::{Deserialize, Serialize};

use super::codec::{from_bytes, to_bytes};
use crate::columns::{Block, Key, hash_rows, split};
use crate::error::Result;
use crate::execution::writing::WrittenFile;

/// Rows wait until there are about this many bytes for each receiver, and no longer than until the most.
const PACKET_BYTES: usize = 1 << 20;
const MOST_WAITING_BYTES: usize = 32 << 20;

pub static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
    use DataType::*;
    let columns = [("key", UInt32), ("receiver", UInt32), ("place", UInt64), ("kind", UInt8), ("bytes", LargeBinary)];
    Arc::new(Schema::new(Vec::from(columns.map(|(name, ty)| Field::new(name, ty, false)))))
});

pub fn partitioning(tasks: usize) -> Partitioning {
    Partitioning::Hash(vec![Arc::new(Column::new("key", 0))], tasks)
}

pub enum Content {
    Rows(Block),
    Report(Report),
}

/// What a task has to tell the shell. Later stages pass it on.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub notices: Vec<String>,
    pub files: Vec<WrittenFile>,
}

pub struct Packet {
    pub receiver: usize,
    /// The sender's number, and then the packet's among those of the sender.
    pub place: u64,
    pub content: Content,
}

pub fn unpack(batch: &RecordBatch) -> impl Iterator<Item = Result<Packet>> {
    (0..batch.num_rows()).map(|row| {
        let bytes = batch.column(4).as_binary::<i64>().value(row);
        Ok(Packet {
            receiver: batch.column(1).as_primitive::<UInt32Type>().value(row) as usize,
            place: batch.column(2).as_primitive::<UInt64Type>().value(row),
            content: match batch.column(3).as_primitive::<UInt8Type>().value(row) {
                0 => Content::Rows(Block::from_bytes(bytes.into())?),
                _ => Content::Report(from_bytes(bytes)?),
            },
        })
    })
}

/// The tasks of the next stage that get a stage's rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Receivers {
    pub first: usize,
    pub count: usize,
    /// How many tasks that stage has.
    pub among: usize,
    /// So many of the last columns choose among them, and are not sent.
    pub keys: usize,
}

impl Receivers {
    pub const ONE: Self = Self { first: 0, count: 1, among: 1, keys: 0 };
}

pub struct Packer<S> {
    receivers: Receivers,
    /// For each task of the next stage, a key that Ballista's hash sends there.
    keys: Vec<u32>,
    next_place: u64,
    waiting: Vec<Block>,
    waiting_bytes: usize,
    targets: Vec<u16>,
    send: S,
}

impl<S: FnMut(RecordBatch) -> Result<()>> Packer<S> {
    pub fn new(sender: usize, receivers: Receivers, send: S) -> Result<Self> {
        let (keys, next_place) = (keys_for(receivers.among)?, (sender as u64) << 32);
        Ok(Self { receivers, keys, next_place, waiting: Vec::new(), waiting_bytes: 0, targets: Vec::new(), send })
    }

    pub fn push(&mut self, mut block: Block) -> Result<()> {
        let keys = block.columns.split_off(block.columns.len() - self.receivers.keys);
        // The operators of the receiver deal rows out by the high bits of the same hash.
        let target = |hash: u64| ((hash >> 16) as u32 % self.receivers.count as u32) as u16;
        self.targets.extend(hash_rows(&Key::all(&keys)?, block.rows).into_iter().map(target));
        self.waiting_bytes += block.size() + block.rows;
        self.waiting.push(block.compact());
        if self.waiting_bytes >= MOST_WAITING_BYTES.min(PACKET_BYTES * self.receivers.count) {
            self.flush()?;
        }
        Ok(())
    }

    pub fn finish(mut self, report: &Report) -> Result<()> {
        self.flush()?;
        if report.notices.is_empty() && report.files.is_empty() { Ok(()) } else { self.pack(0, 1, to_bytes(report)?) }
    }

    fn flush(&mut self) -> Result<()> {
        let (blocks, targets) = (std::mem::take(&mut self.waiting), std::mem::take(&mut self.targets));
        self.waiting_bytes = 0;
        let parts = match self.receivers.count {
            1 if !blocks.is_empty() => vec![Block::concat(blocks)?],
            count => split(&blocks, &targets, count)?,
        };
        let mut parts = parts.into_iter().enumerate().filter(|(_, part)| part.rows > 0);
        parts.try_for_each(|(target, part)| self.pack(target, 0, part.to_bytes()?))
    }

    fn pack(&mut self, target: usize, kind: u8, bytes: Vec<u8>) -> Result<()> {
        let receiver = self.receivers.first + target;
        let columns: Vec<ArrayRef> = vec![
            Arc::new(UInt32Array::from(vec![self.keys[receiver]])),
            Arc::new(UInt32Array::from(vec![receiver as u32])),
            Arc::new(UInt64Array::from(vec![self.next_place])),
            Arc::new(UInt8Array::from(vec![kind])),
            Arc::new(LargeBinaryArray::new(OffsetBuffer::from_lengths([bytes.len()]), Buffer::from_vec(bytes), None)),
        ];
        self.next_place += 1;
        (self.send)(RecordBatch::try_new(SCHEMA.clone(), columns)?)
    }
}

fn keys_for(tasks: usize) -> Result<Vec<u32>> {
    let (mut keys, mut tried) = (vec![None; tasks], 0);
    while keys.contains(&None) {
        let candidates = tried..tried + 4 * tasks as u32;
        let column: ArrayRef = Arc::new(UInt32Array::from_iter_values(candidates.clone()));
        let mut hashes = vec![0; candidates.len()];
        create_hashes([&column], REPARTITION_RANDOM_STATE.random_state(), &mut hashes)?;
        tried = candidates.end;
        candidates.zip(hashes).for_each(|(key, hash)| keys[(hash % tasks as u64) as usize] = Some(key));
    }
    Ok(keys.into_iter().flatten().collect())
}
