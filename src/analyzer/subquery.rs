//! Subqueries in expressions. Each becomes a join that appends its answer to the rows of the enclosing query.

use datafusion::common::JoinType;
use datafusion::logical_expr::{Expr, LogicalPlan, Operator, lit, when};

use super::decorrelate::{Flattened, outer_columns};
use super::expr::{Expressions, Place};
use super::scope::{Column, Relation};
use super::{Analyzer, build};
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::functions::intrinsics::only_value;
use crate::syntax::ast::{self, ExprKind};
use crate::types::Type;

/// What an expression asks of a subquery.
#[derive(Clone)]
pub enum Test {
    Value,
    Exists,
    /// Whether this comparison of outer values with the subquery's columns holds for any row.
    Any(Expr),
}

pub struct PendingSubquery {
    relation: Relation,
    test: Test,
    /// Stands for the answer.
    column: Typed,
}

impl PendingSubquery {
    /// Whether it depends on a column of `outer`.
    pub fn reads(&self, outer: &LogicalPlan) -> Result<bool> {
        let compared =
            matches!(&self.test, Test::Any(test) if test.column_refs().iter().any(|c| outer.schema().has_column(c)));
        Ok(compared || !outer_columns(&self.relation.plan, outer)?.is_empty())
    }
}

impl Expressions<'_, '_> {
    pub fn subquery(&mut self, query: &ast::Query, test: Test) -> Result<Typed> {
        let (relation, name) = self.inner_query(query)?;
        let ty = match (&test, &relation.columns[..]) {
            (Test::Value, [only]) => only.value.ty.clone(),
            (Test::Value, columns) => {
                let message =
                    format!("a subquery used as a value must have one column, and this has {}", columns.len());
                return Err(Error::semantic(message));
            }
            _ => Type::Boolean,
        };
        Ok(self.set_aside(relation, &name, test, ty))
    }

    pub fn any_of_query(&mut self, value: &ast::Expr, operator: &str, query: &ast::Query) -> Result<Typed> {
        let (mut relation, name) = self.inner_query(query)?;
        let values = match value.as_call() {
            Some(tuple) if tuple.name.text == "struct" && relation.columns.len() > 1 && operator == "=" => {
                self.arguments(&tuple.args)?
            }
            _ => vec![self.bind(value)?],
        };
        if values.len() != relation.columns.len() {
            let (left, right) = (values.len(), relation.columns.len());
            return Err(Error::semantic(format!("this compares {left} value(s) with a subquery of {right} column(s)")));
        }
        if values.iter().any(|value| self.windows.are_read_by(&value.expr)) {
            let error = Error::semantic("a window function cannot be compared with a subquery").at(value.span);
            return Err(error.with_help("compute it in a subquery first"));
        }
        // To Hive, a string that is no number differs from every number, and is not an unknown as NULL is.
        if let ([value], [Column { value: text, .. }]) = (&values[..], &relation.columns[..])
            && operator == "="
            && value.ty.is_numeric()
            && text.ty.is_string()
        {
            let comparable = text.expr.clone().is_null().or(text.clone().cast(&Type::Double)?.expr.is_not_null());
            relation.plan = build::filter(relation.plan, vec![comparable])?;
        }
        let pairs = values.into_iter().zip(&relation.columns);
        let compare =
            pairs.map(|(value, column)| Ok(self.analyzer.call(operator, vec![value, column.value.clone()])?.expr));
        let test = build::all(compare.collect::<Result<_>>()?).unwrap_or(lit(true));
        Ok(self.set_aside(relation, &name, Test::Any(test), Type::Boolean))
    }

    fn inner_query(&mut self, query: &ast::Query) -> Result<(Relation, String)> {
        self.lend_aggregates(query)?;
        self.analyzer.subqueries_made += 1;
        let number = self.analyzer.subqueries_made;
        self.analyzer.enclosing.push(self.scope.clone());
        let relation = self.analyzer.within(|| format!("subquery_{number}"), |analyzer| analyzer.relation_of(query));
        self.analyzer.enclosing.pop();
        Ok((relation?, format!("subquery_{number}")))
    }

    fn set_aside(&mut self, relation: Relation, name: &str, test: Test, ty: Type) -> Typed {
        let column = self.analyzer.new_column(name, ty);
        self.subqueries.push(PendingSubquery { relation, test, column: column.clone() });
        column
    }
}

impl Analyzer<'_> {
    /// `WHERE`. A subquery that is a whole condition of its own only keeps or drops rows: a semi or an anti join.
    pub(super) fn filter(
        &mut self,
        mut input: Relation,
        condition: &ast::Expr,
        clause: &'static str,
    ) -> Result<Relation> {
        let mut expressions = self.expressions(input.scope(), Place::Row(clause));
        let (mut plain, mut later) = (Vec::new(), Vec::new());
        for conjunct in condition.conjuncts() {
            let bound = expressions.condition(conjunct)?;
            match std::mem::take(&mut expressions.subqueries) {
                subqueries if subqueries.is_empty() => plain.push(bound),
                subqueries => later.push((conjunct, bound, subqueries)),
            }
        }
        let mut plan = build::filter(input.plan, plain)?;
        for (conjunct, bound, mut subqueries) in later {
            plan = match kept_if_found(conjunct).and_then(|wanted| Some((wanted, subqueries.pop()?))) {
                Some((wanted, subquery)) => {
                    let plan = self.attach_subqueries(plan, subqueries)?;
                    self.keep_by_subquery(plan, subquery, wanted)?
                }
                None => build::filter(self.attach_subqueries(plan, subqueries)?, vec![bound])?,
            };
        }
        input.plan = plan;
        Ok(input)
    }

    /// `outer` with a column for the answer of each subquery.
    pub(super) fn attach_subqueries(
        &mut self,
        mut outer: LogicalPlan,
        subqueries: Vec<PendingSubquery>,
    ) -> Result<LogicalPlan> {
        for PendingSubquery { relation, test, column } in subqueries {
            let mut columns = build::columns_of(&outer);
            let (joined, answer) = match test {
                Test::Value => self.value_of(outer, relation)?,
                Test::Exists => self.test_rows(outer, relation.plan, None)?,
                Test::Any(comparison) => self.test_rows(outer, relation.plan, Some(comparison))?,
            };
            columns.push(build::assign(&column, answer));
            outer = build::project(joined, columns)?;
        }
        Ok(outer)
    }

    fn keep_by_subquery(&mut self, outer: LogicalPlan, subquery: PendingSubquery, wanted: bool) -> Result<LogicalPlan> {
        let comparison = if let Test::Any(comparison) = subquery.test { Some(comparison) } else { None };
        let inner = self.flatten(subquery.relation.plan, &outer, comparison)?;
        if inner.is_one_row {
            let (joined, answer) = inner.answer_from_one_row(outer)?;
            return build::filter(joined, vec![if wanted { answer } else { !answer }]);
        }
        let Flattened { plan, mut conditions, value, .. } = inner;
        let reads_only = |expr: &Expr, side: &LogicalPlan| {
            expr.any_column_refs()
                && !expr.contains_outer()
                && expr.column_refs().iter().all(|c| side.schema().has_column(c))
        };
        match value {
            Some(comparison) if wanted => conditions.push(comparison),
            Some(Expr::BinaryExpr(equal))
                if conditions.is_empty()
                    && equal.op == Operator::Eq
                    && reads_only(&equal.left, &outer)
                    && reads_only(&equal.right, &plan) =>
            {
                return build::null_aware_anti_join(outer, plan, (*equal.left, *equal.right));
            }
            Some(comparison) => conditions.push(comparison.is_not_false()),
            None => {}
        }
        build::join(outer, plan, if wanted { JoinType::LeftSemi } else { JoinType::LeftAnti }, conditions)
    }

    /// `EXISTS`, or with a comparison `ANY`: true if it holds for a row, and NULL if it is unknown for one.
    fn test_rows(
        &mut self,
        outer: LogicalPlan,
        inner: LogicalPlan,
        comparison: Option<Expr>,
    ) -> Result<(LogicalPlan, Expr)> {
        let inner = self.flatten(inner, &outer, comparison)?;
        if inner.is_one_row {
            return inner.answer_from_one_row(outer);
        }
        let Some(comparison) = inner.value else { return self.mark(outer, inner.plan, inner.conditions) };
        let with = |condition: Expr| inner.conditions.iter().cloned().chain([condition]).collect();
        let (plan, holds) = self.mark(outer, inner.plan.clone(), with(comparison.clone()))?;
        let (plan, unknown) = match &comparison {
            // Only the kinds of row matter here, with or without a NULL, so one of each is enough.
            Expr::BinaryExpr(equal)
                if inner.conditions.is_empty()
                    && equal.op == Operator::Eq
                    && !equal.right.contains_outer()
                    && equal.right.column_refs().iter().all(|column| inner.plan.schema().has_column(column))
                    && !equal.left.column_refs().iter().any(|column| inner.plan.schema().has_column(column)) =>
            {
                let is_null = self.new_column("", Type::Boolean);
                let kinds = build::project(inner.plan, vec![build::assign(&is_null, equal.right.clone().is_null())])?;
                let kinds = build::distinct(kinds, vec![is_null.expr.clone()])?;
                self.mark(plan, kinds, vec![is_null.expr.or(equal.left.clone().is_null())])?
            }
            _ => self.mark(plan, inner.plan.clone(), with(comparison.is_null()))?,
        };
        Ok((plan, when(holds, lit(true)).when(!unknown, lit(false)).end()?))
    }

    /// `outer` with a column that says whether a row of `inner` meets the conditions.
    fn mark(&mut self, outer: LogicalPlan, inner: LogicalPlan, conditions: Vec<Expr>) -> Result<(LogicalPlan, Expr)> {
        let found = self.new_column("", Type::Boolean);
        let joined = build::join(outer, inner, JoinType::LeftMark, conditions)?;
        let mut columns = build::columns_of(&joined);
        let mark = columns.pop().map(|mark| build::assign(&found, mark));
        columns.extend(mark);
        Ok((build::project(joined, columns)?, found.expr))
    }

    fn value_of(&mut self, outer: LogicalPlan, relation: Relation) -> Result<(LogicalPlan, Expr)> {
        let value = relation.columns[0].value.clone();
        let mut inner = self.flatten(relation.plan.clone(), &outer, Some(value.expr.clone()))?;
        if !inner.is_one_row {
            let (rows, any) = (self.aggregate("count", &[])?, self.aggregate("any_value", &[value])?);
            let counted = build::aggregate(relation.plan, Vec::new(), vec![rows.assigned(), any.assigned()])?;
            inner = self.flatten(counted, &outer, Some(only_value(any.column, rows.column).expr))?;
        }
        let (plan, exists) = inner.join_one_row(outer)?;
        let value = inner.value.unwrap_or(lit(true));
        Ok((plan, if let Some(exists) = exists { when(exists, value).end()? } else { value }))
    }
}

impl Flattened {
    /// Joins the one row, and gives the condition on which the subquery returns it.
    fn join_one_row(&self, outer: LogicalPlan) -> Result<(LogicalPlan, Option<Expr>)> {
        let kind = if self.keys.is_empty() { JoinType::Inner } else { JoinType::Left };
        Ok((build::join(outer, self.plan.clone(), kind, self.keys.clone())?, build::all(self.conditions.clone())))
    }

    fn answer_from_one_row(self, outer: LogicalPlan) -> Result<(LogicalPlan, Expr)> {
        let (plan, exists) = self.join_one_row(outer)?;
        let parts = exists.map(Expr::is_true).into_iter().chain(self.value).collect();
        Ok((plan, build::all(parts).unwrap_or(lit(true))))
    }
}

/// For `EXISTS` or `IN` under any number of `NOT`s: whether the condition keeps the rows that find a match.
fn kept_if_found(condition: &ast::Expr) -> Option<bool> {
    match &condition.kind {
        ExprKind::Exists(_) | ExprKind::Any { .. } => Some(true),
        ExprKind::Call(call) if call.name.text == "not" => kept_if_found(call.args.first()?).map(|kept| !kept),
        _ => None,
    }
}
