//! Kernels and aggregates, as what it takes to make them again.

use std::sync::Arc;

use datafusion::functions_aggregate::all_default_aggregate_functions;
use datafusion::logical_expr::{self as fusion, AggregateUDF, ScalarUDF};
use serde::{Deserialize, Serialize};

use super::expr::Typed;
use super::value::{Types, Value};
use super::{Decoder, all, unknown};
use crate::error::{Error, Result};
use crate::execution::aggregate::phases::Phase;
use crate::functions::aggregates::recipe_of;
use crate::functions::user::{Definition, Resource};
use crate::functions::{
    self, Context, KernelFunction, Lambda, LambdaUse, Provider, collect_distinct, collecting, intrinsics, stand_in,
};
use crate::types::Type;

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    name: String,
    params: Vec<Type>,
    returns: Type,
    maker: Maker,
}

#[derive(Serialize, Deserialize)]
enum Maker {
    Binder(Recipe),
    /// `captured` are the columns that stand for the last arguments.
    Lambda {
        usage: LambdaUse,
        params: Vec<Typed>,
        body: Typed,
        captured: Vec<Typed>,
    },
    Intrinsic,
}

#[derive(Serialize, Deserialize)]
pub enum Aggregate {
    Binder(Recipe),
    Collect { distinct: bool },
    DataFusion(String),
    Phase { is_last: bool, of: Box<Aggregate>, constants: Vec<Option<Value>>, types: Types },
}

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    name: String,
    user_code: Option<(Definition, Vec<Resource>)>,
    args: Vec<(Type, Option<Value>)>,
    context: Context,
}

impl Kernel {
    pub fn new(function: &KernelFunction) -> Result<Self> {
        let maker = match (&function.recipe, &function.lambda) {
            (Some(recipe), _) => Maker::Binder(Recipe::new(recipe)?),
            (_, Some((lambda, usage))) => Maker::Lambda {
                usage: *usage,
                params: all(&lambda.params, Typed::new)?,
                body: Typed::new(&lambda.body)?,
                captured: all(&lambda.captured, |(column, _)| Typed::new(column))?,
            },
            (None, None) => Maker::Intrinsic,
        };
        Ok(Self {
            name: function.name.clone(),
            params: function.params.clone(),
            returns: function.returns.clone(),
            maker,
        })
    }
}

impl Aggregate {
    pub fn new(function: &AggregateUDF) -> Result<Self> {
        Ok(if let Some(recipe) = recipe_of(function) {
            Self::Binder(Recipe::new(recipe)?)
        } else if let Some(distinct) = collect_distinct(function) {
            Self::Collect { distinct: *distinct == *function }
        } else if let Some(phase) = function.inner().downcast_ref::<Phase>() {
            Self::Phase {
                is_last: phase.is_last,
                of: Self::new(&phase.function)?.into(),
                constants: all(&phase.args, |(value, _)| value.as_ref().map(Value::new).transpose())?,
                types: Types::new(phase.args.iter().map(|(_, ty)| ty))?,
            }
        } else {
            Self::DataFusion(function.name().into())
        })
    }
}

impl Recipe {
    fn new(recipe: &functions::Recipe) -> Result<Self> {
        let user_code = match &recipe.provider {
            Provider::BuiltIn => None,
            Provider::Worker(definition, own, host) => {
                Some((Definition::clone(definition), [&host.added()[..], own].concat()))
            }
            Provider::Program => {
                let why = format!("`{}` is registered in this program only, and no executor has it", recipe.name);
                return Err(Error::semantic(why));
            }
        };
        let args = all(&recipe.args, |(ty, value)| Ok((ty.clone(), value.as_ref().map(Value::new).transpose()?)))?;
        Ok(Self { name: recipe.name.clone(), user_code, args, context: recipe.context.clone() })
    }
}

impl Decoder<'_> {
    pub(super) fn kernel(&self, Kernel { name, params, returns, maker }: Kernel) -> Result<Arc<ScalarUDF>> {
        let mut args: Vec<_> = params.iter().map(stand_in).collect();
        let call = match maker {
            Maker::Binder(recipe) => return self.recipe(recipe)?.kernel(&name, &params, &returns),
            Maker::Intrinsic => intrinsics::by_name(&name, &args, &returns)?,
            Maker::Lambda { usage, params, body, captured } => {
                let values = args.split_off(args.len() - captured.len());
                let captured = all(captured, |column| self.typed(column))?.into_iter().zip(values).collect();
                let lambda =
                    Lambda { params: all(params, |param| self.typed(param))?, body: self.typed(body)?, captured };
                usage.apply(&name, args, lambda, returns)?
            }
        };
        let fusion::Expr::ScalarFunction(call) = call.expr else { return Err(unknown(name)) };
        Ok(call.func)
    }

    pub(super) fn aggregate(&self, function: Aggregate) -> Result<Arc<AggregateUDF>> {
        match function {
            Aggregate::Binder(recipe) => self.recipe(recipe)?.aggregate(),
            Aggregate::Collect { distinct } => Ok(collecting(distinct)),
            Aggregate::DataFusion(name) => all_default_aggregate_functions()
                .into_iter()
                .find(|known| known.name() == name)
                .ok_or_else(|| unknown(name)),
            Aggregate::Phase { is_last, of, constants, types } => {
                let constants = all(constants, |value| value.map(Value::open).transpose())?;
                Phase::udf(is_last, self.aggregate(*of)?, constants.into_iter().zip(types.open()?).collect())
            }
        }
    }

    fn recipe(&self, Recipe { name, user_code, args, context }: Recipe) -> Result<functions::Recipe> {
        let provider = match user_code {
            Some((definition, resources)) => {
                Provider::Worker(definition.into(), resources.into(), self.host_for(&format!("the function {name}"))?)
            }
            None => Provider::BuiltIn,
        };
        let args = all(args, |(ty, value)| Ok((ty, value.map(Value::open).transpose()?)))?;
        Ok(functions::Recipe { name, provider, args, context })
    }
}
