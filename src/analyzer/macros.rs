//! Macros: scalar functions whose body is an expression.
//!
//! The body is bound anew for each call, so constants fold through it and the optimizer sees all of it. The functions
//! that it calls are those of the moment at which it was created, so no macro can reach itself.

use std::collections::HashMap;

use itertools::Itertools;

use super::expr::refuse_aggregate_clauses;
use super::names::NEED_NO_PARENTHESES;
use super::{Environment, build, literal};
use crate::error::{Error, Result};
use crate::functions::{Binder, Call, Context, Function, Lambda, Registry, Scalar, Typed};
use crate::syntax::ast::{self, ExprKind, Name};
use crate::types::Type;

/// Macros that each call the one before twice would otherwise double without end.
const MOST_NODES: usize = 100_000;

struct Macro {
    params: Vec<Param>,
    body: ast::Expr,
    functions: Registry,
    /// The full name of each function that the body calls.
    callees: HashMap<String, String>,
    /// The parts of the body, with those of the macros that it calls.
    size: usize,
}

struct Param {
    name: String,
    ty: Type,
    uses: usize,
}

pub fn define_macro(name: &Name, params: &[(Name, Type)], body: &ast::Expr, env: Environment) -> Result<Function> {
    if let Some((twice, _)) = params.iter().duplicates_by(|(param, _)| &param.text).next() {
        return Err(Error::semantic(format!("the macro has two parameters called `{}`", twice.text)).at(twice.span));
    }
    let mut defined = Macro {
        params: params.iter().map(|(name, ty)| Param { name: name.text.clone(), ty: ty.clone(), uses: 0 }).collect(),
        body: body.clone(),
        functions: Registry::default(),
        callees: HashMap::new(),
        size: 0,
    };
    defined.survey(body, env)?;
    let expands_to = defined.size;
    if expands_to > MOST_NODES {
        return Err(Error::limit(format!("a macro may expand to at most {MOST_NODES} operations")).at(name.span));
    }
    if let Some(((unused, _), _)) = params.iter().zip(&defined.params).find(|(_, param)| param.uses == 0) {
        return Err(Error::semantic(format!("the macro does not use its parameter `{}`", unused.text)).at(unused.span));
    }
    let returns = defined.bind(body, &defined.params.iter().map(Param::column).collect_vec(), env.context)?.ty;
    let signature =
        format!("{}({})", name.text, params.iter().map(|(name, ty)| format!("{} {ty}", name.text)).join(", "));
    let function = Function::scalar(signature, format!("A macro that returns {returns}."), move |call| {
        defined.call(call).map(Scalar::Lowered).map_err(Error::unplaced)
    });
    Ok(Function { names: vec![name.text.clone().into()], expands_to, ..function })
}

impl Param {
    fn column(&self) -> Typed {
        Typed::new(build::column(format!("{}#", self.name)), self.ty.clone())
    }
}

impl Macro {
    /// Counts the uses of the parameters, and keeps the functions that `expr` calls.
    #[recursive::recursive]
    fn survey(&mut self, expr: &ast::Expr, env: Environment) -> Result<()> {
        self.size += 1;
        match &expr.kind {
            ExprKind::Name(name) => {
                self.params.iter_mut().filter(|param| param.name == name.text).for_each(|p| p.uses += 1)
            }
            ExprKind::Call(call) => {
                let name = env.functions.resolve(&call.name.text, &env.context.database);
                let function = env.functions.get(name).map_err(|error| error.at(call.name.span))?;
                if call.over.is_some() || !matches!(function.binder, Binder::Scalar(_)) {
                    return Err(Error::semantic(format!("a macro can call only scalar functions, and not {name}"))
                        .at(expr.span));
                }
                refuse_aggregate_clauses(call).map_err(|error| error.at(expr.span))?;
                self.size += function.expands_to;
                self.functions.register(function.clone());
                self.callees.insert(call.name.text.clone(), name.into());
            }
            _ => {}
        }
        expr.children().into_iter().try_for_each(|child| self.survey(child, env))
    }

    fn call(&self, call: &Call) -> Result<Typed> {
        call.arity(self.params.len()..=self.params.len())?;
        let cast = |(arg, param): (&Typed, &Param)| arg.clone().cast(&param.ty).map_err(|_| call.mismatch());
        let args: Vec<_> = call.args.iter().zip(&self.params).map(cast).try_collect()?;
        if args.iter().zip(&self.params).all(|(arg, param)| param.uses == 1 || arg.may_repeat()) {
            return self.bind(&self.body, &args, call.context);
        }
        // `rand()` must be drawn once however often the body reads it, so the arguments are computed first.
        let (mut params, mut values, mut inside) = (Vec::new(), Vec::new(), Vec::new());
        for (arg, param) in args.into_iter().zip(&self.params) {
            inside.push(if arg.constant().is_some() { arg.clone() } else { param.column() });
            params.push(param.column());
            values.push(arg);
        }
        Lambda { params, body: self.bind(&self.body, &inside, call.context)?, captured: Vec::new() }
            .called_on(call.name, values)
    }

    #[recursive::recursive]
    fn bind(&self, expr: &ast::Expr, args: &[Typed], context: &Context) -> Result<Typed> {
        let (bind, built_in) = (|inner| self.bind(inner, args, context), Registry::built_in());
        let value = match &expr.kind {
            ExprKind::Literal(written) => literal::bind(written),
            ExprKind::Name(name) => match self.params.iter().position(|param| param.name == name.text) {
                Some(index) => Ok(args[index].clone()),
                None if NEED_NO_PARENTHESES.contains(&&*name.text) => built_in.scalar(&name.text, vec![], context),
                None => Err(Error::semantic(format!("the macro has no parameter `{}`", name.text))
                    .suggesting(&name.text, self.params.iter().map(|param| &param.name))),
            },
            ExprKind::Field(base, name) => {
                built_in.scalar("field_of", vec![bind(base)?, Typed::string(&name.text)], context)
            }
            ExprKind::Cast(value, ty) => bind(value)?.cast(ty),
            ExprKind::Call(call) => self.functions.scalar(
                &self.callees[&call.name.text],
                call.args.iter().map(bind).try_collect()?,
                context,
            ),
            _ => Err(Error::semantic("a macro cannot hold a subquery, a lambda or `*`")),
        };
        value.map_err(|error| error.at(expr.span))
    }
}
