//! Finds a function by name, and binds calls of it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::{Aggregate, Binder, Call, Context, Function, Generator, KernelFunction, Scalar, Typed, Windowed, families};
use crate::error::{Error, Result};
use crate::types::Type;

type ByName = BTreeMap<String, Arc<Function>>;

static BUILT_IN: LazyLock<ByName> = LazyLock::new(|| {
    let mut by_name = ByName::new();
    families().into_iter().flat_map(|(_, family)| family).for_each(|function| insert(&mut by_name, function));
    by_name
});

fn insert(by_name: &mut ByName, function: Function) {
    let function = Arc::new(function);
    by_name.extend(function.names.iter().map(|name| (name.to_string(), function.clone())));
}

/// The built-in functions, and a session's own, which hide them.
#[derive(Clone, Default)]
pub struct Registry {
    own: ByName,
}

impl Registry {
    pub fn register(&mut self, function: Function) {
        insert(&mut self.own, function);
    }

    pub fn find(&self, name: &str) -> Option<&Function> {
        self.own.get(name).or_else(|| BUILT_IN.get(name)).map(Arc::as_ref)
    }

    pub fn get(&self, name: &str) -> Result<&Function> {
        let unknown = || Error::semantic(format!("there is no function `{name}`")).suggesting(name, self.names());
        self.find(name).ok_or_else(unknown)
    }

    /// Every name, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        itertools::Itertools::dedup(itertools::merge(self.own.keys(), BUILT_IN.keys())).map(String::as_str)
    }

    pub fn scalar(&self, name: &str, args: Vec<Typed>, context: &Context) -> Result<Typed> {
        let function = self.get(name)?;
        let Binder::Scalar(bind) = &function.binder else { return Err(not_a(name, "scalar")) };
        let call = Call { name, args: &args, context };
        bind(&call).and_then(|bound| bound.apply(function.name(), &call)).map_err(|error| usage(error, function))
    }

    pub fn aggregate(&self, name: &str, args: &[Typed], context: &Context) -> Result<Aggregate> {
        let function = self.get(name)?;
        let Binder::Aggregate(bind) = &function.binder else { return Err(not_a(name, "aggregate")) };
        bind(&Call { name, args, context }).map_err(|error| usage(error, function))
    }

    /// A call with `OVER`: of a window function, or of any aggregate.
    pub fn window(&self, name: &str, args: &[Typed], context: &Context) -> Result<Windowed> {
        let function = self.get(name)?;
        let call = Call { name, args, context };
        let bound = match &function.binder {
            Binder::Window(bind) => bind(&call),
            Binder::Aggregate(bind) => bind(&call).map(Windowed::from),
            _ => return Err(not_a(name, "window or aggregate")),
        };
        bound.map_err(|error| usage(error, function))
    }

    pub fn table(&self, name: &str, args: &[Typed], context: &Context) -> Result<Generator> {
        let function = self.get(name)?;
        let Binder::Table(bind) = &function.binder else { return Err(not_a(name, "table-generating")) };
        bind(&Call { name, args, context }).map_err(|error| usage(error, function))
    }
}

impl Scalar {
    /// The expression for `call`, with its arguments cast to what the kernel takes.
    pub fn apply(self, name: &str, call: &Call) -> Result<Typed> {
        match self {
            Scalar::Lowered(lowered) => Ok(lowered),
            Scalar::Kernel { params, returns, kernel, volatile } => {
                call.arity(params.len()..=params.len())?;
                let cast = |(arg, param): (&Typed, _)| arg.clone().cast(param).map_err(|_| call.mismatch());
                let args = call.args.iter().zip(&params).map(cast).collect::<Result<_>>()?;
                Ok(KernelFunction::apply(name, args, returns, kernel, volatile))
            }
        }
    }

    /// The same function with its result cast to `ty`: how one kernel serves narrower types too.
    pub fn cast(self, call: &Call, ty: &Type) -> Result<Scalar> {
        self.apply(call.name, call)?.cast(ty).map(Scalar::Lowered)
    }
}

fn not_a(name: &str, kind: &str) -> Error {
    Error::semantic(format!("`{name}` is not among the {kind} functions, which this place needs"))
}

fn usage(error: Error, function: &Function) -> Error {
    if error.help().is_some() { error } else { error.with_help(format!("write {}", function.signature)) }
}
