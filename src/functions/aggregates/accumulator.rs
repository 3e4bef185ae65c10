//! Keeps an [`Aggregator`]'s states side by side, one for each group, as DataFusion's accumulators.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, LargeBinaryArray, LargeBinaryBuilder};
use arrow::buffer::NullBuffer;
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::{Aggregator, Input, Results};
use crate::error::{Error, Result};
use crate::types::Type;

/// What is compiled once for each aggregator. Everything else is shared.
trait States: Send + Sync {
    fn resize(&mut self, groups: usize);
    fn count(&self) -> usize;
    fn update(&mut self, args: &[ArrayRef], groups: &[usize], wanted: Option<&NullBuffer>) -> Result<()>;
    fn merge(&mut self, encoded: &LargeBinaryArray, groups: &[usize]) -> Result<()>;
    fn encode(&self, first: usize) -> Result<LargeBinaryArray>;
    fn finish(&mut self, first: usize, ty: &Type) -> Result<ArrayRef>;
    fn remove(&mut self, first: usize);
    fn size(&self) -> usize;
    fn fresh(&self) -> Box<dyn States>;
}

struct StatesOf<A: Aggregator> {
    aggregator: Arc<A>,
    states: Vec<A::State>,
    heap_size: usize,
}

impl<A: Aggregator> StatesOf<A> {
    fn boxed(aggregator: Arc<A>) -> Box<dyn States> {
        Box::new(Self { aggregator, states: Vec::new(), heap_size: 0 })
    }

    #[inline]
    fn change<T>(&mut self, group: usize, change: impl FnOnce(&A, &mut A::State) -> T) -> T {
        let state = &mut self.states[group];
        let before = A::heap_size(state);
        let outcome = change(&self.aggregator, state);
        self.heap_size = (self.heap_size + A::heap_size(state)).saturating_sub(before);
        outcome
    }
}

impl<A: Aggregator> States for StatesOf<A> {
    fn resize(&mut self, groups: usize) {
        self.states.resize_with(groups.max(self.states.len()), Default::default);
    }

    fn count(&self) -> usize {
        self.states.len()
    }

    fn update(&mut self, args: &[ArrayRef], groups: &[usize], wanted: Option<&NullBuffer>) -> Result<()> {
        A::Input::visit(args, wanted, |index, row| {
            self.change(groups[index], |aggregator, state| aggregator.update(state, row));
        })
    }

    fn merge(&mut self, encoded: &LargeBinaryArray, groups: &[usize]) -> Result<()> {
        for (bytes, group) in encoded.iter().zip(groups) {
            let later = bytes.map(postcard::from_bytes).transpose().map_err(unserializable)?.unwrap_or_default();
            self.change(*group, |aggregator, state| aggregator.merge(state, later));
        }
        Ok(())
    }

    fn encode(&self, first: usize) -> Result<LargeBinaryArray> {
        let (mut encoded, mut bytes) = (LargeBinaryBuilder::with_capacity(first, 0), Vec::new());
        for state in &self.states[..first] {
            bytes.clear();
            postcard::to_extend(state, &mut bytes).map_err(unserializable)?;
            encoded.append_value(&bytes);
        }
        Ok(encoded.finish())
    }

    fn finish(&mut self, first: usize, ty: &Type) -> Result<ArrayRef> {
        A::Output::collect((0..first).map(|group| self.change(group, A::finish)).collect(), ty)
    }

    fn remove(&mut self, first: usize) {
        let freed: usize = self.states.drain(..first).map(|state| A::heap_size(&state)).sum();
        self.heap_size = self.heap_size.saturating_sub(freed);
        if self.states.is_empty() {
            self.states.shrink_to_fit();
        }
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<A::State>() + self.heap_size
    }

    fn fresh(&self) -> Box<dyn States> {
        Self::boxed(self.aggregator.clone())
    }
}

pub(super) struct Groups {
    states: Box<dyn States>,
    returns: Type,
}

impl Groups {
    pub(super) fn new<A: Aggregator>(aggregator: Arc<A>, returns: Type) -> Self {
        Self { states: StatesOf::boxed(aggregator), returns }
    }

    fn emitted(&self, emit_to: EmitTo) -> usize {
        match emit_to {
            EmitTo::All => self.states.count(),
            EmitTo::First(count) => count,
        }
    }

    fn encode(&self, first: usize) -> Result<ArrayRef> {
        Ok(Arc::new(self.states.encode(first)?))
    }
}

fn unserializable(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("the state of an aggregate cannot be serialized: {cause}"))
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        args: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> DataFusionResult<()> {
        let wanted = filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()));
        self.states.resize(total_groups);
        Ok(self.states.update(args, groups, wanted.as_ref())?)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total_groups: usize) -> DataFusionResult<()> {
        self.states.resize(total_groups);
        Ok(self.states.merge(states[0].as_binary(), groups)?)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        let first = self.emitted(emit_to);
        let values = self.states.finish(first, &self.returns)?;
        self.states.remove(first);
        Ok(values)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        let first = self.emitted(emit_to);
        let encoded = self.encode(first)?;
        self.states.remove(first);
        Ok(vec![encoded])
    }

    fn convert_to_state(&self, args: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        let mut alone = Groups { states: self.states.fresh(), returns: self.returns.clone() };
        let rows = args[0].len();
        GroupsAccumulator::update_batch(&mut alone, args, &Vec::from_iter(0..rows), filter, rows)?;
        Ok(vec![alone.encode(rows)?])
    }

    fn size(&self) -> usize {
        self.states.size()
    }
}

/// One group, whose state outlives `evaluate`.
impl Accumulator for Groups {
    fn update_batch(&mut self, args: &[ArrayRef]) -> DataFusionResult<()> {
        GroupsAccumulator::update_batch(self, args, &vec![0; args[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> DataFusionResult<()> {
        GroupsAccumulator::merge_batch(self, states, &vec![0; states[0].len()], 1)
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        self.states.resize(1);
        ScalarValue::try_from_array(&self.states.finish(1, &self.returns)?, 0)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        self.states.resize(1);
        Ok(vec![ScalarValue::try_from_array(&self.encode(1)?, 0)?])
    }

    fn size(&self) -> usize {
        self.states.size()
    }
}

impl fmt::Debug for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} states of {}", self.states.count(), self.returns)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Float64Array;
    use arrow::datatypes::Float64Type;

    use super::*;

    /// Shows both which rows arrived and their order.
    struct Digits;

    impl Aggregator for Digits {
        type Input = (f64,);
        type State = Vec<f64>;
        type Output = f64;

        fn update(&self, digits: &mut Vec<f64>, (digit,): (f64,)) {
            digits.push(digit);
        }

        fn merge(&self, digits: &mut Vec<f64>, later: Vec<f64>) {
            digits.extend(later);
        }

        fn finish(&self, digits: &mut Vec<f64>) -> Option<f64> {
            digits.iter().copied().reduce(|number, digit| number * 10.0 + digit)
        }

        fn heap_size(digits: &Vec<f64>) -> usize {
            digits.capacity() * size_of::<f64>()
        }
    }

    fn start() -> Groups {
        Groups::new(Arc::new(Digits), Type::Double)
    }

    fn column(values: &[Option<f64>]) -> [ArrayRef; 1] {
        [Arc::new(Float64Array::from(values.to_vec()))]
    }

    fn emit(groups: &mut Groups, emit_to: EmitTo) -> Vec<Option<f64>> {
        GroupsAccumulator::evaluate(groups, emit_to).unwrap().as_primitive::<Float64Type>().iter().collect()
    }

    #[test]
    fn states_pass_from_one_accumulator_to_another() {
        let rows = column(&[Some(1.0), Some(2.0), None, Some(4.0), Some(5.0), Some(6.0)]);
        let filter = BooleanArray::from(vec![Some(true), Some(true), Some(true), Some(false), None, Some(true)]);
        let (mut partial, mut whole) = (start(), start());
        GroupsAccumulator::update_batch(&mut partial, &rows, &[0, 1, 2, 0, 1, 0], Some(&filter), 3).unwrap();
        let states = GroupsAccumulator::state(&mut partial, EmitTo::All).unwrap();
        GroupsAccumulator::merge_batch(&mut whole, &states, &[2, 1, 0], 3).unwrap();
        let single_rows = partial.convert_to_state(&rows, Some(&filter)).unwrap();
        GroupsAccumulator::merge_batch(&mut whole, &single_rows, &[1; 6], 3).unwrap();

        assert!(GroupsAccumulator::size(&whole) >= 6 * size_of::<f64>());
        assert_eq!(emit(&mut whole, EmitTo::First(2)), [None, Some(2126.0)]);
        assert_eq!(emit(&mut whole, EmitTo::All), [Some(16.0)]);
        assert_eq!(GroupsAccumulator::size(&whole), 0);
    }

    #[test]
    fn a_running_value_leaves_the_state_in_place() {
        let mut running = start();
        for (digit, so_far) in [(None, None), (Some(1.0), Some(1.0)), (Some(2.0), Some(12.0))] {
            Accumulator::update_batch(&mut running, &column(&[digit])).unwrap();
            assert_eq!(Accumulator::evaluate(&mut running).unwrap(), ScalarValue::Float64(so_far));
        }
    }
}
