//! The physical operator.

use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use itertools::Itertools;
use rayon::prelude::*;

use super::Call;
use super::layout::{Layout, breaks_if_sorted, group_and_sort, keep_first};
use crate::columns::{Block, Break, Order, SortColumn, SortKey};
use crate::error::{Error, Result};
use crate::execution::buckets::{Bucket, Piece, Scatter, Scattered, Spool, by_range, clusters, merge, stretches};
use crate::execution::operator::Operator;
use crate::execution::run::{Blocks, Run, expanding};

/// One thread takes a bucket of up to so many rows whole.
const MOST_BUCKET_ROWS: usize = 400_000;

#[derive(Debug)]
pub struct Windowing {
    /// The partition keys, then the order keys.
    pub by: Vec<SortColumn>,
    /// The output is this many of the first columns, then the calls.
    pub columns: usize,
    /// The input columns that calls read.
    pub arguments: Vec<usize>,
    pub calls: Vec<Call>,
    /// The rows of each partition are next to each other in the input.
    pub clustered: bool,
    pub leading: Option<Leading>,
}

/// A filter above keeps only ranks up to `count`, and no call looks ahead, so later rows may be left out.
#[derive(Clone, Copy, Debug)]
pub struct Leading {
    pub count: usize,
    pub dense: bool,
}

/// How a bucket's rows are to be put in order.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// The whole input, whose partitions come out by key, as Hive's do.
    Small,
    Scattered,
    Clustered,
}

#[async_trait]
impl Operator for Windowing {
    async fn start(self: Arc<Self>, partitions: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        let keys = self.by.iter().filter(|key| key.starts == Break::Partition).map(|key| key.index).collect_vec();
        let evaluate = |buckets, start| {
            let (this, run) = (self.clone(), run.clone());
            expanding(buckets, move |bucket| this.evaluate_bucket(bucket, start, &run))
        };
        if keys.is_empty() {
            let input: Bucket = run.drain(partitions, || Ok(Spool::new(&run.store))).await?.into_iter().collect();
            if self.by.is_empty()
                && !input.is_empty()
                && let Some(totals) = self.totals(&input, &run)?
            {
                return Ok(self.append_totals(input, totals, &run));
            }
            return Ok(self.evaluate_large(input, &run)?.into_partitions(run.partitions));
        }
        if self.clustered {
            return Ok(partitions
                .into_iter()
                .map(|blocks| evaluate(clusters(blocks, &keys, &run), Start::Clustered))
                .collect());
        }
        let scattered = run.drain(partitions, || Ok(Scatter::new(&run, keys.clone()))).await?;
        let buckets = merge(Scattered::into_buckets(scattered)?);
        let start = if buckets.len() == 1 { Start::Small } else { Start::Scattered };
        let partition = |buckets: Vec<Bucket>| evaluate(stream::iter(buckets).map(Ok).boxed(), start);
        Ok(stretches(buckets, run.partitions, Bucket::rows).into_iter().map(partition).collect())
    }
}

impl Windowing {
    /// One row with the value of every call, if all are totals. `OVER ()` then takes two passes and no memory.
    fn totals(&self, input: &Bucket, run: &Run) -> Result<Option<Block>> {
        let Some(functions) = self.calls.iter().map(Call::total).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let arguments = || input.pieces.iter().map(|piece| Ok(piece.load()?.select(self.arguments.iter().copied())));
        let total = |(call, function): (&Call, _)| call.total_of(function, arguments(), run);
        Ok(Some(Block::new(self.calls.iter().zip(functions).map(total).try_collect()?, 1)))
    }

    fn append_totals(&self, input: Bucket, totals: Block, run: &Run) -> Vec<Blocks> {
        // A total can be a long array, which every row gets a copy of.
        let (columns, rows_at_a_time) = (self.columns, (run.share().min(1 << 24) / totals.size().max(1)).max(1));
        let append = move |block: Block| {
            let totals = totals.clone();
            Ok(block.select(0..columns).chunks(rows_at_a_time).map(move |mut chunk| {
                chunk.columns.extend(totals.take(&vec![0; chunk.rows].into())?.columns);
                Ok(chunk)
            }))
        };
        input.into_partitions(run.partitions).into_iter().map(|blocks| expanding(blocks, append.clone())).collect()
    }

    fn evaluate_bucket(
        &self,
        bucket: Bucket,
        start: Start,
        run: &Run,
    ) -> Result<Box<dyn Iterator<Item = Result<Block>> + Send>> {
        let sorts = self.by.iter().any(|key| key.starts != Break::Partition);
        if sorts && bucket.rows() > MOST_BUCKET_ROWS || bucket.size() > run.share() {
            return Ok(Box::new(self.evaluate_large(bucket, run)?.blocks()));
        }
        let block = bucket.load()?;
        let known = if start == Start::Clustered { breaks_if_sorted(&block, &self.by)? } else { None };
        let (mut output, arguments, breaks) = match known {
            Some(breaks) => (block.select(0..self.columns), block.select(self.arguments.iter().copied()), breaks),
            None if start == Start::Small => self.gather(&block, self.sort(&block)?)?,
            None => self.gather(&block, self.cut(group_and_sort(&block, &self.by)?))?,
        };
        let layout = Layout::new(breaks);
        for call in &self.calls {
            output.columns.push(call.evaluator(&layout, &arguments, true, run)?(0..output.rows)?);
        }
        Ok(Box::new(std::iter::once(Ok(output))))
    }

    fn sort(&self, block: &Block) -> Result<Order> {
        Ok(self.cut(Order::new(&SortKey::all(block, &self.by)?, block.rows)))
    }

    /// A stretch of a large partition is cut as if it began it. Its rows then get ranks that are too low, but still
    /// past the limit, since the stretches before it keep enough rows.
    fn cut(&self, mut order: Order) -> Order {
        if let Some(Leading { count, dense }) = self.leading {
            keep_first(&mut order, count, dense);
        }
        order
    }

    /// The output's first columns and the arguments, in order, and their breaks.
    fn gather(&self, block: &Block, order: Order) -> Result<(Block, Block, Vec<Break>)> {
        let read = (0..self.columns).chain(self.arguments.iter().copied()).unique().collect_vec();
        let sorted = block.select(read.iter().copied()).take(&order.rows.into())?;
        let arguments = self.arguments.iter().flat_map(|argument| read.iter().position(|index| index == argument));
        Ok((sorted.select(0..self.columns), sorted.select(arguments), order.breaks))
    }

    /// Sorts on all threads, and keeps the output's columns in the store from start to end.
    fn evaluate_large(&self, input: Bucket, run: &Run) -> Result<Bucket> {
        let rows = input.rows();
        if rows > i32::MAX as usize {
            return Err(Error::limit("a window partition cannot have more than 2,147,483,647 rows"));
        }
        if rows == 0 {
            return Ok(input);
        }
        let memory = run.reservation("the arguments of a window function over one partition");
        memory.try_grow(rows)?;
        let buckets = if self.by.is_empty() {
            input.into_stretches(run.share()).collect()
        } else {
            by_range(input, &self.by, run)?
        };
        let sort = |bucket: Bucket| -> Result<Stretch> {
            let stretch = self.sort_stretch(bucket.load()?, run)?;
            memory.try_grow(stretch.arguments.size())?;
            Ok(stretch)
        };
        let sorted: Vec<Stretch> = if buckets.len() == 1 {
            buckets.into_iter().map(sort).try_collect()?
        } else {
            buckets.into_par_iter().map(sort).collect::<Result<_>>()?
        };
        let (mut pieces, mut arguments, mut breaks) = (Vec::new(), Vec::new(), Vec::with_capacity(rows));
        let mut previous: Option<Vec<SortKey>> = None;
        for mut stretch in sorted {
            stretch.breaks[0] =
                previous.map_or(Break::Partition, |ends| SortKey::compare(&ends, 1, &stretch.ends, 0).1);
            previous = Some(stretch.ends);
            pieces.push(stretch.output);
            arguments.push(stretch.arguments);
            breaks.extend(stretch.breaks);
        }
        self.append_calls(pieces, &Layout::new(breaks), &Block::concat(arguments)?, run)
    }

    fn sort_stretch(&self, block: Block, run: &Run) -> Result<Stretch> {
        let order = self.sort(&block)?;
        let ends = block.take(&vec![order.rows[0], order.rows[order.rows.len() - 1]].into())?.compact();
        let (output, arguments, breaks) = self.gather(&block, order)?;
        Ok(Stretch { output: run.store.keep(output)?, arguments, breaks, ends: SortKey::all(&ends, &self.by)? })
    }

    fn append_calls(&self, pieces: Vec<Piece>, layout: &Layout, arguments: &Block, run: &Run) -> Result<Bucket> {
        let at_once = pieces.len() == 1;
        let mut evaluators: Vec<_> =
            self.calls.iter().map(|call| call.evaluator(layout, arguments, at_once, run)).try_collect()?;
        let (mut output, mut done) = (Bucket::default(), 0);
        for piece in pieces {
            let mut block = piece.load()?;
            drop(piece);
            for evaluate in &mut evaluators {
                block.columns.push(evaluate(done..done + block.rows)?);
            }
            done += block.rows;
            output.pieces.push(run.store.keep(block)?);
        }
        Ok(output)
    }
}

/// A sorted part of a large bucket.
struct Stretch {
    output: Piece,
    arguments: Block,
    breaks: Vec<Break>,
    /// The keys of its first and last rows.
    ends: Vec<SortKey>,
}
