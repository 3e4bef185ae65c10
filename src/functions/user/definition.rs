//! What `CREATE FUNCTION` says, and the registry's entry for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::instance::{Client, Instance, Nature};
use super::launch::Launch;
use super::wire::{Operation, Request};
use super::{Host, Resource, aggregate};
use crate::error::{Error, Result};
use crate::functions::{Call, Context, Dialect, Function, KernelFunction, Provider, Scalar, Typed, generators};
use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Python,
    Java,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Scalar,
    Aggregate,
    Table,
}

/// Enough to list, describe and complete a function without starting a worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub language: Language,
    pub kind: Kind,
    /// A Java class, or `module.name` in Python.
    pub class: String,
    /// As declared for Python: for a table function, an array of structs. Java works it out for each call.
    pub returns: Option<Type>,
    /// The docstring, or the text of the `@Description`.
    pub help: String,
}

impl Definition {
    /// Has a worker look `class` up, to find its kind and its help.
    pub fn inspect(mut self, name: &str, host: &Arc<Host>, resources: &[Resource], context: &Context) -> Result<Self> {
        let client = self.client(name, host, resources, context)?;
        let request = Request::new(Operation::Inspect, |request| {
            request.text(&self.class);
            Ok(())
        })?;
        let (kind, help) = client.with_any_worker(|worker| {
            let mut reply = client.exchange(worker, &request)?;
            Ok((reply.byte()?, reply.text()?.to_owned()))
        })?;
        self.help = help;
        self.kind = match ([Kind::Scalar, Kind::Aggregate].get(usize::from(kind)), self.kind) {
            (Some(Kind::Aggregate), Kind::Table) => {
                let error = Error::semantic(format!("{} is a class, which makes an aggregate", self.class));
                return Err(error.with_help("a function that returns a table is a generator of tuples"));
            }
            (_, Kind::Table) | (None, _) => Kind::Table,
            (Some(found), _) => *found,
        };
        Ok(self)
    }

    /// The function's entry. `resources` are its own, besides those that the session has added when it is called.
    pub fn entry(self, name: &str, host: Arc<Host>, resources: Vec<Resource>) -> Function {
        let (kind, language) = (self.kind, self.language);
        let (signature, help) = (format!("{name}(...)"), self.description(name));
        let (definition, own_name) = (Arc::new(self), name.to_owned());
        let provider = Provider::Worker(definition.clone(), resources.as_slice().into(), host.clone());
        let instance = move |call: &Call| {
            let client = definition.client(&own_name, &host, &resources, call.context)?;
            Instance::bind(client, definition.clone(), call.args).map(Arc::new)
        };
        let function = match kind {
            Kind::Scalar => {
                Function::scalar(signature, help, move |call| Ok(Scalar::Lowered(apply(instance(call)?, call))))
            }
            Kind::Aggregate => Function::aggregate(signature, help, move |call| {
                call.arity(1..)?;
                Ok(aggregate::bind(instance(call)?, call))
            }),
            Kind::Table => Function::table(signature, help, move |call| {
                generators::spread(apply(instance(call)?, call)).ok_or_else(|| call.mismatch())
            }),
        };
        Function { names: vec![name.to_owned().into()], provider, ..function }.only_in(if language == Language::Java {
            Dialect::Hive
        } else {
            Dialect::Hivelite
        })
    }

    fn description(&self, name: &str) -> String {
        let kind = match self.kind {
            Kind::Scalar => "function",
            Kind::Aggregate => "aggregate",
            Kind::Table => "table function",
        };
        let origin = format!("The {:?} {kind} {}.", self.language, self.class);
        format!("{}\n{origin}", self.help.replace("_FUNC_", name).trim()).trim_start().into()
    }

    fn client(&self, name: &str, host: &Arc<Host>, own: &[Resource], context: &Context) -> Result<Client> {
        for resource in own {
            let within = |cause| Error::io(&resource.path, cause).within(format_args!("the function {name}"));
            resource.path.metadata().map_err(within)?;
        }
        let launch = Launch::new(self.language, [host.added(), own.to_vec()].concat(), context.time_zone);
        Ok(Client::new(name, host.clone(), launch))
    }
}

fn apply(instance: Arc<Instance>, call: &Call) -> Typed {
    let (args, returns, nature, state) =
        (call.args.to_vec(), instance.returns.clone(), instance.nature, instance.clone());
    let kernel = Arc::new(move |args: &[_], rows| instance.call(args, rows));
    let kernel = KernelFunction::new(call.name, args, returns, kernel).bound_by(call);
    if nature == Nature::Stateful { kernel.with_state(state) } else { kernel.volatile(nature == Nature::Volatile) }
        .call()
}
