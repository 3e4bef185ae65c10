//! Joins one block of the probe side, a bounded number of pairs at a time.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::{ArrayRef, AsArray, BooleanArray, UInt32Array, new_null_array};
use arrow::compute::take;

use super::table::Table;
use super::{Condition, Lone, Source};
use crate::columns::{Block, NO_GROUP, passing};
use crate::error::Result;
use crate::execution::run::BLOCK_ROWS;

/// In place of a build row, for a probe row that comes out alone.
const NO_ROW: u32 = u32::MAX;

pub struct Probe {
    table: Arc<Table>,
    block: Block,
    /// The build group of each row.
    groups: Vec<usize>,
    matched: Vec<bool>,
    /// The next row to pair, and how many rows of its group it has met.
    row: usize,
    met: usize,
}

/// Row numbers on both sides, in the order of the probe side.
#[derive(Default)]
struct Pairs {
    probe: Vec<u32>,
    build: Vec<u32>,
}

impl Pairs {
    #[inline]
    fn push(&mut self, probe: u32, build: u32) {
        self.probe.push(probe);
        self.build.push(build);
    }

    fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.probe.iter().copied().zip(self.build.iter().copied())
    }
}

impl Probe {
    pub fn new(table: Arc<Table>, block: Block) -> Result<Self> {
        let (groups, known) = table.find(&block)?;
        let matched = match known {
            Some(known) if table.nulls_match => known.iter().map(|known| !known).collect(),
            _ => vec![false; block.rows],
        };
        Ok(Self { table, block, groups, matched, row: 0, met: 0 })
    }

    fn step(&mut self) -> Result<Block> {
        let (first, table) = (self.row, self.table.clone());
        let mut pairs = self.candidates();
        if let Some(condition) = table.join.condition.as_ref().filter(|_| !pairs.probe.is_empty()) {
            pairs = self.passing(condition, pairs)?;
        }
        if table.join.build.lone != Lone::None {
            pairs.build.iter().for_each(|&row| table.matched[row as usize].store(true, Ordering::Relaxed));
        }
        if table.join.probe.lone != Lone::None {
            pairs.probe.iter().for_each(|&row| self.matched[row as usize] = true);
        }
        if !table.join.pairs {
            pairs = Pairs::default();
        }
        if table.join.probe.lone != Lone::None {
            pairs = self.with_lone_rows(&pairs, first..self.row);
        }
        self.gather(&table.join.output, &pairs)
    }

    /// The next pairs with equal keys, without those that could tell nothing new.
    fn candidates(&mut self) -> Pairs {
        let (table, join) = (&*self.table, &*self.table.join);
        if table.is_unique() {
            // Each group is the row with its number. Every row is written, and only those with a partner are kept.
            let rows = self.row..self.block.rows;
            let (mut pairs, mut count) = (Pairs { probe: vec![0; rows.len()], build: vec![0; rows.len()] }, 0);
            for (row, &group) in rows.clone().zip(&self.groups[rows]) {
                (pairs.probe[count], pairs.build[count]) = (row as u32, group as u32);
                count += usize::from(group != NO_GROUP);
            }
            pairs.probe.truncate(count);
            pairs.build.truncate(count);
            self.row = self.block.rows;
            return pairs;
        }
        let only_existence = !join.pairs && join.build.lone == Lone::None;
        let marks_groups = !join.pairs && join.condition.is_none() && join.build.lone != Lone::None;
        let mut pairs =
            Pairs { probe: Vec::with_capacity(self.block.rows), build: Vec::with_capacity(self.block.rows) };
        while self.row < self.block.rows && pairs.probe.len() < BLOCK_ROWS {
            let group = self.groups[self.row];
            if group != NO_GROUP && !(only_existence && self.matched[self.row]) {
                let partners = &table.groups.of(group)[self.met..];
                if marks_groups {
                    if !table.matched[partners[0] as usize].swap(true, Ordering::Relaxed) {
                        partners.iter().for_each(|&row| table.matched[row as usize].store(true, Ordering::Relaxed));
                    }
                } else if partners.len() == 1 || (only_existence && join.condition.is_none()) {
                    pairs.push(self.row as u32, partners[0]);
                } else {
                    let taken = partners.len().min(BLOCK_ROWS - pairs.probe.len());
                    pairs.probe.resize(pairs.probe.len() + taken, self.row as u32);
                    pairs.build.extend_from_slice(&partners[..taken]);
                    if taken < partners.len() {
                        self.met += taken;
                        break;
                    }
                }
            }
            (self.row, self.met) = (self.row + 1, 0);
        }
        pairs
    }

    fn passing(&self, condition: &Condition, pairs: Pairs) -> Result<Pairs> {
        let batch = self.gather(&condition.columns, &pairs)?.into_batch(condition.schema.clone())?;
        let verdicts = condition.expr.evaluate(&batch)?.into_array(batch.num_rows())?;
        let mut kept = Pairs::default();
        if let Some(verdicts) = verdicts.as_boolean_opt() {
            passing(verdicts).valid_indices().for_each(|pair| kept.push(pairs.probe[pair], pairs.build[pair]));
        }
        Ok(kept)
    }

    /// Puts those of the `finished` rows that come out alone in their places among `pairs`.
    fn with_lone_rows(&self, pairs: &Pairs, finished: Range<usize>) -> Pairs {
        let (mut merged, mut pairs) = (Pairs::default(), pairs.iter().peekable());
        for row in finished.filter(|&row| self.table.join.probe.lone.keeps(self.matched[row])) {
            while let Some((probe, build)) = pairs.next_if(|&(probe, _)| (probe as usize) < row) {
                merged.push(probe, build);
            }
            merged.push(row as u32, NO_ROW);
        }
        pairs.for_each(|(probe, build)| merged.push(probe, build));
        merged
    }

    fn gather(&self, sources: &[Source], pairs: &Pairs) -> Result<Block> {
        let rows = pairs.probe.len();
        let first = pairs.probe.first().map_or(0, |&row| row as usize);
        let consecutive = pairs.probe.iter().zip(first as u32..).all(|(&row, expected)| row == expected);
        let probe_rows = UInt32Array::from(pairs.probe.clone());
        let paired = pairs.build.contains(&NO_ROW).then(|| pairs.build.iter().map(|&row| row != NO_ROW).collect());
        let build_rows =
            UInt32Array::new(pairs.build.iter().map(|&row| if row == NO_ROW { 0 } else { row }).collect(), paired);
        let build = &self.table.block;
        let column = |source: &Source| -> Result<ArrayRef> {
            Ok(match *source {
                Source::Probe(index) if consecutive => self.block.columns[index].slice(first, rows),
                Source::Probe(index) => take(&self.block.columns[index], &probe_rows, None)?,
                Source::Build(index) if build.rows == 0 => new_null_array(build.columns[index].data_type(), rows),
                Source::Build(index) => take(&build.columns[index], &build_rows, None)?,
                Source::Mark => Arc::new(BooleanArray::from(
                    pairs.iter().map(|(row, _)| self.matched[row as usize]).collect::<Vec<_>>(),
                )),
            })
        };
        Ok(Block::new(sources.iter().map(column).collect::<Result<_>>()?, rows))
    }
}

impl Iterator for Probe {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        (self.row < self.block.rows).then(|| self.step())
    }
}
