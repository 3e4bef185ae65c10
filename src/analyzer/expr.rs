//! Expressions. Aggregates, windows and subqueries inside one are set aside, and a column stands for each.

use std::rc::Rc;

use datafusion::logical_expr::{Expr, SortExpr};

use super::aggregate::PendingAggregate;
use super::lambda::{Arguments, OpenLambda};
use super::names::OutputName;
use super::scope::Scope;
use super::subquery::{PendingSubquery, Test};
use super::window::Windows;
use super::{Analyzer, literal};
use crate::error::{Error, Result};
use crate::functions::{Binder, Typed};
use crate::syntax::ast::{self, ExprKind};
use crate::types::Type;

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Somewhere that works on single rows, such as `WHERE`, under its name for messages.
    Row(&'static str),
    Select,
    Having,
    Qualify,
    OrderBy,
}

/// Binds the expressions of one clause or one `SELECT` block.
pub struct Expressions<'a, 'e> {
    pub analyzer: &'a mut Analyzer<'e>,
    pub place: Place,
    pub scope: Rc<Scope>,
    /// What the arguments of aggregates see: the rows before they are grouped.
    pub ungrouped: Rc<Scope>,
    pub outputs: Vec<OutputName>,
    pub aggregates: Vec<PendingAggregate>,
    pub windows: Windows,
    pub lambdas: Vec<OpenLambda>,
    pub subqueries: Vec<PendingSubquery>,
    /// Those inside the arguments of aggregates.
    pub ungrouped_subqueries: Vec<PendingSubquery>,
}

impl<'e> Analyzer<'e> {
    pub(super) fn expressions(&mut self, scope: Scope, place: Place) -> Expressions<'_, 'e> {
        let scope = Rc::new(scope);
        Expressions {
            analyzer: self,
            place,
            ungrouped: scope.clone(),
            scope,
            outputs: Vec::new(),
            aggregates: Vec::new(),
            windows: Windows::default(),
            lambdas: Vec::new(),
            subqueries: Vec::new(),
            ungrouped_subqueries: Vec::new(),
        }
    }

    /// An expression that has no rows to read.
    pub(super) fn standalone(&mut self, expr: &ast::Expr, place: &'static str) -> Result<Typed> {
        let mut expressions = self.expressions(Scope::default(), Place::Row(place));
        let value = expressions.bind(expr)?;
        if !expressions.subqueries.is_empty() {
            return Err(Error::semantic(format!("{place} cannot hold a subquery")).at(expr.span));
        }
        Ok(value)
    }

    /// The full name of the function that `call` calls.
    pub(super) fn callee<'c>(&self, call: &'c ast::Call) -> &'c str
    where
        'e: 'c,
    {
        self.env.functions.resolve(&call.name.text, &self.database)
    }

    /// The kind of function that `call` calls, if there is such a function.
    pub(super) fn binder_of(&self, call: &ast::Call) -> Option<&'e Binder> {
        self.env.functions.find(self.callee(call)).map(|function| &function.binder)
    }
}

impl Expressions<'_, '_> {
    #[recursive::recursive]
    pub fn bind(&mut self, expr: &ast::Expr) -> Result<Typed> {
        if let Some(known) = if self.lambdas.is_empty() { self.group_key(expr) } else { self.bind_in_lambda(expr)? } {
            return Ok(known);
        }
        let bound = match &expr.kind {
            ExprKind::Literal(written) => literal::bind(written),
            ExprKind::Name(name) => self.name(expr, name),
            ExprKind::Field(base, name) => self.field(expr, base, name),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Cast(value, ty) => self.cast(value, ty),
            ExprKind::Subquery(query) => self.subquery(query, Test::Value),
            ExprKind::Exists(query) => self.subquery(query, Test::Exists),
            ExprKind::Any { value, operator, query } => self.any_of_query(value, operator, query),
            ExprKind::Star(_) => Err(Error::semantic("`*` cannot stand here")),
            ExprKind::Lambda(..) => Err(Error::semantic("this function takes no lambda")),
        };
        let value = bound.map_err(|error| error.at(expr.span))?;
        if let Some(meanings) = self.analyzer.meanings() {
            meanings.exprs.insert(expr.span, value.clone());
        }
        Ok(value)
    }

    fn cast(&mut self, value: &ast::Expr, ty: &Type) -> Result<Typed> {
        let value = self.bind(value)?;
        let settings = self.analyzer.env.settings;
        if *ty == Type::Timestamp
            && value.ty.is_integer()
            && settings.is_true("hive.int.timestamp.conversion.in.seconds")
        {
            // A decimal counts seconds.
            return value.cast(&Type::Decimal(19, 0))?.cast(ty);
        }
        value.cast(ty)
    }

    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.bind(expr)?;
        Ok(value.cast(&Type::Boolean).map_err(|error| error.within("this is not a condition").at(expr.span))?.expr)
    }

    /// The arguments of a call, with `*` standing for its columns.
    pub fn arguments(&mut self, args: &[ast::Expr]) -> Result<Vec<Typed>> {
        let mut bound = Vec::with_capacity(args.len());
        for arg in args {
            match &arg.kind {
                ExprKind::Star(of) => bound.extend(self.star(of.as_deref(), arg.span)?.into_iter().map(|c| c.value)),
                _ => bound.push(self.bind(arg)?),
            }
        }
        Ok(bound)
    }

    /// `value` ordered as `key` says.
    pub fn sorted(&self, value: Expr, key: &ast::SortKey) -> SortExpr {
        let nulls_are_largest = self.analyzer.env.settings.is_true("hive.default.nulls.last");
        value.sort(!key.descending, key.nulls_first.unwrap_or(key.descending == nulls_are_largest))
    }

    fn call(&mut self, call: &ast::Call) -> Result<Typed> {
        let (name, env) = (self.analyzer.callee(call), self.analyzer.env);
        if name == "grouping" {
            return self.grouping(&call.args);
        }
        let function = env.functions.get(name).map_err(|error| error.at(call.name.span))?;
        match &function.binder {
            Binder::Window(_) => self.window_call(call),
            _ if call.over.is_some() => self.window_call(call),
            Binder::Aggregate(_) => self.aggregate_call(call),
            Binder::Table(_) => {
                let error = Error::semantic(format!("{name} makes rows, so it cannot be part of an expression"));
                Err(error.with_help(format!("write LATERAL VIEW {name}(...) t AS x after the table, and use x here")))
            }
            Binder::HigherOrder(bind) => {
                refuse_aggregate_clauses(call)?;
                bind(&mut Arguments { expressions: self, args: &call.args })
            }
            Binder::Scalar(_) => {
                refuse_aggregate_clauses(call)?;
                let args = self.arguments(&call.args)?;
                env.functions.scalar(name, args, env.context)
            }
        }
    }
}

pub fn refuse_aggregate_clauses(call: &ast::Call) -> Result<()> {
    let clauses = [
        ("DISTINCT", call.distinct),
        ("ORDER BY", !call.order_by.is_empty()),
        ("FILTER", call.filter.is_some()),
        ("IGNORE NULLS", call.ignore_nulls && call.over.is_none()),
    ];
    match clauses.iter().find(|(_, written)| *written) {
        Some((clause, _)) => {
            Err(Error::semantic(format!("{} is not an aggregate and takes no {clause}", call.name.text)))
        }
        None => Ok(()),
    }
}
