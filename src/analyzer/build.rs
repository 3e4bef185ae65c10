//! DataFusion's plan nodes, built without the name resolution and coercion of its own builder.

use std::sync::Arc;

use arrow::datatypes::Field;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, JoinConstraint, JoinType, NullEquality};
use datafusion::logical_expr::{
    Aggregate, EmptyRelation, Expr, Filter, Join, Limit, LogicalPlan, Operator, Projection, Sort, SortExpr, Union,
    binary_expr, lit,
};
use itertools::Itertools;

use crate::error::Result;
use crate::functions::Typed;

pub fn column(name: impl Into<String>) -> Expr {
    Expr::Column(Column::new_unqualified(name))
}

/// The name in the plan of `column`, which `Analyzer::new_column` made.
pub fn name_of(column: &Typed) -> String {
    column.expr.name_for_alias().unwrap_or_default()
}

/// `column` as a subquery refers to it.
pub fn from_outside(column: Typed) -> Typed {
    let Expr::Column(name) = column.expr else { return column };
    let field = Arc::new(Field::new(&name.name, column.ty.arrow(), true));
    Typed::new(Expr::OuterReferenceColumn(field, name), column.ty)
}

/// `value` under the name of `column`.
pub fn assign(column: &Typed, value: Expr) -> Expr {
    if column.expr == value { value } else { value.alias(name_of(column)) }
}

pub fn columns_of(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

/// `expr` with each largest part that `replacement` knows replaced.
pub fn replace(expr: Expr, replacement: impl Fn(&Expr) -> Option<Expr>) -> Result<Expr> {
    let replaced = expr.transform_down(|part| {
        Ok(replacement(&part).map_or(Transformed::no(part), |new| Transformed::new(new, true, TreeNodeRecursion::Jump)))
    })?;
    Ok(replaced.data)
}

/// All of `conditions`, as a balanced tree.
pub fn all(mut conditions: Vec<Expr>) -> Option<Expr> {
    if conditions.len() < 2 {
        return conditions.pop();
    }
    let right = conditions.split_off(conditions.len() / 2);
    Some(all(conditions)?.and(all(right)?))
}

/// Equal, or both NULL.
pub fn same(left: Expr, right: Expr) -> Expr {
    binary_expr(left, Operator::IsNotDistinctFrom, right)
}

pub fn one_row() -> LogicalPlan {
    LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: true, schema: Arc::new(DFSchema::empty()) })
}

pub fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    if exprs == columns_of(&input) {
        return Ok(input);
    }
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?))
}

/// `input` with more columns. Those that it has already are not added again.
pub fn append(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    let all = columns_of(&input).into_iter().chain(exprs).unique().collect();
    project(input, all)
}

pub fn filter(input: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    match all(conditions) {
        Some(condition) => Ok(LogicalPlan::Filter(Filter::try_new(condition, Arc::new(input))?)),
        None => Ok(input),
    }
}

pub fn aggregate(input: LogicalPlan, keys: Vec<Expr>, calls: Vec<Expr>) -> Result<LogicalPlan> {
    if keys.is_empty() && calls.is_empty() {
        return Ok(one_row());
    }
    Ok(LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, calls)?))
}

pub fn distinct(input: LogicalPlan, columns: Vec<Expr>) -> Result<LogicalPlan> {
    aggregate(input, columns, Vec::new())
}

/// The optimizer finds the keys among `conditions`.
pub fn join(left: LogicalPlan, right: LogicalPlan, kind: JoinType, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    let filter = all(conditions).or_else(|| (kind != JoinType::Inner).then(|| lit(true)));
    join_on(left, right, kind, Vec::new(), filter, false)
}

/// `NOT IN`: an anti join that also drops every row for which the comparison is unknown.
pub fn null_aware_anti_join(left: LogicalPlan, right: LogicalPlan, key: (Expr, Expr)) -> Result<LogicalPlan> {
    join_on(left, right, JoinType::LeftAnti, vec![key], None, true)
}

fn join_on(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    keys: Vec<(Expr, Expr)>,
    filter: Option<Expr>,
    null_aware: bool,
) -> Result<LogicalPlan> {
    let (constraint, nulls) = (JoinConstraint::On, NullEquality::NullEqualsNothing);
    let join = Join::try_new(Arc::new(left), Arc::new(right), keys, filter, kind, constraint, nulls, null_aware)?;
    Ok(LogicalPlan::Join(join))
}

/// Every input has the same columns under the same names.
pub fn union(inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Union(Union::try_new(inputs.into_iter().map(Arc::new).collect())?))
}

pub fn sort(input: LogicalPlan, mut keys: Vec<SortExpr>) -> LogicalPlan {
    keys.retain(|key| key.expr.as_literal().is_none());
    if keys.is_empty() { input } else { LogicalPlan::Sort(Sort { expr: keys, input: Arc::new(input), fetch: None }) }
}

pub fn limit(input: LogicalPlan, skip: usize, count: usize) -> LogicalPlan {
    // Half the range, since the optimizer adds the two.
    let rows = |rows: usize| Some(Box::new(lit(rows.min(i64::MAX as usize / 2) as i64)));
    LogicalPlan::Limit(Limit { skip: rows(skip), fetch: rows(count), input: Arc::new(input) })
}
