//! `GROUP BY`, in two phases.
//!
//! Each partition first aggregates into a table that fits the processor's cache, and scatters the table's states by
//! key whenever it fills. If that barely shrinks the input, it scatters the rows themselves. Then each bucket is
//! finished on its own. A group meets its rows in the order of the input throughout, which `collect_list` shows.
//!
//! Calls that need the input in another shape form a [`Lane`] of their own: `DISTINCT` ones first group by their
//! arguments too, and those with `ORDER BY` first sort. All lanes end in the same buckets.

mod call;
mod partial;
pub mod phases;
mod table;
mod text_extreme;

use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::common::ScalarValue;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;

pub use self::call::Call;
use self::partial::{Form, Partial};
use self::table::Table;
use super::buckets::{Bucket, Scattered, Spool, clusters, stretches, transpose};
use super::operator::Operator;
use super::run::{Blocks, Run, Sink, lazily};
use super::sort::{sort_block, sorted};
use crate::columns::{Block, SortColumn};
use crate::error::Result;

#[derive(Debug)]
pub struct Aggregate {
    /// The input columns to group by.
    pub keys: Vec<usize>,
    /// Empty for a plain `GROUP BY`. Otherwise each row is counted once in each set, and the set's id is a last key.
    pub sets: Vec<GroupingSet>,
    pub lanes: Vec<Lane>,
    /// For each call in the output, its place among the calls of all lanes.
    pub outputs: Vec<usize>,
    /// Some of the keys, whose equal values are next to each other in the input. Each run is then finished as it passes.
    pub clustered_by: Option<Vec<usize>>,
    pub input: SchemaRef,
}

#[derive(Debug)]
pub struct GroupingSet {
    /// Which keys are NULL in this set.
    pub omits: Vec<bool>,
    pub id: ScalarValue,
}

/// Calls that read the same rows. A lane's blocks have the keys, then its `columns` of the input.
#[derive(Debug)]
pub struct Lane {
    pub preparation: Preparation,
    pub columns: Vec<usize>,
    pub calls: Arc<[Call]>,
}

#[derive(Debug)]
pub enum Preparation {
    None,
    Distinct,
    Sorted(Vec<SortColumn>),
}

/// What a partition has made of one lane.
type Scatters = Vec<(Form, Scattered)>;

#[async_trait]
impl Operator for Aggregate {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        if let Some(cluster_keys) = &self.clustered_by {
            let finish = |blocks| {
                let (this, run) = (self.clone(), run.clone());
                clusters(blocks, cluster_keys, &run).map(move |bucket| this.finish_cluster(bucket?, &run)).boxed()
            };
            return Ok(partitions.into_iter().map(finish).collect());
        }
        let mut by_partition = run.drain(partitions, || Lanes::new(self.clone(), &run)).await?;
        let mut lanes = Vec::new();
        for lane in &self.lanes {
            let outputs = by_partition.iter_mut().map(|outputs| outputs.remove(0)).collect();
            lanes.push((lane.calls.clone(), self.scatter_lane(lane, outputs, &run).await?));
        }
        if lanes.iter().all(|(_, scatters)| scatters.is_empty()) {
            return Ok(vec![lazily(self.of_no_rows(&run).transpose().into_iter())]);
        }
        let arrange = |blocks: Blocks| {
            let this = self.clone();
            blocks.map_ok(move |block| this.arrange(&block)).boxed()
        };
        Ok(finish(self.key_count(), lanes, &run)?.into_iter().map(arrange).collect())
    }
}

impl Aggregate {
    fn key_count(&self) -> usize {
        self.keys.len() + usize::from(!self.sets.is_empty())
    }

    fn arrange(&self, block: &Block) -> Block {
        block.select((0..self.key_count()).chain(self.outputs.iter().map(|call| self.key_count() + call)))
    }

    fn set_keys(&self, set: &GroupingSet, input: &Block) -> Result<Vec<ArrayRef>> {
        let key = |(&index, &omitted): (&usize, &bool)| match omitted {
            true => new_null_array(self.input.field(index).data_type(), input.rows),
            false => input.columns[index].clone(),
        };
        Ok(self.keys.iter().zip(&set.omits).map(key).chain([set.id.to_array_of_size(input.rows)?]).collect())
    }

    /// The first phase's result for a lane. For a lane with a preparation, that phase has only prepared.
    async fn scatter_lane(&self, lane: &Lane, outputs: Vec<LaneOutput>, run: &Run) -> Result<Scatters> {
        let (mut scatters, mut spooled) = (Scatters::new(), Bucket::default());
        for output in outputs {
            match output {
                LaneOutput::Scattered(more) => scatters.extend(more),
                LaneOutput::Spooled(bucket) => spooled.pieces.extend(bucket.pieces),
            }
        }
        let (width, mut wide_run) = (self.key_count() + lane.columns.len(), run.clone());
        wide_run.partitions = run.threads;
        let prepared = match &lane.preparation {
            Preparation::None => return Ok(scatters),
            Preparation::Distinct => finish(width, vec![(Arc::default(), scatters)], &wide_run)?,
            Preparation::Sorted(by) => sorted(spooled, by, width, &wide_run)?,
        };
        let outputs = run.drain(prepared, || Partial::new(self.key_count(), lane.calls.clone(), run)).await?;
        Ok(outputs.into_iter().flatten().collect())
    }

    fn finish_cluster(&self, bucket: Bucket, run: &Run) -> Result<Block> {
        let lane = &self.lanes[0];
        let mut table = Table::new(self.key_count(), vec![lane.calls.clone()], bucket.rows(), run)?;
        for block in bucket.blocks() {
            table.add(0, Form::Rows, &block?.select(self.keys.iter().chain(&lane.columns).copied()))?;
        }
        Ok(self.arrange(&table.results()?))
    }

    /// Even with no input, there is a row for each grouping by nothing.
    fn of_no_rows(&self, run: &Run) -> Result<Option<Block>> {
        let mut table =
            Table::new(self.key_count(), self.lanes.iter().map(|lane| lane.calls.clone()).collect(), 0, run)?;
        let mut keys = Vec::new();
        for set in self.sets.iter().filter(|set| set.omits.iter().all(|&omitted| omitted)) {
            keys.push(self.set_keys(set, &Block::new(vec![], 1))?);
        }
        if self.key_count() == 0 {
            keys.push(vec![]);
        }
        if keys.is_empty() {
            return Ok(None);
        }
        keys.into_iter().try_for_each(|keys| table.assign(&Block::new(keys, 1)))?;
        table.cover_all_groups()?;
        Ok(Some(self.arrange(&table.results()?)))
    }
}

/// The second phase: the keys and the value of every call. A result that is one small bucket is sorted by key.
fn finish(keys: usize, lanes: Vec<(Arc<[Call]>, Scatters)>, run: &Run) -> Result<Vec<Blocks>> {
    let calls = lanes.iter().map(|(calls, _)| calls.clone()).collect_vec();
    let labelled = lanes
        .into_iter()
        .enumerate()
        .flat_map(|(lane, (_, scatters))| scatters.into_iter().map(move |(form, scattered)| ((lane, form), scattered)));
    let (labels, scattered): (Vec<_>, Vec<_>) = labelled.unzip();
    let buckets = transpose(Scattered::into_buckets(scattered)?);
    let by_key = if buckets.len() == 1 { (0..keys).map(SortColumn::partition).collect() } else { vec![] };
    let rows = |parts: &Vec<Bucket>| parts.iter().map(Bucket::rows).sum::<usize>();
    let stretches = stretches(buckets, run.partitions, rows);
    let run = run.clone();
    let finish_bucket = move |parts: Vec<Bucket>| {
        let mut table = Table::new(keys, calls.clone(), rows(&parts), &run)?;
        for (&(lane, form), part) in labels.iter().zip(parts) {
            part.into_stretches(run.share() / 4).try_for_each(|stretch| table.add(lane, form, &stretch.load()?))?;
        }
        let results = table.results()?;
        if by_key.is_empty() { Ok(results) } else { sort_block(&results, &by_key, results.columns.len(), usize::MAX) }
    };
    Ok(stretches.into_iter().map(|stretch| lazily(stretch.into_iter().map(finish_bucket.clone()))).collect())
}

/// Feeds one partition to every lane.
struct Lanes {
    aggregate: Arc<Aggregate>,
    sinks: Vec<LaneSink>,
}

enum LaneSink {
    Partial(Box<Partial>),
    Spool(Spool),
}

enum LaneOutput {
    Scattered(Scatters),
    Spooled(Bucket),
}

impl Lanes {
    fn new(aggregate: Arc<Aggregate>, run: &Run) -> Result<Self> {
        let keys = aggregate.key_count();
        let sink = |lane: &Lane| -> Result<_> {
            Ok(match lane.preparation {
                Preparation::None => LaneSink::Partial(Partial::new(keys, lane.calls.clone(), run)?.into()),
                Preparation::Distinct => {
                    LaneSink::Partial(Partial::new(keys + lane.columns.len(), Arc::default(), run)?.into())
                }
                Preparation::Sorted(_) => LaneSink::Spool(Spool::new(&run.store)),
            })
        };
        Ok(Self { sinks: aggregate.lanes.iter().map(sink).try_collect()?, aggregate })
    }

    fn feed(&mut self, keys: Vec<ArrayRef>, input: &Block) -> Result<()> {
        for (lane, sink) in self.aggregate.lanes.iter().zip(&mut self.sinks) {
            let columns = keys.iter().chain(lane.columns.iter().map(|&index| &input.columns[index]));
            let block = Block::new(columns.cloned().collect(), input.rows);
            match sink {
                LaneSink::Partial(partial) => partial.push(block)?,
                LaneSink::Spool(spool) => spool.push(block)?,
            }
        }
        Ok(())
    }
}

impl Sink for Lanes {
    type Output = Vec<LaneOutput>;

    fn push(&mut self, block: Block) -> Result<()> {
        let aggregate = self.aggregate.clone();
        if aggregate.sets.is_empty() {
            return self.feed(block.select(aggregate.keys.iter().copied()).columns, &block);
        }
        aggregate.sets.iter().try_for_each(|set| self.feed(aggregate.set_keys(set, &block)?, &block))
    }

    fn finish(self) -> Result<Self::Output> {
        let finish = |sink| match sink {
            LaneSink::Partial(partial) => partial.finish().map(LaneOutput::Scattered),
            LaneSink::Spool(spool) => spool.finish().map(LaneOutput::Spooled),
        };
        self.sinks.into_iter().map(finish).collect()
    }
}
