//! Computes an operator's expressions in a projection below it, so that the operator sees only columns.

use std::sync::Arc;

use datafusion::common::DFSchemaRef;
use datafusion::logical_expr::Expr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;
use indexmap::IndexSet;

use super::{Planned, Planner, Wanted, select, unaliased, wanted_in};
use crate::error::Result;
use crate::execution::operator::Argument;

#[derive(Default)]
pub struct Inputs {
    pub exprs: IndexSet<Expr>,
}

impl Inputs {
    /// Starts with the `wanted` columns of `input`, and gives their schema.
    pub fn passing(input: &Planned, wanted: &Wanted) -> Result<(Self, DFSchemaRef)> {
        let schema = select(&input.schema, wanted_in(&input.schema, wanted))?;
        Ok((Self { exprs: schema.columns().into_iter().map(Expr::Column).collect() }, schema))
    }

    pub fn column(&mut self, expr: &Expr) -> usize {
        let expr = unaliased(expr).clone();
        // Two calls of `rand()` are two columns.
        let expr = if expr.is_volatile() { expr.alias(self.exprs.len().to_string()) } else { expr };
        self.exprs.insert_full(expr).0
    }

    /// `place` says where the operator finds a column.
    pub fn argument(&mut self, expr: &Expr, place: impl FnOnce(usize) -> usize) -> Argument {
        match unaliased(expr).as_literal() {
            Some(value) => Argument::Constant(value.clone()),
            None => Argument::Column(place(self.column(expr))),
        }
    }
}

impl Planner<'_> {
    pub(super) fn project<'e>(
        &self,
        input: &Planned,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let named = |(index, expr): (usize, &Expr)| {
            let name = match expr {
                Expr::Alias(alias) => alias.name.clone(),
                Expr::Column(column) => column.name.clone(),
                _ => format!("#{index}"),
            };
            Ok((self.physical(unaliased(expr), &input.schema)?, name))
        };
        let exprs = exprs.into_iter().enumerate().map(named).collect::<Result<Vec<_>>>()?;
        Ok(Arc::new(ProjectionExec::try_new(exprs, input.exec.clone())?))
    }
}
