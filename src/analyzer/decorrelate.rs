//! Turns a subquery that reads columns of the enclosing query into a plan that does not, and conditions to join it on.
//!
//! Filters and projections at its top simply move into the join. What is left is run once for all outer values: it
//! gains a column for each outer column that it reads, its *parameters*, and every operator keeps the rows of
//! different parameters apart. A parameter comes from an equality in a filter if there is one, and otherwise from the
//! distinct values of the outer rows.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, JoinType};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{
    Aggregate, Expr, ExprSchemable, FetchType, Filter, GroupingSet, Join, Limit, LogicalPlan, Operator, SkipType, lit,
    when,
};
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::Column as PhysicalColumn;
use itertools::Itertools;

use super::{Analyzer, build, label};
use crate::error::{Error, Result};
use crate::execution::generate::Generate;
use crate::execution::window::Window;
use crate::types::Type;

/// A subquery's plan may be used twice, and so double with each level of nesting.
const MAX_STEPS: usize = 20_000;

pub struct Flattened {
    pub plan: LogicalPlan,
    /// A row of `plan` belongs to an outer row's subquery where all of these hold.
    pub conditions: Vec<Expr>,
    /// The expression that was asked for, over the columns of `plan` and of the outer rows.
    pub value: Option<Expr>,
    /// The subquery aggregates all its rows into one. It is then left-joined on `keys`, and `conditions` and `value`
    /// take a missing row for the aggregates of no rows.
    pub is_one_row: bool,
    pub keys: Vec<Expr>,
}

/// The outer columns that a subquery reads, and the rows that they come from.
struct Outer<'p> {
    columns: Vec<Column>,
    rows: &'p LogicalPlan,
}

/// A plan, and its parameter for each outer column.
type Parameterized = (LogicalPlan, Vec<Expr>);

/// The columns of `outer` that `plan` reads.
pub fn outer_columns(plan: &LogicalPlan, outer: &LogicalPlan) -> Result<Vec<Column>> {
    let (mut columns, mut steps) = (Vec::new(), 0);
    plan.apply(|node| {
        steps += 1;
        if steps > MAX_STEPS {
            return Err(Error::limit(format!("a subquery has more than {MAX_STEPS} steps once it is expanded")).into());
        }
        node.apply_expressions(|expr| {
            expr.apply(|part| {
                if let Expr::OuterReferenceColumn(_, column) = part
                    && outer.schema().has_column(column)
                    && !columns.contains(column)
                {
                    columns.push(column.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    Ok(columns)
}

impl Outer<'_> {
    fn is_read_by(&self, plan: &LogicalPlan) -> Result<bool> {
        Ok(!outer_columns(plan, self.rows)?.is_empty())
    }

    fn exprs(&self) -> Vec<Expr> {
        self.columns.iter().cloned().map(Expr::Column).collect()
    }

    /// `expr` with `values` in place of the outer columns.
    fn substitute(&self, expr: Expr, values: &[Expr]) -> Result<Expr> {
        build::replace(expr, |part| Some(values[self.position(part)?].clone()))
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        let Expr::OuterReferenceColumn(_, column) = expr else { return None };
        self.columns.iter().position(|known| known == column)
    }

    /// `node` over `inputs`, reading `parameters` in place of the outer columns.
    fn rebuild(&self, node: &LogicalPlan, inputs: Vec<LogicalPlan>, parameters: &[Expr]) -> Result<LogicalPlan> {
        let exprs = node.expressions().into_iter().map(|expr| self.substitute(expr, parameters)).try_collect()?;
        Ok(node.with_new_exprs(exprs, inputs)?)
    }
}

impl Analyzer<'_> {
    /// `value` is an expression over the subquery's columns.
    pub(super) fn flatten(
        &mut self,
        mut plan: LogicalPlan,
        rows: &LogicalPlan,
        mut value: Option<Expr>,
    ) -> Result<Flattened> {
        let all = Outer { columns: outer_columns(&plan, rows)?, rows };
        let mut conditions: Vec<Expr> = Vec::new();
        let mut own_conditions = Vec::new();
        while !all.columns.is_empty() || is_over_one_row(&plan) {
            plan = match plan {
                LogicalPlan::Projection(projection) => {
                    let definitions = projection.schema.columns().into_iter().zip(projection.expr).collect_vec();
                    for expr in conditions.iter_mut().chain(&mut value) {
                        *expr = inline(expr.clone(), &definitions)?;
                    }
                    Arc::unwrap_or_clone(projection.input)
                }
                LogicalPlan::Filter(filter) => {
                    conditions.extend(split_conjunction_owned(filter.predicate));
                    Arc::unwrap_or_clone(filter.input)
                }
                LogicalPlan::Sort(sort) => Arc::unwrap_or_clone(sort.input),
                core => {
                    plan = core;
                    break;
                }
            };
        }
        let is_one_row = is_over_one_row(&plan);
        if !is_one_row {
            // These stay with the subquery, where they may be the conditions of its own joins.
            (conditions, own_conditions) = conditions.into_iter().partition(Expr::contains_outer);
        }
        let rest = Outer { columns: outer_columns(&plan, rows)?, rows };
        let mut keys = Vec::new();
        if !rest.columns.is_empty() {
            let parameters;
            (plan, parameters) = match &plan {
                LogicalPlan::Aggregate(aggregate) if is_one_row => {
                    let defaults = values_for_no_rows(aggregate)?;
                    for expr in conditions.iter_mut().chain(&mut value) {
                        *expr = inline(expr.clone(), &defaults)?;
                    }
                    self.grouped_by_parameters(aggregate, &rest)?
                }
                _ => self.parameterize(&plan, &rest)?,
            };
            keys = rest
                .exprs()
                .into_iter()
                .zip(parameters)
                .map(|(outer, parameter)| build::same(outer, parameter))
                .collect();
        }
        for expr in conditions.iter_mut().chain(&mut value) {
            *expr = all.substitute(expr.clone(), &all.exprs())?;
        }
        if !is_one_row {
            conditions.append(&mut keys);
        }
        Ok(Flattened { plan: build::filter(plan, own_conditions)?, conditions, value, is_one_row, keys })
    }

    #[recursive::recursive]
    fn parameterize(&mut self, plan: &LogicalPlan, outer: &Outer) -> Result<Parameterized> {
        if !outer.is_read_by(plan)? {
            let (values, parameters) = self.outer_values(outer)?;
            return Ok((build::join(plan.clone(), values, JoinType::Inner, Vec::new())?, parameters));
        }
        match plan {
            LogicalPlan::Filter(filter) if let Some(found) = self.parameters_from_equalities(filter, outer)? => {
                Ok(found)
            }
            LogicalPlan::Projection(projection) => {
                let (input, parameters) = self.parameterize(&projection.input, outer)?;
                let exprs = projection.expr.iter().map(|expr| outer.substitute(expr.clone(), &parameters));
                let exprs = exprs.chain(parameters.iter().cloned().map(Ok)).try_collect()?;
                Ok((build::project(input, exprs)?, parameters))
            }
            LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty() => {
                let (grouped, keys) = self.grouped_by_parameters(aggregate, outer)?;
                let (values, parameters) = self.outer_values(outer)?;
                let joined = build::join(values, grouped, JoinType::Left, pairwise_same(&parameters, &keys))?;
                let calls = values_for_no_rows(aggregate)?.into_iter().map(|(column, value)| value.alias(column.name));
                Ok((build::project(joined, calls.chain(parameters.clone()).collect())?, parameters))
            }
            LogicalPlan::Aggregate(aggregate) => self.grouped_by_parameters(aggregate, outer),
            LogicalPlan::Join(join) => self.parameterize_join(join, outer),
            LogicalPlan::Limit(limit) => self.parameterize_limit(limit, outer),
            LogicalPlan::Union(union) => {
                let parameters = self.new_parameters(outer);
                let mut inputs = Vec::new();
                for input in &union.inputs {
                    let (parameterized, own) = self.parameterize(input, outer)?;
                    let exprs = build::columns_of(input).into_iter().chain(renamed(own, &parameters));
                    inputs.push(build::project(parameterized, exprs.collect())?);
                }
                Ok((build::union(inputs)?, parameters))
            }
            _ if let Some(window) = Window::of(plan) => {
                let (input, parameters) = self.parameterize(&window.input, outer)?;
                let partition_by = [&parameters[..], &window.partition_by].concat();
                let widened = Window::new(input.clone(), partition_by, window.order_by.clone(), window.calls.clone())?;
                Ok((outer.rebuild(&widened.into_plan(), vec![input], &parameters)?, parameters))
            }
            _ if matches!(plan, LogicalPlan::Filter(_) | LogicalPlan::Sort(_)) || Generate::of(plan).is_some() => {
                let (input, parameters) = self.parameterize(plan.inputs()[0], outer)?;
                Ok((outer.rebuild(plan, vec![input], &parameters)?, parameters))
            }
            _ => Err(Error::semantic(
                "VALUES and TRANSFORM in a subquery cannot read the columns of the query around it",
            )),
        }
    }

    /// Where a filter says `inner = outer` for every outer column, the inner sides are the parameters.
    fn parameters_from_equalities(&mut self, filter: &Filter, outer: &Outer) -> Result<Option<Parameterized>> {
        let mut values = vec![None; outer.columns.len()];
        let mut conditions = Vec::new();
        for condition in split_conjunction_owned(filter.predicate.clone()) {
            let Expr::BinaryExpr(equal) = &condition else {
                conditions.push(condition);
                continue;
            };
            let sides = [(&equal.left, &equal.right), (&equal.right, &equal.left)];
            let found = sides.into_iter().find_map(|(a, b)| (!b.contains_outer()).then_some((outer.position(a)?, b)));
            match found.filter(|(position, _)| equal.op == Operator::Eq && values[*position].is_none()) {
                Some((position, inner)) => {
                    values[position] = Some(inner.as_ref().clone());
                    conditions.push(inner.as_ref().clone().is_not_null());
                }
                None => conditions.push(condition),
            }
        }
        let Some(values) = values.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        if outer.is_read_by(&filter.input)? {
            return Ok(None);
        }
        let conditions = conditions.into_iter().map(|condition| outer.substitute(condition, &values)).try_collect()?;
        let parameters = self.new_parameters(outer);
        let filtered = build::filter(filter.input.as_ref().clone(), conditions)?;
        Ok(Some((build::append(filtered, renamed(values, &parameters))?, parameters)))
    }

    fn grouped_by_parameters(&mut self, aggregate: &Aggregate, outer: &Outer) -> Result<Parameterized> {
        let (input, parameters) = self.parameterize(&aggregate.input, outer)?;
        let keys = match &aggregate.group_expr[..] {
            // In front, they take the high bits of the grouping mask and leave the others where they were.
            [Expr::GroupingSet(GroupingSet::GroupingSets(sets))] => {
                let sets = sets.iter().map(|set| [&parameters[..], set].concat()).collect();
                vec![Expr::GroupingSet(GroupingSet::GroupingSets(sets))]
            }
            keys => [&parameters[..], keys].concat(),
        };
        let calls = aggregate.aggr_expr.iter().map(|call| outer.substitute(call.clone(), &parameters)).try_collect()?;
        Ok((build::aggregate(input, keys, calls)?, parameters))
    }

    fn parameterize_join(&mut self, join: &Join, outer: &Outer) -> Result<Parameterized> {
        let keeps_right = matches!(join.join_type, JoinType::Right | JoinType::Full);
        let on_right = keeps_right || outer.is_read_by(&join.right)?;
        let on_left = !on_right || join.join_type != JoinType::Inner || outer.is_read_by(&join.left)?;
        let mut side = |plan: &LogicalPlan, wanted| {
            if wanted { self.parameterize(plan, outer) } else { Ok((plan.clone(), Vec::new())) }
        };
        let ((left, from_left), (right, from_right)) = (side(&join.left, on_left)?, side(&join.right, on_right)?);
        let equal = |(a, b): &(Expr, Expr)| {
            let equal = a.clone().eq(b.clone());
            if join.null_aware { equal.is_not_false() } else { equal }
        };
        let parameters = if on_left { &from_left } else { &from_right };
        let conditions = join.on.iter().map(equal).chain(join.filter.clone());
        let mut conditions: Vec<_> =
            conditions.map(|condition| outer.substitute(condition, parameters)).try_collect()?;
        conditions.extend(pairwise_same(&from_left, &from_right));
        let joined = build::join(left, right, join.join_type, conditions)?;
        if !keeps_right {
            return Ok((joined, parameters.clone()));
        }
        let either = |(a, b): (Expr, Expr)| when(a.clone().is_not_null(), a).otherwise(b);
        let merged = from_left.into_iter().zip(from_right).map(either).try_collect()?;
        let parameters = self.new_parameters(outer);
        Ok((build::append(joined, renamed(merged, &parameters))?, parameters))
    }

    fn parameterize_limit(&mut self, limit: &Limit, outer: &Outer) -> Result<Parameterized> {
        let (SkipType::Literal(skip), FetchType::Literal(Some(count))) =
            (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(Error::internal("a LIMIT that is not a number"));
        };
        // The window keeps the order of its input among rows that tie, and with no keys they all do.
        let (input, parameters) = self.parameterize(&limit.input, outer)?;
        let (numbered, number) = self.numbered(input, parameters.clone(), Vec::new())?;
        let number = number.cast(&Type::BigInt)?.expr;
        let within = vec![number.clone().gt(lit(skip as i64)), number.lt_eq(lit((skip + count) as i64))];
        Ok((build::filter(numbered, within)?, parameters))
    }

    /// The distinct values of the outer columns.
    fn outer_values(&mut self, outer: &Outer) -> Result<Parameterized> {
        let parameters = self.new_parameters(outer);
        let values = build::project(outer.rows.clone(), renamed(outer.exprs(), &parameters))?;
        Ok((build::distinct(values, parameters.clone())?, parameters))
    }

    fn new_parameters(&mut self, outer: &Outer) -> Vec<Expr> {
        outer.columns.iter().map(|column| self.new_column(label(&column.name), Type::Void).expr).collect()
    }
}

/// Whether `plan` is an aggregate of all its rows, under nothing but filters, projections and sorts.
fn is_over_one_row(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Sort(_) => is_over_one_row(plan.inputs()[0]),
        _ => false,
    }
}

/// For each aggregate's column, what to read after a left join: it, or where it is missing its value for no rows.
fn values_for_no_rows(aggregate: &Aggregate) -> Result<Vec<(Column, Expr)>> {
    let read = |(column, call): (Column, &Expr)| {
        let value = Expr::Column(column.clone());
        let empty = value_for_no_rows(call, aggregate.input.schema())?;
        let is_null = empty.as_literal().is_some_and(|empty| empty.is_null());
        Ok((column, if is_null { value } else { when(value.clone().is_not_null(), value).otherwise(empty)? }))
    };
    aggregate.schema.columns().into_iter().zip(&aggregate.aggr_expr).map(read).collect()
}

fn value_for_no_rows(call: &Expr, input: &DFSchema) -> Result<Expr> {
    let Expr::AggregateFunction(call) = call.clone().unalias() else { return Err(Error::internal("not an aggregate")) };
    let fields: Vec<_> =
        call.params.args.iter().map(|arg| arg.to_field(input).map(|(_, field)| field)).try_collect()?;
    let args = fields.iter().enumerate().map(|(index, field)| Arc::new(PhysicalColumn::new(field.name(), index)) as _);
    let builder = AggregateExprBuilder::new(call.func, args.collect()).alias("empty");
    let built = builder.schema(Arc::new(arrow::datatypes::Schema::new(fields))).build()?;
    Ok(lit(built.create_accumulator()?.evaluate()?))
}

/// `expr` with each column that `definitions` has replaced by its definition.
fn inline(expr: Expr, definitions: &[(Column, Expr)]) -> Result<Expr> {
    build::replace(expr, |part| {
        let (_, definition) = definitions.iter().find(|(column, _)| part.try_as_col() == Some(column))?;
        Some(definition.clone().unalias())
    })
}

fn renamed(values: Vec<Expr>, columns: &[Expr]) -> Vec<Expr> {
    values.into_iter().zip(columns).map(|(value, column)| value.alias(column.to_string())).collect()
}

fn pairwise_same(left: &[Expr], right: &[Expr]) -> Vec<Expr> {
    left.iter().zip(right).map(|(a, b)| build::same(a.clone(), b.clone())).collect()
}
