//! Groups, and an accumulator for each call.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::Call;
use super::partial::Form;
use crate::columns::{Block, Grouper, Key};
use crate::error::Result;
use crate::execution::buckets::SMALL_ROWS;
use crate::execution::operator::Argument;
use crate::execution::run::Run;

pub struct Table {
    key_count: usize,
    grouper: Grouper,
    /// The first row of every group, so that a key comes out just as it went in.
    keys: Vec<Block>,
    key_bytes: usize,
    /// The group of each row of the latest block.
    ids: Vec<usize>,
    lanes: Vec<Vec<(Call, Box<dyn GroupsAccumulator>)>>,
    memory: MemoryReservation,
}

impl Table {
    pub fn new(key_count: usize, lanes: Vec<Arc<[Call]>>, expected_groups: usize, run: &Run) -> Result<Self> {
        let start = |call: &Call| Ok((call.clone(), call.accumulator()?));
        let mut table = Self {
            key_count,
            grouper: Grouper::new(key_count, expected_groups.min(SMALL_ROWS).min(run.share() / 256)),
            keys: vec![],
            key_bytes: 0,
            ids: vec![],
            lanes: lanes.iter().map(|calls| calls.iter().map(start).collect()).collect::<Result<_>>()?,
            memory: run.reservation("what an aggregate collects for its groups"),
        };
        // A later lane meets groups that an earlier one has started, before it has rows of them.
        if lanes.len() > 1 {
            table.cover_all_groups()?;
        }
        Ok(table)
    }

    pub fn groups(&self) -> usize {
        self.grouper.groups()
    }

    pub fn size(&self) -> usize {
        self.memory.size()
    }

    /// Finds or starts the group of each row.
    pub fn assign(&mut self, block: &Block) -> Result<()> {
        let keys = block.select(0..self.key_count);
        let new_rows = self.grouper.assign(&Key::all(&keys.columns)?, block.rows, &mut self.ids);
        if !new_rows.is_empty() {
            let new_keys = if new_rows.len() == keys.rows { keys } else { keys.take(&new_rows.into())? }.compact();
            self.key_bytes += new_keys.size();
            self.keys.push(new_keys);
        }
        Ok(())
    }

    pub fn add(&mut self, lane: usize, form: Form, block: &Block) -> Result<()> {
        self.assign(block)?;
        let (groups, mut states) = (self.groups(), &block.columns[self.key_count..]);
        for (call, accumulator) in &mut self.lanes[lane] {
            if form == Form::States {
                let own = states.split_off(..call.function.state_fields()?.len()).unwrap_or_default();
                accumulator.merge_batch(own, &self.ids, groups)?;
            } else {
                let filter = call.filter.map(|index| block.columns[index].as_boolean());
                accumulator.update_batch(&Argument::all(&call.args, block)?, &self.ids, filter, groups)?;
            }
        }
        let accumulated: usize = self.lanes.iter().flatten().map(|(_, accumulator)| accumulator.size()).sum();
        Ok(self.memory.try_resize(self.grouper.size() + self.key_bytes + accumulated)?)
    }

    /// Tells the accumulators of groups that have no rows.
    pub fn cover_all_groups(&mut self) -> Result<()> {
        for (call, accumulator) in self.lanes.iter_mut().flatten() {
            call.cover(accumulator.as_mut(), self.grouper.groups())?;
        }
        Ok(())
    }

    pub fn states(self) -> Result<Block> {
        self.emit(|accumulator| accumulator.state(EmitTo::All))
    }

    pub fn results(self) -> Result<Block> {
        self.emit(|accumulator| accumulator.evaluate(EmitTo::All).map(|values| vec![values]))
    }

    fn emit(
        self,
        columns: fn(&mut dyn GroupsAccumulator) -> datafusion::error::Result<Vec<ArrayRef>>,
    ) -> Result<Block> {
        let mut block = Block::concat(self.keys)?;
        for (_, mut accumulator) in self.lanes.into_iter().flatten() {
            block.columns.extend(columns(accumulator.as_mut())?);
        }
        Ok(block)
    }
}
