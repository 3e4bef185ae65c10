//! Calls of aggregate functions.

use std::mem;

use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::AggregateFunction;

use super::expr::{Expressions, Place};
use super::{Analyzer, Called, build};
use crate::error::{Error, Result};
use crate::functions::{Binder, Registry, Typed};
use crate::syntax::ast::{self, ExprKind};
use crate::types::Type;

/// A call, and the column that stands for it.
pub struct PendingAggregate {
    pub call: Expr,
    pub column: Typed,
}

impl Analyzer<'_> {
    pub(super) fn is_aggregate(&self, call: &ast::Call) -> bool {
        call.over.is_none() && matches!(self.binder_of(call), Some(Binder::Aggregate(_)))
    }

    pub(super) fn has_aggregate(&self, expr: &ast::Expr) -> bool {
        expr.any(&|part| part.as_call().is_some_and(|call| self.is_aggregate(call)))
    }

    /// A plain call of `function`, for plans that the analyzer writes itself.
    pub(super) fn aggregate(&mut self, function: &str, args: &[Typed]) -> Result<PendingAggregate> {
        self.aggregate_among(Registry::built_in(), function, args)
    }

    fn aggregate_among(&mut self, functions: &Registry, function: &str, args: &[Typed]) -> Result<PendingAggregate> {
        let bound = functions.aggregate(function, args, self.env.context)?;
        let column = self.new_column("", bound.returns);
        self.legend.functions.insert(build::name_of(&column), Called::new(function, args, bound.args.len()));
        let args = bound.args.into_iter().map(|arg| arg.expr).collect();
        let call = AggregateFunction::new_udf(bound.function, args, false, None, Vec::new(), None);
        Ok(PendingAggregate { call: Expr::AggregateFunction(call), column })
    }
}

impl PendingAggregate {
    pub fn assigned(&self) -> Expr {
        build::assign(&self.column, self.call.clone())
    }
}

impl Expressions<'_, '_> {
    pub fn aggregate_call(&mut self, call: &ast::Call) -> Result<Typed> {
        if let Place::Row(place) = self.place {
            if let Some(outer) = self.analyzer.enclosing_aggregates.remove(&call.name.span) {
                return Ok(outer);
            }
            let error = Error::semantic(format!("the aggregate {} cannot be used in {place}", call.name.text));
            return Err(if place == "WHERE" { error.with_help("filter groups with HAVING") } else { error });
        }
        let place = mem::replace(&mut self.place, Place::Row("another aggregate"));
        let outputs = mem::take(&mut self.outputs);
        self.swap_levels();
        let bound = self.bind_aggregate(call);
        self.swap_levels();
        (self.place, self.outputs) = (place, outputs);
        let pending = bound?;
        Ok(match self.aggregates.iter().find(|known| known.call == pending.call && !known.call.is_volatile()) {
            Some(known) => known.column.clone(),
            None => {
                self.aggregates.push(pending);
                self.aggregates[self.aggregates.len() - 1].column.clone()
            }
        })
    }

    /// In a subquery's `WHERE`, an aggregate can only be one of the grouped query around it.
    pub fn lend_aggregates(&mut self, to: &ast::Query) -> Result<()> {
        let ast::Body::Select(select) = &to.body else { return Ok(()) };
        let mut pending: Vec<_> = select.filter.iter().filter(|_| self.scope.groups.is_some()).collect();
        while let Some(expr) = pending.pop() {
            match expr.as_call().filter(|call| self.analyzer.is_aggregate(call)) {
                Some(call) => {
                    let value = build::from_outside(self.bind(expr)?);
                    self.analyzer.enclosing_aggregates.insert(call.name.span, value);
                }
                None => pending.extend(expr.children()),
            }
        }
        Ok(())
    }

    fn swap_levels(&mut self) {
        mem::swap(&mut self.scope, &mut self.ungrouped);
        mem::swap(&mut self.subqueries, &mut self.ungrouped_subqueries);
    }

    fn bind_aggregate(&mut self, call: &ast::Call) -> Result<PendingAggregate> {
        let mut args = self.aggregate_arguments(call)?;
        let mut order_by = Vec::new();
        match &call.order_by[..] {
            [key] if call.within_group && call.name.text.starts_with("percentile") => {
                args.insert(0, self.bind(&key.expr)?);
                args.extend(key.descending.then(|| Typed::literal(true, Type::Boolean)));
            }
            keys => {
                for key in keys {
                    let value = self.bind(&key.expr)?;
                    order_by.push(self.sorted(value.expr, key));
                }
            }
        }
        args.extend(call.ignore_nulls.then(|| Typed::literal(true, Type::Boolean)));
        let filter = call.filter.as_ref().map(|filter| self.condition(filter)).transpose()?;
        let mut pending =
            self.analyzer.aggregate_among(self.analyzer.env.functions, self.analyzer.callee(call), &args)?;
        if let Expr::AggregateFunction(AggregateFunction { params, .. }) = &mut pending.call {
            params.distinct = call.distinct;
            params.filter = filter.map(Box::new);
            params.order_by = order_by;
        }
        Ok(pending)
    }

    /// `count(*)` counts rows, and has no argument.
    pub fn aggregate_arguments(&mut self, call: &ast::Call) -> Result<Vec<Typed>> {
        match &call.args[..] {
            [ast::Expr { kind: ExprKind::Star(None), .. }] if call.name.text == "count" && !call.distinct => {
                Ok(Vec::new())
            }
            args => self.arguments(args),
        }
    }
}
