//! Plans a `GROUP BY`.

use std::collections::HashMap;

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::utils::grouping_set_to_exprlist;
use datafusion::logical_expr::{self as logical, Expr, ExprSchemable};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::inputs::Inputs;
use super::{Planned, Planner, Wanted, operate, reading, sort_column, unaliased};
use crate::columns::SortColumn;
use crate::error::{Error, Result};
use crate::execution::aggregate::{Aggregate, Call, GroupingSet, Lane, Preparation, phases};
use crate::execution::buckets::SMALL_ROWS;
use crate::execution::estimate::Estimate;
use crate::functions::collect_distinct;

/// Calls with the same needs share a lane.
#[derive(PartialEq, Eq, Hash)]
enum Needs<'a> {
    Nothing,
    Distinct(&'a [Expr], Option<&'a Expr>),
    Order(&'a [logical::SortExpr]),
}

impl Planner<'_> {
    pub(super) fn aggregate(&mut self, aggregate: &logical::Aggregate) -> Result<Planned> {
        let is_large = || Estimate::of(&aggregate.input).unfiltered_rows > SMALL_ROWS as f64;
        if let Some(last) = phases::from_finest_groups(aggregate)?.filter(|_| self.takes_shortcuts && is_large()) {
            let planned = self.aggregate(&last)?;
            // The first phase is no step of the plan.
            self.steps.pop();
            return Ok(planned);
        }
        self.grouped_by = aggregate.group_expr.iter().filter_map(|key| unaliased(key).try_as_col().cloned()).collect();
        let input = self.plan(
            &aggregate.input,
            &reading(&Wanted::new(), aggregate.group_expr.iter().chain(&aggregate.aggr_expr)),
        )?;
        let mut inputs = Inputs::default();
        let key_exprs = grouping_set_to_exprlist(&aggregate.group_expr)?;
        let keys = key_exprs.iter().map(|key| inputs.column(key)).collect_vec();
        let sets = match &aggregate.group_expr[..] {
            [Expr::GroupingSet(logical::GroupingSet::GroupingSets(sets))] => {
                grouping_sets(sets, &key_exprs, aggregate.schema.field(keys.len()).data_type())?
            }
            _ => vec![],
        };

        let mut by_needs: IndexMap<Needs, Vec<(usize, &AggregateFunction)>> = IndexMap::new();
        for (output, expr) in aggregate.aggr_expr.iter().enumerate() {
            let Expr::AggregateFunction(call) = unaliased(expr) else {
                return Err(Error::internal(format!("{expr} is not an aggregate")));
            };
            by_needs.entry(needs(call)).or_default().push((output, call));
        }
        if by_needs.is_empty() {
            by_needs.insert(Needs::Nothing, vec![]);
        }
        let order = by_needs.values().flatten().map(|(output, _)| *output);
        let outputs = order.enumerate().sorted_by_key(|(_, output)| *output).map(|(place, _)| place).collect();
        let key_count = keys.len() + usize::from(!sets.is_empty());
        let lanes =
            by_needs.iter().map(|(needs, calls)| lane(needs, calls, key_count, &mut inputs, &input)).try_collect()?;

        // A small result is better sorted by key, which the usual way does.
        let is_plain = sets.is_empty() && by_needs.keys().all(|needs| *needs == Needs::Nothing);
        let key_of = |column| key_exprs.iter().position(|key| unaliased(key).try_as_col() == Some(column));
        let cluster_keys = input
            .clustered_by
            .iter()
            .map(key_of)
            .collect::<Option<Vec<_>>>()
            .filter(|keys| !keys.is_empty() && is_plain && is_large());
        let partitions = match &cluster_keys {
            _ if key_count == 0 => 1,
            Some(_) => input.partitions(),
            None => self.spread(&input),
        };
        let projected = self.project(&input, &inputs.exprs)?;
        let clustered_by = cluster_keys.as_ref().map(|found| found.iter().map(|&key| keys[key]).collect());
        let operator = Aggregate { keys, sets, lanes, outputs, clustered_by, input: projected.schema() };
        Ok(Planned {
            exec: operate(operator, vec![projected], &aggregate.schema, partitions),
            schema: aggregate.schema.clone(),
            clustered_by: cluster_keys
                .into_iter()
                .flatten()
                .map(|key| aggregate.schema.qualified_field(key).into())
                .collect(),
        })
    }
}

fn needs(call: &AggregateFunction) -> Needs<'_> {
    let params = &call.params;
    if params.distinct && collect_distinct(&call.func).is_none() {
        Needs::Distinct(&params.args, params.filter.as_deref())
    } else if params.order_by.is_empty() {
        Needs::Nothing
    } else {
        Needs::Order(&params.order_by)
    }
}

fn lane(
    needs: &Needs,
    calls: &[(usize, &AggregateFunction)],
    key_count: usize,
    inputs: &mut Inputs,
    input: &Planned,
) -> Result<Lane> {
    let mut columns = IndexSet::new();
    let mut place = |column| key_count + columns.insert_full(column).0;
    let mut bound = Vec::new();
    for (_, AggregateFunction { func, params }) in calls {
        let mut args = Vec::new();
        for arg in &params.args {
            args.push((inputs.argument(arg, &mut place), arg.get_type(&input.schema)?));
        }
        let function = collect_distinct(func).filter(|_| params.distinct).unwrap_or_else(|| func.clone());
        bound.push(Call::new(function, args, params.filter.as_ref().map(|filter| place(inputs.column(filter))))?);
    }
    let preparation = match needs {
        Needs::Nothing => Preparation::None,
        Needs::Distinct(..) => Preparation::Distinct,
        Needs::Order(order_by) => {
            let order_by = order_by
                .iter()
                .map(|key| sort_column(inputs, key))
                .map(|key| SortColumn { index: place(key.index), ..key });
            Preparation::Sorted((0..key_count).map(SortColumn::partition).chain(order_by).collect())
        }
    };
    Ok(Lane { preparation, columns: columns.into_iter().collect(), calls: bound.into() })
}

/// A set's id has a bit for each key that it omits, the first key's the highest. Above those it counts repeats.
fn grouping_sets(sets: &[Vec<Expr>], keys: &[&Expr], id_type: &DataType) -> Result<Vec<GroupingSet>> {
    let mut repeats: HashMap<Vec<bool>, u64> = HashMap::new();
    let set = |set: &Vec<Expr>| {
        let omits = keys.iter().map(|key| !set.contains(key)).collect_vec();
        let earlier = *repeats.entry(omits.clone()).and_modify(|count| *count += 1).or_default();
        let id = omits.iter().fold(earlier, |id, &omitted| id << 1 | u64::from(omitted));
        Ok(GroupingSet { omits, id: ScalarValue::UInt64(Some(id)).cast_to(id_type)? })
    };
    sets.iter().map(set).collect()
}
