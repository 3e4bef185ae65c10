//! Any aggregate over frames, through its accumulator.

use std::ops::Range;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{concat, take};
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::{Accumulator, EmitTo};

use super::edges::Frames;
use crate::columns::{Block, Grouper, Key, size_of};
use crate::error::Result;
use crate::execution::aggregate::Call;
use crate::execution::run::{BLOCK_ROWS, Run};

pub struct Accumulated {
    call: Call,
    args: Block,
    /// The rows that pass the call's `FILTER`.
    counted: Option<NullBuffer>,
    /// For `DISTINCT`, one more than the latest earlier row with the same arguments, or 0.
    repeats: Option<Vec<u32>>,
    /// The latest frame that was accumulated row by row, and its value.
    running: Option<(Range<usize>, Box<dyn Accumulator>, ArrayRef)>,
    memory: MemoryReservation,
    run: Run,
}

impl Accumulated {
    pub fn new(call: Call, args: Block, counted: Option<NullBuffer>, distinct: bool, run: &Run) -> Result<Self> {
        let repeats = distinct.then(|| repeats(&args, counted.as_ref())).transpose()?;
        let memory = run.reservation("what an aggregate collects over a window");
        Ok(Self { call, args, counted, repeats, running: None, memory, run: run.clone() })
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
        let values = if growing { self.one_after_another(distinct)? } else { self.all_at_once(distinct)? };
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

    /// Each frame is a group with all of its rows.
    fn all_at_once(&self, frames: Vec<Range<usize>>) -> Result<ArrayRef> {
        let mut accumulator = self.call.accumulator()?;
        let (mut rows, mut groups) = (Vec::new(), Vec::new());
        for (group, frame) in frames.iter().enumerate() {
            rows.extend(self.members(frame.start, frame.clone()));
            groups.resize(rows.len(), group);
            if rows.len() >= BLOCK_ROWS || group + 1 == frames.len() {
                self.run.store.check_cancelled()?;
                let args = self.args.take(&std::mem::take(&mut rows).into())?;
                accumulator.update_batch(&args.columns, &std::mem::take(&mut groups), None, group + 1)?;
                self.memory.try_resize(accumulator.size())?;
            }
        }
        Ok(accumulator.evaluate(EmitTo::All)?)
    }
}

fn repeats(args: &Block, counted: Option<&NullBuffer>) -> Result<Vec<u32>> {
    let (mut grouper, mut ids) = (Grouper::new(args.columns.len(), 0), Vec::new());
    grouper.assign(&Key::all(&args.columns)?, args.rows, &mut ids);
    let mut latest = vec![0; grouper.groups()];
    let repeat = |(row, id): (usize, usize)| match counted {
        Some(counted) if counted.is_null(row) => 0,
        _ => std::mem::replace(&mut latest[id], row as u32 + 1),
    };
    Ok(ids.into_iter().enumerate().map(repeat).collect())
}
