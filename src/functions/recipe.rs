//! How a call was bound, so that another process can bind it again and get the same kernels.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{AggregateUDF, Expr, ScalarUDF};

use super::user::{Definition, Host, Resource};
use super::{Binder, Context, Function, KernelFunction, Registry, Typed, WindowFunction};
use crate::error::{Error, Result};
use crate::types::Type;

/// Where a function's code is.
#[derive(Clone)]
pub enum Provider {
    BuiltIn,
    /// In this process alone: the program that embeds the library has registered it.
    Program,
    /// In a Python or Java worker, which has the host's added files and then these.
    Worker(Arc<Definition>, Arc<[Resource]>, Arc<Host>),
}

/// All that a binder may go by.
pub struct Recipe {
    pub name: String,
    pub provider: Provider,
    /// Each argument's type, and its value if it is a constant.
    pub args: Vec<(Type, Option<ScalarValue>)>,
    pub context: Context,
}

impl Recipe {
    pub(super) fn new(name: &str, function: &Function, args: &[Typed], context: &Context) -> Arc<Self> {
        let args = args.iter().map(|arg| (arg.ty.clone(), arg.constant().cloned())).collect();
        Arc::new(Self { name: name.into(), provider: function.provider.clone(), args, context: context.clone() })
    }

    /// The one of this name and these types among the kernels that the binder makes.
    pub fn kernel(&self, name: &str, params: &[Type], returns: &Type) -> Result<Arc<ScalarUDF>> {
        let mut found = None;
        for value in self.bind()?.0 {
            value.expr.apply(|expr| {
                if let (Expr::ScalarFunction(call), Some((kernel, _))) = (expr, KernelFunction::of(expr))
                    && (&*kernel.name, &*kernel.params, &kernel.returns) == (name, params, returns)
                {
                    found.get_or_insert_with(|| call.func.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
        found.ok_or_else(|| self.unrepeatable())
    }

    pub fn aggregate(&self) -> Result<Arc<AggregateUDF>> {
        self.bind()?.1.ok_or_else(|| self.unrepeatable())
    }

    /// The expressions that the binder makes, and its aggregate.
    fn bind(&self) -> Result<(Vec<Typed>, Option<Arc<AggregateUDF>>)> {
        let Self { name, context, .. } = self;
        let mut functions = Registry::default();
        match &self.provider {
            Provider::BuiltIn => {}
            Provider::Program => return Err(self.unrepeatable()),
            Provider::Worker(definition, resources, host) => {
                functions.register(Definition::clone(definition).entry(name, host.clone(), resources.to_vec()));
            }
        }
        let argument = |(ty, value): &(Type, Option<ScalarValue>)| match value {
            Some(value) => Typed::literal(value.clone(), ty.clone()),
            None => stand_in(ty),
        };
        let args: Vec<_> = self.args.iter().map(argument).collect();
        Ok(match functions.get(name)?.binder {
            Binder::Scalar(_) => (vec![functions.scalar(name, args, context)?], None),
            Binder::Table(_) => (vec![functions.table(name, &args, context)?.rows], None),
            _ => match functions.window(name, &args, context)? {
                bound if let WindowFunction::Aggregate(function) = bound.function.clone() => {
                    (bound.args, Some(function))
                }
                bound => (bound.args, None),
            },
        })
    }

    fn unrepeatable(&self) -> Error {
        Error::internal(format!("a call of {} cannot be bound again", self.name))
    }
}

/// For an argument that is not a constant. It is volatile, which makes a binder that has the choice use its own kernel.
pub fn stand_in(ty: &Type) -> Typed {
    let kernel = Arc::new(|_: &[_], _| Err(Error::internal("a stand-in has no value")));
    KernelFunction::new("", Vec::new(), ty.clone(), kernel).volatile(true).call()
}
