//! Any aggregate over frames, through its accumulator.

use std::ops::Range;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{concat, take};
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::edges::Frames;
use crate::columns::{Block, Grouper, size_of};
use crate::error::Result;
use crate::execution::aggregate::Call;
use crate::execution::run::{BLOCK_ROWS, Run};

/// A state in the tree stands for so many rows, or states of the level below.
const FANOUT: usize = 8;

pub struct Accumulated {
    call: Call,
    args: Block,
    /// The rows that pass the call's `FILTER`.
    counted: Option<NullBuffer>,
    /// For `DISTINCT`, one more than the latest earlier row with the same arguments, or 0.
    repeats: Option<Vec<u32>>,
    /// The latest frame that was accumulated row by row, and its value.
    running: Option<(Range<usize>, Box<dyn Accumulator>, ArrayRef)>,
    /// Levels of states, lowest first. It is grown when frames are wide, which then cost the logarithm of their width.
    tree: Vec<Block>,
    memory: MemoryReservation,
    run: Run,
}

impl Accumulated {
    pub fn new(call: Call, args: Block, counted: Option<NullBuffer>, distinct: bool, run: &Run) -> Result<Self> {
        let repeats = distinct.then(|| repeats(&args, counted.as_ref())).transpose()?;
        let memory = run.reservation("what an aggregate collects over a window");
        Ok(Self { call, args, counted, repeats, running: None, tree: vec![], memory, run: run.clone() })
    }

    /// Rows that share a frame share its value. `growing` frames each start where their partition does.
    pub fn next(&mut self, frames: &Frames, growing: bool) -> Result<ArrayRef> {
        let mut distinct: Vec<Range<usize>> = Vec::new();
        let number = |frame| {
            if distinct.last() != Some(&frame) {
                distinct.push(frame);
            }
            distinct.len() as u32 - 1
        };
        let numbers = UInt32Array::from_iter_values(frames.iter().map(number));
        let values =
            if growing { self.one_after_another(distinct)? } else { self.all_at_once(distinct, numbers.len())? };
        if values.data_type().is_nested() {
            let size = |&number: &u32| size_of(&values.slice(number as usize, 1));
            let repeated = numbers.values().chunk_by(|a, b| a == b).map(|same| same.len() * size(&same[0]));
            self.memory.try_resize(repeated.sum())?;
        }
        Ok(take(&values, &numbers, None)?)
    }

    /// Those of `rows` that count in a frame that begins at `start`.
    fn members(&self, start: usize, rows: Range<usize>) -> impl Iterator<Item = u32> {
        let counts = move |&row: &usize| {
            self.counted.as_ref().is_none_or(|counted| counted.is_valid(row))
                && self.repeats.as_ref().is_none_or(|repeats| repeats[row] as usize <= start)
        };
        rows.filter(counts).map(|row| row as u32)
    }

    /// One accumulator takes only the rows that each frame adds.
    fn one_after_another(&mut self, frames: Vec<Range<usize>>) -> Result<ArrayRef> {
        let mut values = Vec::with_capacity(frames.len());
        self.memory.free();
        for frame in frames {
            self.run.store.check_cancelled()?;
            let (seen, mut accumulator) = match self.running.take() {
                Some(same) if same.0 == frame => {
                    values.push(self.running.insert(same).2.clone());
                    continue;
                }
                Some((last, accumulator, _)) if last.start == frame.start && last.end <= frame.end => {
                    (last.end, accumulator)
                }
                _ => (frame.start, self.call.function.create_accumulator()?),
            };
            for first in (seen..frame.end).step_by(BLOCK_ROWS) {
                let rows = self.members(frame.start, first..frame.end.min(first + BLOCK_ROWS));
                accumulator.update_batch(&self.args.take(&UInt32Array::from_iter_values(rows))?.columns)?;
            }
            let value = accumulator.evaluate()?.to_array()?;
            self.memory.try_grow(size_of(&value))?;
            values.push(value.clone());
            self.running = Some((frame, accumulator, value));
        }
        Ok(concat(&values.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }

    /// Each frame is a group. A wide one takes rows only near its ends, and between them the states of the tree.
    fn all_at_once(&mut self, frames: Vec<Range<usize>>, rows: usize) -> Result<ArrayRef> {
        let is_wide = frames.iter().map(Range::len).sum::<usize>() > 3 * FANOUT * rows;
        if is_wide && self.repeats.is_none() {
            self.grow_tree()?;
        }
        let mut accumulator = self.call.accumulator()?;
        self.call.cover(accumulator.as_mut(), frames.len())?;
        let (mut middles, mut tails) = (frames, Vec::new());
        for level in 0..=self.tree.len() {
            let cut = |range: &mut Range<usize>| {
                let (start, end) = (range.start, range.end);
                let goes_up = level < self.tree.len() && range.len() >= 2 * FANOUT;
                *range = if goes_up { start.div_ceil(FANOUT)..end / FANOUT } else { 0..0 };
                if goes_up { (start..range.start * FANOUT, range.end * FANOUT..end) } else { (start..end, 0..0) }
            };
            let (heads, ends): (Vec<_>, Vec<_>) = middles.iter_mut().map(cut).unzip();
            self.feed(accumulator.as_mut(), level, &heads)?;
            tails.push(ends);
        }
        for (level, ends) in tails.iter().enumerate().rev() {
            self.feed(accumulator.as_mut(), level, ends)?;
        }
        Ok(accumulator.evaluate(EmitTo::All)?)
    }

    fn grow_tree(&mut self) -> Result<()> {
        while let nodes @ 1.. = self.tree.last().unwrap_or(&self.args).rows / FANOUT {
            let mut accumulator = self.call.accumulator()?;
            self.call.cover(accumulator.as_mut(), nodes)?;
            let children: Vec<_> = (0..nodes).map(|node| node * FANOUT..(node + 1) * FANOUT).collect();
            self.feed(accumulator.as_mut(), self.tree.len(), &children)?;
            self.tree.push(Block::new(accumulator.state(EmitTo::All)?, nodes));
        }
        Ok(())
    }

    /// Adds to each group its range of the rows (at `level` 0) or of the states above them.
    fn feed(&self, accumulator: &mut dyn GroupsAccumulator, level: usize, ranges: &[Range<usize>]) -> Result<()> {
        let (mut rows, mut groups) = (Vec::new(), Vec::new());
        for (group, range) in ranges.iter().enumerate() {
            match level {
                0 => rows.extend(self.members(range.start, range.clone())),
                _ => rows.extend(range.start as u32..range.end as u32),
            }
            groups.resize(rows.len(), group);
            if rows.len() >= BLOCK_ROWS || (group + 1 == ranges.len() && !rows.is_empty()) {
                self.run.store.check_cancelled()?;
                let (rows, groups) = (std::mem::take(&mut rows).into(), std::mem::take(&mut groups));
                match level {
                    0 => accumulator.update_batch(&self.args.take(&rows)?.columns, &groups, None, ranges.len())?,
                    _ => accumulator.merge_batch(&self.tree[level - 1].take(&rows)?.columns, &groups, ranges.len())?,
                }
                self.memory.try_resize(accumulator.size())?;
            }
        }
        Ok(())
    }
}

fn repeats(args: &Block, counted: Option<&NullBuffer>) -> Result<Vec<u32>> {
    let (grouper, ids) = Grouper::of(args, 0)?;
    let mut latest = vec![0; grouper.groups()];
    let repeat = |(row, id): (usize, usize)| match counted {
        Some(counted) if counted.is_null(row) => 0,
        _ => std::mem::replace(&mut latest[id], row as u32 + 1),
    };
    Ok(ids.into_iter().enumerate().map(repeat).collect())
}
