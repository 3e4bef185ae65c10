//! `collect_list` and `collect_set`.
//!
//! Values stay in the arrays that they came in, beside the group of each. One counting sort at the end lays the
//! groups out as lists, so a group costs no allocation and its values keep the order in which they arrived.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, UInt32Array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

use super::{Aggregate, Call, Function};
use crate::columns::{Grouper, Groups, Key, Values, compact, passing, size_of};
use crate::error::{Error, Result};
use crate::types::Type;

pub fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("collect_list(x)", "An array of the values that are not NULL, in order.", |call| {
            bind(call, false)
        })
        .alias("array_agg")
        .example("collect_list(x) from (select explode(array(2, null, 1, 2)) x) t", "[2,1,2]"),
        Function::aggregate(
            "collect_set(x)",
            "An array of the distinct values that are not NULL, in order of first appearance.",
            |call| bind(call, true),
        )
        .example("collect_set(x) from (select explode(array(2, null, 1, 2)) x) t", "[2,1]"),
    ]
}

fn bind(call: &Call, distinct: bool) -> Result<Aggregate> {
    call.arity(1..=1)?;
    Ok(Aggregate {
        args: call.args.to_vec(),
        returns: Type::array(call.ty(0)?.clone()),
        function: Collect::udf(distinct),
    })
}

pub fn collecting(distinct: bool) -> Arc<AggregateUDF> {
    Collect::udf(distinct)
}

/// What `function(DISTINCT x)` means, if `function` is one of these two. Unlike other aggregates, they care for order.
pub fn collect_distinct(function: &AggregateUDF) -> Option<Arc<AggregateUDF>> {
    function.inner().downcast_ref::<Collect>().map(|_| Collect::udf(true))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Collect {
    distinct: bool,
    signature: Signature,
}

impl Collect {
    fn udf(distinct: bool) -> Arc<AggregateUDF> {
        Arc::new(Self { distinct, signature: Signature::any(1, Volatility::Immutable) }.into())
    }

    fn lists(&self, args: &AccumulatorArgs) -> Lists {
        Lists::new(args.expr_fields[0].data_type(), self.distinct)
    }
}

impl AggregateUDFImpl for Collect {
    fn name(&self) -> &str {
        if self.distinct { "collect_set" } else { "collect_list" }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, args: &[DataType]) -> FusionResult<DataType> {
        Ok(DataType::new_list(args[0].clone(), true))
    }

    fn state_fields(&self, args: StateFieldsArgs) -> FusionResult<Vec<FieldRef>> {
        Ok(vec![args.return_field])
    }

    fn accumulator(&self, args: AccumulatorArgs) -> FusionResult<Box<dyn Accumulator>> {
        Ok(Box::new(OneList(self.lists(&args))))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> FusionResult<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(self.lists(&args)))
    }
}

struct Lists {
    element: DataType,
    values: Vec<ArrayRef>,
    value_bytes: usize,
    /// The group of each value.
    owners: Vec<u32>,
    groups: usize,
    /// For sets, every pair of group and value so far.
    seen: Option<Grouper>,
}

impl Lists {
    fn new(element: &DataType, distinct: bool) -> Self {
        let seen = distinct.then(|| Grouper::new(2, 0));
        Self { element: element.clone(), values: vec![], value_bytes: 0, owners: vec![], groups: 0, seen }
    }

    /// Adds the values that are not NULL, and that `wanted` has a bit for.
    fn add(&mut self, values: &ArrayRef, owners: &[usize], wanted: Option<NullBuffer>) -> Result<()> {
        let wanted = NullBuffer::union(values.logical_nulls().as_ref(), wanted.as_ref());
        let mut kept: Option<Vec<u32>> =
            wanted.as_ref().filter(|rows| rows.null_count() > 0).map(|rows| rows.inner().set_indices_u32().collect());
        if let Some(seen) = &mut self.seen {
            let groups =
                Key { values: Values::Narrow(owners.iter().map(|&group| group as i64).collect()), nulls: None };
            let pairs = [groups, Key { nulls: wanted.clone(), ..Key::new(values)? }];
            let mut fresh = seen.assign(&pairs, owners.len(), &mut Vec::new());
            fresh.retain(|&row| wanted.as_ref().is_none_or(|rows| rows.is_valid(row as usize)));
            kept = Some(fresh);
        }
        let values = match kept {
            Some(rows) => {
                self.owners.extend(rows.iter().map(|&row| owners[row as usize] as u32));
                take(values, &UInt32Array::from(rows), None)?
            }
            None => {
                self.owners.extend(owners.iter().map(|&group| group as u32));
                values.clone()
            }
        };
        if self.owners.len() > i32::MAX as usize {
            return Err(Error::limit("an array cannot hold more than 2,147,483,647 elements"));
        }
        if !values.is_empty() {
            self.value_bytes += size_of(&values);
            self.values.push(compact(&values));
        }
        Ok(())
    }

    fn lists(&mut self) -> Result<ArrayRef> {
        self.values = vec![match &self.values[..] {
            [] => new_empty_array(&self.element),
            values => concat(&values.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        }];
        let Groups { starts, rows } = Groups::new(self.owners.iter().map(|&group| group as usize), self.groups);
        let offsets = OffsetBuffer::new(starts.into_iter().map(|start| start as i32).collect());
        let field = Arc::new(Field::new_list_field(self.element.clone(), true));
        Ok(Arc::new(ListArray::try_new(field, offsets, take(&self.values[0], &UInt32Array::from(rows), None)?, None)?))
    }
}

impl GroupsAccumulator for Lists {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        owners: &[usize],
        filter: Option<&BooleanArray>,
        groups: usize,
    ) -> FusionResult<()> {
        self.groups = groups;
        Ok(self.add(&values[0], owners, filter.map(passing))?)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], owners: &[usize], groups: usize) -> FusionResult<()> {
        self.groups = groups;
        let lists = states[0].as_list::<i32>();
        let lengths = lists.offsets().lengths();
        let owners: Vec<_> = owners.iter().zip(lengths).flat_map(|(&group, n)| std::iter::repeat_n(group, n)).collect();
        Ok(self.add(&lists.values().slice(lists.value_offsets()[0] as usize, owners.len()), &owners, None)?)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> FusionResult<ArrayRef> {
        if emit_to != EmitTo::All {
            return Err(Error::internal("collected groups are emitted all at once").into());
        }
        Ok(std::mem::replace(self, Lists::new(&self.element, self.seen.is_some())).lists()?)
    }

    fn state(&mut self, emit_to: EmitTo) -> FusionResult<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(emit_to)?])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> FusionResult<Vec<ArrayRef>> {
        let (mut singles, rows) = (Lists::new(&self.element, false), values[0].len());
        singles.update_batch(values, &(0..rows).collect::<Vec<_>>(), filter, rows)?;
        singles.state(EmitTo::All)
    }

    fn size(&self) -> usize {
        self.value_bytes + 4 * self.owners.capacity() + self.seen.as_ref().map_or(0, Grouper::size)
    }
}

/// The list of one group, which a window can read while it grows.
struct OneList(Lists);

impl Accumulator for OneList {
    fn update_batch(&mut self, values: &[ArrayRef]) -> FusionResult<()> {
        self.0.update_batch(values, &vec![0; values[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> FusionResult<()> {
        self.0.merge_batch(states, &vec![0; states[0].len()], 1)
    }

    fn evaluate(&mut self) -> FusionResult<ScalarValue> {
        self.0.groups = 1;
        Ok(ScalarValue::List(Arc::new(self.0.lists()?.as_list::<i32>().clone())))
    }

    fn state(&mut self) -> FusionResult<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}

impl std::fmt::Debug for OneList {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a list of {} values", self.0.owners.len())
    }
}
