//! Lambdas. Each part of a body that does not depend on its parameters is computed once, for the row, and passed in.

use super::expr::Expressions;
use crate::error::{Error, Result};
use crate::functions::{Lambda, LambdaCall, Typed};
use crate::syntax::ast::{self, ExprKind};
use crate::types::Type;

/// A lambda whose body is being bound.
pub struct OpenLambda {
    params: Vec<(String, Typed)>,
    captured: Vec<(Typed, Typed)>,
}

pub struct Arguments<'x, 'a, 'e> {
    pub expressions: &'x mut Expressions<'a, 'e>,
    pub args: &'x [ast::Expr],
}

impl LambdaCall for Arguments<'_, '_, '_> {
    fn count(&self) -> usize {
        self.args.len()
    }

    fn value(&mut self, index: usize) -> Result<Typed> {
        self.expressions.bind(&self.args[index])
    }

    fn lambda(&mut self, index: usize, types: &[Type], needed: usize) -> Result<Lambda> {
        let arg = &self.args[index];
        let ExprKind::Lambda(names, body) = &arg.kind else {
            return Err(Error::semantic("expected a lambda, such as x -> x + 1").at(arg.span));
        };
        if !(needed..=types.len()).contains(&names.len()) {
            return Err(Error::semantic(format!("this lambda cannot have {} parameter(s)", names.len())).at(arg.span));
        }
        let analyzer = &mut self.expressions.analyzer;
        let params =
            names.iter().zip(types).map(|(name, ty)| (name.text.clone(), analyzer.new_column(&name.text, ty.clone())));
        let open = OpenLambda { params: params.collect(), captured: Vec::new() };
        self.expressions.lambdas.push(open);
        let body = self.expressions.bind(body)?;
        let open = self.expressions.lambdas.pop().ok_or_else(|| Error::internal("a lambda went missing"))?;
        Ok(Lambda {
            params: open.params.into_iter().map(|(_, column)| column).collect(),
            body,
            captured: open.captured,
        })
    }
}

impl OpenLambda {
    fn param(&self, expr: &ast::Expr) -> Option<&Typed> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        self.params.iter().find(|(param, _)| *param == name.text).map(|(_, column)| column)
    }
}

impl Expressions<'_, '_> {
    /// `expr` in the body of a lambda, unless it is bound like any other: an operation on a parameter.
    pub fn bind_in_lambda(&mut self, expr: &ast::Expr) -> Result<Option<Typed>> {
        let Some(open) = self.lambdas.last() else { return Ok(None) };
        if let Some(param) = open.param(expr) {
            return Ok(Some(param.clone()));
        }
        if expr.any(&|part| open.param(part).is_some()) {
            return match &expr.kind {
                ExprKind::Call(call) if call.over.is_some() || self.analyzer.is_aggregate(call) => {
                    Err(Error::semantic("an aggregate or a window function cannot read a lambda's parameter")
                        .at(expr.span))
                }
                ExprKind::Any { .. } => {
                    Err(Error::semantic("a lambda's parameter cannot be compared with a subquery").at(expr.span))
                }
                ExprKind::Field(base, name) => self.field_of(base, name).map(Some),
                _ => Ok(None),
            };
        }
        let Some(mut open) = self.lambdas.pop() else { return Ok(None) };
        let mut value = self.bind(expr)?;
        if value.expr.any_column_refs() || value.expr.contains_outer() {
            let column = self.analyzer.new_column("", value.ty.clone());
            open.captured.push((column.clone(), value));
            value = column;
        }
        self.lambdas.push(open);
        Ok(Some(value))
    }
}
