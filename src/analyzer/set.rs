//! `UNION`, `INTERSECT` and `EXCEPT`.

use datafusion::common::JoinType;
use datafusion::logical_expr::{Expr, LogicalPlan};
use itertools::Itertools;

use super::scope::{Column, Relation};
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{self, SetKind, SetOperator};
use crate::types::{Type, common_type};

impl Analyzer<'_> {
    pub(super) fn set_operations(
        &mut self,
        first: &ast::Query,
        rest: &[(SetOperator, ast::Query)],
    ) -> Result<Relation> {
        if rest.is_empty() {
            return self.relation_of(first);
        }
        let mut operands_read = 0;
        let mut read = |analyzer: &mut Self, query: &ast::Query| {
            operands_read += 1;
            analyzer.within(|| format!("branch {operands_read}"), |analyzer| analyzer.relation_of(query))
        };
        let mut result = read(self, first)?;
        // A run of like unions is one operator, however long.
        let is_same_union = |(a, _): &(SetOperator, _), (b, _): &(SetOperator, _)| {
            a.kind == SetKind::Union && (a.kind, a.all) == (b.kind, b.all)
        };
        for run in rest.chunk_by(is_same_union) {
            let operator = run[0].0;
            let mut types = result.columns.iter().map(|column| column.value.ty.clone()).collect_vec();
            let mut operands = vec![result];
            for (operator, query) in run {
                let operand = read(self, query)?;
                widen(&mut types, &operand, operator.span)?;
                operands.push(operand);
            }
            result = match operator.kind {
                SetKind::Union => self.union(operands, &types, operator.all)?,
                SetKind::Intersect | SetKind::Except => {
                    self.compare_sets(&operands[0], &operands[1], &types, operator)?
                }
            };
            let clause = format!("{:?}{}", operator.kind, if operator.all { " all" } else { "" }).to_uppercase();
            result = self.observed(&clause, result)?;
        }
        Ok(result)
    }

    fn union(&mut self, operands: Vec<Relation>, types: &[Type], all: bool) -> Result<Relation> {
        let columns = self.columns_like(&operands[0], types);
        let inputs = operands.iter().map(|operand| converted(operand, &columns)).try_collect()?;
        let plan = build::union(inputs)?;
        Ok(Relation { plan: if all { plan } else { build::distinct(plan, exprs(&columns))? }, columns })
    }

    /// A semi or anti join on all columns. For `ALL`, equal rows are numbered, and the numbers must match too.
    fn compare_sets(
        &mut self,
        left: &Relation,
        right: &Relation,
        types: &[Type],
        operator: SetOperator,
    ) -> Result<Relation> {
        let mut side = |operand: &Relation| -> Result<_> {
            let columns = self.columns_like(operand, types);
            let (mut plan, mut keys) = (converted(operand, &columns)?, exprs(&columns));
            if operator.all {
                let number;
                (plan, number) = self.numbered(plan, keys.clone(), Vec::new())?;
                keys.push(number.expr);
            }
            Ok((plan, keys, columns))
        };
        let ((left, left_keys, columns), (right, right_keys, _)) = (side(left)?, side(right)?);
        let conditions = left_keys.into_iter().zip(right_keys).map(|(a, b)| build::same(a, b)).collect();
        let kind = if operator.kind == SetKind::Intersect { JoinType::LeftSemi } else { JoinType::LeftAnti };
        let plan = build::join(left, right, kind, conditions)?;
        Ok(Relation { plan: if operator.all { plan } else { build::distinct(plan, exprs(&columns))? }, columns })
    }

    fn columns_like(&mut self, model: &Relation, types: &[Type]) -> Vec<Column> {
        let like =
            |(column, ty): (&Column, &Type)| Column::new(&column.name, self.new_column(&column.name, ty.clone()));
        model.columns.iter().zip(types).map(like).collect()
    }
}

fn widen(types: &mut [Type], operand: &Relation, span: Span) -> Result<()> {
    if operand.columns.len() != types.len() {
        let (left, right) = (types.len(), operand.columns.len());
        return Err(Error::semantic(format!(
            "the query on the left has {left} column(s), and the one on the right {right}"
        ))
        .at(span));
    }
    for (position, (ty, column)) in types.iter_mut().zip(&operand.columns).enumerate() {
        let other = &column.value.ty;
        let refusal = || {
            let error =
                Error::semantic(format!("column {} is {ty} on the left and {other} on the right", position + 1));
            error.at(span).with_help("CAST one of them")
        };
        *ty = common_type(ty, other).ok_or_else(refusal)?;
    }
    Ok(())
}

/// `operand` with its columns cast and renamed to be `columns`.
fn converted(operand: &Relation, columns: &[Column]) -> Result<LogicalPlan> {
    let convert =
        |(from, to): (&Column, &Column)| Ok(build::assign(&to.value, from.value.clone().cast(&to.value.ty)?.expr));
    build::project(operand.plan.clone(), operand.columns.iter().zip(columns).map(convert).collect::<Result<_>>()?)
}

fn exprs(columns: &[Column]) -> Vec<Expr> {
    columns.iter().map(|column| column.value.expr.clone()).collect()
}
