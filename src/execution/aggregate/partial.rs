//! The first phase: one partition shrinks its rows as far as it pays, and scatters what is left.

use std::sync::Arc;

use super::table::Table;
use super::{Call, Scatters};
use crate::columns::Block;
use crate::error::Result;
use crate::execution::buckets::Scatter;
use crate::execution::run::{BLOCK_ROWS, Run, Sink};

/// A table with more groups than this no longer fits the processor's cache.
const MOST_GROUPS: usize = 50_000;

/// Aggregating pays while there are at least so many rows to a group.
const LEAST_SHRINKAGE: usize = 3;

/// What follows the keys in a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Rows,
    States,
}

pub struct Partial {
    key_count: usize,
    calls: Arc<[Call]>,
    run: Run,
    /// Gone once it has not paid.
    table: Option<Table>,
    rows_in_table: usize,
    states: Option<Scatter>,
    rows: Option<Scatter>,
}

impl Partial {
    pub fn new(key_count: usize, calls: Arc<[Call]>, run: &Run) -> Result<Self> {
        let table = Some(Table::new(key_count, vec![calls.clone()], 0, run)?);
        Ok(Self { key_count, calls, run: run.clone(), table, rows_in_table: 0, states: None, rows: None })
    }

    fn scatter(&mut self, form: Form, block: Block) -> Result<()> {
        let scatter = if form == Form::States { &mut self.states } else { &mut self.rows };
        scatter.get_or_insert_with(|| Scatter::new(&self.run, 0..self.key_count)).push(block)
    }

    fn flush(&mut self) -> Result<()> {
        let table = self.table.take().filter(|table| table.groups() > 0);
        table.map_or(Ok(()), |table| self.scatter(Form::States, table.states()?))
    }

    fn add(&mut self, block: Block) -> Result<()> {
        let Some(table) = &mut self.table else { return self.scatter(Form::Rows, block) };
        table.add(0, Form::Rows, &block)?;
        self.rows_in_table += block.rows;
        let groups = table.groups();
        if groups > MOST_GROUPS || table.size() > self.run.share() {
            self.flush()?;
            if std::mem::take(&mut self.rows_in_table) >= groups * LEAST_SHRINKAGE {
                self.table = Some(Table::new(self.key_count, vec![self.calls.clone()], groups, &self.run)?);
            }
        }
        Ok(())
    }
}

impl Sink for Partial {
    type Output = Scatters;

    fn push(&mut self, block: Block) -> Result<()> {
        if self.table.is_none() || block.rows <= BLOCK_ROWS {
            return self.add(block);
        }
        block.chunks(BLOCK_ROWS).try_for_each(|chunk| self.add(chunk))
    }

    /// The states come first, as the rows that they stand for did.
    fn finish(mut self) -> Result<Scatters> {
        self.flush()?;
        let scatters = [(Form::States, self.states), (Form::Rows, self.rows)];
        scatters.into_iter().filter_map(|(form, scatter)| Some(scatter?.finish().map(|done| (form, done)))).collect()
    }
}
