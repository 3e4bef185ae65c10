//! Finds a function by name, and binds calls of it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use super::user::Host;
use super::{
    Aggregate, Binder, Call, Context, Function, Generator, KernelFunction, Provider, Recipe, Scalar, Typed, Windowed,
    families,
};
use crate::error::{Error, Result};
use crate::types::Type;

type ByName = BTreeMap<String, Arc<Function>>;

static BUILT_IN: LazyLock<ByName> = LazyLock::new(|| {
    let mut by_name = ByName::new();
    for function in families().into_iter().flat_map(|(_, family)| family) {
        insert(&mut by_name, Function { provider: Provider::BuiltIn, ..function });
    }
    by_name
});

fn insert(by_name: &mut ByName, function: Function) {
    let function = Arc::new(function);
    by_name.extend(function.names.iter().map(|name| (name.to_string(), function.clone())));
}

/// The built-in functions; a session's own, which hide them; and the permanent ones, as `database.name`.
#[derive(Clone, Default)]
pub struct Registry {
    own: ByName,
    permanent: ByName,
    host: Arc<Host>,
}

impl Registry {
    pub fn new(host: Host) -> Self {
        Self { host: Arc::new(host), ..Self::default() }
    }

    /// For the calls that hivelite writes itself, whose meaning no user function may change.
    pub fn built_in() -> &'static Self {
        static ONLY_BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::default);
        &ONLY_BUILT_IN
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    pub fn register(&mut self, function: Function) {
        insert(&mut self.own, function);
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.own.contains_key(name)
    }

    /// Gives whether the session had a function of its own by this name.
    pub fn remove(&mut self, name: &str) -> bool {
        self.own.remove(name).is_some()
    }

    pub fn set_permanent(&mut self, functions: Vec<Function>) {
        self.permanent.clear();
        functions.into_iter().for_each(|function| insert(&mut self.permanent, function));
    }

    /// The full name of what `name` means in `database`. Any other function hides a permanent one.
    pub fn resolve<'a>(&'a self, name: &'a str, database: &str) -> &'a str {
        if self.permanent.is_empty() || self.find(name).is_some() {
            return name;
        }
        self.permanent.get(&format!("{database}.{name}")).map_or(name, |function| function.name())
    }

    pub fn find(&self, name: &str) -> Option<&Function> {
        [&self.own, &BUILT_IN, &self.permanent].into_iter().find_map(|by_name| by_name.get(name)).map(Arc::as_ref)
    }

    pub fn get(&self, name: &str) -> Result<&Function> {
        self.find(name).ok_or_else(|| {
            let error = Error::semantic(format!("there is no function `{name}`"));
            match self.permanent.keys().find(|full| full.split_once('.').is_some_and(|(_, own)| own == name)) {
                Some(elsewhere) => error.with_help(format!("did you mean `{elsewhere}`?")),
                None => error.suggesting(name, self.names()),
            }
        })
    }

    /// Every name, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.own.keys().merge(BUILT_IN.keys()).merge(self.permanent.keys()).dedup().map(String::as_str)
    }

    pub fn scalar(&self, name: &str, args: Vec<Typed>, context: &Context) -> Result<Typed> {
        let function = self.get(name)?;
        let Binder::Scalar(bind) = &function.binder else { return Err(not_a(name, "scalar")) };
        let call = Call { name, args: &args, context, recipe: &Recipe::new(name, function, &args, context) };
        bind(&call).and_then(|bound| bound.apply(function.name(), &call)).map_err(|error| usage(error, function))
    }

    pub fn aggregate(&self, name: &str, args: &[Typed], context: &Context) -> Result<Aggregate> {
        let function = self.get(name)?;
        let Binder::Aggregate(bind) = &function.binder else { return Err(not_a(name, "aggregate")) };
        bind(&Call { name, args, context, recipe: &Recipe::new(name, function, args, context) })
            .map_err(|error| usage(error, function))
    }

    /// A call with `OVER`: of a window function, or of any aggregate.
    pub fn window(&self, name: &str, args: &[Typed], context: &Context) -> Result<Windowed> {
        let function = self.get(name)?;
        let call = Call { name, args, context, recipe: &Recipe::new(name, function, args, context) };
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
        bind(&Call { name, args, context, recipe: &Recipe::new(name, function, args, context) })
            .map_err(|error| usage(error, function))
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
                Ok(KernelFunction::new(name, args, returns, kernel).volatile(volatile).bound_by(call).call())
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
    if error.help().is_some() || function.signature.ends_with("(...)") {
        error
    } else {
        error.with_help(format!("write {}", function.signature))
    }
}
