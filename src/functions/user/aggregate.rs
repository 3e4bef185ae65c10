//! An aggregate that runs in workers.
//!
//! Workers keep no state. Rows wait here until there are many, and a worker folds them into a fresh state for each
//! group among them. States wait in turn until they have doubled in size, and a worker merges them. So any worker can
//! take any request, the cost is linear however large a state grows, and the memory limit sees every byte.

use std::fmt;
use std::mem;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, new_empty_array};
use arrow::compute::{cast, concat, filter};
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use indexmap::IndexSet;
use itertools::Itertools;

use super::instance::Instance;
use super::wire::{Operation, Request};
use crate::columns::{compact, size_of};
use crate::error::Result;
use crate::functions::aggregates::{Accumulators, bound_aggregate};
use crate::functions::{Aggregate, Call};
use crate::types::Type;

const MOST_WAITING_ROWS: usize = 64 << 10;
const MOST_WAITING_BYTES: usize = 4 << 20;

/// Up to so many rows, a running window folds them all again for each value, which takes one request and not three.
const MOST_REFOLDED_ROWS: usize = 64;

pub fn bind(instance: Arc<Instance>, call: &Call) -> Aggregate {
    // Windows have kernels of their own for aggregates with certain names, which a user's may hide.
    let name = format!("user:{}", call.name);
    let (args, returns) = (call.args.to_vec(), instance.returns.clone());
    bound_aggregate(&Call { name: &name, ..*call }, args, returns, move || Box::new(Folding::new(instance.clone())))
}

/// Rows or states, each with its group.
#[derive(Default)]
struct Waiting {
    batches: Vec<Vec<ArrayRef>>,
    groups: Vec<usize>,
    bytes: usize,
}

impl Waiting {
    fn push(&mut self, columns: Vec<ArrayRef>, groups: impl IntoIterator<Item = usize>) {
        self.bytes += columns.iter().map(|column| size_of(column)).sum::<usize>();
        self.batches.push(columns);
        self.groups.extend(groups);
    }

    fn column(&self, index: usize, ty: &Type) -> Result<ArrayRef> {
        let parts = self.batches.iter().map(|columns| columns[index].as_ref()).collect_vec();
        Ok(if parts.is_empty() { new_empty_array(&ty.arrow()) } else { concat(&parts)? })
    }

    fn size(&self) -> usize {
        self.bytes + size_of_val(&self.groups[..])
    }
}

struct Folding {
    instance: Arc<Instance>,
    group_count: usize,
    /// They stand for rows that came before `rows`.
    states: Waiting,
    rows: Waiting,
    merged_size: usize,
    is_running: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Rows,
    States,
    Results,
}

impl Folding {
    fn new(instance: Arc<Instance>) -> Self {
        let (states, rows) = Default::default();
        Self { instance, group_count: 0, states, rows, merged_size: 0, is_running: false }
    }

    /// A value for each of `count` groups, where `groups` has the group of each waiting row or state.
    fn fold(&self, from: Form, to: Form, groups: &[usize], count: usize) -> Result<ArrayRef> {
        let write = |request: &mut Request| {
            request.byte(from == Form::States);
            request.byte(to == Form::Results);
            [count, groups.len()].iter().chain(groups).for_each(|&number| request.count(number));
            if from == Form::States {
                return request.column(&self.states.column(0, &Type::Binary)?, &Type::Binary);
            }
            let mut types = self.instance.varying_types().enumerate();
            types.try_for_each(|(index, ty)| request.column(&self.rows.column(index, ty)?, ty))
        };
        let ty = if to == Form::Results { &self.instance.returns } else { &Type::Binary };
        self.instance.ask(Operation::Fold, write, ty, count)
    }

    /// Replaces the waiting rows or states with one state for each group among them.
    fn shrink(&mut self, form: Form) -> Result<()> {
        let waiting = if form == Form::Rows { &self.rows } else { &self.states };
        let mut present = IndexSet::<_, foldhash::fast::RandomState>::default();
        let groups = waiting.groups.iter().map(|&group| present.insert_full(group).0).collect_vec();
        if groups.is_empty() || (form == Form::States && groups.len() == present.len()) {
            return Ok(());
        }
        let states = self.fold(form, Form::States, &groups, present.len())?;
        mem::take(if form == Form::Rows { &mut self.rows } else { &mut self.states });
        self.states.push(vec![states], present);
        Ok(())
    }

    fn merge_if_doubled(&mut self) -> Result<()> {
        if self.states.size() > MOST_WAITING_BYTES.max(2 * self.merged_size) {
            self.shrink(Form::States)?;
            self.merged_size = self.states.size();
        }
        Ok(())
    }

    /// The state or the result of every group. What is waiting stays.
    fn all_groups(&mut self, to: Form) -> Result<ArrayRef> {
        if self.states.groups.is_empty() {
            return self.fold(Form::Rows, to, &self.rows.groups, self.group_count);
        }
        self.shrink(Form::Rows)?;
        self.fold(Form::States, to, &self.states.groups, self.group_count)
    }

    fn emit(&mut self, to: Form, emit_to: EmitTo) -> Result<ArrayRef> {
        let mut rest = Self::new(self.instance.clone());
        let mut values = self.all_groups(to)?;
        if let EmitTo::First(count) = emit_to {
            rest.group_count = self.group_count - count;
            rest.states.push(vec![self.all_groups(Form::States)?.slice(count, rest.group_count)], 0..rest.group_count);
            values = values.slice(0, count);
        }
        *self = rest;
        Ok(values)
    }
}

impl Accumulators for Folding {}

impl GroupsAccumulator for Folding {
    fn update_batch(
        &mut self,
        args: &[ArrayRef],
        groups: &[usize],
        wanted: Option<&BooleanArray>,
        group_count: usize,
    ) -> FusionResult<()> {
        self.group_count = group_count;
        let kept = |(column, _)| wanted.map_or_else(|| Ok(ArrayRef::clone(column)), |wanted| filter(column, wanted));
        let columns = self.instance.varying(args).map(kept).map_ok(|column| compact(&column)).try_collect()?;
        let is_wanted = |row: usize| wanted.is_none_or(|wanted| wanted.is_valid(row) && wanted.value(row));
        self.rows.push(columns, (0..groups.len()).filter(|&row| is_wanted(row)).map(|row| groups[row]));
        if self.rows.groups.len() >= MOST_WAITING_ROWS || self.rows.bytes >= MOST_WAITING_BYTES {
            self.shrink(Form::Rows)?;
            self.merge_if_doubled()?;
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> FusionResult<()> {
        self.group_count = group_count;
        self.shrink(Form::Rows)?;
        self.states.push(vec![cast(&states[0], &DataType::BinaryView)?], groups.iter().copied());
        Ok(self.merge_if_doubled()?)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> FusionResult<ArrayRef> {
        Ok(self.emit(Form::Results, emit_to)?)
    }

    fn state(&mut self, emit_to: EmitTo) -> FusionResult<Vec<ArrayRef>> {
        Ok(vec![cast(&self.emit(Form::States, emit_to)?, &DataType::LargeBinary)?])
    }

    fn convert_to_state(&self, args: &[ArrayRef], wanted: Option<&BooleanArray>) -> FusionResult<Vec<ArrayRef>> {
        let (mut alone, rows) = (Self::new(self.instance.clone()), args[0].len());
        GroupsAccumulator::update_batch(&mut alone, args, &Vec::from_iter(0..rows), wanted, rows)?;
        GroupsAccumulator::state(&mut alone, EmitTo::All)
    }

    fn size(&self) -> usize {
        self.states.size() + self.rows.size()
    }
}

/// One group, whose state outlives `evaluate`.
impl Accumulator for Folding {
    fn update_batch(&mut self, args: &[ArrayRef]) -> FusionResult<()> {
        GroupsAccumulator::update_batch(self, args, &vec![0; args[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> FusionResult<()> {
        GroupsAccumulator::merge_batch(self, states, &vec![0; states[0].len()], 1)
    }

    fn evaluate(&mut self) -> FusionResult<ScalarValue> {
        self.group_count = 1;
        if mem::replace(&mut self.is_running, true)
            && self.rows.groups.len() + self.states.groups.len() > MOST_REFOLDED_ROWS
        {
            self.shrink(Form::Rows)?;
            self.shrink(Form::States)?;
        }
        ScalarValue::try_from_array(&self.all_groups(Form::Results)?, 0)
    }

    fn state(&mut self) -> FusionResult<Vec<ScalarValue>> {
        self.group_count = 1;
        Ok(vec![ScalarValue::try_from_array(&GroupsAccumulator::state(self, EmitTo::All)?[0], 0)?])
    }

    fn size(&self) -> usize {
        GroupsAccumulator::size(self)
    }
}

impl fmt::Debug for Folding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} groups of {}", self.group_count, self.instance.returns)
    }
}
