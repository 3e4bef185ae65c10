//! An aggregate as two of them: the first gives the states of its groups, and the last merges those.
//!
//! A cluster's tasks exchange the states, and grouping sets are made from those of the finest groups.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, StructArray};
use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use datafusion::common::{ScalarValue, not_impl_err};
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::grouping_set_to_exprlist;
use datafusion::logical_expr::{
    Accumulator, Aggregate, AggregateUDF, AggregateUDFImpl, EmitTo, Expr, ExprSchemable, GroupingSet,
    GroupsAccumulator, LogicalPlan, Signature, Volatility,
};
use itertools::Itertools;

use crate::error::Result;
use crate::execution::aggregate::Call;
use crate::execution::operator::Argument;
use crate::execution::planner::unaliased;
use crate::functions::aggregates::recipe_of;
use crate::functions::collect_distinct;

/// The two phases, unless a call needs all of a group's rows at once.
pub fn split(aggregate: &Aggregate) -> Result<Option<(LogicalPlan, Aggregate)>> {
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    for AggregateFunction { func, params } in calls(aggregate) {
        let function = if params.distinct { collect_distinct(func) } else { Some(func.clone()) };
        let Some(function) = function.filter(|_| params.order_by.is_empty()) else { return Ok(None) };
        let described =
            |arg: &Expr| Ok((unaliased(arg).as_literal().cloned(), arg.get_type(aggregate.input.schema())?));
        let args: Vec<_> = params.args.iter().map(described).collect::<Result<_>>()?;
        let first = Phase::udf(false, function.clone(), args.clone())?;
        let call =
            AggregateFunction::new_udf(first, params.args.clone(), false, params.filter.clone(), Vec::new(), None);
        firsts.push(Expr::AggregateFunction(call).alias(format!("state {}", firsts.len())));
        lasts.push(Phase::udf(true, function, args)?);
    }
    let first = Aggregate::try_new(aggregate.input.clone(), aggregate.group_expr.clone(), firsts)?;
    let mut keys = first.schema.columns().into_iter().map(Expr::Column).collect_vec();
    let states = keys.split_off(keys.len() - lasts.len());
    let lasts = lasts.iter().zip(states).map(|(last, state)| last.call(vec![state])).collect();
    let first = LogicalPlan::Aggregate(first);
    Ok(Some((first.clone(), Aggregate::try_new_with_schema(first.into(), keys, lasts, aggregate.schema.clone())?)))
}

/// Grouping sets over the groups of all their keys, unless a call could tell that its rows came in another order.
pub fn from_finest_groups(aggregate: &Aggregate) -> Result<Option<Aggregate>> {
    let [Expr::GroupingSet(GroupingSet::GroupingSets(sets))] = &aggregate.group_expr[..] else { return Ok(None) };
    let is_blind = |call: &AggregateFunction| match recipe_of(&call.func) {
        Some(_) => ["avg", "sum"].contains(&call.func.name()),
        None => collect_distinct(&call.func).is_none() && !call.func.inner().is::<Phase>(),
    };
    let keys = grouping_set_to_exprlist(&aggregate.group_expr)?.into_iter().cloned().collect_vec();
    if sets.len() < 3 || keys.is_empty() || !calls(aggregate).all(is_blind) {
        return Ok(None);
    }
    let finest = Aggregate::try_new(aggregate.input.clone(), keys.clone(), aggregate.aggr_expr.clone())?;
    let Some((first, last)) = split(&finest)? else { return Ok(None) };
    let column = |key| keys.iter().position(|known| known == key).map(|at| last.group_expr[at].clone());
    let sets = sets.iter().map(|set| set.iter().filter_map(column).collect()).collect();
    let sets = vec![Expr::GroupingSet(GroupingSet::GroupingSets(sets))];
    Ok(Some(Aggregate::try_new_with_schema(first.into(), sets, last.aggr_expr, aggregate.schema.clone())?))
}

/// If every call is `DISTINCT` and blind to order, the step that spares sending a row twice.
#[cfg_attr(not(feature = "cluster"), expect(dead_code))]
pub fn distinct_rows(aggregate: &Aggregate) -> Result<Option<LogicalPlan>> {
    let is_blind = |call: &AggregateFunction| {
        call.params.distinct && call.params.order_by.is_empty() && collect_distinct(&call.func).is_none()
    };
    let exprs = || aggregate.group_expr.iter().chain(&aggregate.aggr_expr);
    let read = exprs().flat_map(Expr::column_refs).unique().sorted().cloned().map(Expr::Column).collect_vec();
    if read.is_empty() || !calls(aggregate).all(is_blind) || exprs().any(Expr::is_volatile) {
        return Ok(None);
    }
    Ok(Some(LogicalPlan::Aggregate(Aggregate::try_new(aggregate.input.clone(), read, Vec::new())?)))
}

fn calls(aggregate: &Aggregate) -> impl Iterator<Item = &AggregateFunction> {
    aggregate.aggr_expr.iter().filter_map(|expr| match unaliased(expr) {
        Expr::AggregateFunction(call) => Some(call),
        _ => None,
    })
}

/// The first phase gives the state of `function` as a struct, and the last takes such structs.
pub struct Phase {
    pub is_last: bool,
    pub function: Arc<AggregateUDF>,
    /// The value of each argument of `function` if it is a constant, and its type.
    pub args: Vec<(Option<ScalarValue>, DataType)>,
    call: Call,
    state: Fields,
    signature: Signature,
}

impl Phase {
    pub fn udf(
        is_last: bool,
        function: Arc<AggregateUDF>,
        args: Vec<(Option<ScalarValue>, DataType)>,
    ) -> Result<Arc<AggregateUDF>> {
        let argument = |(value, ty): (Option<_>, _)| (value.map_or(Argument::Column(0), Argument::Constant), ty);
        let call = Call::new(function.clone(), args.iter().cloned().map(argument).collect(), None)?;
        let field = |(at, field): (usize, &FieldRef)| Field::new(at.to_string(), field.data_type().clone(), true);
        let state = call.function.state_fields()?.iter().enumerate().map(field).collect();
        let signature = Signature::user_defined(Volatility::Immutable);
        Ok(Arc::new(Self { is_last, function, args, call, state, signature }.into()))
    }
}

impl AggregateUDFImpl for Phase {
    fn name(&self) -> &str {
        if self.is_last { "last phase" } else { "first phase" }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> FusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> FusionResult<DataType> {
        Ok(if self.is_last {
            self.call.function.field().data_type().clone()
        } else {
            DataType::Struct(self.state.clone())
        })
    }

    fn state_fields(&self, _: StateFieldsArgs) -> FusionResult<Vec<FieldRef>> {
        Ok(vec![Field::new("state", DataType::Struct(self.state.clone()), true).into()])
    }

    fn accumulator(&self, _: AccumulatorArgs) -> FusionResult<Box<dyn Accumulator>> {
        not_impl_err!("a phase has only an accumulator of groups")
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> FusionResult<Box<dyn GroupsAccumulator>> {
        let Self { is_last, ref call, ref state, .. } = *self;
        Ok(Box::new(Groups { is_last, call: call.clone(), state: state.clone(), whole: call.accumulator()? }))
    }
}

struct Groups {
    is_last: bool,
    call: Call,
    state: Fields,
    /// That of the function in one phase.
    whole: Box<dyn GroupsAccumulator>,
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        owners: &[usize],
        filter: Option<&BooleanArray>,
        groups: usize,
    ) -> FusionResult<()> {
        match self.is_last {
            true if owners.is_empty() => Ok(self.call.cover(self.whole.as_mut(), groups)?),
            true => self.merge_batch(values, owners, groups),
            false => self.whole.update_batch(values, owners, filter, groups),
        }
    }

    fn merge_batch(&mut self, states: &[ArrayRef], owners: &[usize], groups: usize) -> FusionResult<()> {
        self.whole.merge_batch(states[0].as_struct().columns(), owners, groups)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> FusionResult<ArrayRef> {
        if self.is_last { self.whole.evaluate(emit_to) } else { Ok(self.state(emit_to)?.remove(0)) }
    }

    fn state(&mut self, emit_to: EmitTo) -> FusionResult<Vec<ArrayRef>> {
        Ok(vec![Arc::new(StructArray::try_new(self.state.clone(), self.whole.state(emit_to)?, None)?)])
    }

    fn convert_to_state(&self, _: &[ArrayRef], _: Option<&BooleanArray>) -> FusionResult<Vec<ArrayRef>> {
        not_impl_err!("a phase makes states only of groups")
    }

    fn size(&self) -> usize {
        self.whole.size()
    }
}

impl fmt::Debug for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {:?}", self.name(), self.call)
    }
}

impl PartialEq for Phase {
    fn eq(&self, other: &Self) -> bool {
        (self.is_last, &self.function, &self.args) == (other.is_last, &other.function, &other.args)
    }
}

impl Eq for Phase {}

impl Hash for Phase {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.is_last, &self.function).hash(state);
    }
}
