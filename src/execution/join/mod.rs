//! Every kind of join, as a hash join. With no keys, all rows have the same key, which makes it a nested loop.
//!
//! The *build* side becomes a table, and the *probe* side streams past it and keeps its order. If the build side is
//! too large, both sides are scattered by key and each pair of buckets is joined on its own, in no useful order.

mod probe;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::physical_expr::PhysicalExpr;
use futures::{StreamExt, stream};

use self::probe::Probe;
use self::table::Table;
use super::buckets::{Bucket, Scatter, Scattered, Spool, merge, stretches};
use super::operator::Operator;
use super::run::{Blocks, Run, expanding, lazily};
use crate::error::Result;

/// A larger table misses the cache so often that scattering both sides is faster.
const MOST_TABLE_ROWS: usize = 2_000_000;

#[derive(Debug)]
pub struct Join {
    pub probe: Side,
    pub build: Side,
    /// So many of the input partitions are the probe side's, and the rest are the build side's.
    pub probe_partitions: usize,
    /// For each key, whether NULL matches NULL.
    pub null_safe: Vec<bool>,
    pub condition: Option<Condition>,
    /// Pairs of matching rows come out. Otherwise only lone rows do.
    pub pairs: bool,
    /// `NOT IN`: a NULL key on either side counts as a match.
    pub null_aware: bool,
    pub output: Vec<Source>,
}

#[derive(Debug)]
pub struct Side {
    pub keys: Vec<usize>,
    pub lone: Lone,
    pub schema: SchemaRef,
}

/// Which rows of a side come out without a partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lone {
    None,
    Unmatched,
    Matched,
    All,
}

impl Lone {
    fn keeps(self, matched: bool) -> bool {
        self == Lone::All || self == if matched { Lone::Matched } else { Lone::Unmatched }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Probe(usize),
    Build(usize),
    /// Whether a lone row has a match.
    Mark,
}

/// What a pair must meet besides having equal keys.
#[derive(Debug)]
pub struct Condition {
    pub expr: Arc<dyn PhysicalExpr>,
    pub columns: Vec<Source>,
    pub schema: SchemaRef,
}

#[async_trait]
impl Operator for Join {
    async fn start(self: Arc<Self>, mut probe: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        let build = probe.split_off(self.probe_partitions);
        let build: Bucket = run.drain(build, || Ok(Spool::new(&run.store))).await?.into_iter().collect();
        if build.is_empty() && !self.probe.lone.keeps(false) {
            return Ok(vec![]);
        }
        if self.null_aware && !build.is_empty() {
            for piece in &build.pieces {
                if piece.load()?.columns[self.build.keys[0]].logical_null_count() > 0 {
                    return Ok(vec![]);
                }
            }
        }
        let nulls_match = self.null_aware && !build.is_empty();
        let is_modest = build.rows() <= MOST_TABLE_ROWS && Table::size_for(&self, &build) <= run.memory_limit() / 5;
        if is_modest || self.build.keys.is_empty() {
            let table = Arc::new(Table::new(self.clone(), build, nulls_match, &run)?);
            return Ok(probe_all(table, probe));
        }
        let build = build.into_partitions(run.threads);
        let mut parts = run.drain(build, || Ok(Scatter::new(&run, self.build.keys.clone()))).await?;
        let build_parts = parts.len();
        parts.extend(run.drain(probe, || Ok(Scatter::new(&run, self.probe.keys.clone()))).await?);
        let mut build = Scattered::into_buckets(parts)?;
        let probe = merge(build.split_off(build_parts));
        let pairs: Vec<_> = merge(build).into_iter().zip(probe).collect();
        let partition = |pairs: Vec<(Bucket, Bucket)>| {
            let (join, run) = (self.clone(), run.clone());
            let joined =
                move |(build, probe): (Bucket, Bucket)| match Table::new(join.clone(), build, nulls_match, &run) {
                    Ok(table) => {
                        let blocks = lazily(probe.into_stretches(run.share() / 4).map(Bucket::load));
                        probe_all(Arc::new(table), vec![blocks]).swap_remove(0)
                    }
                    Err(error) => lazily(std::iter::once(Err(error))),
                };
            stream::iter(pairs).flat_map(joined).boxed()
        };
        Ok(stretches(pairs, run.partitions, |(build, probe)| build.rows() + probe.rows())
            .into_iter()
            .map(partition)
            .collect())
    }
}

/// Streams each partition past `table`. The last to finish adds the build side's lone rows.
fn probe_all(table: Arc<Table>, partitions: Vec<Blocks>) -> Vec<Blocks> {
    let unfinished = Arc::new(AtomicUsize::new(partitions.len()));
    let partition = |blocks| {
        let (probed, table, unfinished) = (table.clone(), table.clone(), unfinished.clone());
        let lone = async move { (unfinished.fetch_sub(1, Ordering::AcqRel) == 1).then(|| table.lone_rows()) };
        let lone = stream::once(lone).flat_map(|blocks| stream::iter(blocks.into_iter().flatten()));
        expanding(blocks, move |block| Probe::new(probed.clone(), block)).chain(lone).boxed()
    };
    partitions.into_iter().map(partition).collect()
}
